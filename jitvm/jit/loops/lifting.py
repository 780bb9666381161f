"""Turns a condition on every iteration of a loop into conditions on what the loop starts from.

A condition is a polynomial that must not be negative. One that is linear in the induction variables
holds throughout if it holds in the first iteration and in the last.
"""

from __future__ import annotations

from jitvm.jit.ir.graph import Node, origin
from jitvm.jit.loops.induction import Induction
from jitvm.jit.loops.polynomials import Poly, expand

_MOST_DEPTH = 6


class NotLinearError(Exception):
    pass


class Lifter:
    """For a loop that has a counter. `conditions` collects invariant ones that imply all given."""

    def __init__(self, induction: Induction, *, may_round: bool) -> None:
        """With `may_round`, the limit may stand for the counter's last value."""
        assert induction.counter is not None
        self.induction, self.counter = induction, induction.counter
        self.conditions: list[Poly] = []
        self.exact: set[Node] = set()  # the variables that those conditions keep from wrapping
        self._may_round = may_round
        self.is_rough = False  # whether they may well fail although the given ones hold

    def lift(self, poly: Poly, depth: int = 0) -> None:
        """Raises NotLinearError."""
        induction = self.induction
        if poly.bounds()[0] >= 0:
            return
        others = [a for a in poly.atoms() if induction.varies(a) and a not in induction.steps]
        if others:
            if depth == _MOST_DEPTH:
                raise NotLinearError
            for simpler in self._without(poly, others[0]):
                self.lift(simpler, depth + 1)
            return
        stride = induction.stride(poly)
        if stride is None:
            raise NotLinearError
        for atom in poly.atoms():
            self.keep_exact(atom)
        low, high = self._sign(stride)
        if high > 0 or low >= 0:
            self._add(induction.at(poly, Poly({})))
        if low < 0:
            self._add(self._at_limit(poly, stride) or induction.at(poly, self.counter.last))

    def _at_limit(self, poly: Poly, stride: Poly) -> Poly | None:
        """It spares a division, and is good enough unless the index itself adds the step."""
        counter = self.counter
        if not self._may_round or counter.pace.constant or stride != -counter.pace:
            return None
        if not set(counter.pace.atoms()).isdisjoint(poly.atoms()):
            return None
        self.is_rough = True
        return self.induction.at(poly, Poly({})) - counter.gap

    def keep_exact(self, atom: Node) -> None:
        if atom in self.induction.steps and atom not in self.counter.exact | self.exact:
            self.exact.add(atom)
            for poly in self.induction.at(Poly.of(atom), self.counter.last + 1).fits(atom.type):
                self._add(poly)

    def _sign(self, stride: Poly) -> tuple[int, int]:
        if stride == self.counter.pace:
            return 1, 1
        return (-1, -1) if stride == -self.counter.pace else stride.bounds()

    def _add(self, poly: Poly) -> None:
        low, high = poly.bounds()
        if high < 0:
            raise NotLinearError
        if low < 0:
            self.conditions.append(poly)

    def _without(self, poly: Poly, atom: Node) -> list[Poly]:
        """Conditions that imply this one, in terms of the atom's operands."""
        factor = poly.factor_of(atom)
        if atom.op == "quotient":
            # The product of a quotient and its divisor is at most the dividend.
            gap, pace = atom.attr
            if factor is not None and factor < 0 and pace.constant:
                scaled = (poly - Poly.of(atom) * factor) * pace.constant + gap * factor
                self.is_rough = self.is_rough or factor != -1
                return [scaled]
            raise NotLinearError
        opened = expand(atom, lambda node: node is atom)
        if opened != Poly.of(atom):
            return [poly.substitute({atom: opened}), *opened.fits(atom.type)]
        if factor is None or len(atom.inputs) != 2:
            raise NotLinearError
        a, b = map(origin, atom.inputs)
        steady = b if not self.induction.varies(b) else a if not self.induction.varies(a) else None
        if atom.op in ("min", "max"):
            if (factor < 0) != (atom.op == "min"):
                return [poly.substitute({atom: Poly.of(side)}) for side in (a, b)]
            return [poly.substitute({atom: Poly.of(steady or a)})]
        if atom.op == "and" and steady is not None:
            self.is_rough = True
            return [poly.substitute({atom: Poly.of(steady if factor < 0 else 0)}), Poly.of(steady)]
        is_scaled = atom.op in ("shr", "ushr", "div") and b.op == "const" and abs(factor) == 1
        if is_scaled and 0 < b.attr < (1 << 31 if atom.op == "div" else 32):
            scale = b.attr if atom.op == "div" else 1 << b.attr
            rest = (poly - Poly.of(atom) * factor) * scale
            scaled = rest + a if factor > 0 else rest + (scale - 1) - a
            return [scaled] if atom.op == "shr" else [scaled, Poly.of(a)]
        raise NotLinearError
