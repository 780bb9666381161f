"""The one callback through which native code reaches Python.

An upcall is a function `name(thread, *words) -> int | None`. Its module is imported when it is
first called. ctypes would swallow an exception, so each becomes a pending Java one here.
"""

from __future__ import annotations

import ctypes
import os
import sys

from jitvm.classfile.errors import ClassFileError
from jitvm.machine import memory
from jitvm.runtime.errors import JavaError, SpaceExhausted
from jitvm.runtime.exhaustion import out_of_memory

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from jitvm.runtime.thread import JThread
    from jitvm.runtime.vm import VM

# By the module that defines them.
_RUNTIME_UPCALLS = {
    "jitvm.runtime.initialization": "initialize_class",
    "jitvm.runtime.known": "find_library_fields",
    "jitvm.runtime.strings": "intern_string reserve_weak_handles",
    "jitvm.runtime.members": "fill_itable",
    "jitvm.runtime.mirrors": "create_mirror",
    # The interpreter
    "jitvm.runtime.preparation": "prepare_method",
    "jitvm.runtime.quickening": "resolve_class_entry resolve_instruction resolve_catch "
    "add_receivers",
    "jitvm.runtime.failures": "throw_null_pointer find_string_class find_constructor "
    "throw_array_store throw_class_cast throw_wrong_receiver throw_stack_overflow",
    # The compiler
    "jitvm.runtime.tiering": "method_is_hot loop_is_hot deoptimize",
    # The collector
    "jitvm.runtime.exhaustion": "throw_out_of_memory refuse_array_length register_finalizer",
    # Threads
    "jitvm.runtime.upcalls": "throw_new",
    # Unloading
    "jitvm.runtime.unloading": "unload_classes",
}
_WORD = ctypes.c_int64
_CALLBACK = ctypes.CFUNCTYPE(ctypes.c_uint64, *[_WORD] * 6)


class Upcalls:
    def __init__(self, vm: VM) -> None:
        self._threads = vm.threads
        self._modules: dict[str, str] = {}
        self._bound: dict[int, tuple[Callable[..., int | None], int]] = {}
        self.add(_RUNTIME_UPCALLS)
        self._callback = _CALLBACK(self._answer)
        vm.globals.upcall = memory.address_of(self._callback)

    def add(self, table: dict[str, str]) -> None:
        """Takes each module's upcalls, separated by spaces."""
        self._modules |= {name: module for module, names in table.items() for name in names.split()}

    def _bind(self, label: int) -> tuple[Callable[..., int | None], int]:
        name, count = memory.c_string(label).decode().split("/")
        module = __import__(self._modules[name], fromlist=[name])
        bound = self._bound[label] = getattr(module, name), int(count)
        return bound

    def _answer(self, thread: int, label: int, *words: int) -> int:
        t = self._threads[thread]
        try:
            function, count = self._bound.get(label) or self._bind(label)
            return function(t, *words[:count]) or 0
        except BaseException as error:
            t.native.pending = as_java_error(t, error).exception.address
            return 0


def throw_new(t: JThread, name: int, message: int) -> None:
    text = memory.c_string(message).decode() if message else None
    raise t.error(memory.c_string(name).decode(), text)


def as_java_error(t: JThread, error: BaseException) -> JavaError:
    try:
        if isinstance(error, JavaError):
            return error
        if isinstance(error, ClassFileError):
            return t.error(error.kind, error.message)
        if isinstance(error, RecursionError):
            return t.stack_overflow()
        if isinstance(error, (SpaceExhausted, MemoryError)):
            return out_of_memory(t, str(error) or "Native memory")
        show_traceback(error)
        return t.error("java/lang/InternalError", f"jitvm: {type(error).__name__}: {error}")
    except JavaError as other:
        return other
    except BaseException as other:
        os.write(2, f"jitvm: fatal error: {other!r}, while reporting {error!r}\n".encode())
        os._exit(1)


def show_traceback(error: BaseException) -> None:
    """Of a fault in jitvm itself, under JITVM_DEBUG=1."""
    if os.environ.get("JITVM_DEBUG"):
        sys.excepthook(type(error), error, error.__traceback__)
