"""Does away with branches that the processor would often mispredict.

A short conditional becomes a select, and `a && b` becomes one test of both. Either way, code runs
that the branch would have skipped. Its guards then deoptimise to the state of the branch, which has
one only while no such guard has failed there.

An arm that stores is dealt with in two steps. Its guards and first loads run early at once. The
branch itself goes after the loop passes, which need plain stores: each store then picks its
address, and hits a word that nobody reads if its arm was not chosen.
"""

from __future__ import annotations

from jitvm.jit.compilation import Compilation
from jitvm.jit.ir.analysis import order_blocks
from jitvm.jit.ir.graph import Block, Graph, Node, origin
from jitvm.jit.ir.operations import EFFECTS, PURE, alias_of
from jitvm.jit.passes.dead_code import destination, remove_dead_code
from jitvm.jit.passes.tidy import tidy
from jitvm.jit.simplify.types import either

# In cycles.
_MISPREDICTION = 15
_COSTS = {"load_field": 0.4, "load_element": 0.5, "refine": 0, "div": 12, "rem": 12, "intrinsic": 9}
_LOADS = ("load_field", "load_element")
_STORES = {"store_field": "store_field_if", "store_element": "store_element_if"}
_COSTS |= dict.fromkeys(_STORES, 1.0)
_USUAL_COST = 0.25
_MOST_NODES = 24
_UNPREDICTABLE = 0.1
_ROUNDS = 4
_RARE = 0.35  # of the turns of a search, those that end it


def remove_branches(graph: Graph, compilation: Compilation) -> None:
    changed = False
    for _ in range(_ROUNDS):
        converted, addresses = False, _dispatch_inputs(graph)
        for block in reversed(graph.blocks):
            if _is_profiled(block):
                converted |= (
                    _convert(block, addresses, compilation)
                    or _merge(block, compilation)
                    or _test_rare_case_first(block, compilation)
                )
        if not converted:
            break
        changed = True
        order_blocks(graph)
        tidy(graph, compilation)
    for block in graph.blocks:
        if block.end.op == "branch":
            changed |= block.end.state is not None
            block.end.state = None
    if changed:
        remove_dead_code(graph, compilation)


def divert_stores(graph: Graph, compilation: Compilation) -> None:
    for _ in range(_ROUNDS):
        addresses = _dispatch_inputs(graph)
        blocks = filter(_is_profiled, reversed(graph.blocks))
        if not sum(_convert(block, addresses, compilation, diverts=True) for block in blocks):
            break
        order_blocks(graph)
        remove_dead_code(graph, compilation)


def _is_profiled(block: Block) -> bool:
    return block.end.op == "branch" and block.end.attr is not None and block.frequency > 0


def _dispatch_inputs(graph: Graph) -> set[Node]:
    """What decides where a switch goes. A select there only moves the misprediction later."""
    found: set[Node] = set()
    work = [block.end.inputs[0] for block in graph.blocks if block.end.op == "switch"]
    for node in work:
        if node not in found and node.op in ("phi", "guard", "refine", "add", "load_element"):
            found.add(node)
            work += node.inputs[-1:] if node.op in ("guard", "load_element") else node.inputs
    return found


def _cost_of_speculating(arm: Block, branch: Node, *, may_store: bool = False) -> float | None:
    """None if the block's nodes cannot run before the branch that leads to it."""
    if len(arm.predecessors) > 1 or arm.phis or len(arm.nodes) > _MOST_NODES:
        return None
    late = _after_stores(arm)
    for node in arm.nodes:
        if len(node.type) > 1 or any(len(value.type) > 1 for value in node.inputs):
            return None
        if node.op == "refine" or (may_store and node.op in _STORES):
            continue
        is_harmless = EFFECTS[node.op] & PURE or node.op in _LOADS
        if not is_harmless and not (node.op == "guard" and branch.state and node not in late):
            return None
        if any(_is_refined_in(value, arm) for value in node.inputs):
            return None
    return sum(_COSTS.get(node.op, _USUAL_COST) for node in arm.nodes)


def _after_stores(arm: Block) -> set[Node]:
    """The stores, and all that may depend on them."""
    late: set[Node] = set()
    written: set[str] = set()
    for node in arm.nodes:
        if node.op in _STORES:
            written.add(alias_of(node))
        is_access = node.op in _STORES or node.op in _LOADS
        if (is_access and alias_of(node) in written) or not late.isdisjoint(node.inputs):
            late.add(node)
    return late


def _is_refined_in(value: Node, arm: Block) -> bool:
    return value.op == "refine" and value.block is arm


def _hoist(arm: Block, block: Block) -> bool:
    """Leaves the refinements, which hold only within the arm, and what must follow a store."""
    late, nodes, arm.nodes = _after_stores(arm), arm.nodes, []
    for node in nodes:
        if node.op == "guard":
            node.state, node.attr = block.end.state, "speculation"
        (arm if node.op == "refine" or node in late else block).append(node)
    return len(arm.nodes) < len(nodes)


def _divert(arm: Block, block: Block) -> None:
    """Moves up what `_hoist` has left, but for the refinements."""
    condition = block.end.inputs[0]
    if arm.nodes and arm is block.successors[1]:
        condition = block.append(Node("not", "Z", [condition]))
    for node in arm.nodes:
        if node.op in _STORES:
            node.op = _STORES[node.op]
            node.inputs = [condition, *(_unrefined(value, arm) for value in node.inputs)]
        if node.op != "refine":
            block.append(node)
    arm.nodes = []


def _unrefined(value: Node, arm: Block) -> Node:
    while _is_refined_in(value, arm):
        value = value.inputs[0]
    return value


def _select(block: Block, *choices: Node) -> Node:
    """Of a value from each arm, the one that the block's branch chooses."""
    branch, values = block.end, list(map(_unrefined, choices, block.successors))
    select = Node("select", values[0].type, [branch.inputs[0], *values], True, branch.position)
    select.facts = either(values)
    return values[0] if values[0] is values[1] else block.append(select)


def _share_store(block: Block) -> None:
    """If all that is left of each arm is a store of one kind, as in a merge, one store will do."""
    left = [[node for node in arm.nodes if node.op != "refine"] for arm in block.successors]
    if list(map(len, left)) == [1, 1]:
        (store,), (other,) = left
        types = [[value.type for value in node.inputs] for node in (store, other)]
        if store.attr == other.attr and types[0] == types[1]:
            pairs = zip(store.inputs, other.inputs, strict=True)
            store.inputs = [_select(block, *pair) for pair in pairs]
            for arm in block.successors:
                arm.nodes = []
            block.append(store)


def _may_miss_the_cache(condition: Node) -> bool:
    """As `seen[next[i]]` does. Stores that wait so long for their addresses hold up all else."""
    indexes = [load.inputs[1] for load in _elements_behind(condition)]
    return any(map(_elements_behind, indexes))


def _elements_behind(value: Node, depth: int = 3) -> list[Node]:
    value = origin(value)
    if value.op == "load_element":
        return [value]
    inputs = value.inputs if depth and EFFECTS[value.op] & PURE else ()
    return [load for each in inputs for load in _elements_behind(each, depth - 1)]


def _meet_again(first: Block, second: Block) -> bool:
    return first.end.op == second.end.op == "goto" and first.successors == second.successors


def _convert(
    block: Block, addresses: set[Node], compilation: Compilation, *, diverts: bool = False
) -> bool:
    branch, arms = block.end, block.successors
    if not _meet_again(*arms):
        return False
    (join,), wasted = arms[0].successors, 0.0
    for arm, odds in zip(arms, block.odds, strict=True):
        cost = _cost_of_speculating(arm, branch, may_store=True)
        if cost is None:
            return False
        wasted += cost * (1 - odds)
    first, second = (join.predecessors.index(arm) for arm in arms)
    differing = [phi for phi in join.phis if phi.inputs[first] is not phi.inputs[second]]
    # A select also makes its users wait for the condition, which a good guess does not.
    if branch.attr < _UNPREDICTABLE or branch.attr * _MISPREDICTION < wasted + len(differing):
        return False
    if any(phi in addresses for phi in differing):
        return False
    stores = any(node.op in _STORES for arm in arms for node in arm.nodes)
    if stores and _may_miss_the_cache(branch.inputs[0]):
        return False
    has_moved = sum(_hoist(arm, block) for arm in arms) > 0
    if stores and not diverts:
        return has_moved
    _share_store(block)
    for arm in arms:
        _divert(arm, block)
    for phi in differing:
        phi.inputs[first] = _select(block, phi.inputs[first], phi.inputs[second])
    block.keep_successor(arms[0])
    join.remove_predecessor(arms[1])
    arms[1].successors = []
    text = f"became a select, as it is mispredicted in {branch.attr:.0%} of cases"
    compilation.explain("branch", branch.position, True, text)
    return True


def _merge(block: Block, compilation: Compilation) -> bool:
    for side, inner in enumerate(block.successors):
        if inner.end.op != "branch" or inner.end.attr is None:
            continue
        cost = _cost_of_speculating(inner, block.end)
        skipped = destination(block, block.successors[1 - side])
        for onward in (0, 1):
            if cost is None or destination(inner, inner.successors[1 - onward]) != skipped:
                continue
            reached = block.odds[side]
            both, apart = reached * inner.odds[onward], block.end.attr + reached * inner.end.attr
            together = min(both, 1 - both, apart)
            worth_it = (apart - together) * _MISPREDICTION > (1 - reached) * (cost + 0.5)
            if worth_it and len(inner.successors[onward].predecessors) == 1:
                text = (
                    f"was merged with the next test, which saves {apart - together:.0%} of misses"
                )
                compilation.explain("branch", block.end.position, True, text)
                _join_tests(block, side, onward, both, together)
                return True
    return False


def _join_tests(block: Block, side: int, onward: int, odds: float, mispredictions: float) -> None:
    branch, inner, skipped = block.end, block.successors[side], block.successors[1 - side]
    branch.inputs = [_both_lead_to(block, side, onward)]
    branch.attr, block.successors, block.odds = mispredictions, [inner, skipped], [odds, 1 - odds]
    inner.keep_successor(inner.successors[onward])


def _both_lead_to(block: Block, side: int, onward: int) -> Node:
    """Makes a successor's test early. The result is whether both tests take the given ways."""
    branch, inner = block.end, block.successors[side]
    _hoist(inner, block)
    conditions = [branch.inputs[0], inner.end.inputs[0]]
    for index, negated in enumerate((side, onward)):
        if negated:
            conditions[index] = block.append(Node("not", "Z", [conditions[index]]))
    return block.append(Node("and", "Z", conditions, None, branch.position))


def _test_rare_case_first(block: Block, compilation: Compilation) -> bool:
    """Of less, greater and equal, a search can then choose between the first two by a select."""
    if block.end.attr < _UNPREDICTABLE:
        return False
    for side, inner in enumerate(block.successors):
        if not _compares_again(inner, block) or any(node.op == "refine" for node in inner.nodes):
            continue
        arm = block.successors[1 - side]
        for onward, rare in enumerate(inner.successors):
            other, share = inner.successors[1 - onward], block.odds[side] * inner.odds[onward]
            if share > _RARE or len(rare.predecessors) > 1 or not _meet_again(arm, other):
                continue
            costs = [_cost_of_speculating(each, block.end) for each in (inner, arm, other)]
            wasted = sum(_MISPREDICTION if cost is None else cost for cost in costs)
            if wasted + 2 < block.end.attr * _MISPREDICTION:
                text = "now follows the test for a rare third case"
                compilation.explain("branch", block.end.position, True, text)
                _swap_tests(block, side, onward, share)
                return True
    return False


def _compares_again(inner: Block, outer: Block) -> bool:
    """Whether both order the same two values. A chain of tests for equality is a dispatch."""
    if inner.end.op != "branch":
        return False
    first, second = outer.end.inputs[0], inner.end.inputs[0]
    is_ordering = first.op == second.op == "compare" and first.attr not in ("eq", "ne")
    return is_ordering and set(first.inputs) == set(second.inputs)


def _swap_tests(block: Block, side: int, onward: int, share: float) -> None:
    branch, inner, arm = block.end, block.successors[side], block.successors[1 - side]
    rare, other = inner.successors[onward], inner.successors[1 - onward]
    test = Node("branch", "V", [_both_lead_to(block, side, onward)], None, inner.end.position)
    arms, odds = block.successors.copy(), block.odds.copy()
    arms[side], odds[side] = other, odds[side] - share
    for successor in (inner, arm, rare, other):
        successor.predecessors = []
    # Marked as unpredictable, the two conditions stay one test.
    test.attr = _UNPREDICTABLE
    block.finish(test, (rare, inner), (share, 1 - share))
    inner.finish(branch, arms, [part / (1 - share) for part in odds])
