"""The JNI functions for strings. Modified UTF-8 beyond ASCII is left to Python."""

from __future__ import annotations

from jitvm.gc import allocation
from jitvm.kernel import strings
from jitvm.kernel.jni.arrays import elements_of, is_outside, report_copy
from jitvm.kernel.jni.environment import (
    Function,
    fail_if,
    function,
    in_python,
    new_local,
    non_null,
    state,
)
from jitvm.machine import objects
from jitvm.machine.kit import I8, I16, I32, I64, PTR, VOID, Kit, Value, external, routine
from jitvm.machine.system import free, malloc

_strlen = external("strlen", I64, PTR)


class _Text:
    """A string's contents, until the next safepoint."""

    def __init__(self, k: Kit, handle: Value) -> None:
        self._k, string = k, non_null(handle)
        value = objects.load_value("L", objects.known_field(k, string, "string_value"))
        self.coder = objects.load_value("B", objects.known_field(k, string, "string_coder"))
        self.data = elements_of(value)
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
    fail_if(k, is_outside(start, count, text.length), "throw_bad_string_region")
    text.copy(buffer, start, count)


@function("GetStringChars GetStringCritical", PTR, PTR, PTR)
def get_string_chars(k: Kit, handle: Value, is_copy: Value) -> Value:
    text = _Text(k, handle)
    size = text.length.to(I64) * 2
    buffer = malloc(k, size + 2)
    with k.if_(buffer != 0):
        text.copy(buffer, 0, text.length)
        k.store(buffer + size, k.typed(I16, 0))
        report_copy(k, is_copy, 1)
    return buffer


@function("GetStringUTFChars", PTR, PTR, PTR)
def get_string_utf_chars(k: Kit, handle: Value, is_copy: Value) -> Value:
    text = _Text(k, handle)
    report_copy(k, is_copy, 1)
    with k.if_(~text.is_plain()):
        k.ret(in_python(k, "GetStringUTFChars", handle).to(PTR))
    size = text.length.to(I64)
    buffer = malloc(k, size + 1)
    with k.if_(buffer != 0):
        k.copy(buffer, text.data, size)
        k.store(buffer + size, k.typed(I8, 0))
    return buffer


def _utf_length(name: str) -> Function:
    @function(name, I64, PTR)
    def get_length(k: Kit, handle: Value) -> Value:
        text = _Text(k, handle)
        with k.if_(text.is_plain()):
            k.ret(text.length.to(I64))
        return in_python(k, name, handle)

    return get_length


UTF_LENGTHS = [_utf_length("GetStringUTFLength"), _utf_length("GetStringUTFLengthAsLong")]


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
        k.copy(elements_of(value), characters, count * 2)
    with k.else_(), k.range(0, count) as index:
        k.store(elements_of(value) + index, k.load(I8, characters + index * 2))
    return _string_of(k, value, is_wide.to(I32))


@function("NewStringUTF", PTR, PTR)
def new_string_utf(k: Kit, data: Value) -> Value:
    with k.if_(data == 0):
        k.ret(0)
    size = _strlen(k, data)
    with k.if_(_is_plain(k, data, size) == 0):
        k.ret(in_python(k, "NewStringUTF", data).to(PTR))
    value = _string_bytes(k, size)
    k.copy(elements_of(value), data, size)
    return _string_of(k, value, 0)
