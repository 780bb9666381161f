"""Casts, instanceof and the check on storing into an array, sharpened by the profile."""

from __future__ import annotations

from functools import partial, reduce

from jitvm.jit.builder.frame import Frame
from jitvm.jit.ir.graph import NOT_NULL, Facts, Node, origin
from jitvm.jit.ir.symbols import ClassRef
from jitvm.jit.simplify.types import exact_class, is_instance, is_null

_MOST_CLASSES = 3  # that are compared instead of a test for an interface


def guard_class(frame: Frame, value: Node, klass: ClassRef, reason: str) -> Node:
    """The value is not null."""
    asm = frame.asm
    is_expected = asm.compare("eq", asm.class_of(value), asm.graph.symbol(klass))
    return frame.guard(is_expected, reason, value, Facts(klass, True, True))


def expect_null(frame: Frame, value: Node) -> Node:
    """For a test that has not resolved its class, because it has met nothing but null."""
    frame.guard(frame.asm.negate(frame.asm.is_not_null(value)), "unresolved")
    return frame.asm.graph.zero("L")


def apply_profile(frame: Frame, value: Node, target: ClassRef) -> Node:
    """Guards that the value is like all those before it, if that makes the test cheaper."""
    asm = frame.asm
    value = asm.known.best(value)
    if is_null(value) or is_instance(value.facts, target) is not None:
        return value
    value = frame.parser.hints.apply(frame, value)
    seen, others, met_null = frame.code.profile.types.get(frame.bci, ([], 0, True))
    if value.facts.exact or frame.has_failed("type") or frame.code.body.is_shared_glue:
        return value
    if not met_null:
        value = frame.guard(asm.is_not_null(value), "type", value, NOT_NULL)
    if value.facts.non_null and len(seen) == 1 and not others and not target.is_leaf:
        klass = asm.queries.klass(seen[0][0])
        if value.facts.klass is None or klass.is_subtype_of(value.facts.klass):
            return guard_class(frame, value, klass, "type")
    if (
        value.facts.non_null
        and 1 < len(seen) <= _MOST_CLASSES
        and not others
        and target.is_interface
    ):
        classes = [asm.queries.klass(key) for key, _ in seen]
        if all(klass.is_subtype_of(target) for klass in classes):
            tests = [asm.compare("eq", asm.class_of(value), asm.graph.symbol(k)) for k in classes]
            is_one = reduce(partial(asm.operate, "or"), tests)
            return frame.guard(is_one, "type", value, Facts(target, False, True))
    return value


def is_null_or_instance(frame: Frame, value: Node, target: ClassRef) -> Node:
    asm = frame.asm
    value = asm.known.best(value)
    if is_null(value) or is_instance(value.facts, target):
        return asm.graph.const("Z", True)
    belongs = asm.instance_of(value, target)
    if value.facts.non_null:
        return belongs
    return asm.operate("or", asm.negate(asm.is_not_null(value)), belongs)


def check_cast(frame: Frame, value: Node, target: ClassRef) -> Node:
    value = apply_profile(frame, value, target)
    if is_null(value) or is_instance(value.facts, target):
        return value
    passes, facts = is_null_or_instance(frame, value, target), Facts(target, False, False)
    return frame.check(passes, "cast", value, facts, value, frame.asm.graph.symbol(target))


def check_store(frame: Frame, array: Node, value: Node) -> Node:
    asm = frame.asm
    value, source = asm.known.best(value), origin(value)
    if is_null(value) or (
        source.op == "load_element" and origin(source.inputs[0]) is origin(array)
    ):
        return value
    declared = array.facts.klass
    if declared and not exact_class(array.facts) and not frame.has_failed("array"):
        array = guard_class(frame, array, declared, "array")
    # A later load of the element may become this value, and its users count on the class.
    wanted = declared.component if declared else None
    facts = Facts(wanted, False, False) if wanted and not is_instance(value.facts, wanted) else None
    klass = exact_class(array.facts)
    if klass is not None and klass.component is not None:
        passes = is_null_or_instance(frame, value, klass.component)
        frame.check(passes, "store", value, facts, value)
        return value

    def check_object() -> Node:
        component = asm.emit("component_of", "P", [array])
        passes = asm.emit("is_subtype", "Z", [asm.class_of(value), component])
        frame.check(passes, "store", value, facts, value)
        return value

    return asm.choose(asm.is_not_null(value), 0.9, check_object, lambda: value)
