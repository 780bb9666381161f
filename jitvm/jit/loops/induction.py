"""Induction variables, and the test that counts a loop's trips."""

from __future__ import annotations

from collections.abc import Callable

from jitvm.jit.ir.graph import Block, Node
from jitvm.jit.ir.operations import NEGATED, SWAPPED
from jitvm.jit.loops.polynomials import Poly, expand
from jitvm.jit.loops.tree import Loop
from jitvm.jit.simplify.numbers import BITS, RANGES


class Counter:
    """Iteration t, from 0, passes the test while `gap - pace * t` is not negative.

    That is so if none of `needs` is negative. The test is `left < right`, or with `<=` if it is not
    `strict`. It ends `test`, which every iteration reaches, and leads on to `body`.
    """

    def __init__(self, test: Block, body: Block, left: Node, right: Node, strict: bool) -> None:
        self.test, self.body, self.left, self.right, self.strict = test, body, left, right, strict
        self.gap = self.pace = self.last = Poly({})  # `last` is the last t, or negative
        self.needs: list[Poly] = []
        self.exact: set[Node] = set()  # the variables that cannot wrap, given `needs`

    def counts(self, block: Block) -> bool:
        """Whether it runs in the iterations up to `last` only, and not once more for the test."""
        return self.body.dominates(block)


class Induction:
    """`steps` has the phis that grow by the same amount in each iteration."""

    def __init__(self, loop: Loop) -> None:
        self.loop = loop
        self.steps: dict[Node, Poly] = {}
        for phi in loop.header.phis:
            if phi.type in BITS:
                step = self.expand(phi.inputs[1]) - phi
                if self.is_invariant(step):
                    self.steps[phi] = step
        self.starts = {phi: expand(phi.inputs[0], lambda _: False) for phi in self.steps}
        tests = (block for block, _ in loop.exits if block in loop.own_blocks)
        if loop.header.counted_at is not None:  # since then, another test may have become linear
            tests = (block for block in tests if block.end.position is loop.header.counted_at)
        self.counter = next(filter(None, map(self._counter, tests)), None)

    def expand(self, value: Node, type_: str = "") -> Poly:
        return expand(value, self.loop.defines, type_)

    def is_invariant(self, poly: Poly) -> bool:
        return not any(map(self.varies, poly.atoms()))

    def varies(self, atom: Node) -> bool:
        if atom.op == "quotient":
            return not all(map(self.is_invariant, atom.attr))
        return self.loop.defines(atom)

    def stride(self, poly: Poly) -> Poly | None:
        """What the polynomial grows by in each iteration, if that is always the same."""
        return stride_of(poly, self.steps, self.varies)

    def at(self, poly: Poly, iteration: Poly) -> Poly:
        values = {phi: self.starts[phi] + step * iteration for phi, step in self.steps.items()}
        return poly.substitute(values)

    def _counter(self, test: Block) -> Counter | None:
        if test.end.op != "branch" or not self.loop.always_runs(test):
            return None
        condition = test.end.inputs[0]
        if condition.op != "compare" or condition.inputs[0].type not in BITS:
            return None
        stays = test.successors[0] in self.loop.members
        relation = condition.attr if stays else NEGATED[condition.attr]
        (left, right), needs = condition.inputs, []
        sides = [self.expand(left), self.expand(right)]
        strides = [stride for stride in map(self.stride, sides) if stride is not None]
        if len(strides) < 2 or any(v.type != left.type for s in sides for v in self._moving(s)):
            return None
        pace, starts = strides[0] - strides[1], [self.at(side, Poly({})) for side in sides]
        if relation == "ne" and pace.constant in (1, -1):
            relation = "lt" if pace.constant == 1 else "gt"
            needs.append((starts[1] - starts[0]) * pace)
        if relation in ("gt", "ge"):
            relation, pace, left, right = SWAPPED[relation], -pace, right, left
            sides, strides, starts = sides[::-1], strides[::-1], starts[::-1]
        if relation not in ("lt", "le") or pace.bounds()[1] <= 0:
            return None
        counter = Counter(test, test.successors[not stays], left, right, relation == "lt")
        counter.gap, counter.pace = starts[1] - starts[0] - int(counter.strict), pace
        counter.last = quotient(counter.gap, pace)
        # Either side ends at most one stride beyond where the other started.
        (least, most), slack = RANGES[left.type], int(counter.strict)
        needs += [pace - 1, *starts[0].fits(left.type), *starts[1].fits(left.type)]
        if strides[0]:
            needs += [strides[0], -(starts[1] - slack + strides[0]) + most]
        if strides[1]:
            needs += [-strides[1], starts[0] + slack + strides[1] - least]
        if any(need.bounds()[1] < 0 for need in needs):
            return None
        counter.needs = [need for need in needs if need.bounds()[0] < 0]
        counter.exact = {phi for phi in self.steps if Poly.of(phi) in sides}
        return counter

    def _moving(self, poly: Poly) -> list[Node]:
        return [atom for atom in poly.atoms() if atom in self.steps]


def stride_of(poly: Poly, steps: dict[Node, Poly], varies: Callable[[Node], bool]) -> Poly | None:
    total = Poly({})
    for monomial, factor in poly.terms.items():
        moving = [atom for atom in monomial if atom in steps or varies(atom)]
        if len(moving) > 1 or (moving and moving[0] not in steps):
            return None
        if moving:
            rest = tuple(atom for atom in monomial if atom is not moving[0])
            total += Poly({rest: factor}) * steps[moving[0]]
    return total


def quotient(gap: Poly, pace: Poly) -> Poly:
    """Of a positive pace. It rounds down, or for a negative gap it is some number not above 0."""
    if pace.constant == 1:
        return gap
    if gap.constant is not None and pace.constant:
        return Poly.of(gap.constant // pace.constant)
    atom = Node("quotient", "J", [], (gap, pace))
    low, high = gap.bounds()
    atom.facts = (min(low, 0), max(high, 0) // max(pace.bounds()[0], 1))
    return Poly.of(atom)
