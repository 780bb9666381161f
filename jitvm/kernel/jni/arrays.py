"""The JNI functions for arrays and strings. One function serves arrays of every primitive type."""

from __future__ import annotations

from jitvm.gc import allocation
from jitvm.kernel import classes, strings
from jitvm.kernel.jni.environment import (
    Function,
    env,
    fail_if,
    function,
    in_python,
    new_local,
    non_null,
    resolve,
    state,
)
from jitvm.kernel.jni.layout import PRIMITIVE_TYPES
from jitvm.machine import objects
from jitvm.machine.kit import I8, I16, I32, I64, PTR, VOID, Kit, Value, external, routine
from jitvm.machine.layouts.metadata import INITIALIZED
from jitvm.machine.layouts.objects import ELEMENTS
from jitvm.machine.system import free, malloc

_COMMIT, _ABORT = 1, 2
_strlen = external("strlen", I64, PTR)


def _of_each_type(pattern: str) -> str:
    return " ".join(map(pattern.format, PRIMITIVE_TYPES))


def _elements(array: Value) -> Value:
    return (array + ELEMENTS).to(PTR)


def _bytes_in(array: Value, count: Value) -> Value:
    shift: Value = objects.class_of(array).element_shift
    return count.to(I64) << shift.to(I64)


def _is_outside(start: Value, count: Value, length: Value) -> Value:
    return start.unsigned(I64) + count.unsigned(I64) > length.to(I64)


def _report_copy(k: Kit, is_copy: Value, answer: int) -> None:
    with k.if_(is_copy != 0):
        k.store(is_copy, k.typed(I8, answer))


@function("GetArrayLength", I32, PTR)
def get_array_length(_: Kit, handle: Value) -> Value:
    return objects.array_length(non_null(handle))


def _allocator(index: int, name: str) -> Function:
    @function(f"New{name}Array", PTR, I32)
    def new_array(k: Kit, length: Value) -> Value:
        klass = state(k).array_classes[index]
        return new_local(k, allocation.allocate_array(k, klass, length.to(I64)))

    return new_array


ALLOCATORS = [_allocator(index, name) for index, name in enumerate(PRIMITIVE_TYPES)]


@function("NewObjectArray", PTR, I32, PTR, PTR)
def new_object_array(k: Kit, length: Value, mirror: Value, item: Value) -> Value:
    component = classes.klass_of_mirror(k, non_null(mirror))
    with k.if_((component.array_class == 0) | (component.state != INITIALIZED) | (item != 0)):
        k.ret(in_python(k, "NewObjectArray", length, mirror, item).to(PTR))
    return new_local(k, allocation.allocate_array(k, component.array_class, length.to(I64)))


def _element(k: Kit, handle: Value, index: Value) -> Value:
    array = non_null(handle)
    length = objects.array_length(array)
    fail_if(k, ~index.below(length), "throw_bad_index", index, length)
    return objects.element_address(array, "L", index)


@function("GetObjectArrayElement", PTR, PTR, I32)
def get_element(k: Kit, handle: Value, index: Value) -> Value:
    return new_local(k, objects.load_value("L", _element(k, handle, index)))


@function("SetObjectArrayElement", VOID, PTR, I32, PTR)
def set_element(k: Kit, handle: Value, index: Value, item_handle: Value) -> None:
    place, item = _element(k, handle, index), resolve(item_handle)
    with k.if_(item != 0):
        component = objects.class_of(resolve(handle)).component
        fits = classes.is_assignable(k, objects.class_of(item), component)
        fail_if(k, fits == 0, "throw_bad_element", handle, index, item_handle)
    objects.store_value("L", place, item)


def _region(k: Kit, handle: Value, start: Value, count: Value) -> tuple[Value, Value]:
    array = non_null(handle)
    length = objects.array_length(array)
    fail_if(k, _is_outside(start, count, length), "throw_bad_region", start, count, length)
    return _elements(array) + _bytes_in(array, start), _bytes_in(array, count)


@function(_of_each_type("Get{}ArrayRegion"), VOID, PTR, I32, I32, PTR)
def get_region(k: Kit, handle: Value, start: Value, count: Value, buffer: Value) -> None:
    k.copy(buffer, *_region(k, handle, start, count))


@function(_of_each_type("Set{}ArrayRegion"), VOID, PTR, I32, I32, PTR)
def set_region(k: Kit, handle: Value, start: Value, count: Value, buffer: Value) -> None:
    place, size = _region(k, handle, start, count)
    k.copy(place, buffer, size)


@function(_of_each_type("Get{}ArrayElements"), PTR, PTR, PTR)
def get_elements(k: Kit, handle: Value, is_copy: Value) -> Value:
    array = non_null(handle)
    size = _bytes_in(array, objects.array_length(array))
    buffer = malloc(k, size + 1)
    fail_if(k, buffer == 0, "throw_out_of_memory", k.string("no memory for a copy of the array"))
    k.copy(buffer, _elements(array), size)
    _report_copy(k, is_copy, 1)
    return buffer


@function(_of_each_type("Release{}ArrayElements"), VOID, PTR, PTR, I32)
def release_elements(k: Kit, handle: Value, buffer: Value, mode: Value) -> None:
    array = non_null(handle)
    with k.if_(mode != _ABORT):
        k.copy(_elements(array), buffer, _bytes_in(array, objects.array_length(array)))
    with k.if_(mode != _COMMIT):
        free(k, buffer)


@function("GetPrimitiveArrayCritical", PTR, PTR, PTR)
def enter_critical(k: Kit, handle: Value, is_copy: Value) -> Value:
    array = non_null(handle)
    env(k).critical_depth += 1
    _report_copy(k, is_copy, 0)
    return _elements(array)


@function("ReleasePrimitiveArrayCritical", VOID)
def leave_critical(k: Kit) -> None:
    with k.if_(env(k).critical_depth != 0):
        env(k).critical_depth -= 1


class _Text:
    """A string's contents, until the next safepoint."""

    def __init__(self, k: Kit, handle: Value) -> None:
        self._k, string = k, non_null(handle)
        value = objects.load_value("L", objects.known_field(k, string, "string_value"))
        self.coder = objects.load_value("B", objects.known_field(k, string, "string_coder"))
        self.data = _elements(value)
        self.length = objects.array_length(value) >> self.coder

    def copy(self, target: Value, start: Value | int, count: Value) -> None:
        k = self._k
        with k.if_(self.coder != 0):
            k.copy(target, self.data + start + start, count.to(I64) * 2)
        with k.else_(), k.range(0, count.to(I64)) as index:
            k.store(target + index * 2, k.load(I8, self.data + start + index).unsigned(I16))

    def is_plain(self) -> Value:
        """Whether its bytes are its modified UTF-8."""
        return (self.coder == 0) & (_is_plain(self._k, self.data, self.length.to(I64)) != 0)


@routine(I64, PTR, I64, attributes="noinline")
def _is_plain(k: Kit, data: Value, size: Value) -> Value:
    with k.range(0, size) as index, k.if_(k.load(I8, data + index) <= 0):
        k.ret(0)
    return k.typed(I64, 1)


@function("GetStringLength", I32, PTR)
def get_string_length(k: Kit, handle: Value) -> Value:
    return _Text(k, handle).length


@function("GetStringRegion", VOID, PTR, I32, I32, PTR)
def get_string_region(k: Kit, handle: Value, start: Value, count: Value, buffer: Value) -> None:
    text = _Text(k, handle)
    fail_if(k, _is_outside(start, count, text.length), "throw_bad_string_region")
    text.copy(buffer, start, count)


@function("GetStringChars GetStringCritical", PTR, PTR, PTR)
def get_string_chars(k: Kit, handle: Value, is_copy: Value) -> Value:
    text = _Text(k, handle)
    size = text.length.to(I64) * 2
    buffer = malloc(k, size + 2)
    with k.if_(buffer != 0):
        text.copy(buffer, 0, text.length)
        k.store(buffer + size, k.typed(I16, 0))
        _report_copy(k, is_copy, 1)
    return buffer


@function("GetStringUTFChars", PTR, PTR, PTR)
def get_string_utf_chars(k: Kit, handle: Value, is_copy: Value) -> Value:
    text = _Text(k, handle)
    _report_copy(k, is_copy, 1)
    with k.if_(~text.is_plain()):
        k.ret(in_python(k, "GetStringUTFChars", handle).to(PTR))
    size = text.length.to(I64)
    buffer = malloc(k, size + 1)
    with k.if_(buffer != 0):
        k.copy(buffer, text.data, size)
        k.store(buffer + size, k.typed(I8, 0))
    return buffer


@function("GetStringUTFLength GetStringUTFLengthAsLong", I64, PTR)
def get_string_utf_length(k: Kit, handle: Value) -> Value:
    text = _Text(k, handle)
    with k.if_(text.is_plain()):
        k.ret(text.length.to(I64))
    return in_python(k, "GetStringUTFLength", handle)


@function("ReleaseStringChars ReleaseStringCritical ReleaseStringUTFChars", VOID, PTR, PTR)
def release_string(k: Kit, _handle: Value, buffer: Value) -> None:
    free(k, buffer)


def _string_bytes(k: Kit, size: Value) -> Value:
    value = allocation.allocate_array(k, k.globals.byte_array_class, size)
    with k.if_(value == 0):
        k.ret(0)
    return value


def _string_of(k: Kit, value: Value, coder: Value | int) -> Value:
    return new_local(k, strings.string_around(k, state(k).string_class, value, coder))


@function("NewString", PTR, PTR, I32)
def new_string(k: Kit, characters: Value, length: Value) -> Value:
    count, seen = length.to(I64), k.variable(0, I16)
    with k.range(0, count) as index:
        seen.value |= k.load(I16, characters + index * 2)
    is_wide = ~seen.value.below(0x100)
    value = _string_bytes(k, count << is_wide.to(I64))
    with k.if_(is_wide):
        k.copy(_elements(value), characters, count * 2)
    with k.else_(), k.range(0, count) as index:
        k.store(_elements(value) + index, k.load(I8, characters + index * 2))
    return _string_of(k, value, is_wide.to(I32))


@function("NewStringUTF", PTR, PTR)
def new_string_utf(k: Kit, data: Value) -> Value:
    with k.if_(data == 0):
        k.ret(0)
    size = _strlen(k, data)
    with k.if_(_is_plain(k, data, size) == 0):
        k.ret(in_python(k, "NewStringUTF", data).to(PTR))
    value = _string_bytes(k, size)
    k.copy(_elements(value), data, size)
    return _string_of(k, value, 0)
