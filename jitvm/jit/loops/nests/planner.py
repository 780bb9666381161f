"""Chooses, for each nest, the loop that is vectorised and the loops around it that are jammed."""

from __future__ import annotations

from jitvm.jit.compilation import Compilation
from jitvm.jit.ir.graph import Block, Graph
from jitvm.jit.loops import hints
from jitvm.jit.loops.hoisting import hoist_from
from jitvm.jit.loops.induction import Induction
from jitvm.jit.loops.nests import costs
from jitvm.jit.loops.nests.groups import GroupLoop
from jitvm.jit.loops.nests.jamming import Jam
from jitvm.jit.loops.nests.schedule import Schedule
from jitvm.jit.loops.nests.shape import RefusedError, Shape
from jitvm.jit.loops.nests.trips import expect_leftovers, typical_trips
from jitvm.jit.loops.nests.widths import Choice, best_choice
from jitvm.jit.loops.scratch import Scratch
from jitvm.jit.loops.speculation import Entrance
from jitvm.jit.loops.tree import Loop, find_loops

_LEAST_GAIN = 1.15
_LEAST_TRIPS = 6
_MOST_NODES = 400
_MOST_COPIES = 8  # of an innermost loop's body
# The shares of a method's time from which a loop is worth the code.
_TO_UNROLL, _TO_VECTORIZE, _TO_JAM = 0.005, 0.02, 0.1


def optimize_nests(graph: Graph, compilation: Compilation) -> None:
    loops = find_loops(graph)
    planner = _Planner(graph, compilation, loops)
    for loop in loops:
        if loop.parent is None:
            planner.transform(loop.header, _MOST_COPIES)


class _Planner:
    def __init__(self, graph: Graph, compilation: Compilation, loops: list[Loop]) -> None:
        self.graph, self.compilation = graph, compilation
        self.scratch = Scratch(compilation.queries)
        self.loops = {loop.header: loop for loop in loops}
        # Without the cost model, whatever is legal is done, which is for tests.
        self.is_thrifty = "nest_costs" not in compilation.disabled
        times = (costs.own_time(loop, costs.entries_of(loop)) for loop in loops)
        self.total_time = sum(times) * self.is_thrifty
        self.refusals: dict[Block, str] = {}
        self.plans: dict[Block, tuple[float, list[Choice]]] = {}

    def transform(self, header: Block, copies: int) -> None:
        """`copies` is how many more copies of the innermost loops jamming may make."""
        loop = self.loops[header]
        _, choices = self._best(loop)
        is_chosen = bool(choices) and choices[0].header is header
        jammed = None if is_chosen and self.is_thrifty else self._jam(loop, choices, copies)
        if jammed is not None:
            for child in self.loops[jammed.header].children:
                if hints.FINAL not in child.header.hints:
                    self.transform(child.header, copies // jammed.w.width)
        elif is_chosen:
            if self._vectorize(choices[0]):
                return
        elif not choices:
            self._explain(header, False, f"not vectorised: {self.refusals[header]}")
            if not loop.children and self._is_minor(loop):
                header.hints |= {hints.FINAL}
        for child in loop.children:
            self.transform(child.header, 1 if jammed or is_chosen else copies)

    def _explain(self, header: Block, done: bool, text: str) -> None:
        self.compilation.explain("loop", header.position, done, text)

    def _attach(self, groups: GroupLoop) -> None:
        groups.attach()
        self.loops = {loop.header: loop for loop in find_loops(self.graph)}

    def _is_minor(self, loop: Loop) -> bool:
        """Unrolling it would only make the code longer, unless that unrolls it completely."""
        is_hot = self._best(loop)[0] >= self.total_time * _TO_UNROLL
        branches = sum(block.end.op == "branch" for block in loop.blocks)
        is_straight = branches <= len(loop.exits)  # copies of a branch are predicted worse
        if is_hot and is_straight and typical_trips(loop) >= _LEAST_TRIPS:
            return False
        counter = Induction(loop).counter
        return counter is not None and counter.last.constant is None

    def _best(self, loop: Loop) -> tuple[float, list[Choice]]:
        """The least time for all runs of the loop, and the loops that are vectorised for it."""
        if loop.header not in self.plans:
            inner = [self._best(child) for child in loop.children]
            time = costs.own_time(loop, costs.entries_of(loop)) + sum(t for t, _ in inner)
            try:
                own = self._own_choice(loop, time)
                self.plans[loop.header] = own.time, [own]
            except RefusedError as refusal:
                self.refusals[loop.header] = str(refusal)
                self.plans[loop.header] = time, [c for _, choices in inner for c in choices]
        return self.plans[loop.header]

    def _own_choice(self, loop: Loop, usual_time: float) -> Choice:
        if typical_trips(loop) < _LEAST_TRIPS:
            raise RefusedError(f"it makes only {loop.trips:.1f} iterations on average")
        if usual_time <= self.total_time * _TO_VECTORIZE or not costs.entries_of(loop):
            raise RefusedError("it takes little of the method's time")
        if sum(len(block.nodes) for block in loop.blocks) > _MOST_NODES:
            raise RefusedError("its body is too large")
        choice = best_choice(self.graph, self.scratch, loop, usual_time)
        if choice.time * _LEAST_GAIN >= usual_time and self.is_thrifty:
            raise RefusedError("it would gain too little")
        return choice

    def _vectorize(self, choice: Choice) -> bool:
        """Returns false if the ordinary loop may well be left with all the work."""
        header = choice.header
        trips = self.loops[header].trips
        for width in choice.widths:
            shape = Shape(self.loops[header], skips_rare=choice.skips_rare, skips_edges=True)
            schedule = Schedule(shape, width, in_vectors=True)
            groups = GroupLoop(self.graph, self.scratch, schedule, max(trips / width, 1))
            comes_back, trips = groups.comes_back, width / 2
            self._attach(groups)
            if comes_back:
                break
        self._explain(header, True, _description(schedule, choice.widths[0]))
        loop = self.loops[header]
        if loop.children and any(not test.objects for test in schedule.separations):
            return False
        for inner in loop.descendants():
            inner.header.hints |= {hints.FINAL}
        expect_leftovers(loop, schedule.width)
        return True

    def _jam(self, loop: Loop, choices: list[Choice], copies: int) -> GroupLoop | None:
        if copies < 2 or not loop.children or self._best(loop)[0] < self.total_time * _TO_JAM:
            return None
        chosen = {choice.header for choice in choices}
        jam = Jam(loop, [inner for inner in loop.descendants() if inner.header in chosen])
        if not jam.is_promising:
            return None
        width = min(copies, jam.width)
        try:
            schedule = Schedule(Shape(loop), width, in_vectors=False)
            gain = jam.gain(schedule)
            # Without the cost model, about half of the others are jammed too.
            if not gain and (self.is_thrifty or len(schedule.shape.nodes) % 2):
                return None
            groups = GroupLoop(self.graph, self.scratch, schedule, loop.trips / width)
        except RefusedError as refusal:
            self._explain(loop.header, False, f"not jammed: {refusal}")
            return None
        self._attach(groups)
        top = self.loops[groups.header]
        for inner in top.descendants():
            anchored = groups.w.anchored(inner.nodes(), inner.depth - top.depth)
            hoist_from(Entrance(self.graph, self.compilation, inner), anchored)
        expect_leftovers(self.loops[loop.header], width)
        self._explain(loop.header, True, f"runs {width} iterations together, {gain}")
        return groups


def _description(schedule: Schedule, width: int) -> str:
    text = f"vectorised, {width} iterations at a time"
    if schedule.root.children:
        text += ", each with its own run of the inner loops"
    kinds = dict.fromkeys(recurrence.name for recurrence in schedule.recurrences)
    text += "".join(f"; has a {kind}" for kind in kinds)
    if any(node.op == "phi" and node.type in "FD" for node in schedule.serial):
        text += "; floating-point terms are still added in order"
    elif schedule.serial:
        text += "; what depends on the previous iteration runs one lane at a time"
    if schedule.shape.clamps:
        text += "; leaves the edges, where an index is clamped or wraps, to the plain loop"
    if any(schedule.lanes.slopes.values()):
        text += "; the longer inner loops finish one at a time"
    if schedule.separations:
        text += "; falls back to the plain loop if its arrays overlap"
    return text
