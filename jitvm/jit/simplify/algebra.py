"""Rules for operations on numbers and conditions. They hold wherever the node stands.

A rule returns a simpler value, or None. It may also put the node itself into its canonical form:
a constant on the right, and no subtraction of one.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from jitvm.jit.ir.graph import Node, origin
from jitvm.jit.ir.operations import NEGATED, NEGATED_FLOATING, SWAPPED
from jitvm.jit.simplify import numbers
from jitvm.jit.simplify.numbers import BITS, RANGES
from jitvm.jit.simplify.types import either, range_of

if TYPE_CHECKING:
    from jitvm.jit.simplify.simplifier import Simplifier

Rule = Callable[["Simplifier", Node], "Node | None"]

_COMMUTATIVE = frozenset(("add", "mul", "and", "or", "xor", "min", "max"))
_NEUTRAL = {"add": 0, "or": 0, "xor": 0, "shl": 0, "shr": 0, "ushr": 0, "mul": 1, "div": 1}


def _binary(s: Simplifier, node: Node) -> Node | None:
    op, type_ = node.op, node.type
    a, b = origin(node.inputs[0]), origin(node.inputs[1])
    if type_ == "Z":
        return _logical(s, node, a, b)
    if a.op == "const":
        if b.op == "const":
            value = numbers.evaluate(op, type_, a.attr, b.attr)
            return None if value is None else s.graph.const(type_, value)
        if op in _COMMUTATIVE and type_ in BITS:
            a, b = b, a
    keeps_check = op in ("div", "rem") and not (b.op == "const" and b.attr)
    node.inputs = [a, node.inputs[1] if keeps_check else b]
    if type_ not in BITS:
        return None
    if b.op == "const":
        found = _with_constant(s, op, a, b)
        if found is not None:
            return found
    elif a is b and op in ("sub", "xor", "and", "or", "min", "max"):
        return s.graph.zero(type_) if op in ("sub", "xor") else a
    elif op == "sub" and a.op == "add" and b in a.inputs:
        return a.inputs[a.inputs[0] is b]
    left, right = range_of(a), range_of(b)
    if op in ("min", "max") and (left[1] <= right[0] or right[1] <= left[0]):
        return a if (left[1] <= right[0]) == (op == "min") else b
    facts = node.facts = numbers.range_after(op, type_, left, right)
    return s.graph.const(type_, facts[0]) if facts and facts[0] == facts[1] else None


def _with_constant(s: Simplifier, op: str, a: Node, b: Node) -> Node | None:
    type_, value = a.type, b.attr
    if _NEUTRAL.get(op) == value:
        return a
    if op == "sub":
        return s.operate("add", a, s.graph.const(type_, numbers.wrap(type_, -value)))
    if op == "and":
        low, high = range_of(a)
        if value == -1 or (low >= 0 and not ((1 << high.bit_length()) - 1) & ~value):
            return a
    if a.op == op and op in _COMMUTATIVE and a.inputs[1].op == "const":
        return s.operate(op, a.inputs[0], s.operate(op, a.inputs[1], b))
    return None


def _logical(s: Simplifier, node: Node, a: Node, b: Node) -> Node | None:
    if a.op == "const":
        a, b = b, a
    if b.op != "const":
        return a if a is b and node.op != "xor" else None
    if node.op == "xor":
        return s.negate(a) if b.attr else a
    return a if bool(b.attr) == (node.op == "and") else b


def _three_way(s: Simplifier, node: Node) -> Node | None:
    a, b = node.inputs
    node.facts = (-1, 1)
    if a.op == "const" and b.op == "const":
        return s.graph.const("I", numbers.evaluate(node.op, a.type, a.attr, b.attr))
    return None


def _negative(s: Simplifier, node: Node) -> Node | None:
    (value,) = node.inputs
    if value.op == "const" and node.type in BITS:
        return s.graph.const(node.type, numbers.wrap(node.type, -value.attr))
    return None


def _convert(s: Simplifier, node: Node) -> Node | None:
    value, target = origin(node.inputs[0]), node.attr
    node.inputs = [value]
    if value.op == "const":
        result = numbers.convert(value.type, target, value.attr)
        return None if result is None else s.graph.const(node.type, result)
    if value.type not in BITS or target not in RANGES:
        return None
    if target == "I" and (value.op, value.attr) == ("convert", "J") and value.inputs[0].type == "I":
        return value.inputs[0]
    (low, high), (least, most) = range_of(value), RANGES[target]
    fits = least <= low and high <= most
    node.facts = (low, high) if fits else (least, most)
    return value if fits and value.type == node.type else None


def _compare(s: Simplifier, node: Node) -> Node | None:
    a, b = origin(node.inputs[0]), origin(node.inputs[1])
    if a.op in ("const", "symbol", "object") and b.op != "const":
        a, b, node.attr = b, a, SWAPPED[node.attr]
    node.inputs, relation = [a, b], node.attr
    if a.type in ("L", "P"):
        if a is b or (a.op in ("symbol", "object") and b.op in ("symbol", "object", "const")):
            return s.graph.const("Z", (a is b) == (relation == "eq"))
        if a.op == "mirror" and (b.op == "mirror" or (b.op == "object" and b.attr.mirrored)):
            other = b.inputs[0] if b.op == "mirror" else s.graph.symbol(b.attr.mirrored)
            return s.compare(relation, a.inputs[0], other)
        return None
    if b.op != "const":
        return None
    if a.op == "const":
        return s.graph.const("Z", numbers.holds(relation, a.type, a.attr, b.attr))
    if a.op == "select" and a.inputs[1].op == "const" and a.inputs[2].op == "const":
        condition, *choices = a.inputs
        then, otherwise = (numbers.holds(relation, a.type, c.attr, b.attr) for c in choices)
        if then == otherwise:
            return s.graph.const("Z", then)
        return condition if then else s.negate(condition)
    if a.op in ("cmp", "cmpl", "cmpg") and b.attr == 0 and relation[0] != "u":
        if a.op != "cmp" and relation[0] == a.op[-1]:
            relation = "u" + relation  # a NaN gives -1 in cmpl, and 1 in cmpg
        return s.compare(relation, *a.inputs)
    return None


def _not(s: Simplifier, node: Node) -> Node | None:
    (condition,) = node.inputs
    if condition.op == "const":
        return s.graph.const("Z", not condition.attr)
    if condition.op == "compare":
        opposites = NEGATED_FLOATING if condition.inputs[0].type in ("F", "D") else NEGATED
        return s.compare(opposites[condition.attr], *condition.inputs)
    return condition.inputs[0] if condition.op == "not" else None


def _select(s: Simplifier, node: Node) -> Node | None:
    condition, then, otherwise = node.inputs
    decided = True if then is otherwise else s.known.decide(condition)
    if decided is not None:
        return s.known.best(then if decided else otherwise)
    node.facts = either((then, otherwise))
    return None


RULES: dict[str, Rule] = {
    **dict.fromkeys((*_COMMUTATIVE, "sub", "div", "rem", "shl", "shr", "ushr"), _binary),
    **dict.fromkeys(("cmp", "cmpl", "cmpg"), _three_way),
    "neg": _negative,
    "convert": _convert,
    "compare": _compare,
    "not": _not,
    "select": _select,
}
