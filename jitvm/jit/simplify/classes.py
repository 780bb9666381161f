"""Rules for operations on classes and on the headers of objects. `algebra` says what a rule is."""

from __future__ import annotations

from typing import TYPE_CHECKING

from jitvm.jit.ir.graph import Facts, Node, origin
from jitvm.jit.simplify.numbers import RANGES
from jitvm.jit.simplify.types import exact_class, range_of
from jitvm.machine.layouts.objects import MAX_ARRAY_LENGTH

if TYPE_CHECKING:
    from jitvm.jit.simplify.algebra import Rule
    from jitvm.jit.simplify.simplifier import Simplifier


def _class_of(s: Simplifier, node: Node) -> Node | None:
    value = origin(node.inputs[0])
    if value.op == "new_array_of":
        return value.inputs[0]
    klass = exact_class(s.known.best(node.inputs[0]).facts)
    return s.graph.symbol(klass) if klass else None


def _component_of(s: Simplifier, node: Node) -> Node | None:
    """It takes the array, since its class may be known above the test that it is an array."""
    klass = s.class_of(node.inputs[0])
    component = klass.attr.component if klass.op == "symbol" else None
    return s.graph.symbol(component) if component else None


def _class_of_mirror(s: Simplifier, node: Node) -> Node | None:
    mirror = origin(node.inputs[0])
    if mirror.op == "object" and mirror.attr.mirrored:
        return s.graph.symbol(mirror.attr.mirrored)
    return mirror.inputs[0] if mirror.op == "mirror" else None


def _is_subtype(s: Simplifier, node: Node) -> Node | None:
    source, target = node.inputs
    if source is target:
        return s.graph.const("Z", True)
    if target.op != "symbol":
        return None
    if source.op == "symbol":
        return s.graph.const("Z", source.attr.is_subtype_of(target.attr))
    return s.instance_of(source.inputs[0], target.attr) if source.op == "class_of" else None


def _instance_of(s: Simplifier, node: Node) -> Node | None:
    """It takes the refined object, whose facts save lowering a test for null."""
    value = s.known.best(node.inputs[0])
    node.inputs = [value]
    if value.facts.non_null and node.attr.is_leaf and exact_class(value.facts) is None:
        return s.compare("eq", s.class_of(value), s.graph.symbol(node.attr))
    return None


def _virtual_method(s: Simplifier, node: Node) -> Node | None:
    (klass,) = node.inputs
    if klass.op != "symbol" or not klass.attr.is_subtype_of(node.attr[0].holder):
        return None
    (target,) = s.queries.select([klass.attr], node.attr[0])
    return s.graph.symbol(target) if target else None


def _array_length(s: Simplifier, node: Node) -> Node | None:
    array = origin(node.inputs[0])
    node.facts = (0, MAX_ARRAY_LENGTH)
    if array.op == "object":
        return s.graph.const("I", array.attr.length)
    if array.op in ("new_array", "new_array_of"):
        length = origin(array.inputs[-1])
        if range_of(length)[0] < 0:
            s.known.limit(length, 0, RANGES["I"][1])
        return length
    return None


def _mirror(s: Simplifier, node: Node) -> Node | None:
    (klass,) = node.inputs
    node.facts = Facts(s.queries.library_class("java/lang/Class"), True, True)
    if klass.op == "class_of_mirror":
        return klass.inputs[0]
    mirror = s.queries.mirror(klass.attr) if klass.op == "symbol" else None
    return s.graph.object(mirror) if mirror else None


RULES: dict[str, Rule] = {
    "class_of": _class_of,
    "component_of": _component_of,
    "class_of_mirror": _class_of_mirror,
    "is_subtype": _is_subtype,
    "instance_of": _instance_of,
    "virtual_method": _virtual_method,
    "array_length": _array_length,
    "mirror": _mirror,
}
