"""Emits a loop inside the widened one. It runs once for all lanes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from jitvm.jit.ir.graph import Node
from jitvm.jit.ir.operations import EXACT, vector_type
from jitvm.jit.loops import hints
from jitvm.jit.loops.accesses import STORES
from jitvm.jit.loops.fragments import VECTOR
from jitvm.jit.loops.nests.paths import ALWAYS
from jitvm.jit.loops.nests.ragged import last_in, run_tail, shortest_lane
from jitvm.jit.loops.nests.shape import Nest
from jitvm.jit.simplify.types import range_of
from jitvm.machine.layouts.objects import TYPE_SIZES

if TYPE_CHECKING:
    from jitvm.jit.loops.nests.widening import Widener

_CHUNK_BYTES = 16  # of a row that are loaded at once
_LEAST_CHUNKS = 3
_UNEVENNESS = 1.3  # how much longer than the mean the slowest of the lanes runs


def run_inner_loop(w: Widener, nest: Nest) -> None:
    inner = _InnerLoop(w, nest)
    starts = inner.inputs(0)
    if nest in w.lanes.diverging:
        inner.run_diverging(starts)
    elif w.lanes.has_tails(nest):
        inner.run_ragged(starts)
    else:
        inner.run_together(starts)


class _InnerLoop:
    def __init__(self, w: Widener, nest: Nest) -> None:
        assert nest.stays is not None
        self.w, self.nest, self.loop, self.stays = w, nest, nest.loop, nest.stays
        self.marks = self.loop.header.hints | ({hints.FINAL} if w.lanes.in_vectors else set())
        self.slots: list[tuple[Node, int]] = []  # the keys of the values that need phis
        for phi in filter(w.lanes.live.__contains__, self.loop.header.phis):
            is_counter = phi in nest.induction.steps and nest not in w.lanes.diverging
            w.linear[phi] = is_counter
            if phi not in w.lanes.varying:
                self.slots.append((phi, 0))
                continue
            has_vector = w.lanes.in_vectors and phi.type != "L"
            self.slots += [(phi, VECTOR)] * has_vector
            if is_counter or not has_vector:
                self.slots += [(phi, lane) for lane in range(w.width)]
        if any(nest is copied for _, copied in w.copies.values()):
            self.slots.append((nest.trip, 0))

    def inputs(self, edge: int) -> list[Node]:
        found = [self._input(phi, lane, edge) for phi, lane in self.slots]
        self.w.position = self.loop.header.position
        return found

    def _input(self, phi: Node, lane: int, edge: int) -> Node:
        w = self.w
        if phi is self.nest.trip:
            return w.operate("add", w.lane(phi, 0), 1, EXACT) if edge else w.graph.zero("I")
        return w.vector(phi.inputs[edge]) if lane == VECTOR else w.lane(phi.inputs[edge], lane)

    def _bind(self, values: list[Node]) -> None:
        for (original, lane), value in zip(self.slots, values, strict=True):
            self.w.values[original, lane] = value
            if lane != VECTOR and value.op == "phi":
                value.facts = original.facts

    def run_together(self, starts: list[Node]) -> None:
        rows, trips = self.row_loads(), self.loop.trips
        size = _CHUNK_BYTES // TYPE_SIZES[rows[0].type] if rows else 0
        if rows and trips >= _LEAST_CHUNKS * size and self.w.width % size == 0:
            starts, trips = self.run_in_chunks(starts, rows, size), (size - 1) / 2
        self.run(starts, trips)

    def run_ragged(self, starts: list[Node]) -> None:
        w, nest, lanes = self.w, self.nest, range(self.w.width)
        with w.scope():
            self.run_together(starts)
            phis = [phi for phi in self.loop.header.phis if phi in w.lanes.live]
            w.joint_ends[nest] = [{phi: w.lane(phi, lane) for phi in phis} for lane in lanes]
        if nest is not w.schedule.trailing:
            for lane in lanes:
                run_tail(w, nest, lane)

    def run(self, starts: list[Node], trips: float) -> None:
        w, steps = self.w, self.nest.steps
        first = [
            step for step in steps if isinstance(step, Node) and step.block is self.loop.header
        ]
        rest = [step for step in steps if step not in first]
        with w.loop(starts, trips, self.marks) as (phis, after):
            self._bind(phis)
            w.run(list(first))
            w.repeat_if(w.in_scalars(self.stays, shortest_lane(w, self.nest)), after)
            with w.scope():
                if w.lanes.in_vectors or self.nest.children:
                    w.run(rest)
                else:
                    w.run_lane_by_lane([step for step in rest if isinstance(step, Node)])
                _close(phis, self.inputs(1))

    def run_diverging(self, starts: list[Node]) -> None:
        """A lane that has ended keeps its phis, so it repeats its last iteration."""
        w, mask = self.w, self.w.shape.masks.get(self.nest)
        entered = [w.vector(mask)] if mask else []
        if entered:
            pairs = zip(self.slots, starts, strict=True)
            starts = [self._in_range(phi, start, *entered) for (phi, _), start in pairs]
        marks = self.marks - {hints.COUNTED}
        with w.loop(starts, self.loop.trips * _UNEVENNESS, marks) as (phis, after):
            self._bind(phis)
            stays = w.combine("and", [*entered, w.vector(self.stays)])
            w.repeat_if(w.any(stays), after)
            with w.scope():
                for guard in (node for node in self.nest.nodes() if node.op == "guard"):
                    w.assume(guard)
                    w.leave_unless(w.operate("or", w.vector(guard.inputs[0]), w.negate(stays)))
                steps = zip(self.inputs(1), phis, strict=True)
                _close(phis, [w.select(stays, value, phi) for value, phi in steps])

    def _in_range(self, phi: Node, start: Node, entered: Node) -> Node:
        """Checks after the loop may rest on a range that only the lanes which enter it are in."""
        if phi.facts is None:
            return start
        (low, high), (least, most) = range_of(phi.inputs[0]), range_of(phi)
        if least <= low and high <= most:
            return start
        return self.w.select(entered, start, self.w.splat(self.w.graph.const(phi.type, least)))

    def row_loads(self) -> list[Node]:
        """Those with which each lane walks along a row of its own."""
        w, nest, found = self.w, self.nest, []
        nodes = list(nest.nodes())
        if nest.children or not nest.is_counted or not w.lanes.in_vectors:
            return []
        if any(node.op in STORES or (node.op == "guard" and node not in w.done) for node in nodes):
            return []
        for node in nodes:
            access = w.lanes.accesses.get(node)
            if access is None or node not in w.lanes.varying or w.is_vector_work(node):
                continue
            moving = [
                a for a in access.index.atoms() if a is not nest.trip and self.loop.defines(a)
            ]
            is_along = access.index.factor_of(nest.trip) == 1 and not moving
            is_whole = node.attr == node.type != "L" and w.shape.when[node] == ALWAYS
            if (
                is_along
                and is_whole
                and node not in w.copies
                and not self.loop.varies(node.inputs[0])
            ):
                found.append(node)
        return [node for node in found if node.type == found[0].type]

    def run_in_chunks(self, starts: list[Node], rows: list[Node], size: int) -> list[Node]:
        """Loads a few elements of each row at once, and transposes them. Returns where it ended."""
        w = self.w
        last = w.operate("sub", last_in(w, self.nest, shortest_lane(w, self.nest)), size - 1)
        starts = [w.graph.zero("J"), *starts]
        with w.scope(), w.loop(starts, self.loop.trips / size, self.marks) as (phis, after):
            w.repeat_if(w.compare("le", phis[0], last), after)
            values, columns = phis[1:], {}
            for place in range(size):
                with w.scope():
                    self._bind(values)
                    for load in rows:
                        if not place:
                            columns[load] = self._columns(load, size)
                        w.set_vector(load, columns[load][place])
                    w.run([step for step in self.nest.steps if step not in rows])
                    values = self.inputs(1)
            _close(phis, [w.operate("add", phis[0], size, EXACT), *values])
        return phis[1:]

    def _columns(self, load: Node, size: int) -> list[Node]:
        w, type_ = self.w, vector_type(load.type, size)
        places = ([w.lane(value, lane) for value in load.inputs] for lane in range(w.width))
        return w.transposed([w.emit(load.op, type_, *place, attr=load.attr) for place in places])


def _close(phis: list[Node], values: list[Node]) -> None:
    for phi, value in zip(phis, values, strict=True):
        phi.inputs.append(value)
