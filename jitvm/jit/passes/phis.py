"""Phis that merge only one value, and what holds for those of loops."""

from __future__ import annotations

from jitvm.jit.ir.cloning import Cloner
from jitvm.jit.ir.graph import Block, Facts, Graph, Node, current, origin
from jitvm.jit.ir.operations import NEGATED, SWAPPED
from jitvm.jit.simplify.knowledge import Knowledge
from jitvm.jit.simplify.numbers import BITS, RANGES
from jitvm.jit.simplify.types import either, narrowed


def remove_redundant_phis(graph: Graph) -> None:
    changed = True
    while changed:
        changed = False
        for block in graph.blocks:
            for phi in block.phis:
                if phi.replaced is None:
                    phi.replaced = _only_value(phi)
                    changed |= phi.replaced is not None
            if block.state is not None and not block.is_loop_header:
                block.state = None
    graph.resolve()


def _only_value(phi: Node) -> Node | None:
    inputs = [current(value) for value in phi.inputs if origin(value) is not phi]
    first = inputs[0]
    if inputs.count(first) == len(inputs):
        return first
    source = origin(first)
    if any(origin(value) is not source for value in inputs):
        return None
    # Each path has checked it in its own way, and users must stay below those checks.
    pinned = Node("refine", phi.type, [source])
    pinned.facts = either(inputs)
    phi.block.insert(0, pinned)
    if phi.block.state is not None:  # it stands before the block's nodes
        phi.block.state = Cloner({phi: source}).state(phi.block.state)
    return pinned


def describe_loop_phi(phi: Node, known: Knowledge) -> None:
    """Gives it the facts that hold in every iteration, from what holds before the loop."""
    header = phi.block
    edges = list(zip(map(current, phi.inputs), header.predecessors, strict=True))
    if phi.type == "L":
        facts = either([value for value, _ in edges if origin(value) is not phi])
        assert isinstance(facts, Facts)
        phi.facts = narrowed(phi.facts, facts)
    elif phi.type in BITS:
        starts = [known.range(value) for value, source in edges if source.index < header.index]
        low, high = min(low for low, _ in starts), max(high for _, high in starts)
        for value, source in edges:
            if source.index >= header.index and origin(value) is not phi:
                least, most = _next_range(phi, origin(value), source)
                low, high = min(low, least), max(high, most)
        phi.facts = low, high


def _next_range(phi: Node, value: Node, latch: Block) -> tuple[int, int]:
    """What a back edge adds to the phi's range. A counter that cannot wrap adds at one end only."""
    bottom, top = RANGES[phi.type]
    if value.op == "add" and origin(value.inputs[0]) is phi and value.inputs[1].op == "const":
        step = value.inputs[1].attr
        low, high = _tested_range(phi, latch)
        if step > 0 and high + step <= top:
            return top, high + step
        if step < 0 and low + step >= bottom:
            return low + step, bottom
    return value.facts or (bottom, top)


def _tested_range(phi: Node, latch: Block) -> tuple[int, int]:
    """The bounds that the tests on every way from the header to the latch put on the phi."""
    low, high = RANGES[phi.type]
    for condition, truth in _conditions(phi.block, latch):
        if condition.op != "compare" or phi not in (operands := [*map(origin, condition.inputs)]):
            continue
        relation = condition.attr if truth else NEGATED[condition.attr]
        if operands[0] is not phi:
            relation, operands = SWAPPED[relation], operands[::-1]
        least, most = operands[1].facts or RANGES[phi.type]
        if relation in ("lt", "le") or (relation == "ult" and least >= 0):
            high = min(high, most - (relation != "le"))
        elif relation in ("gt", "ge"):
            low = max(low, least + (relation == "gt"))
    return low, high


def _conditions(header: Block, block: Block) -> list[tuple[Node, bool]]:
    found = []
    while True:
        found += [(current(node.inputs[0]), True) for node in block.nodes if node.op == "guard"]
        above = block.dominator
        if block is header or above is None:
            return found
        if block.predecessors == [above] and above.end.op == "branch":
            found.append((current(above.end.inputs[0]), above.successors[0] is block))
        block = above
