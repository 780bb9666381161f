"""Whether running lanes side by side keeps the order of the accesses that may touch one place.

Each step runs for all lanes before the next step, so an access of a later lane can overtake one of
an earlier lane. For each such pair this finds a proof that they never meet, or a `Separation` that
tests it at run time.
"""

from __future__ import annotations

from typing import NamedTuple

from jitvm.jit.ir.graph import Node
from jitvm.jit.loops.accesses import Access
from jitvm.jit.loops.nests.lanes import Lanes
from jitvm.jit.loops.nests.shape import Nest
from jitvm.jit.loops.polynomials import Poly

_MOST_CORNERS = 16


class Separation(NamedTuple):
    """It holds if all the pairs of objects differ, or all the distances have one sign."""

    objects: tuple[tuple[Node, int, Node, int], ...]  # each with its lane
    distances: tuple[Poly, ...]


class ConflictError(Exception):
    def __init__(self, first: Access, second: Access) -> None:
        self.nodes = first.node, second.node


class Tester:
    def __init__(self, lanes: Lanes, width: int, trailing: Nest | None) -> None:
        """The tails of `trailing` run in order with the stores, so they need no test."""
        self.trailing = trailing
        self.lanes, self.shape, self.width = lanes, lanes.shape, width
        self.separations: dict[Separation, None] = {}

    def keep_order(self, early: Access, late: Access, least: int) -> None:
        """`early` is to run before `late`, though it is `least` or more lanes further on.

        Raises ConflictError.
        """
        if self._never_meet(early, late, least):
            return
        objects = self._objects(early, late, least)
        # Different variables mostly hold different arrays, so only a cheap second test is added.
        is_cheap = not objects or self.lanes.stride(early.index) == self.lanes.stride(late.index)
        distances = self._distances(early, late, least) if is_cheap else ()
        known = [distance.offset for distance in distances if distance.constant is not None]
        if known and min(known) <= 0 <= max(known):
            distances = ()
        elif known and len(known) == len(distances):
            return
        if objects:
            reach = self.lanes.reach_of_all(atom for d in distances for atom in d.atoms())
            distances = () if reach else distances
        elif not distances:
            raise ConflictError(early, late)
        self.separations[Separation(objects, distances)] = None

    def keep_jammed_order(self, early: Access, late: Access, nest: Nest) -> None:
        """Both are in an innermost loop, just inside the root, whose body runs lane after lane.

        So `early` overtakes only if it is in an earlier iteration of that loop.
        """
        lanes = self.lanes
        gap, pace = (early.index - late.index).constant, late.index.factor_of(nest.trip)
        stride = lanes.stride(late.index)
        step = None if stride is None else stride.constant
        if gap is not None and pace and step is not None and self._is_fixed(late.index, nest.trip):
            nearest = (gap + step * lane - pace for lane in (1, self.width - 1))
            if all(distance * pace < 0 for distance in nearest):
                return
        self.keep_order(early, late, 1)

    def _is_fixed(self, poly: Poly, *moving: Node) -> bool:
        """Whether, but for these atoms, it stays the same while the inner loops run."""
        root = self.lanes.root
        atoms = (atom for atom in poly.atoms() if atom not in moving)
        return all(not self.shape.contains(a) or self.shape.home(a) is root for a in atoms)

    def _never_meet(self, early: Access, late: Access, least: int) -> bool:
        gap = (early.index - late.index).constant
        stride = None if gap is None else self.lanes.stride(late.index)
        step = None if stride is None else stride.constant
        if gap is None or step is None or not self._is_fixed(late.index):
            return False
        return all((gap + step * lanes) % (1 << 32) for lanes in range(least, self.width))

    def _ends(self, access: Access) -> list[tuple[Poly, Poly]]:
        is_joint = self.shape.home(access.node) is self.trailing
        return self.lanes.joint_ends(access) if is_joint else self.lanes.ends(access)

    def _distances(self, early: Access, late: Access, least: int) -> tuple[Poly, ...]:
        """Both indexes are linear, so their difference is extreme at one of these corners."""
        last = self.width - 1
        found: dict[Poly, None] = {}
        for a, a_stride in self._ends(early):
            for b, b_stride in self._ends(late):
                gap = a - b
                found[gap + a_stride * least] = found[gap + a_stride * last] = None
                if a_stride != b_stride:
                    found[gap + a_stride * last - b_stride * (last - least)] = None
        return tuple(d.wrapped("I") for d in found) if len(found) <= _MOST_CORNERS else ()

    def _objects(
        self, early: Access, late: Access, least: int
    ) -> tuple[tuple[Node, int, Node, int], ...]:
        lanes, a, b = self.lanes, early.base, late.base
        if a is None or b is None:
            return ()
        first, second = lanes.reach(a), lanes.reach(b)
        if first is None or second is None or (first - {lanes.root} and second - {lanes.root}):
            return ()
        if self._sweeps_past(a, b) or self._sweeps_past(b, a):
            return ()
        if a not in lanes.varying or b not in lanes.varying:
            aheads = range(least, self.width) if a in lanes.varying else (0,)
            behinds = range(self.width - least) if b in lanes.varying else (0,)
            return tuple((a, i, b, j) for i in aheads for j in behinds if a is not b)
        if (a is b and not least) or self._are_same(a, b, range(least, self.width)):
            return ()
        return tuple((a, i, b, j) for j in range(self.width) for i in range(j + least, self.width))

    def _sweeps_past(self, a: Node, b: Node) -> bool:
        """Whether `a` is `rows[i]` of an inner loop that is likely to come to `b`, a lane's row."""
        lanes = self.lanes
        first, second = lanes.accesses.get(a), lanes.accesses.get(b)
        if first is None or second is None or first.base is not second.base:
            return False
        if a in lanes.varying and lanes.reach(a) == frozenset((lanes.root,)):
            return False
        gaps = [(end - second.index).bounds() for end, _ in lanes.ends(first)]
        starts_before = any(high < self.width for _, high in gaps)
        return (
            b in lanes.varying and len(gaps) > 1 and starts_before and max(h for _, h in gaps) >= 0
        )

    def _are_same(self, a: Node, b: Node, aheads: range) -> bool:
        """As `rows[i - 1]` of one lane and `rows[i]` of the lane before."""
        first, second = self.lanes.accesses.get(a), self.lanes.accesses.get(b)
        if first is None or second is None or first.base is not second.base:
            return False
        gap, stride = (first.index - second.index).constant, self.lanes.constant_stride(first)
        return gap is not None and stride is not None and any(gap + stride * n == 0 for n in aheads)
