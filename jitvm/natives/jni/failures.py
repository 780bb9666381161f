"""The exceptions of the JNI functions in the kernel, and the functions that report a failure."""

from __future__ import annotations

import os

from jitvm.natives.jni.dispatch import end_fatally, jni
from jitvm.runtime import failures
from jitvm.runtime.errors import JavaError
from jitvm.runtime.refs import Ref
from jitvm.runtime.thread import JThread

_BAD_INDEX = "java/lang/ArrayIndexOutOfBoundsException"

throw_null_pointer = jni("throw_null_pointer", "")(failures.throw_null_pointer)


@jni("throw_out_of_memory", "S")
def throw_out_of_memory(t: JThread, message: str) -> None:
    raise t.error("java/lang/OutOfMemoryError", message)


@jni("throw_bad_index", "II")
def throw_bad_index(t: JThread, index: int, length: int) -> None:
    raise t.error(_BAD_INDEX, f"Index {index} out of bounds for length {length}")


@jni("throw_bad_region", "III")
def throw_bad_region(t: JThread, start: int, count: int, length: int) -> None:
    if count < 0:
        raise t.error(_BAD_INDEX, f"Length {count} is negative")
    region = f"Array region {start}..{start + count}"
    raise t.error(_BAD_INDEX, f"{region} out of bounds for length {length}")


@jni("throw_bad_string_region", "")
def throw_bad_string_region(t: JThread) -> None:
    raise t.error("java/lang/StringIndexOutOfBoundsException")


@jni("throw_bad_element", "LIL")
def throw_bad_element(t: JThread, array: Ref, index: int, item: Ref) -> None:
    cls = array.cls
    place = f"{cls.element.external_name}[{index}]{'[]' * (cls.name.count('[') - 1)}"
    message = f"type mismatch: can not store {item.cls.external_name} to {place}"
    raise t.error("java/lang/ArrayStoreException", message)


@jni("FatalError", "S")
def fatal_error(_t: JThread, message: str | None) -> None:
    end_fatally(message or "(null)")


@jni("ExceptionDescribe", "O")
def describe_exception(t: JThread, exception: Ref) -> None:
    thread = t.java_thread
    assert thread is not None
    os.write(2, f'Exception in thread "{thread["name"].text()}" '.encode(errors="replace"))
    try:
        t.call_virtual(exception, "printStackTrace", "()V")
    except JavaError:
        name = exception.cls.external_name
        os.write(2, f". Uncaught exception of type {name}.\n".encode(errors="replace"))
