"""The JNI functions for arrays. One function serves arrays of every primitive type."""

from __future__ import annotations

from jitvm.gc import allocation
from jitvm.kernel import classes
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
from jitvm.machine.kit import I8, I32, I64, PTR, VOID, Kit, Value
from jitvm.machine.layouts.metadata import INITIALIZED
from jitvm.machine.layouts.objects import ELEMENTS
from jitvm.machine.system import free, malloc

_COMMIT, _ABORT = 1, 2


def _of_each_type(pattern: str) -> str:
    return " ".join(map(pattern.format, PRIMITIVE_TYPES))


def elements_of(array: Value) -> Value:
    return (array + ELEMENTS).to(PTR)


def _bytes_in(array: Value, count: Value) -> Value:
    shift: Value = objects.class_of(array).element_shift
    return count.to(I64) << shift.to(I64)


def is_outside(start: Value, count: Value, length: Value) -> Value:
    return start.unsigned(I64) + count.unsigned(I64) > length.to(I64)


def report_copy(k: Kit, is_copy: Value, answer: int) -> None:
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
    fail_if(k, is_outside(start, count, length), "throw_bad_region", start, count, length)
    return elements_of(array) + _bytes_in(array, start), _bytes_in(array, count)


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
    k.copy(buffer, elements_of(array), size)
    report_copy(k, is_copy, 1)
    return buffer


@function(_of_each_type("Release{}ArrayElements"), VOID, PTR, PTR, I32)
def release_elements(k: Kit, handle: Value, buffer: Value, mode: Value) -> None:
    array = non_null(handle)
    with k.if_(mode != _ABORT):
        k.copy(elements_of(array), buffer, _bytes_in(array, objects.array_length(array)))
    with k.if_(mode != _COMMIT):
        free(k, buffer)


@function("GetPrimitiveArrayCritical", PTR, PTR, PTR)
def enter_critical(k: Kit, handle: Value, is_copy: Value) -> Value:
    array = non_null(handle)
    env(k).critical_depth += 1
    report_copy(k, is_copy, 0)
    return elements_of(array)


@function("ReleasePrimitiveArrayCritical", VOID)
def leave_critical(k: Kit) -> None:
    with k.if_(env(k).critical_depth != 0):
        env(k).critical_depth -= 1
