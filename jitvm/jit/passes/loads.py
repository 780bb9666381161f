"""Keeps a field's value in a register where only rare paths change it behind the code's back.

A load is redundant on the paths that have read or written the field since the last call. The other
paths get a load of their own, at their end, and phis carry the value. That is done if those paths
run much less often than the load, as a rare call within a loop does.
"""

from __future__ import annotations

from jitvm.jit.compilation import Compilation
from jitvm.jit.ir.analysis import flow, order_blocks
from jitvm.jit.ir.graph import Block, Graph, Node, current, origin
from jitvm.jit.ir.operations import BARRIER, EFFECTS, FLOATING, WRITES
from jitvm.jit.passes.tidy import tidy
from jitvm.jit.passes.unchanged import guess_unchanged

_MOST_SHARE = 0.4  # of the load's frequency, for the loads that replace it
_LEAST_FREQUENCY = 1.5
_MOST_EDGES = 6


def carry_loads(graph: Graph, compilation: Compilation) -> None:
    loads = [
        node
        for block in sorted(graph.blocks, key=lambda block: -block.frequency)
        for node in block.nodes
        if node.op == "load_field" and node.attr.type not in "BCS"
    ]
    places: dict[tuple[object, ...], _Place] = {}
    for load in loads:
        load.inputs = [current(value) for value in load.inputs]
        key = (load.attr, *load.inputs)
        if key not in places and load.block.frequency >= _LEAST_FREQUENCY:
            places[key] = _Place(graph, load)
        if key in places:
            places[key].carry(load)
    if any(load.replaced for load in loads):
        order_blocks(graph)
        graph.resolve()
        tidy(graph, compilation)
        carried = {phi: p.model.attr for p in places.values() for phi in p.on_entry.values()}
        if guess_unchanged(graph, compilation, carried):
            graph.resolve()
            tidy(graph, compilation)


class _Place:
    """One field of one object, or a static field."""

    def __init__(self, graph: Graph, model: Node) -> None:
        self.graph, self.model = graph, model
        self.holders = [origin(value) for value in model.inputs]
        defined = [value.block for value in model.inputs if not EFFECTS[value.op] & FLOATING]
        self.top = defined[0] if defined else graph.entry  # no load may stand above it
        self.on_entry: dict[Block, Node] = {}
        self.on_exit: dict[Block, Node | bool] = {}

    def _last_value(self, block: Block, nodes: list[Node]) -> Node | bool:
        """The value after these nodes; else True if they leave it alone, and False if unknown."""
        field = self.model.attr
        for node in reversed(nodes):
            if node.attr is field and node.op in ("load_field", "store_field"):
                holders = [origin(value) for value in node.inputs[: len(self.holders)]]
                if holders == self.holders:
                    return node if node.op == "load_field" else node.inputs[-1]
            effects = EFFECTS[node.op]
            if effects & BARRIER or (effects & WRITES and node.attr is field):
                return False
        return block is not self.top and self.on_entry.get(block, True)

    def _exit(self, block: Block) -> Node | bool:
        found = self.on_exit.get(block)
        if found is None:
            found = self.on_exit[block] = self._last_value(block, block.nodes)
        return self.on_entry.get(block, True) if found is True else found

    def carry(self, load: Node) -> None:
        block = load.block
        found = self._last_value(block, block.nodes[: block.nodes.index(load)])
        if found is True and self._connect(block):
            found = self.on_entry[block]
        if isinstance(found, Node) and current(found) is not load:
            load.replaced = found

    def _connect(self, first: Block) -> bool:
        region, unknown, cost = {first: None}, [], 0.0
        work = [first]
        for block in work:
            for source in block.predecessors:
                found = self._exit(source)
                if found is False:
                    unknown.append((source, block))
                    cost += flow(source, block)
                elif found is True and source not in region:
                    region[source] = None
                    work.append(source)
            if cost > _MOST_SHARE * first.frequency or len(unknown) > _MOST_EDGES:
                return False
        model = self.model
        for source, block in unknown:
            load = Node(model.op, model.type, model.inputs[:], model.attr, model.position)
            load.facts = model.facts
            if len(block.predecessors) == 1:  # after any `catch`
                self.on_entry[block] = load
                block.insert(int(bool(block.nodes) and block.nodes[0].op == "catch"), load)
                del region[block]
            else:
                edge = (
                    source if len(source.successors) == 1 else self.graph.split_edge(source, block)
                )
                self.on_exit[edge] = edge.append(load)
        for block in region:
            self.on_entry[block] = block.add_phi(model.type, [])
            self.on_entry[block].facts = model.facts
        for block in region:
            values = [self._exit(source) for source in block.predecessors]
            self.on_entry[block].inputs = [value for value in values if isinstance(value, Node)]
        return True
