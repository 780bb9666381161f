"""Guesses that calls leave a final field alone, where code reads it again after many of them.

The null check after each later load becomes a comparison with the first value, which all users then
take. So they share its other checks too. Reflection can still change the field: the guard fails.
"""

from __future__ import annotations

from jitvm.jit.compilation import Compilation
from jitvm.jit.ir.cloning import Cloner
from jitvm.jit.ir.graph import Graph, Node, origin
from jitvm.jit.ir.operations import EFFECTS, PURE
from jitvm.jit.passes.tidy import tidy
from jitvm.jit.passes.unchanged import UNCHANGED_FINAL
from jitvm.jit.simplify.types import is_null

_LEAST_LOADS = 6  # fewer do not pay for keeping the value across the calls


def reuse_finals(graph: Graph, compilation: Compilation) -> None:
    if not compilation.is_thorough:
        return
    places: dict[tuple[object, Node], list[Node]] = {}
    for block in graph.blocks:
        for node in block.nodes:
            if node.op == "load_field" and node.type == "L" and node.attr.is_final and node.inputs:
                places.setdefault((node.attr, origin(node.inputs[0])), []).append(node)
    changed = False
    for first, *others in places.values():
        later = [load for load in others if first.block.dominates(load.block)]
        if len(later) >= _LEAST_LOADS and (checked := _null_check(first)):
            count = sum([_compare_with(checked, load, compilation) for load in later])
            text = f"{count} null checks became tests that {first.attr.name} is unchanged"
            compilation.explain("check", first.position, count > 0, text)
            changed |= count > 0
    if changed:
        graph.resolve()
        tidy(graph, compilation)


def _null_check(load: Node) -> Node | None:
    """The guard, if nothing uses the load or has an effect before it."""
    nodes, test = load.block.nodes, None
    for node in nodes[nodes.index(load) + 1 :]:
        if node.op == "guard" and node.inputs[-1] is load:
            return node if node.inputs[0] is test else None
        is_harmless = EFFECTS[node.op] & PURE or node.op in ("load_field", "refine")
        if _tests_for_null(node, load):
            test = node
        elif load in node.inputs or test in node.inputs or not is_harmless:
            return None
    return None


def _tests_for_null(node: Node, value: Node) -> bool:
    is_test = node.op == "compare" and node.attr == "ne"
    return is_test and node.inputs[0] is value and is_null(node.inputs[1])


def _compare_with(first: Node, load: Node, compilation: Compilation) -> bool:
    guard = _null_check(load)
    if guard is None:
        return False
    state, block = guard.state, load.block
    assert state is not None
    if compilation.queries.has_failed(state.method, state.bci, UNCHANGED_FINAL):
        return False
    cloner = Cloner()
    fresh = cloner.node(load)
    same = Node("compare", "Z", [fresh, first], "eq", load.position)
    check = Node("guard", "V", [same], UNCHANGED_FINAL, load.position, cloner.state(state))
    block.insert_before(guard, fresh, same, check)
    load.replaced = guard.replaced = first
    return True
