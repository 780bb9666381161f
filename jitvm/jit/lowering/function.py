"""Lowers a graph to one LLVM function: its entry, its blocks, their phis and their ends."""

from __future__ import annotations

from math import log2
from typing import NamedTuple

from jitvm.jit.artifact import CALL_COUNTER, FORCED, Counter, ExitTables
from jitvm.jit.ir.graph import Block, Graph, Node, Position
from jitvm.jit.ir.operations import EFFECTS, SAFEPOINT, THROWS
from jitvm.jit.ir.symbols import Symbol
from jitvm.jit.loops import hints as loop_hints
from jitvm.jit.lowering import calls, loop_helpers, memory, scalars, vectors
from jitvm.jit.lowering.exits import Exits
from jitvm.jit.lowering.locations import Locations
from jitvm.jit.lowering.method_kit import CallSite, MethodKit, Rule, in_registers, llvm_type
from jitvm.kernel.stubs import STRESS_COUNTDOWN
from jitvm.machine import stacks
from jitvm.machine.kit import I32, KIND_TYPES, PTR, Value, View
from jitvm.machine.kit.module import WALKABLE
from jitvm.machine.registers import STACK_CHECK


def _count(k: MethodKit) -> View:
    counter = k.symbol(CALL_COUNTER).view(Counter)
    counter.count += 1
    return counter


RULES: dict[str, Rule] = {
    **scalars.RULES,
    **memory.RULES,
    **calls.RULES,
    **loop_helpers.RULES,
    "count_turn": lambda k, _: _count(k).is_replaced,
}

_LEAVE_ALONE = ('!{!"llvm.loop.unroll.disable"}', '!{!"llvm.loop.isvectorized", i32 1}')
_MOST_TESTS = 4  # on average, in the place of a jump table
_TOTAL_WEIGHT = 1 << 20
_UNPREDICTABLE = 0.1  # the share of mispredictions from which a select beats a branch


class Lowered(NamedTuple):
    text: str
    checks_stack: bool  # whether the code starts with room for STACK_CHECK
    symbols: dict[str, Symbol]
    sites: list[tuple[list[tuple[str, int]], bool]]  # by id: scopes, and whether it catches
    exits: ExitTables
    positions: list[Position]  # by the line of a debug location, counted from 1
    values: dict[Node, Value]


def lower(
    graph: Graph, *, counts: bool = False, locations: bool = False, stress: bool = False
) -> Lowered:
    return _Function(graph, locations, stress).lowered(counts)


def _prefers_tests_to_tables(graph: Graph) -> bool:
    """A few tests, the likeliest first, are predicted better than one indirect jump.

    That holds where a few cases take most turns, as in an interpreter. LLVM decides by function.
    """
    switches = [block for block in graph.blocks if block.end.op == "switch"]
    if not switches:
        return False
    odds = [share for share in max(switches, key=lambda block: block.frequency).odds if share]
    tests = -sum(share * log2(share) for share in odds)
    return tests <= min(_MOST_TESTS, log2(len(odds) or 1) - 0.4)


class _Function:
    def __init__(self, graph: Graph, locations: bool, stress: bool) -> None:
        self.graph, self.stress = graph, stress
        is_osr = graph.osr_bci is not None
        self.checks_stack = not is_osr and any(node.op in calls.CALLS for node in graph.nodes())
        kinds = "" if is_osr else graph.method.kinds
        self.in_registers = in_registers(kinds)
        passed = [KIND_TYPES[k] for k, flag in zip(kinds, self.in_registers, strict=True) if flag]
        # An exit's call would overwrite the red zone, though LLVM does not count it as a call.
        attributes = f'{WALKABLE} noredzone gc "statepoint-example"'
        if _prefers_tests_to_tables(graph):
            attributes = '"no-jump-tables"="true" ' + attributes
        if self.checks_stack:
            attributes += f" prologue [{len(STACK_CHECK)} x i8] zeroinitializer"
        symbol = f"{graph.method}{f'@{graph.osr_bci}' if is_osr else ''}()"
        if locations:
            attributes += f" !dbg {Locations.SCOPE}"
        self.k = MethodKit(graph, symbol, [PTR, *passed], attributes)
        self.locations = Locations(self.k, symbol) if locations else None
        self.exits = Exits(self.k)
        self.labels = {block: self.k.label() for block in graph.blocks}
        self.arguments: list[Value] = []
        self.incoming: dict[Node, list[str]] = {}
        self.phi_lines: dict[Node, int] = {}
        self.fresh_after: dict[Block, set[Node]] = {}

    def lowered(self, counts: bool) -> Lowered:
        k = self.k
        self._receive_arguments()
        if counts:
            _count(k)
        for block in self.graph.blocks:
            self._lower_block(block)
        for label, guard, reason in self.exits.waiting():
            self._stand_at(guard)
            k.start(label)
            self.exits.emit(guard, reason)
        for phi, line in self.phi_lines.items():
            k.lines[line] = k.lines[line].replace("[]", ", ".join(self.incoming[phi]))
        k.finish()
        sites = [(self._scopes(site), site.catches) for site in k.sites]
        text, positions = str(k.module), []
        if self.locations:
            text, positions = text + self.locations.metadata(), self.locations.positions
        return Lowered(
            text, self.checks_stack, k.symbols, sites, self.exits.tables, positions, k.defined
        )

    def _scopes(self, site: CallSite) -> list[tuple[str, int]]:
        """A site needs a scope, or the collector would pass over its roots."""
        position = site.position or Position(self.graph.method, self.graph.osr_bci or 0, None)
        return [(self.k.name_of(scope.method), scope.bci) for scope in position.scopes()]

    def _receive_arguments(self) -> None:
        k, spilled = self.k, 0
        passed = iter(k.parameters[1:])
        self._stand_at(self.graph.entry.end)
        for kind, in_register in zip(self.graph.method.kinds, self.in_registers, strict=False):
            if in_register:
                self.arguments.append(next(passed))
            else:
                self.arguments.append(k.thread.spill[spilled].from_bits(KIND_TYPES[kind]))
                spilled += 1

    def _stand_at(self, node: Node) -> None:
        self.k.node = node
        if self.locations:
            self.locations.move_to(node.position)

    # Blocks

    def _lower_block(self, block: Block) -> None:
        k = self.k
        k.start(self.labels[block])
        # Nothing is known to be fresh on a back edge, which is not lowered yet.
        arriving = [self.fresh_after.get(source, set()) for source in block.predecessors]
        k.fresh = set.intersection(*arriving) if arriving else set()
        self._lower_phis(block)
        landing = k.label() if block.end.op == "try" else ""
        for node in block.nodes:
            if landing and node is block.nodes[-1] and EFFECTS[node.op] & THROWS:
                k.handler = landing
            self._lower_node(node)
        k.handler = ""
        self.fresh_after[block] = k.fresh
        self._stand_at(block.end)
        if landing:
            self._jump(block, block.successors[0])
            k.start(landing)
            self._jump(block, block.successors[1])
        else:
            self._lower_end(block, block.end)

    def _lower_phis(self, block: Block) -> None:
        k, values = self.k, []
        for phi in block.phis:
            type_ = llvm_type(phi.type)
            values.append(k.emit(type_, f"phi {type_} []"))
            self.phi_lines[phi] = len(k.lines) - 1
        for phi, value in zip(block.phis, values, strict=True):
            k.define(phi, value)

    def _lower_node(self, node: Node) -> None:
        k, op = self.k, node.op
        self._stand_at(node)
        if op == "guard":
            self._guard(node, k.value(node.inputs[0]), node.attr)
            if self.stress and node.attr != "unreached":  # whose state lies beyond its branch
                countdown = STRESS_COUNTDOWN(k)
                countdown.left = left = countdown.left - 1
                self._guard(node, left > 0, FORCED)
        elif op == "parameter":
            k.define(node, self.arguments[node.attr])
        elif op != "refine":
            rules = vectors.RULES if vectors.is_vector_operation(node) else RULES
            result = rules[op](k, node, *map(k.value, node.inputs))
            if EFFECTS[op] & SAFEPOINT:
                k.fresh = {node} if op in memory.ALLOCATIONS else set()
            if node.type != "V":
                assert result is not None
                k.define(node, result)

    def _guard(self, node: Node, holds: Value, reason: str) -> None:
        passed = self.k.label()
        self.k.branch(holds, passed, self.exits.label_for(node, reason), likely=True)
        self.k.start(passed)

    # Edges

    def _pass_values(self, block: Block, successor: Block, edges: int = 1) -> None:
        """Gives the successor's phis their inputs from the LLVM block that is about to end."""
        if successor.phis:
            k, index = self.k, successor.predecessors.index(block)
            if not k.block:
                k.start(k.label())
            for phi in successor.phis:
                entry = f"[{k.value(phi.inputs[index]).text}, %{k.block}]"
                self.incoming.setdefault(phi, []).extend([entry] * edges)

    def _jump(self, block: Block, successor: Block) -> None:
        self._pass_values(block, successor)
        self.k.jump(self.labels[successor])
        if loop_hints.FINAL in successor.hints and successor.index <= block.index:
            self.k.lines[-1] += f", !llvm.loop {self._finished_loop()}"

    def _finished_loop(self) -> str:
        module = self.k.module
        return module.loop_metadata([module.metadata(mark) for mark in _LEAVE_ALONE])

    def _weights(self, odds: list[float]) -> str:
        weights = ", ".join([f"i32 {max(1, round(share * _TOTAL_WEIGHT))}" for share in odds])
        return ", !prof " + self.k.module.metadata(f'!{{!"branch_weights", {weights}}}')

    def _lower_end(self, block: Block, end: Node) -> None:
        k = self.k
        if end.op == "goto":
            self._jump(block, block.successors[0])
        elif end.op == "branch":
            self._branch(block, end)
        elif end.op == "switch":
            self._switch(block, end)
        elif end.op == "return":
            self._return(*map(k.value, end.inputs))
        elif end.op == "deoptimize":
            self.exits.emit(end, end.attr, *end.inputs)
        else:
            if end.op == "throw":
                k.thread.pending = k.value(end.inputs[0])
                stacks.unwind(k, k.frame_pointer())
            k.unreachable()

    def _return(self, value: Value | None = None) -> None:
        """Code that was entered in a loop returns its result's bits."""
        if self.graph.osr_bci is None:
            self.k.ret(value)
        else:
            self.k.ret(0 if value is None else value.bits())

    def _branch(self, block: Block, end: Node) -> None:
        k = self.k
        condition = k.value(end.inputs[0])
        for successor in block.successors:
            self._pass_values(block, successor)
        hints = self._weights(block.odds)
        if end.attr and end.attr >= _UNPREDICTABLE:
            hints += f", !unpredictable {k.module.metadata('!{}')}"
        yes, no = (self.labels[successor] for successor in block.successors)
        k.terminate(f"br {condition}, label %{yes}, label %{no}{hints}")

    def _switch(self, block: Block, end: Node) -> None:
        k = self.k
        key, default = k.value(end.inputs[0]), block.successors[-1]
        self._pass_values(block, default)
        cases, odds = [], [block.odds[-1]]
        for successor, keys, share in zip(block.successors, end.attr, block.odds, strict=False):
            self._pass_values(block, successor, len(keys))
            cases += [f"{k.typed(I32, case)}, label %{self.labels[successor]}" for case in keys]
            odds += [share / len(keys)] * len(keys)
        targets = f"label %{self.labels[default]} [{' '.join(cases)}]"
        k.terminate(f"switch {key}, {targets}{self._weights(odds)}")
