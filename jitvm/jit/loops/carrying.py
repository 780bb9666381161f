"""Keeps in a register what one iteration stores and the next one loads.

That is a field or an element at a fixed place, or `a[j - 1]` after a store to `a[j]`. The stores
stay, so memory is right wherever the loop is left. Guards show that no other store gets in between.
"""

from __future__ import annotations

from jitvm.jit.compilation import Compilation
from jitvm.jit.ir.graph import Block, Graph, Node, current
from jitvm.jit.loops import hints
from jitvm.jit.loops.accesses import LOADS, STORES, Access
from jitvm.jit.loops.induction import Induction
from jitvm.jit.loops.polynomials import Poly
from jitvm.jit.loops.speculation import Entrance, count_of
from jitvm.jit.loops.tree import find_loops
from jitvm.jit.loops.writer import Writer
from jitvm.jit.passes.phis import remove_redundant_phis
from jitvm.jit.simplify.numbers import RANGES

_REASON = "distinct"
_MOST_CARRIED = 8
_MOST_RIVALS = 6


def carry_values(graph: Graph, compilation: Compilation) -> None:
    changed = False
    for loop in find_loops(graph):
        if loop.barrier is None and loop.stores and not loop.children and loop.trips > 2:
            changed |= _Carrier(Entrance(graph, compilation, loop), compilation).run()
    if changed:
        remove_redundant_phis(graph)


class _Carrier:
    def __init__(self, entrance: Entrance, compilation: Compilation) -> None:
        self.entrance, self.loop, self.queries = entrance, entrance.loop, compilation.queries
        self.induction = Induction(self.loop)
        nodes = (node for node in self.loop.nodes() if node.op in LOADS + STORES)
        self.accesses = {node: Access(node, self.loop.defines) for node in nodes}
        self.carried: list[Access] = []
        self.separated: set[tuple[Node | None, Node | None]] = set()

    def run(self) -> bool:
        for access in self.accesses.values():
            is_new = not access.is_store and not any(map(access.is_same_place, self.carried))
            if is_new and len(self.carried) < _MOST_CARRIED and self._carry(access):
                self.carried.append(access)
        count = len(self.carried)
        if count:
            self.entrance.explain(True, f"keeps {count_of(count, 'stored value')} in registers")
        return count > 0

    def _carry(self, load: Access) -> bool:
        loop, node = self.loop, load.node
        stride = self.induction.stride(load.index)
        if stride is None or stride.constant is None or node.type == "L":
            return False
        if any(map(loop.defines, node.inputs[:1] if stride else node.inputs)):
            return False
        if node.block.frequency < 0.1 * loop.latch.frequency:
            return False
        stores = [self.accesses.get(store) for store in loop.stores.get(load.alias, ())]
        writers, rivals = [], []
        for store in stores:
            if store is None:
                return False
            if store.base is not load.base or (store.index - load.index).constant is None:
                rivals += [store] * (
                    not store.is_apart_from(load) and not self._recedes(load, store)
                )
            elif store.index == load.index + stride:
                writers.append(store.node)
        if not writers:
            return False
        if stride and not self._cover(writers):
            writers += self._loads_at(load, load.index + stride)
            if not self._cover(writers):
                return False
        if len(rivals) > _MOST_RIVALS or not all(self._can_separate(load, r) for r in rivals):
            return False
        for rival in rivals:
            self._separate(load, rival)
        self._promote(load, writers, moves=bool(stride))
        return True

    def _recedes(self, load: Access, store: Access) -> bool:
        """As `a[j]` does from `a[i]`, if j counts up from i + 1."""
        distance = store.index - load.index
        stride, first = self.induction.stride(distance), self.induction.at(distance, Poly({}))
        if stride is None or self.induction.stride(load.index) or store.node.op != "store_element":
            return False
        pace, start = stride.constant, first.constant
        is_near = pace is not None and start is not None and abs(pace) == 1 and abs(start) < 1 << 16
        return (
            is_near and stride.offset * first.offset > 0 and self.loop.always_runs(store.node.block)
        )

    def _loads_at(self, load: Access, index: Poly) -> list[Node]:
        """They tell what an element holds in the iterations that do not write it."""
        others = (a for a in self.accesses.values() if not a.is_store and not a.node.replaced)
        return [
            a.node for a in others if (a.alias, a.base, a.index) == (load.alias, load.base, index)
        ]

    def _cover(self, writers: list[Node]) -> bool:
        """Whether every iteration runs one of them."""
        covered = {writer.block for writer in writers}
        for block in self.loop.blocks[1:]:
            if covered.issuperset(block.predecessors):
                covered.add(block)
        return self.loop.latch in covered

    def _can_separate(self, load: Access, rival: Access) -> bool:
        assert rival.base is not None
        if not self.loop.defines(rival.base):
            is_testable = rival.base is not load.base or self._span(load, rival) is not None
            return is_testable and self.entrance.may_guess(_REASON)
        check = rival.node.inputs[0]
        if check.op != "guard" or check.state is None:
            return False
        return not self.queries.has_failed(check.state.method, check.state.bci, _REASON)

    def _span(self, load: Access, rival: Access) -> list[Poly] | None:
        """The distance between two elements in the first and in the last iteration."""
        induction, counter = self.induction, self.induction.counter
        if not load.is_element or counter is None or hints.COUNTED not in self.loop.header.hints:
            return None
        if not counter.counts(rival.node.block):
            return None
        distance = rival.index - load.index
        stride = induction.stride(distance)
        if stride is None or stride.constant is None or abs(stride.constant) > 1:
            return None
        if induction.stride(load.index):
            return None
        return [induction.at(distance, iteration) for iteration in (Poly({}), counter.last)]

    def _separate(self, load: Access, rival: Access) -> None:
        assert load.base is not None and rival.base is not None
        entrance, check = self.entrance, rival.node.inputs[0]
        if not self.loop.defines(rival.base):
            ways = [entrance.compare("ne", load.base, rival.base)]
            span = self._span(load, rival)
            if span is not None:
                ends = [entrance.polynomial(end, "I") for end in span]
                assert self.induction.counter is not None
                # In more iterations, the distance could wrap around to the sign that it had.
                is_short = entrance.not_negative([-self.induction.counter.last + RANGES["I"][1]])
                for relation in ("gt", "lt"):
                    signs = [entrance.compare(relation, end, 0) for end in ends]
                    ways.append(entrance.combine("and", [is_short, *signs]))
                ways.append(entrance.is_empty(self.induction.counter))
            entrance.require(entrance.combine("or", ways), _REASON)
        elif (load.base, check) not in self.separated:
            self.separated.add((load.base, check))
            differ = Node("compare", "Z", [load.base, rival.base], "ne", check.position)
            guard = Node("guard", "V", [differ], _REASON, check.position, check.state)
            check.block.insert_after(check, differ, guard)

    def _promote(self, load: Access, writers: list[Node], *, moves: bool) -> None:
        loop, type_ = self.loop, load.node.type
        phi = loop.header.add_phi(type_, [self._first_value(load, moves=moves)])
        phi.facts, phi.attr = load.node.facts, None if moves else tuple(writers)
        at_end: dict[Block, Node] = {}
        is_overwritten = False
        for block in loop.blocks:
            value = phi
            if block is not loop.header:
                values = [at_end[source] for source in block.predecessors]
                value = values[0] if len(set(values)) == 1 else block.add_phi(type_, values)
            nodes, block.nodes = block.nodes, []
            for node in nodes:
                block.nodes.append(node)
                access = self.accesses.get(node)
                if node in writers:
                    value = self._as_stored(node) if node.op in STORES else node
                elif access and access.is_same_place(load):
                    is_overwritten |= access.is_store
                    if not is_overwritten:
                        node.replaced = phi if moves else value
            at_end[block] = value
        phi.inputs.append(at_end[loop.latch])

    def _as_stored(self, store: Node) -> Node:
        value = current(store.inputs[-1])
        type_ = store.attr if store.op == "store_element" else store.attr.type
        if type_ not in "BCS":
            return value
        writer = Writer(self.entrance.graph, store.block, store.position)
        return writer.emit("convert", "I", value, attr=type_)

    def _first_value(self, load: Access, *, moves: bool) -> Node:
        entrance, node = self.entrance, load.node
        inputs = list(node.inputs)
        if moves:
            # If the loop never loads it, it may be out of range. Element -1 is in the header.
            index = entrance.polynomial(self.induction.at(load.index, Poly({})), "I")
            exists = entrance.compare("ult", index, entrance.length_of(inputs[0]))
            outside = entrance.graph.const("J", -1)
            inputs[1] = entrance.select(exists, entrance.convert(index, "J"), outside)
        first = entrance.emit(node.op, node.type, *inputs, attr=node.attr)
        first.facts = node.facts
        return first
