"""Moves what does not change in a loop to its preheader: arithmetic, loads and guards."""

from __future__ import annotations

from collections.abc import Collection

from jitvm.jit.compilation import Compilation
from jitvm.jit.ir.graph import Block, Facts, Graph, Node, origin
from jitvm.jit.ir.operations import EFFECTS, PURE
from jitvm.jit.loops.speculation import Entrance, count_of
from jitvm.jit.loops.tree import Loop, find_loops
from jitvm.jit.simplify.types import narrowed

HOISTED = "hoisted "  # starts the reason of a guard that has moved
_APART, _MOST_PAIRS = "other array", 12
# A guard is tried before the loop if at least this share of the iterations meets it.
_LEAST_SHARE = 0.1


def hoist_invariants(graph: Graph, compilation: Compilation) -> None:
    for loop in find_loops(graph):
        entrance = Entrance(graph, compilation, loop)
        hoist_from(entrance)
        if "[I" in loop.stores and loop.barrier is None and _hoist_past_other_arrays(entrance):
            hoist_from(entrance)


def _hoist_past_other_arrays(entrance: Entrance) -> bool:
    """A limit or an offset, such as `weights[i]`, is seldom in the array that the loop writes."""
    loop, stores = entrance.loop, entrance.loop.stores["[I"]
    targets = list(dict.fromkeys(origin(store.inputs[0]) for store in stores))
    if any(store.op != "store_element" for store in stores) or any(map(loop.defines, targets)):
        return False
    loads = [
        node
        for block in loop.own_blocks
        if _is_common(block, loop)
        for node in block.nodes
        if node.op == "load_element" and node.attr == "I"
        if not any(map(loop.defines, node.inputs)) and origin(node.inputs[0]) not in targets
    ]
    if not loads or len(loads) * len(targets) > _MOST_PAIRS or not entrance.may_guess(_APART):
        return False
    for load in loads:
        differ = [entrance.compare("ne", origin(load.inputs[0]), target) for target in targets]
        entrance.require(entrance.combine("and", differ), _APART)
        load.block.nodes.remove(load)
        loop.preheader.append(load)
    entrance.explain(True, f"moved {count_of(len(loads), 'load')} past stores to other arrays")
    return True


def hoist_from(entrance: Entrance, anchored: Collection[Node] = ()) -> None:
    loop = entrance.loop
    moved: list[str] = []
    for block in loop.own_blocks:
        if block.frequency < loop.preheader.frequency * 0.9 and not loop.always_runs(block):
            continue
        kept = []
        for node in block.nodes:
            if node.op in ("load_element", "store_element"):
                _prove_index_again(node, entrance)
            if node.op == "refine" and node.type == "L" and not loop.defines(node.inputs[0]):
                _check_null_again(node, entrance)
            is_held = node in anchored or any(map(loop.defines, node.inputs))
            if is_held or not _may_move(node, block, entrance):
                kept.append(node)
                continue
            if node.op == "guard":
                node.attr, node.state = _moved_reason(node.attr, block, loop), entrance.state
            loop.preheader.append(node)
            moved.append(node.op)
        block.nodes = kept
    loads = sum(op.startswith("load") for op in moved)
    if loads or "guard" in moved:
        counts = f"{count_of(loads, 'load')} and {count_of(moved.count('guard'), 'check')}"
        entrance.explain(True, f"moved {counts} before the loop")


def _prove_index_again(access: Node, entrance: Entrance) -> None:
    """A fixed index that was proved to be in range inside the loop gets a guard before it."""
    loop, (array, index) = entrance.loop, access.inputs[:2]
    if index.op != "refine" or not loop.defines(index) or loop.varies(index) or loop.defines(array):
        return
    if index.type == "I" and _may_guard("index", access.block, entrance):
        value, reason = origin(index), _moved_reason("index", access.block, loop)
        exists = entrance.compare("ult", value, entrance.length_of(array))
        guard = Node("guard", "I", [exists, value], reason, access.position, entrance.state)
        access.inputs[1] = loop.preheader.append(guard)


def _check_null_again(proof: Node, entrance: Entrance) -> None:
    """Turns the proof that a fixed reference is not null into a guard, which can be moved."""
    (value,) = proof.inputs
    known, facts = value.facts, proof.facts
    if narrowed(known, Facts(facts.klass, facts.exact, False)) is not known or known.non_null:
        return
    if facts.non_null and _may_guard("null", proof.block, entrance):
        exists = entrance.emit("compare", "Z", origin(value), entrance.graph.zero("L"), attr="ne")
        proof.op, proof.attr, proof.inputs = "guard", "null", [exists, value]


def _may_guard(reason: str, block: Block, entrance: Entrance) -> bool:
    loop = entrance.loop
    return _is_common(block, loop) and entrance.may_guess(_moved_reason(reason, block, loop))


def _is_common(block: Block, loop: Loop) -> bool:
    return block.frequency >= _LEAST_SHARE * loop.latch.frequency


def _moved_reason(reason: str, block: Block, loop: Loop) -> str:
    """A wrong guess about a guard that only some iterations meet must not cost the others."""
    return HOISTED + (reason.removeprefix(HOISTED) if loop.always_runs(block) else "guess")


def _may_move(node: Node, block: Block, entrance: Entrance) -> bool:
    loop, op = entrance.loop, node.op
    if EFFECTS[op] & PURE:
        return op != "box"  # which would be allocated even if the loop never needs it
    if op in ("load_field", "load_element"):
        return not loop.may_change(node)
    if op == "refine" and node.type == "L":
        known = node.inputs[0].facts
        return narrowed(known, node.facts) is known
    return op == "guard" and _may_guard(node.attr, block, entrance)
