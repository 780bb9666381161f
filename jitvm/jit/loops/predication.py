"""Replaces the range checks of a counted loop by one guard before it, or before its whole nest.

The same guards show that the counter does not wrap, and that the loop is short enough to need no
poll. An index whose check has gone is computed in 64 bits, and it
is in range in every iteration, whichever branches are taken.
"""

from __future__ import annotations

from jitvm.jit.compilation import Compilation
from jitvm.jit.ir.graph import Block, Graph, Node, origin
from jitvm.jit.ir.operations import EXACT, SWAPPED
from jitvm.jit.loops import hints
from jitvm.jit.loops.hoisting import HOISTED
from jitvm.jit.loops.induction import Induction
from jitvm.jit.loops.lifting import Lifter, NotLinearError
from jitvm.jit.loops.polls import MOST_WORK, has_calls, own_work
from jitvm.jit.loops.polynomials import Poly
from jitvm.jit.loops.speculation import Entrance, count_of, drop_guard
from jitvm.jit.loops.tree import Loop, find_loops
from jitvm.jit.loops.writer import Writer
from jitvm.jit.simplify.numbers import BITS

# The reasons of the guards, from the safest guess to the boldest.
LIMIT, LENGTH, RANGE, GUESS, NEST = "loop limit", "long loop", "range", "range guess", "nest range"
IN_RANGE = "in range"  # the attribute of the `refine` around an index whose check has gone
_LEAST_SHARE = 0.1  # of the iterations that must meet a check
_MARGIN = 16  # how much longer than the profile's mean a loop may run before it is recompiled


def predicate_loops(graph: Graph, compilation: Compilation) -> None:
    loops = find_loops(graph)
    plans: dict[Loop, _Plan] = {}
    for loop in loops:
        plans[loop] = _Plan(Entrance(graph, compilation, loop), [plans[c] for c in loop.children])
    for plan in plans.values():
        plan.emit_guards()
    if loops:
        graph.resolve()


class _Plan:
    """The conditions that must hold where one loop is entered."""

    def __init__(self, entrance: Entrance, inner: list[_Plan]) -> None:
        self.entrance, self.loop = entrance, entrance.loop
        self.induction = Induction(self.loop)
        self.conditions: dict[str, list[Poly]] = {}  # by reason
        self.work: Poly | None = None  # the nodes that it runs, if that is invariant and bounded
        self.exact: set[Node] = set()
        counter = self.induction.counter
        if counter is None or (counter.needs and not entrance.may_guess(LIMIT)):
            return
        self.counter = counter
        for plan in inner:
            self._adopt(plan)
        self._remove_checks()
        if counter.needs and not self.conditions and has_calls(self.loop):
            return
        self.conditions[LIMIT] = list(counter.needs)
        self.loop.header.hints |= {hints.COUNTED}
        self.loop.header.counted_at = counter.test.end.position
        self._bound_work(inner)
        for phi in self.loop.header.phis:
            if phi in counter.exact or phi in self.exact:
                self._forbid_wrapping(phi)

    def _take(self, polys: list[Poly], reason: str, exact: list[Node]) -> bool:
        """Whether the conditions on each iteration could be lifted."""
        lifter = Lifter(
            self.induction, may_round=reason == RANGE and self.entrance.may_guess(GUESS)
        )
        try:
            for poly in polys:
                lifter.lift(poly)
            for atom in exact:
                lifter.keep_exact(atom)
        except NotLinearError:
            return False
        reason = GUESS if lifter.is_rough and reason == RANGE else reason
        if lifter.conditions and not self.entrance.may_guess(reason):
            return False
        self.conditions.setdefault(reason, []).extend(lifter.conditions)
        self.exact |= lifter.exact
        return True

    def _reason_at(self, block: Block, usual: str) -> str | None:
        """None if a condition that holds in the block is unlikely to hold in all iterations."""
        loop = self.loop
        if not self.counter.counts(block):
            return None
        if loop.always_runs(block):
            return usual
        if block.frequency < _LEAST_SHARE * loop.latch.frequency:
            return None
        while not loop.always_runs(block):
            assert block.dominator is not None
            block = block.dominator
            if block.end.op == "branch" and self._tests_position(block.end.inputs[0]):
                return None
        return GUESS

    def _tests_position(self, condition: Node) -> bool:
        """As `if (i > 0)` does, which is likely to be there to protect an access."""
        if condition.op != "compare" or condition.inputs[0].type not in BITS:
            return False
        left, right = map(self.induction.expand, condition.inputs)
        return any(atom in self.induction.steps for atom in (left - right).atoms())

    def _adopt(self, plan: _Plan) -> None:
        """Takes over what an inner loop would otherwise test each time it is entered."""
        if self._reason_at(plan.loop.preheader, NEST) is not None:
            for reason, polys in plan.conditions.items():
                here = LENGTH if reason == LENGTH else NEST
                polys[:] = [p for p in dict.fromkeys(polys) if not self._take([p], here, [])]

    def _remove_checks(self) -> None:
        indexes: dict[Node, Poly] = {}
        removed = kept = 0
        for block in self.loop.own_blocks:
            for guard in [node for node in block.nodes if node.op == "guard"]:
                is_index = guard.attr.removeprefix(HOISTED) == "index"
                if self._remove(
                    guard, self._reason_at(block, RANGE if is_index else GUESS), indexes
                ):
                    removed += 1
                else:
                    kept += is_index
            if not self.loop.always_runs(block):
                self._prove_everywhere(block, indexes)
        if indexes:
            self._widen(indexes)
        if removed:
            self.entrance.explain(True, f"replaced {count_of(removed, 'range check')} by one test")
        if kept:
            text = "the index is not linear in the counter, or the array changes in the loop"
            if not self.entrance.may_guess(RANGE):
                text = "an index was out of range in an earlier run of the loop"
            self.entrance.explain(False, f"kept {count_of(kept, 'range check')}: {text}")

    def _remove(self, guard: Node, reason: str | None, indexes: dict[Node, Poly]) -> bool:
        condition = guard.inputs[0]
        if reason is None or condition.op != "compare" or condition.inputs[0].type not in BITS:
            return False
        relation, (left, right) = condition.attr, condition.inputs
        if relation[-2:] in ("gt", "ge"):
            relation, left, right = SWAPPED[relation], right, left
        if relation in ("eq", "ne"):
            return False
        small, large = self.induction.expand(left), self.induction.expand(right)
        polys = [large - small - int(relation[-1] == "t"), *(large.fits(right.type))]
        polys += [small] if relation[0] == "u" else small.fits(left.type)
        is_index = relation == "ult" and guard.type == "I" and origin(guard) is origin(left)
        if not self._take(polys, reason, list(small.atoms()) if is_index else []):
            return False
        drop_guard(guard)
        if is_index:
            indexes[guard] = small
        return True

    def _prove_everywhere(self, block: Block, indexes: dict[Node, Poly]) -> None:
        """An index that the builder has proved within one branch may then be used outside it."""
        reason = self._reason_at(block, GUESS)
        for node in block.nodes[:] if reason else ():
            if node.op in ("load_element", "store_element") and not self.loop.defines(
                node.inputs[0]
            ):
                array, proof = node.inputs[:2]
                if proof.op == "refine" and proof not in indexes and self.loop.varies(proof):
                    index, length = self.induction.expand(proof), self.entrance.length_of(array)
                    if self._take([index, -index + length - 1], GUESS, list(index.atoms())):
                        own = node.inputs[1] = Node("refine", "I", [proof], None, node.position)
                        indexes[own] = index
                        block.insert_before(node, own)

    def _widen(self, indexes: dict[Node, Poly]) -> None:
        wide: dict[Node, Node] = {}
        for block in self.loop.own_blocks:
            if any(node in indexes for node in block.nodes):
                writer = Writer(self.entrance.graph, block, None)
                nodes, block.nodes = block.nodes, []
                for node in nodes:
                    block.nodes.append(node)
                    if node in indexes:
                        writer.position = node.position
                        index = writer.polynomial(indexes[node], "J")
                        wide[node] = writer.emit("refine", "J", index, attr=IN_RANGE)
        for node in self.loop.nodes():
            if node.op in ("load_element", "store_element") and node.inputs[1] in wide:
                node.inputs[1] = wide[node.inputs[1]]

    def _bound_work(self, inner: list[_Plan]) -> None:
        loop = self.loop
        expected = sum([len(block.nodes) * block.frequency for block in loop.blocks])
        if expected * _MARGIN > MOST_WORK * loop.preheader.frequency or has_calls(loop):
            return
        each = Poly.of(own_work(loop))
        for plan in inner:
            # A long inner loop makes a poll beside it cheap.
            if plan.work is None or plan.loop.trips > 64:
                return
            each += plan.work
        # Unlike `last`, the gap needs no division.
        pace, work = self.counter.pace, (self.counter.gap + 1) * each
        if self._take([pace * MOST_WORK - work, *self._sizes(inner)], LENGTH, []):
            loop.header.hints |= {hints.BOUNDED}
            self.work = work if pace.constant and self.induction.is_invariant(each) else None

    def _sizes(self, inner: list[_Plan]) -> list[Poly]:
        """The negative gap of an empty loop must not make up for a long one."""
        return [plan.work + own_work(self.loop) - 1 for plan in inner if plan.work is not None]

    def _forbid_wrapping(self, phi: Node) -> None:
        """With that, LLVM counts in 64 bits."""
        step, following = self.induction.steps[phi], origin(phi.inputs[1])
        if following.op == "add" and phi in following.inputs:
            other = following.inputs[following.inputs[0] is phi]
            if Poly.of(other) == step:
                writer = Writer(self.entrance.graph, self.loop.latch, following.position)
                phi.inputs[1] = writer.operate("add", phi, other, EXACT)
                phi.inputs[1].facts = following.facts

    def emit_guards(self) -> None:
        entrance = self.entrance
        for reason in (LIMIT, LENGTH, RANGE, GUESS, NEST):
            if self.conditions.get(reason):
                holds = entrance.not_negative(self.conditions[reason])
                may_spare = self.loop.children if reason == LENGTH else reason != LIMIT
                if may_spare and self.counter.gap.bounds()[0] < 0:
                    holds = entrance.combine("or", [holds, entrance.is_empty(self.counter)])
                entrance.require(holds, reason)
