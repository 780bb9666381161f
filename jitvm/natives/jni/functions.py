"""The JNI functions that most libraries call as they start: look-ups and global references."""

from __future__ import annotations

import ctypes
import os

from jitvm.classfile.descriptors import parse_method
from jitvm.kernel.jni.layout import ERROR, OK, MethodId
from jitvm.machine import addresses, memory
from jitvm.natives.java_lang import ProcessorCount
from jitvm.natives.jni.dispatch import jni
from jitvm.runtime.initialization import readable_offset
from jitvm.runtime.loaders import loader_of
from jitvm.runtime.members import lookup_field, lookup_method

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitvm.runtime.loaders import Loader
    from jitvm.runtime.model import JClass, JMethod
    from jitvm.runtime.refs import Ref
    from jitvm.runtime.thread import JThread

_NATIVE_LIBRARIES = "jdk/internal/loader/NativeLibraries"


def _calling_loader(t: JThread) -> Loader:
    """That of the native method's class; during JNI_OnLoad, that of the library's owner.

    With neither, as during JNI_OnUnload, it is the system class loader.
    """
    if frame := t.native.frame:
        cls = t.vm.class_at(frame.method.holder)
        if cls.name != _NATIVE_LIBRARIES:
            return cls.loader
        if owner := t.call_static(cls, "getFromClass", "()Ljava/lang/Class;"):
            loader: Loader = owner.mirrored().loader
            return loader
    getter = "getSystemClassLoader", "()Ljava/lang/ClassLoader;"
    return loader_of(t.vm, t.call_static("java/lang/ClassLoader", *getter))


@jni("FindClass", "S")
def find_class(t: JThread, name: str | None) -> Ref:
    if name is None:
        raise t.error("java/lang/NoClassDefFoundError", "No class name given")
    if name.startswith("L") and name.endswith(";"):  # HotSpot takes a descriptor too
        name = name[1:-1]
    return t.mirror(_ready(t, t.load(name, _calling_loader(t))))


def _ready(t: JThread, cls: JClass) -> JClass:
    return t.initialized(cls) if cls.has_file else cls


def id_of_method(method: JMethod) -> int:
    ids: dict[int, int] = method.holder.notes.setdefault("jni_methods", {})
    if method.native not in ids:
        letters = "".join(item[0] for item in parse_method(method.descriptor)[0]).replace("[", "L")
        data = MethodId.packer("method").pack(method.native) + letters.encode() + b"\0"
        ids.setdefault(method.native, method.holder.group.store(data))
    return ids[method.native]


def _method_id(t: JThread, cls: JClass, name: str, descriptor: str, *, static: bool) -> int:
    name = name or "<init>"
    _ready(t, cls)
    is_inherited = name[0] != "<"
    method = (
        lookup_method(cls, name, descriptor)
        if is_inherited
        else cls.declared_method(name, descriptor)
    )
    if method is None or method.is_static != static:
        message = f"{'static ' * static}{cls.descriptor}.{name}{descriptor}"
        raise t.error("java/lang/NoSuchMethodError", message)
    return id_of_method(method)


@jni("GetMethodID", "KSS")
def get_method_id(t: JThread, cls: JClass, name: str, descriptor: str) -> int:
    return _method_id(t, cls, name, descriptor, static=False)


@jni("GetStaticMethodID", "KSS")
def get_static_method_id(t: JThread, cls: JClass, name: str, descriptor: str) -> int:
    return _method_id(t, cls, name, descriptor, static=True)


@jni("GetFieldID", "KSS")
def get_field_id(t: JThread, cls: JClass, name: str, descriptor: str) -> int:
    field = lookup_field(_ready(t, cls), name, descriptor, static=False)
    if field is None:
        raise t.error("java/lang/NoSuchFieldError", f"{cls.external_name}.{name} {descriptor}")
    return field.offset


@jni("GetStaticFieldID", "KSS")
def get_static_field_id(t: JThread, cls: JClass, name: str, descriptor: str) -> int:
    field = lookup_field(_ready(t, cls), name, descriptor, static=True)
    if field is None:
        raise t.error("java/lang/NoSuchFieldError", name)
    return readable_offset(t, field)


@jni("NewGlobalRef", "L")
def new_global_ref(t: JThread, ref: Ref | None) -> int:
    return t.vm.handles.allocate(ref.address) if ref else 0


@jni("DeleteGlobalRef", "P")
def delete_global_ref(t: JThread, handle: int) -> None:
    """Libraries get away with deleting a local reference this way, or a global one twice."""
    if addresses.HANDLES <= handle < addresses.WEAK_HANDLES and memory.U64[handle >> 3]:
        t.vm.handles.release(handle)


@jni("NewObjectArray", "IKL")
def new_object_array(t: JThread, length: int, component: JClass, item: Ref | None) -> Ref:
    array = t.new_array(_ready(t, component), length)
    for index in range(length if item else 0):
        array[index] = item
    return array


@jni("NewStringUTF", "S")
def new_string_utf(t: JThread, text: str) -> Ref:
    return t.string(text)


@jni("ThrowNew", "KS", failure=ERROR)
def throw_new(t: JThread, cls: JClass, message: str | None) -> int:
    descriptor = "()V" if message is None else "(Ljava/lang/String;)V"
    _method_id(t, cls, "<init>", descriptor, static=False)
    t.native.pending = t.error(cls, message).exception.address
    return OK


@jni("JVM_LoadLibrary", "PZ")
def load_library(t: JThread, path: int, must_load: bool) -> int:
    name = memory.c_string(path)
    try:
        with t.blocked():
            return _open(name)
    except OSError as error:
        if must_load:
            message = f"{os.fsdecode(name)}: {error}"
            raise t.error("java/lang/UnsatisfiedLinkError", message) from None
        return 0


def _open(path: bytes) -> int:
    """ctypes.CDLL would bind every symbol at once, where libraries count on lazy binding."""
    dlopen, dlerror = memory.LIBC["dlopen"], memory.LIBC["dlerror"]
    dlopen.restype, dlerror.restype = ctypes.c_int64, ctypes.c_char_p
    handle: int = dlopen(path, os.RTLD_LAZY)
    if not handle:
        raise OSError(os.fsdecode(dlerror()))
    return handle


@jni("JVM_LoadZipLibrary", "")
def load_zip_library(t: JThread) -> int:
    return _open(os.fsencode(f"{t.vm.home}/lib/libzip.so"))


@jni("JVM_ActiveProcessorCount", "")
def active_processor_count(t: JThread) -> int:
    return t.vm.service(ProcessorCount).current()
