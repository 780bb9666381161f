"""Library methods that become plain nodes where the builder knows enough about their arguments.

An expansion returns the result (any node, if there is none), or None before it has had any effect.
Its guards deoptimise to the call, and once one has failed, the site is left to the library.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from jitvm.classfile.descriptors import kind_of
from jitvm.jit.builder.frame import Frame
from jitvm.jit.builder.type_tests import is_null_or_instance
from jitvm.jit.ir.graph import NOT_NULL, Facts, Node, origin
from jitvm.jit.ir.symbols import ClassRef, MethodRef
from jitvm.jit.simplify.types import exact_class

Expansion = Callable[..., Node | None]
_EXPANSIONS: dict[str, Expansion] = {}
_REASON = "intrinsic"
_MOST_CLONED = 16  # fields


def expand(frame: Frame, method: MethodRef, arguments: list[Node]) -> Node | None:
    name = f"{method.holder.name}.{method.name}"
    expansion = _EXPANSIONS.get(name) or _EXPANSIONS.get(name + method.descriptor)
    if expansion is None or "intrinsics" in frame.asm.compilation.disabled:
        return None
    return expansion(frame, *arguments)


def _expands(*names: str) -> Callable[[Expansion], Expansion]:
    """A name without a descriptor stands for all overloads."""

    def register(expansion: Expansion) -> Expansion:
        _EXPANSIONS.update(dict.fromkeys(names, expansion))
        return expansion

    return register


def _mirrored(mirror: Node) -> ClassRef | None:
    source = origin(mirror)
    return source.attr.mirrored if source.op == "object" else None


def _not_null(frame: Frame, value: Node) -> Node:
    return frame.guard(frame.asm.is_not_null(value), _REASON, value, NOT_NULL)


# Objects and classes


@_expands("java/lang/Object.<init>")
def _construct(frame: Frame, this: Node) -> Node | None:
    """The real one registers an object that has a finalizer."""
    asm, klass = frame.asm, exact_class(this.facts)
    if klass is not None and klass.is_plain:
        return this
    if frame.has_failed(_REASON):
        return None
    return frame.guard(asm.negate(asm.emit("has_finalizer", "Z", [asm.class_of(this)])), _REASON)


@_expands("java/lang/Object.getClass")
def _get_class(frame: Frame, this: Node) -> Node:
    return frame.emit_throwing("mirror", "L", [frame.asm.class_of(this)])


@_expands("java/lang/Class.isInstance")
def _is_instance(frame: Frame, mirror: Node, value: Node) -> Node | None:
    klass = _mirrored(mirror)
    return frame.asm.as_int(frame.asm.instance_of(value, klass)) if klass else None


@_expands("java/lang/Class.cast")
def _cast(frame: Frame, mirror: Node, value: Node) -> Node | None:
    klass = _mirrored(mirror)
    if klass is None or frame.has_failed(_REASON):
        return None
    passes = is_null_or_instance(frame, value, klass)
    return frame.guard(passes, _REASON, value, Facts(klass, False, False))


@_expands("java/lang/Class.isAssignableFrom")
def _is_assignable_from(frame: Frame, mirror: Node, other: Node) -> Node | None:
    asm = frame.asm
    if not other.facts.non_null:
        return None
    classes = [asm.emit("class_of_mirror", "P", [value]) for value in (other, mirror)]
    return asm.as_int(asm.emit("is_subtype", "Z", classes))


@_expands("jdk/internal/misc/Unsafe.allocateInstance")
def _allocate_instance(frame: Frame, unsafe: Node, mirror: Node) -> Node | None:
    klass = _mirrored(mirror)
    if klass is None or not frame.asm.queries.can_instantiate(klass):
        return None
    return frame.emit_throwing("new", "L", [], klass)


@_expands("java/lang/ref/Reference.reachabilityFence")
def _keep_alive(frame: Frame, value: Node) -> Node:
    return frame.asm.emit("publish", "V", [value])


@_expands("java/lang/invoke/MethodHandleImpl.isCompileConstant")
def _is_compile_constant(frame: Frame, value: Node) -> Node:
    return frame.asm.graph.const("I", int(origin(value).op in ("object", "const")))


@_expands("java/lang/invoke/MethodHandleImpl.profileBoolean")
def _profile_boolean(frame: Frame, result: Node, counters: Node) -> Node:
    return result


# Numbers


def _extreme(op: str, frame: Frame, a: Node, b: Node) -> Node:
    return frame.asm.operate(op, a, b)


for _op in ("min", "max"):
    _expands(f"java/lang/Math.{_op}(II)I", f"java/lang/Math.{_op}(JJ)J")(partial(_extreme, _op))


@_expands("java/lang/Integer.compare", "java/lang/Long.compare")
def _compare(frame: Frame, a: Node, b: Node) -> Node:
    """One node fuses with the test of its result, whose profile is the caller's own."""
    return frame.asm.emit("cmp", "I", [a, b])


def _floor(op: str, frame: Frame, a: Node, b: Node) -> Node | None:
    """By a power of two, these are a shift and a mask. The library's branch is shared by all."""
    asm, divisor = frame.asm, origin(b)
    if divisor.op != "const" or divisor.attr <= 0 or divisor.attr.bit_count() != 1:
        return None
    if op == "floorDiv":
        return asm.operate("shr", a, asm.graph.const("I", divisor.attr.bit_length() - 1))
    return asm.convert(asm.operate("and", a, asm.graph.const(a.type, divisor.attr - 1)), b.type)


for _op in ("floorDiv", "floorMod"):
    _expands(f"java/lang/Math.{_op}")(partial(_floor, _op))


@_expands("java/lang/Math.round")
def _round(frame: Frame, number: Node) -> Node:
    """Without the library's branches, so that a loop around it can be vectorised."""
    asm = frame.asm
    value = asm.convert(number, "D") if number.type == "F" else number
    floor = asm.emit("intrinsic", "D", [value], "java/lang/Math.floor(D)D")
    half, one, zero = (asm.graph.const("D", constant) for constant in (0.5, 1.0, 0.0))
    rises = asm.compare("ge", asm.operate("sub", value, floor), half)
    whole = asm.operate("add", floor, asm.emit("select", "D", [rises, one, zero], True))
    return asm.convert(whole, "I" if number.type == "F" else "J")


def _box(name: str, frame: Frame, value: Node) -> Node | None:
    asm = frame.asm
    box = None if frame.is_watched(only_errors=True) else asm.queries.box(name)
    if box is None:
        return None
    boxed = asm.emit("box", "L", [value], box)
    boxed.facts = Facts(box.field.holder, True, True)
    return boxed


for _name, _type in (("Integer", "I"), ("Long", "J"), ("Short", "S"), ("Character", "C")):
    _expands(f"java/lang/{_name}.valueOf({_type})Ljava/lang/{_name};")(partial(_box, _name))


@_expands("jdk/internal/util/Preconditions.checkIndex")
def _check_index(frame: Frame, index: Node, length: Node, formatter: Node) -> Node | None:
    asm = frame.asm
    if frame.has_failed(_REASON):
        return None
    frame.guard(asm.compare("ge", length, asm.graph.zero(length.type)), _REASON)
    return frame.guard(asm.compare("ult", index, length), _REASON, index)


# Arrays


def _array_class(value: Node) -> ClassRef | None:
    klass: ClassRef | None = value.facts.klass
    return klass if klass is not None and klass.element_type else None


@_expands("java/lang/System.arraycopy")
def _array_copy(
    frame: Frame, source: Node, start: Node, target: Node, place: Node, count: Node
) -> Node | None:
    asm, zero = frame.asm, frame.asm.graph.zero("I")
    klass = _array_class(source) or _array_class(target)
    if klass is None or frame.has_failed(_REASON):
        return None
    if klass.element_type == "L" and _array_class(source) is None:
        return None
    source, target = _not_null(frame, source), _not_null(frame, target)
    if not _always_fits(source, target):
        same = asm.compare("eq", asm.class_of(source), asm.class_of(target))
        if klass.element_type == "L" and exact_class(target.facts) and not source.facts.exact:
            return None
        facts = Facts(klass, False, True)
        source, target = (frame.guard(same, _REASON, array, facts) for array in (source, target))
    frame.guard(asm.compare("ge", count, zero), _REASON)
    for array, first in ((source, start), (target, place)):
        room = asm.operate("sub", asm.emit("array_length", "I", [array]), count)
        fits = asm.operate("and", asm.compare("ge", first, zero), asm.compare("le", first, room))
        frame.guard(fits, _REASON)
    return asm.emit("array_copy", "V", [source, start, target, place, count], klass.element_type)


def _always_fits(source: Node, target: Node) -> bool:
    wanted, klass = exact_class(target.facts), _array_class(source)
    return wanted is not None and klass is not None and klass.is_subtype_of(wanted)


def _new_like(frame: Frame, klass: Node, length: Node, declared: ClassRef) -> Node:
    if klass.op == "symbol":
        array = frame.emit_throwing("new_array", "L", [length], klass.attr)
        array.facts = Facts(klass.attr, True, True)
    else:
        array = frame.emit_throwing("new_array_of", "L", [klass, length])
        array.facts = Facts(declared, False, True)
    return array


@_expands("java/lang/Object.clone")
def _clone(frame: Frame, this: Node) -> Node | None:
    asm, klass, zero = frame.asm, _array_class(this), frame.asm.graph.zero("I")
    if klass is None:
        return _clone_instance(frame, this)
    length = asm.emit("array_length", "I", [this])
    copy = _new_like(frame, asm.class_of(this), length, klass)
    asm.emit("array_copy", "V", [this, zero, copy, zero, length], klass.element_type)
    return copy


def _clone_instance(frame: Frame, this: Node) -> Node | None:
    asm, klass = frame.asm, exact_class(this.facts)
    if not (klass and klass.is_cloneable and klass.is_plain and len(klass.fields) <= _MOST_CLONED):
        return None
    copy = frame.emit_throwing("new", "L", [], klass)
    for field in klass.fields:
        value = asm.emit("load_field", kind_of(field.type), [this], field)
        asm.emit("store_field", "V", [copy, value], field)
    asm.emit("publish", "V", [copy])
    return copy


_OBJECTS = "[Ljava/lang/Object;"


@_expands(f"java/util/Arrays.copyOf({_OBJECTS}I){_OBJECTS}")
def _copy_of(frame: Frame, original: Node, length: Node) -> Node | None:
    return _copy_of_range(frame, original, frame.asm.graph.zero("I"), length)


@_expands(f"java/util/Arrays.copyOfRange({_OBJECTS}II){_OBJECTS}")
def _copy_of_range(frame: Frame, original: Node, start: Node, end: Node) -> Node | None:
    asm, zero = frame.asm, frame.asm.graph.zero("I")
    if frame.has_failed(_REASON):
        return None
    original = _not_null(frame, original)
    available = asm.emit("array_length", "I", [original])
    frame.guard(asm.compare("ule", start, available), _REASON)
    frame.guard(asm.compare("le", start, end), _REASON)
    length = asm.pin(asm.operate("sub", end, start))
    declared = _array_class(original) or asm.queries.library_class(_OBJECTS)
    copy = _new_like(frame, asm.class_of(original), length, declared)
    count = asm.operate("min", asm.operate("sub", available, start), length)
    asm.emit("array_copy", "V", [original, start, copy, zero, count], "L")
    return copy


@_expands("java/lang/reflect/Array.newArray")
def _new_array(frame: Frame, mirror: Node, length: Node) -> Node | None:
    asm, component = frame.asm, _mirrored(mirror)
    klass = component and asm.queries.array_class(component)
    if klass is None or frame.has_failed(_REASON):
        return None
    length = frame.guard(asm.compare("ge", length, asm.graph.zero("I")), _REASON, length)
    return _new_like(frame, asm.graph.symbol(klass), length, klass)


# Unsafe, where it names a field


def _access(
    type_: str, op: str, frame: Frame, unsafe: Node, holder: Node, offset: Node, *value: Node
) -> Node | None:
    klass, offset = holder.facts.klass, origin(offset)
    if klass is None or not holder.facts.non_null or offset.op != "const":
        return None
    field = next((f for f in klass.fields if f.offset == offset.attr and f.type == type_), None)
    if (
        field is None
        or field.alias == "java/lang/ref/Reference.referent"
        or (value and field.trust)
    ):
        return None
    return frame.asm.emit(op, "V" if value else kind_of(type_), [holder, *value], field)


_UNSAFE_TYPES = ("Boolean", "Byte", "Char", "Short", "Int", "Long", "Float", "Double", "Reference")
for _type, _name in zip("ZBCSIJFDL", _UNSAFE_TYPES, strict=True):
    _value = "Ljava/lang/Object;" if _type == "L" else _type
    for _suffix, _kind in (("", "field"), ("Volatile", "volatile")):
        _method = f"jdk/internal/misc/Unsafe.%s{_name}{_suffix}(Ljava/lang/Object;J"
        _expands(f"{_method % 'get'}){_value}")(partial(_access, _type, f"load_{_kind}"))
        _expands(f"{_method % 'put'}{_value})V")(partial(_access, _type, f"store_{_kind}"))
