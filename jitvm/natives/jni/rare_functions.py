"""The JNI functions for classes, members, references and buffers that a boot does not need."""

from __future__ import annotations

import time

from jitvm.classfile.access import ACC_NATIVE
from jitvm.kernel.jni.layout import ERROR, OK, MethodId
from jitvm.machine import addresses
from jitvm.machine.memory import U64
from jitvm.natives.jdk_internal_misc_Unsafe import allocate_instance
from jitvm.natives.jni.dispatch import jni, text_at
from jitvm.natives.jni.functions import id_of_method
from jitvm.natives.jni.libraries import Libraries
from jitvm.runtime import loading, reflection
from jitvm.runtime.loaders import loader_of
from jitvm.runtime.loading import file_at
from jitvm.runtime.members import method_text
from jitvm.runtime.memory_pools import FULL_COLLECTOR, MemoryPools
from jitvm.runtime.model import JClass
from jitvm.runtime.refs import Ref
from jitvm.runtime.thread import JThread

_INVALID, _LOCAL, _GLOBAL, _WEAK = range(4)
_NATIVE_METHOD_WORDS = 3  # a JNINativeMethod: name, descriptor, function


# Classes and members


@jni("DefineClass", "SLPI")
def define_class(t: JThread, name: str | None, loader: Ref | None, data: int, size: int) -> Ref:
    return t.mirror(loading.define_class(t, loader_of(t.vm, loader), name, file_at(data, size)))


@jni("GetSuperclass", "K")
def get_superclass(t: JThread, cls: JClass) -> Ref | None:
    return t.mirror(cls.super) if cls.super and not cls.is_interface else None


@jni("GetModule", "K")
def get_module(t: JThread, cls: JClass) -> Ref:
    module: Ref = t.mirror(cls)["module"]
    return module


@jni("AllocObject", "L")
def alloc_object(t: JThread, mirror: Ref | None) -> Ref:
    return allocate_instance(t, None, mirror)


@jni("FromReflectedMethod", "O")
def from_reflected_method(t: JThread, executable: Ref) -> int:
    method = reflection.reflected_method(executable)
    t.initialized(method.holder)
    return id_of_method(method)


@jni("FromReflectedField", "O")
def from_reflected_field(t: JThread, reflected: Ref) -> int:
    field = reflection.reflected_field(reflected)
    t.initialized(field.holder)
    return field.offset


@jni("ToReflectedMethod", "_P")
def to_reflected_method(t: JThread, id_: int) -> Ref:
    return reflection.reflect_method(t, t.vm.method_at(MethodId(id_).method))


@jni("ToReflectedField", "KP")
def to_reflected_field(t: JThread, cls: JClass, id_: int) -> Ref:
    fields = (
        field for holder in (*cls.ancestry(), *cls.all_interfaces()) for field in holder.fields
    )
    return reflection.reflect_field(t, next(field for field in fields if field.offset == id_))


def _text_of_method(cls: JClass, name: str, descriptor: str) -> str:
    try:
        return method_text(cls.external_name, name, descriptor)
    except (LookupError, ValueError):  # a mistyped descriptor is the usual reason to be here
        return f"'{cls.external_name}.{name}{descriptor}'"


@jni("RegisterNatives", "KPI", failure=ERROR)
def register_natives(t: JThread, cls: JClass, table: int, count: int) -> int:
    words = U64[table >> 3 :][: max(count, 0) * _NATIVE_METHOD_WORDS].tolist()
    for start in range(0, len(words), _NATIVE_METHOD_WORDS):
        name, descriptor = text_at(words[start]) or "", text_at(words[start + 1]) or ""
        declared = (ancestor.declared_method(name, descriptor) for ancestor in cls.ancestry())
        method = next(filter(None, declared), None)
        if method is None or not method.flags & ACC_NATIVE:
            fault = "is not declared as native" if method else "name or signature does not match"
            message = f"Method {_text_of_method(cls, name, descriptor)} {fault}"
            raise t.error("java/lang/NoSuchMethodError", message)
        t.vm.service(Libraries).bind(method, words[start + 2])
    return OK


@jni("UnregisterNatives", "K")
def unregister_natives(t: JThread, cls: JClass) -> int:
    for method in cls.methods:
        if method.flags & ACC_NATIVE:
            t.vm.service(Libraries).bind(method, 0)
    return OK


@jni("IsVirtualThread", "L")
def is_virtual_thread(t: JThread, thread: Ref | None) -> bool:
    return thread is not None and thread.cls.is_subtype_of(t.load("java/lang/BaseVirtualThread"))


@jni("JVM_MaxObjectInspectionAge", "")
def milliseconds_since_full_collection(t: JThread) -> int:
    """RMI collects when this grows too large."""
    last = t.vm.service(MemoryPools).last_pause(FULL_COLLECTOR).end or t.vm.heap.state.started
    return int(time.monotonic_ns() - last) // 10**6


# References


@jni("NewWeakGlobalRef", "L")
def new_weak_global_ref(t: JThread, ref: Ref | None) -> int:
    return t.vm.weak_handles.allocate(ref.address) if ref else 0


@jni("DeleteWeakGlobalRef", "P")
def delete_weak_global_ref(t: JThread, handle: int) -> None:
    if addresses.WEAK_HANDLES <= handle < addresses.HANDLES_END:
        t.vm.weak_handles.release(handle)


@jni("GetObjectRefType", "P")
def get_object_ref_type(t: JThread, handle: int) -> int:
    if addresses.HANDLES <= handle < addresses.HANDLES_END:
        return _GLOBAL if handle < addresses.WEAK_HANDLES else _WEAK
    return _LOCAL if t.native.interpreter_base <= handle < t.native.sp else _INVALID


# Direct buffers


@jni("NewDirectByteBuffer", "PP")
def new_direct_byte_buffer(t: JThread, address: int, capacity: int) -> Ref:
    return t.new("java/nio/DirectByteBuffer", "(JJ)V", address, capacity)


def _is_direct(t: JThread, buffer: Ref | None) -> bool:
    return buffer is not None and buffer.cls.is_subtype_of(t.load("sun/nio/ch/DirectBuffer"))


@jni("GetDirectBufferAddress", "L")
def get_direct_buffer_address(t: JThread, buffer: Ref) -> int:
    return int(buffer["address"]) if _is_direct(t, buffer) else 0


@jni("GetDirectBufferCapacity", "L")
def get_direct_buffer_capacity(t: JThread, buffer: Ref) -> int:
    return int(buffer["capacity"]) if _is_direct(t, buffer) else -1
