"""Integer expressions as polynomials, whose atoms are the values that are not taken apart.

A polynomial is exact mathematics. The Java expression that it came from wraps, so the two are only
congruent, and they are equal wherever the polynomial's value is shown to fit the type.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping

from jitvm.jit.ir.graph import Node, origin
from jitvm.jit.ir.operations import EXACT
from jitvm.jit.simplify.numbers import BITS, RANGES, Range, wrap

Monomial = tuple[Node, ...]


class Poly:
    __slots__ = ("terms",)

    def __init__(self, terms: dict[Monomial, int]) -> None:
        has_zeros = 0 in terms.values()
        self.terms = {m: factor for m, factor in terms.items() if factor} if has_zeros else terms

    @staticmethod
    def of(value: Poly | Node | int) -> Poly:
        if isinstance(value, Poly):
            return value
        if isinstance(value, int):
            return Poly({(): value})
        value = origin(value)
        return Poly({(): value.attr} if value.op == "const" else {(value,): 1})

    def __add__(self, other: Poly | Node | int) -> Poly:
        terms = self.terms.copy()
        for monomial, factor in Poly.of(other).terms.items():
            terms[monomial] = terms.get(monomial, 0) + factor
        return Poly(terms)

    def __neg__(self) -> Poly:
        return Poly({monomial: -factor for monomial, factor in self.terms.items()})

    def __sub__(self, other: Poly | Node | int) -> Poly:
        terms = self.terms.copy()
        for monomial, factor in Poly.of(other).terms.items():
            terms[monomial] = terms.get(monomial, 0) - factor
        return Poly(terms)

    def __mul__(self, other: Poly | Node | int) -> Poly:
        if isinstance(other, int):
            return Poly({monomial: factor * other for monomial, factor in self.terms.items()})
        terms: dict[Monomial, int] = {}
        for right, b in Poly.of(other).terms.items():
            for left, a in self.terms.items():
                monomial = tuple(sorted(left + right, key=id)) if left and right else left + right
                terms[monomial] = terms.get(monomial, 0) + a * b
        return Poly(terms)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Poly) and self.terms == other.terms

    def __hash__(self) -> int:
        return hash(frozenset(self.terms.items()))

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __repr__(self) -> str:
        return " + ".join(f"{factor}{list(m) or ''}" for m, factor in self.terms.items()) or "0"

    @property
    def offset(self) -> int:
        return self.terms.get((), 0)

    @property
    def constant(self) -> int | None:
        return None if any(self.terms) else self.offset

    def atoms(self) -> Iterator[Node]:
        return iter(dict.fromkeys(atom for monomial in self.terms for atom in monomial))

    def substitute(self, values: Mapping[Node, Poly]) -> Poly:
        total = Poly({m: f for m, f in self.terms.items() if not any(a in values for a in m)})
        for monomial, factor in self.terms.items():
            if any(atom in values for atom in monomial):
                product = Poly.of(factor)
                for atom in monomial:
                    product *= values.get(atom, atom)
                total += product
        return total

    def factor_of(self, atom: Node) -> int | None:
        """If the atom occurs in one term only, by itself."""
        alone = all(atom not in monomial for monomial in self.terms if len(monomial) > 1)
        return self.terms.get((atom,)) if alone else None

    def wrapped(self, type_: str) -> Poly:
        low, high = RANGES[type_]
        if all(low <= factor <= high for factor in self.terms.values()):
            return self
        return Poly({monomial: wrap(type_, factor) for monomial, factor in self.terms.items()})

    def bounds(self, range_of: Callable[[Node], Range] | None = None) -> Range:
        low = high = 0
        for monomial, factor in self.terms.items():
            corners = [factor]
            for atom in monomial:
                ends = range_of(atom) if range_of else atom.facts or RANGES[atom.type]
                corners = [corner * end for corner in corners for end in ends]
            low, high = low + min(corners), high + max(corners)
        return low, high

    def fits(self, type_: str) -> list[Poly]:
        """Polynomials that are not negative exactly if this one is in the type's range."""
        (low, high), (least, most) = self.bounds(), RANGES[type_]
        return [self - least] * (low < least) + [-self + most] * (high > most)


_MOST_TERMS = 12


def expand(value: Node, opens: Callable[[Node], bool], type_: str = "") -> Poly:
    """A polynomial congruent to the value in the type's width, which is by default its own.

    It opens the arithmetic that `opens` allows, and any that adds a constant and cannot wrap.
    """
    type_ = type_ or value.type
    seen: dict[Node, Poly] = {}

    def visit(node: Node) -> Poly:
        node = origin(node)
        if node not in seen:
            found = _opened(node, type_, visit) if opens(node) or _is_shifted(node) else None
            seen[node] = Poly.of(node) if found is None or _is_unwieldy(found) else found
            seen[node] = seen[node].wrapped(type_)
        return seen[node]

    return visit(value)


def _is_unwieldy(poly: Poly) -> bool:
    return len(poly.terms) > _MOST_TERMS or any(len(monomial) > 4 for monomial in poly.terms)


def _is_shifted(node: Node) -> bool:
    if node.op == "convert":
        return bool(node.attr == "J" and node.inputs[0].type == "I")
    if node.op != "add" or node.inputs[1].op != "const":
        return False
    return node.attr == EXACT or not (Poly.of(node.inputs[0]) + node.inputs[1]).fits(node.type)


def _opened(node: Node, type_: str, visit: Callable[[Node], Poly]) -> Poly | None:
    op = node.op
    if node.type not in BITS or not node.inputs or node.inputs[0].type not in BITS:
        return None
    if BITS[node.type] < BITS[type_] and not _is_shifted(node):
        return None
    if op == "convert":
        return visit(node.inputs[0]) if node.attr in BITS else None
    if op == "neg":
        return -visit(node.inputs[0])
    if op == "shl" and node.inputs[1].op == "const":
        return visit(node.inputs[0]) * (1 << int(node.inputs[1].attr) % BITS[node.type])
    if op not in ("add", "sub", "mul"):
        return None
    a, b = map(visit, node.inputs)
    return a + b if op == "add" else a - b if op == "sub" else a * b
