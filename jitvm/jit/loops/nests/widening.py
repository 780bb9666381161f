"""Emits the steps of a nest for a group of lanes.

A value is made when it is first needed, in the form that is needed: once if it is the same in all
lanes, as a vector, or as a scalar for one lane. Loads, stores and guards are asked for in order.
"""

from __future__ import annotations

from collections.abc import Iterable

from jitvm.jit.ir.graph import Graph, Node
from jitvm.jit.ir.operations import EXACT, vector_type
from jitvm.jit.loops.accesses import LOADS, STORES
from jitvm.jit.loops.fragments import VECTOR, Fragment
from jitvm.jit.loops.nests.inner_loops import run_inner_loop
from jitvm.jit.loops.nests.paths import ALWAYS
from jitvm.jit.loops.nests.ragged import run_tail
from jitvm.jit.loops.nests.schedule import Schedule
from jitvm.jit.loops.nests.shape import Nest
from jitvm.jit.loops.nests.stores import store_all_lanes, store_lane
from jitvm.jit.loops.polynomials import Poly
from jitvm.jit.lowering.vectors import MOST_DIVIDED, has_vector_form
from jitvm.jit.simplify.numbers import BITS
from jitvm.machine.layouts.objects import TYPE_SIZES

_CHECKED = -2  # like VECTOR
_LINE_BYTES, _MANY_ROWS = 64, 600
_TESTING = frozenset(("compare", "and", "or", "not", "add", "sub", "mul", "convert"))
_ADDRESSING = frozenset(("add", "sub", "mul", "shl", "neg", "convert", "refine", "guard"))


class Widener(Fragment):
    def __init__(self, graph: Graph, schedule: Schedule) -> None:
        loop = schedule.root.loop
        super().__init__(graph, loop.header.position, loop.preheader.frequency, schedule.width)
        self.schedule, self.shape, self.lanes = schedule, schedule.shape, schedule.lanes
        self.carried: dict[Node, Node] = {}  # by the root's phis, those of the new loop
        self.following: dict[Node, Node] = {}  # their next values, if a recurrence has them early
        self.done: set[Node] = set()  # the guards that were tested ahead
        self.copies: dict[Node, tuple[Node, Nest]] = {}  # by load, its array; see `snapshots`
        # For `ragged`: where each lane's tail starts, and the loop whose tail is being emitted.
        self.joint_ends: dict[Nest, list[dict[Node, Node]]] = {}
        self.alone: Nest | None = None
        self.atom = lambda node: self.lane(node, 0)
        self._owners = {phi: r for r in schedule.recurrences for phi in r.phis}
        self._sunk = schedule.sunk
        self.linear: dict[Node, bool] = {}
        self._originals: dict[Node, Node] = {}  # by their copies

    # Values

    def lane(self, node: Node, lane: int) -> Node:
        if not self.shape.contains(node):
            return node
        key = (node, lane if node in self.lanes.varying else 0)
        if key not in self.values:
            value = self._new_lane(*key)
            self.values[key] = value
        return self.values[key]

    def set_lane(self, node: Node, lane: int, value: Node) -> None:
        self.values[node, lane if node in self.lanes.varying else 0] = value

    def lanes_of(self, node: Node) -> range:
        """Those in which it may have different values."""
        return range(self.width if node in self.lanes.varying else 1)

    def _new_lane(self, node: Node, lane: int) -> Node:
        shape, schedule = self.shape, self.schedule
        if node in shape.stand_ins:
            return self.lane(shape.stand_ins[node], lane)
        self._justify(node)
        if node.op in ("guard", "refine"):
            return self.lane(node.inputs[-1], lane)
        if node in self.lanes.steps:
            return self.stepped(node, lane)
        if node in self.copies:
            return self._copied(node, lane)
        nest = shape.home(node)
        if node in nest.induction.steps and (nest.trip, 0) in self.values:
            counter = nest.induction.steps[node] * nest.trip + node.inputs[0]
            return self.polynomial_in(counter, lane, node.type)
        if node in self.carried and node not in self._owners:
            return self.lane(node.inputs[1], lane - 1) if lane else self.carried[node]
        if node in schedule.relayed and lane:
            return self.lane(schedule.relayed[node].inputs[-1], lane - 1)
        if node in self.lanes.varying and (node.op == "phi" or self._is_in_vector(node)):
            return self.extract(self.vector(node), lane)
        return self.copy(node, node.type, [self.lane(value, lane) for value in node.inputs])

    def copy(self, node: Node, type_: str, inputs: list[Node]) -> Node:
        self.position = node.position or self.position
        copy = self.emit(node.op, type_, *inputs, attr=node.attr)
        if type_ == node.type and self.shape.when.get(node) == ALWAYS:
            copy.facts = node.facts
        self._originals[copy] = node
        return copy

    def anchored(self, nodes: Iterable[Node], depth: int) -> set[Node]:
        """Those that must stay in a new loop, which lies this deep in the loop over the groups.

        A copy does not take its operands from the checks that make it safe. So one that may fault
        can only leave a loop that its original was not in.
        """

        def was_outside(node: Node) -> bool:
            original = self._originals.get(node)
            return original is not None and len(self.shape.home(original).chain()) <= depth

        risky = (n for n in nodes if any(v.type in "LP" for v in n.inputs))
        return {node for node in risky if not was_outside(node)}

    def stepped(self, phi: Node, count: int) -> Node:
        """A counter of the root, that many iterations after lane 0."""
        if not count:
            return self.carried[phi]
        step = self.lanes.steps[phi] * count
        is_exact = phi.inputs[1].attr == EXACT and not step.fits(phi.type)
        distance = self.polynomial(step, phi.type)
        return self.operate("add", self.carried[phi], distance, EXACT if is_exact else None)

    def polynomial_in(self, poly: Poly, lane: int, type_: str = "I") -> Node:
        usual, self.atom = self.atom, lambda node: self.lane(node, lane)
        value, self.atom = self.polynomial(poly, type_), usual
        return value

    def bind_trip(self, nest: Nest, trip: Node) -> None:
        """For a dry run, whose counters follow from it."""
        self.values[nest.trip, 0] = trip

    def place_of_copy(self, load: Node, nest: Nest, lane: int) -> Node:
        return self.polynomial(Poly.of(nest.trip) * len(self.lanes_of(load)) + lane, "J")

    def _copied(self, load: Node, lane: int) -> Node:
        array, nest = self.copies[load]
        place = self.place_of_copy(load, nest, lane)
        return self.emit("load_element", load.type, array, place, attr=load.type)

    def _is_linear(self, node: Node) -> bool:
        """Such a value is cheaper to compute again for one lane than to take out of a vector."""
        if node not in self.lanes.varying or node in self.lanes.steps:
            return True
        if node in self.shape.clamps:
            return self._is_linear(self.shape.stand_ins[node])
        if node not in self.linear:
            is_step = node.op in _ADDRESSING and node.type in BITS
            inputs = node.inputs[-1:] if node.op == "guard" else node.inputs
            self.linear[node] = is_step and all(map(self._is_linear, inputs))
        return self.linear[node]

    def is_vector_work(self, node: Node) -> bool:
        if not self.lanes.in_vectors or node in self.schedule.serial or node in self.copies:
            return False
        if self.alone is not None and self.alone.loop.defines(node):
            return False
        if node.op in LOADS:
            stride = self.lanes.constant_stride(self.lanes.accesses[node])
            return node.type != "L" and stride in (1, -1)
        if node.op in ("div", "rem") and node.type == "J":
            # The group must still be able to leave, should the operands be too large.
            is_safe = not self.lanes.written and not self.lanes.diverging
            return is_safe and node.inputs[1] in self.lanes.varying
        return has_vector_form(node)

    def _is_in_vector(self, node: Node) -> bool:
        return self.is_vector_work(node) and not self._is_linear(node)

    def set_vector(self, node: Node, vector: Node) -> None:
        self.values[node, VECTOR] = vector

    def vector(self, node: Node) -> Node:
        if node not in self.lanes.varying:
            return self.splat(self.lane(node, 0))
        if (node, VECTOR) not in self.values:
            if node in self._owners:
                self._owners[node].define(self)
            else:
                self.set_vector(node, self._new_vector(node))
        return self.values[node, VECTOR]

    def _new_vector(self, node: Node) -> Node:
        type_ = vector_type(node.type, self.width)
        if node in self.shape.stand_ins:
            return self.vector(self.shape.stand_ins[node])
        self._justify(node)
        if node.op in ("guard", "refine"):
            return self.vector(node.inputs[-1])
        if node in self.lanes.steps:
            step = self.lanes.steps[node]
            offsets = [self.polynomial(step * lane, node.type) for lane in range(self.width)]
            return self.operate("add", self.splat(self.lane(node, 0)), self.pack(offsets))
        if not self.is_vector_work(node):
            return self.pack([self.lane(node, lane) for lane in range(self.width)])
        if node.op not in LOADS:
            operands = [self.vector(value) for value in node.inputs]
            if node.op in ("div", "rem") and node.type == "J":
                self.leave_unless_within(operands, MOST_DIVIDED)
            return self.copy(node, type_, operands)
        rises = self.lanes.constant_stride(self.lanes.accesses[node]) == 1
        loaded = self.copy(node, type_, self.address(node, rises))
        if rises and self._walks_down_columns(node):
            array, index = loaded.inputs
            for ahead in range(0, self.width, _LINE_BYTES // TYPE_SIZES[node.attr]):
                place = self.operate("add", index, ahead + 2 * self.width)
                self.emit("prefetch_element", "V", array, place, attr=node.attr)
        return loaded if rises else self.reversed(loaded)

    def _walks_down_columns(self, load: Node) -> bool:
        """Through more rows than the processor's own prefetcher can follow."""
        nest = self.shape.home(load)
        if nest is self.lanes.root or nest.loop.trips < _MANY_ROWS:
            return False
        index = self.lanes.accesses[load].index
        is_strided = nest.trip in index.atoms() and index.factor_of(nest.trip) not in (1, -1)
        return is_strided or nest.loop.varies(load.inputs[0])

    def address(self, node: Node, rises: bool) -> list[Node]:
        return [self.lane(value, 0 if rises else self.width - 1) for value in node.inputs[:2]]

    # Guards

    def _justify(self, node: Node) -> None:
        """Lane 0's length stands for those of all lanes only once they have been compared."""
        is_checked = node.op == "guard" or node in self.lanes.equalised
        for guard in [node] if is_checked else self.shape.justifiers.get(node, ()):
            self.check(guard)

    def assume(self, guard: Node) -> None:
        self.values[guard, _CHECKED] = guard

    def check(self, node: Node) -> None:
        """Leaves unless a guard holds in all lanes, or an equalised length is the same in all."""
        if node in self.done or (node, _CHECKED) in self.values:
            return
        self.assume(node)
        if node.op == "guard":
            self._require(node.inputs[0])
            return
        for lane in range(1, self.width):
            length = self.copy(node, "I", [self.lane(node.inputs[0], lane)])
            self.leave_unless(self.compare("eq", length, self.lane(node, 0)))

    def _require(self, condition: Node) -> None:
        lanes, tested = self.lanes, list(range(self.width))
        if condition not in lanes.varying:
            tested = [0]
        elif condition.op == "compare" and condition.attr == "ult" and self._is_in_steps(condition):
            tested = [0, self.width - 1]
        elif self._needs_vectors(condition):
            self.leave_unless(self.vector(condition))
            return
        for lane in tested:
            self.leave_unless(self.in_scalars(condition, lane))

    def _needs_vectors(self, node: Node) -> bool:
        """Whether it comes from something that only exists as a vector."""
        node = self.shape.resolve(node)
        if node not in self.lanes.varying or not self._is_in_vector(node):
            return node.op == "phi" and not self._is_linear(node) and node.type != "L"
        is_small = node.op in _TESTING and node.inputs[0].type in ("Z", *BITS)
        return not is_small or any(map(self._needs_vectors, node.inputs))

    def in_scalars(self, node: Node, lane: int) -> Node:
        node = self.shape.resolve(node)
        if node not in self.lanes.varying or not self._is_in_vector(node):
            return self.lane(node, lane)
        return self.copy(node, node.type, [self.in_scalars(v, lane) for v in node.inputs])

    def _is_in_steps(self, comparison: Node) -> bool:
        index, length = comparison.inputs
        if length in self.lanes.varying or not self.shape.is_limit(length):
            return False
        stride = self.lanes.stride(self.lanes.linear(index))
        return stride is not None and stride.constant is not None and abs(stride.offset) < 1 << 16

    # Steps

    def run_group(self) -> None:
        schedule, steps = self.schedule, self.lanes.root.steps
        serial = [step for step in steps if isinstance(step, Node) and step in schedule.serial]
        stores = [s for s in steps if isinstance(s, Node) and s.op in STORES and s not in serial]
        waiting = stores if schedule.delays_stores else []
        self.run([step for step in steps if step not in serial and step not in waiting])
        for phi in self._owners:
            self.vector(phi)  # a scan may still leave
        self.run(list(waiting))
        self.run_lane_by_lane(serial, schedule.trailing)

    def run(self, steps: list[Node | Nest]) -> None:
        for step in steps:
            if isinstance(step, Nest):
                run_inner_loop(self, step)
            elif step.op == "guard":
                self.check(step)
            elif step.op in STORES and step not in self._sunk:
                store_all_lanes(self, step)
            elif step.op in LOADS and step in self.lanes.live:
                self.evaluate(step)

    def evaluate(self, node: Node) -> None:
        if node in self.lanes.varying and self.is_vector_work(node):
            self.vector(node)
        else:
            for lane in self.lanes_of(node):
                self.lane(node, lane)

    def run_lane_by_lane(self, steps: list[Node], trailing: Nest | None = None) -> None:
        relays = self.schedule.relayed.values()
        for lane in range(self.width):
            if trailing is not None:
                run_tail(self, trailing, lane)
            for step in steps:
                if step.op in LOADS and step in self.lanes.live:
                    self.lane(step, lane)
                elif step.op in STORES and (step not in relays or lane == self.width - 1):
                    store_lane(self, step, lane)
