"""The JavaVM's functions, and those of libjvm that any thread may call, attached or not.

The stand-in for libjvm exports each routine here whose name begins with JVM_, JNI_ or jio_.
"""

from __future__ import annotations

from jitvm.kernel.intrinsics.system import monotonic_nanoseconds
from jitvm.kernel.jni import layout
from jitvm.kernel.jni.environment import get_specific, state
from jitvm.machine import system
from jitvm.machine.kit import (
    I1,
    I32,
    I64,
    PTR,
    VOID,
    Kit,
    Module,
    Routine,
    Value,
    external,
    routine,
)
from jitvm.machine.system import free

_calloc = external("calloc", PTR, I64, I64)
_dlsym = external("dlsym", PTR, PTR, PTR)
_dlclose = external("dlclose", I32, PTR)
_vsnprintf = external("vsnprintf", I32, PTR, I64, PTR, PTR)
_vfprintf = external("vfprintf", I32, PTR, PTR, PTR)


def _is_supported(k: Kit, version: Value) -> Value:
    result = k.typed(I1, 0)
    for supported in layout.SUPPORTED_VERSIONS:
        result |= version == supported
    return result


def _own_env(k: Kit) -> Value:
    return get_specific(k, state(k).env_key)


def _ask_python(k: Kit, request: int, arguments: Value) -> Value:
    return k.call(state(k).attachment, I64, k.typed(I64, request), arguments).to(I32)


@routine(I32, PTR, PTR, I32)
def jni_get_env(k: Kit, _vm: Value, result: Value, version: Value) -> Value:
    env, is_supported = _own_env(k), _is_supported(k, version)
    k.store(result, k.select(is_supported, env, 0))
    status = k.select(is_supported, k.typed(I32, layout.OK), layout.WRONG_VERSION)
    return k.select(env != 0, status, layout.DETACHED)


def _attach(k: Kit, request: int, result: Value, arguments: Value) -> Value:
    status = k.variable(layout.OK, I32)
    with k.if_(_own_env(k) == 0):
        status.value = _ask_python(k, request, arguments)
    k.store(result, _own_env(k))
    return status.value


@routine(I32, PTR, PTR, PTR)
def jni_attach(k: Kit, _vm: Value, result: Value, arguments: Value) -> Value:
    return _attach(k, layout.ATTACH, result, arguments)


@routine(I32, PTR, PTR, PTR)
def jni_attach_as_daemon(k: Kit, _vm: Value, result: Value, arguments: Value) -> Value:
    return _attach(k, layout.ATTACH_AS_DAEMON, result, arguments)


@routine(I32)
def jni_detach(k: Kit) -> Value:
    with k.if_(_own_env(k) == 0):
        k.ret(layout.OK)
    return _ask_python(k, layout.DETACH, k.thread.self)


@routine(I32)
def jni_destroy(_: Kit) -> int:
    """The launcher owns the VM, so a library may not end it this way."""
    return layout.ERROR


JAVA_VM_FUNCTIONS = (jni_destroy, jni_attach, jni_detach, jni_get_env, jni_attach_as_daemon)


def _created_vms(k: Kit, buffer: Value, room: Value, count: Value) -> int:
    with k.if_(room > 0):
        k.store(buffer, state(k))
    with k.if_(count != 0):
        k.store(count, k.typed(I32, 1))
    return layout.OK


def _default_arguments(k: Kit, arguments: Value) -> Value:
    """They begin with the version that the caller wants. Those of JNI 1.1 had another layout."""
    version = k.load(I32, arguments)
    is_known = _is_supported(k, version) & (version != layout.SUPPORTED_VERSIONS[0])
    return k.select(is_known, k.typed(I32, layout.OK), layout.ERROR)


def _enter_raw_monitor(k: Kit, lock: Value) -> int:
    system.acquire_lock(k, lock)
    return layout.OK


def _exit_raw_monitor(k: Kit, lock: Value) -> None:
    system.release_lock(k, lock)


def _destroy_raw_monitor(k: Kit, lock: Value) -> None:
    free(k, lock)


def _print_into(k: Kit, buffer: Value, room: Value, format_: Value, arguments: Value) -> Value:
    """Unlike the C library's, it answers -1 when the text is cut."""
    with k.if_(room <= 0):
        k.ret(-1)
    length = _vsnprintf(k, buffer, room, format_, arguments)
    return k.select(length.to(I64) < room, length, -1)


class _Variadic(Routine):
    """The body's last argument is a va_list of those that follow the parameters."""

    def define(self, module: Module) -> None:
        assert self.body is not None
        k = Kit(module, self.symbol, self.result, self.parameters, variadic=True)
        k.ret(self.body(k, *k.parameters, k.variadic_arguments()))
        k.finish()


EXPORTED = [
    Routine("JNI_CreateJavaVM", I32, (), lambda _: layout.EXISTS),  # a process has only one
    Routine("JNI_GetDefaultJavaVMInitArgs", I32, (PTR,), _default_arguments),
    Routine("JNI_GetCreatedJavaVMs", I32, (PTR, I32, PTR), _created_vms),
    Routine("JVM_IsSupportedJNIVersion", I32, (I32,), lambda k, v: _is_supported(k, v).to(I32)),
    Routine("JVM_IsStaticallyLinked", I32, (), lambda _: 0),
    Routine("JVM_FindLibraryEntry", PTR, (PTR, PTR), _dlsym),
    Routine("JVM_UnloadLibrary", I32, (PTR,), _dlclose),
    Routine("JVM_NativePath", PTR, (PTR,), lambda _, path: path),
    Routine("JVM_NanoTime", I64, (), monotonic_nanoseconds),
    Routine("JVM_RawMonitorCreate", PTR, (), lambda k: _calloc(k, 1, 4)),
    Routine("JVM_RawMonitorDestroy", VOID, (PTR,), _destroy_raw_monitor),
    Routine("JVM_RawMonitorEnter", I32, (PTR,), _enter_raw_monitor),
    Routine("JVM_RawMonitorExit", VOID, (PTR,), _exit_raw_monitor),
    Routine("jio_vsnprintf", I32, (PTR, I64, PTR, PTR), _print_into),
    Routine("jio_vfprintf", I32, (PTR, PTR, PTR), _vfprintf),
    _Variadic("jio_snprintf", I32, (PTR, I64, PTR), _print_into),
    _Variadic("jio_fprintf", I32, (PTR, PTR), _vfprintf),
]
