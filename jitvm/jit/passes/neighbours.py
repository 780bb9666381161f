"""Lets range checks on neighbouring elements, as in `a[i]`, `a[i + 1]` and `a[i + 2]`, share two.

The first tests the lowest and the highest index of those that nearly always follow it. If that
guess fails, the interpreter goes on from the first, which afterwards keeps to its own index.
"""

from __future__ import annotations

from jitvm.jit.compilation import Compilation
from jitvm.jit.ir.graph import Graph, Node, origin
from jitvm.jit.passes.dead_code import remove_dead_code
from jitvm.jit.simplify.memory import split_index
from jitvm.machine.layouts.objects import MAX_ARRAY_LENGTH

_REASON = "neighbouring index"
_LEAST_CHECKS = 3
_FARTHEST = 1 << 16  # so that the highest index cannot wrap around to a valid one
_LIKE_FREQUENCY = 0.02

Checks = dict[Node, int]  # guards, with their indexes' constant parts


def share_checks(graph: Graph, compilation: Compilation) -> None:
    if compilation.is_hasty:
        return
    groups: dict[tuple[Node | None, Node], Checks] = {}
    for block in graph.blocks:
        for node in block.nodes:
            if node.op == "guard" and node.type == "I" and (length := _length_in(node)):
                base, offset = split_index(origin(node))
                groups.setdefault((base, length), {})[node] = offset
    shared = [
        _share(graph, compilation, *key, checks)
        for key, checks in groups.items()
        if len(checks) >= _LEAST_CHECKS
    ]
    if any(shared):
        graph.resolve()
        remove_dead_code(graph, compilation)


def _length_in(guard: Node) -> Node | None:
    """If it is a range check. A constant index stands on the right."""
    condition, index = guard.inputs
    if condition.op != "compare" or condition.attr not in ("ult", "ugt"):
        return None
    checked, length = condition.inputs[:: 1 if condition.attr == "ult" else -1]
    return length if checked is origin(index) and length.op == "array_length" else None


def _share(
    graph: Graph, compilation: Compilation, base: Node | None, length: Node, checks: Checks
) -> bool:
    first = next(iter(checks))
    block, state = first.block, first.state
    assert state is not None
    later = {guard: offset for guard, offset in checks.items() if block.dominates(guard.block)}
    certain = [
        offset
        for guard, offset in later.items()
        if abs(guard.block.frequency - block.frequency) <= _LIKE_FREQUENCY * block.frequency
    ]
    low, high = min(certain), max(certain)
    if len(certain) < _LEAST_CHECKS or high - low > _FARTHEST or not block.frequency:
        return False
    if compilation.queries.has_failed(state.method, state.bci, _REASON):
        return False

    def add(before: Node, op: str, type_: str, inputs: list[Node], attr: str | None = None) -> Node:
        node = Node(op, type_, inputs, attr, before.position, state if op == "guard" else None)
        before.block.insert_before(before, node)
        return node

    def checked(offset: int) -> Node:
        index = graph.const("I", offset)
        if base is not None:
            index = add(first, "add", "I", [base, index])
        exists = add(first, "compare", "Z", [index, length], "ult")
        return add(first, "guard", "I", [exists, index], _REASON)

    checked(high)
    lowest = checked(low)
    lowest.facts = 0, MAX_ARRAY_LENGTH - (high - low)
    covered = [guard for guard, offset in later.items() if low <= offset <= high]
    for guard in covered:
        guard.replaced = add(guard, "add", "I", [lowest, graph.const("I", later[guard] - low)])
    text = f"{len(covered)} range checks of neighbouring elements became two"
    compilation.explain("check", first.position, True, text)
    return True
