"""The loop that runs whole groups of lanes, and its place before the ordinary loop."""

from __future__ import annotations

from jitvm.jit.ir.analysis import order_blocks
from jitvm.jit.ir.graph import Block, Graph, Node
from jitvm.jit.ir.operations import EXACT
from jitvm.jit.loops import hints
from jitvm.jit.loops.induction import Induction, quotient
from jitvm.jit.loops.nests.checks import Checks
from jitvm.jit.loops.nests.recurrences import Recurrence, Reduction
from jitvm.jit.loops.nests.schedule import Schedule
from jitvm.jit.loops.nests.shape import RARE, RefusedError
from jitvm.jit.loops.nests.widening import Widener
from jitvm.jit.loops.polynomials import Poly
from jitvm.jit.loops.scratch import Scratch
from jitvm.jit.loops.strips import can_strip, strip_mine
from jitvm.jit.loops.tree import Loop
from jitvm.jit.simplify.numbers import RANGES
from jitvm.jit.simplify.types import range_of


class GroupLoop:
    """It is built at once, but changes the graph only in `attach`. Raises RefusedError."""

    def __init__(self, graph: Graph, scratch: Scratch, schedule: Schedule, groups: float) -> None:
        self.graph, self.schedule, self.loop = graph, schedule, schedule.root.loop
        self.checks = Checks(schedule, scratch, groups)
        self.w = w = Widener(graph, schedule)
        self.entry, self.join = w.block, w.way_out
        self.phis = list(self.loop.header.phis)
        self.starts = {phi: self.entry.add_phi(phi.type, [phi.inputs[0]]) for phi in self.phis}
        for phi, start in self.starts.items():
            start.facts = phi.facts
        last = self._enter() if schedule.root.is_counted else None
        self.checks.emit(w, per_group=False)
        results = self._repeat(last, groups)
        self.join.frequency = self.entry.frequency
        failures = len(self.join.predecessors)
        w.block.goto(self.join)
        self.results = [
            self.join.add_phi(phi.type, [self.starts[phi]] * failures + [results[phi]])
            for phi in self.phis
        ]
        for phi, result in zip(self.phis, self.results, strict=True):
            result.facts = phi.facts

    @property
    def comes_back(self) -> bool:
        """Whether the ordinary loop hands back after it has run one group's iterations."""
        skips = any(node.attr == RARE for node in self.schedule.lanes.order if node.op == "guard")
        induction = self.schedule.root.induction
        is_steady = induction.counter is not None and induction.counter.pace.constant is not None
        return (skips or self.checks.may_recover) and is_steady and can_strip(induction)

    def _enter(self) -> Node:
        """Returns the last iteration at which a group can start."""
        w, induction = self.w, self.schedule.root.induction
        counter = induction.counter
        assert counter is not None
        starts = {phi: Poly.of(self.starts[phi]) for phi in induction.steps}
        left, right = (
            w.polynomial(induction.expand(side).substitute(starts), side.type)
            for side in (counter.left, counter.right)
        )
        if left.type == "J":
            w.leave_unless(w.compare("le", left, right))  # or the gap could wrap
        gap = w.polynomial(Poly.of(right) - left - int(counter.strict), "J")
        last = w.polynomial(quotient(Poly.of(gap), counter.pace), "J")
        w.leave_unless(w.compare("ge", last, w.width - 1))
        return w.operate("sub", last, w.width - 1)

    def _repeat(self, last: Node | None, groups: float) -> dict[Node, Node]:
        w, schedule = self.w, self.schedule
        special = {phi for recurrence in schedule.recurrences for phi in recurrence.phis}
        counters = [phi for phi in self.phis if phi in schedule.lanes.steps]
        plain = Recurrence([p for p in self.phis if p not in special and p not in counters])
        recurrences = [*schedule.recurrences, plain]
        order = [*counters, *(phi for recurrence in recurrences for phi in recurrence.phis)]
        starts = [self.graph.zero("J"), *(self.starts[phi] for phi in counters)]
        for recurrence in recurrences:
            starts += recurrence.start(w, [self.starts[phi] for phi in recurrence.phis])
        marks = self.loop.header.hints | {hints.FINAL}
        w.position = self.loop.header.position
        with w.loop(starts, groups, marks) as (phis, w.way_out), w.scope():
            self.header = w.block
            w.carried = dict(zip(order, phis[1:], strict=True))
            for phi in counters:
                w.carried[phi].facts = phi.facts
            if last is not None:
                w.repeat_if(w.compare("le", phis[0], last), w.way_out)
            for phi in counters:
                self._stay_in_range(phi)
            w.done = self.checks.done_before
            self.checks.emit(w, per_group=True)
            w.done = self.checks.done
            w.run_group()
            following = [w.operate("add", phis[0], w.width, EXACT)]
            following += [w.stepped(phi, w.width) for phi in counters]
            following += [value for r in recurrences for value in r.advance(w)]
            for phi, value in zip(phis, following, strict=True):
                phi.inputs.append(value)
        if not w.way_out.predecessors:
            raise RefusedError("it never ends")
        results = {phi: w.carried[phi] for phi in counters}
        for recurrence in recurrences:
            results.update(zip(recurrence.phis, recurrence.finish(w), strict=True))
            if isinstance(recurrence, Reduction) and recurrence.stores:
                (phi,) = recurrence.phis
                self._keep(recurrence.stores[-1], phi, results[phi], phis[0])
        return results

    def _stay_in_range(self, phi: Node) -> None:
        """Checks were dropped because of a counter's range, which lanes past a `break` exceed."""
        w, root, step = self.w, self.schedule.root, self.schedule.lanes.steps[phi].constant
        may_break = any(node.op == "guard" for node in self.schedule.lanes.order)
        if not may_break or not step or range_of(phi) == RANGES[phi.type]:
            return
        (low, high), (least, most) = range_of(phi), RANGES[phi.type]
        if root.is_counted and (counter := root.induction.counter):
            lowest, highest = root.induction.at(Poly.of(phi), counter.last).bounds()
            if highest <= high if step > 0 else lowest >= low:
                return
        span = step * (w.width - 1)
        if step > 0:
            w.leave_unless(w.compare("lt", w.carried[phi], max(high - span + 1, least)))
        else:
            w.leave_unless(w.compare("gt", w.carried[phi], min(low - span - 1, most)))

    def _keep(self, store: Node, phi: Node, total: Node, iterations: Node) -> None:
        """It writes only where the ordinary loop would have."""
        w = self.w
        is_due = w.compare("ne", iterations, 0)
        if store in self.schedule.shape.masks:
            is_due = w.operate("and", is_due, w.compare("ne", total, self.starts[phi]))
        with w.only_if(is_due, 1):
            w.emit(store.op, "V", *store.inputs[:-1], total, attr=store.attr)

    def attach(self) -> None:
        """Afterwards the blocks are in order, and the loop tree is out of date."""
        header, preheader = self.loop.header, self.loop.preheader
        comes_back = self.comes_back
        preheader.successors, self.entry.predecessors = [self.entry], [preheader]
        self.join.goto(header)
        header.predecessors = [self.join, self.loop.latch]
        for phi, result in zip(self.phis, self.results, strict=True):
            phi.inputs[0] = result
        order_blocks(self.graph)
        if comes_back:
            self._lead_back(header)

    def _lead_back(self, header: Block) -> None:
        self.entry.position, self.entry.hints = header.position, header.hints & {hints.BOUNDED}
        induction = Induction(Loop(header))
        assert induction.counter is not None
        outer = strip_mine(self.graph, induction, self.w.width * induction.counter.pace.offset)
        again = outer.predecessors[1]
        outer.remove_predecessor(again)
        outer.state = None
        again.goto(self.entry)
        for phi, start in self.starts.items():
            start.inputs.append(phi)
        order_blocks(self.graph)
