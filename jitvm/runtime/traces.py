"""Which frames stack traces show, and how a frame becomes a StackTraceElement."""

from __future__ import annotations

import ctypes

from jitvm.classfile.access import ACC_NATIVE
from jitvm.kernel.frame_traits import FORWARDS_CALL
from jitvm.machine.layouts.metadata import HIDDEN_FRAME
from jitvm.machine.layouts.threads import Cursor
from jitvm.runtime.loaders import module_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from jitvm.runtime.model import JClass, JMethod
    from jitvm.runtime.refs import Ref
    from jitvm.runtime.thread import JThread
    from jitvm.runtime.vm import VM

_HIDDEN = "Ljdk/internal/vm/annotation/Hidden;"
_LAMBDA_FORM = "Ljava/lang/invoke/LambdaForm$Compiled;"
_ACCESSOR = "jdk/internal/reflect/MethodAccessorImpl"
REFLECTED_METHOD = "java/lang/reflect/Method"
_NATIVE_LINE = -2


def forwards_calls(cls: JClass) -> bool:
    """Whether it is one of reflection's accessors."""
    return cls.super is not None and cls.super.name == _ACCESSOR


def frame_traits(method: JMethod) -> int:
    """Those that only the library's methods have. The kernel has set the others."""
    holder = method.holder
    if holder.loader.role not in ("boot", "platform"):
        return 0
    annotations = method.member.annotations
    is_invoke = method.name == "invoke" and holder.name == REFLECTED_METHOD
    forwards = _LAMBDA_FORM in annotations or is_invoke or forwards_calls(holder)
    return HIDDEN_FRAME * (_HIDDEN in annotations) | FORWARDS_CALL * forwards


def walk_frames(vm: VM, frame: int, anchor: int) -> Iterator[tuple[JMethod, int]]:
    """Each method and bytecode index, newest first."""
    return ((vm.method_at(at.method), at.bci) for at in walk_cursors(vm, frame, anchor))


def walk_cursors(vm: VM, frame: int, anchor: int) -> Iterator[Cursor]:
    """The same cursor, after each of its steps."""
    buffer = ctypes.create_string_buffer(Cursor.SIZE)
    cursor = Cursor(ctypes.addressof(buffer))
    cursor.next_frame, cursor.anchor = frame, anchor
    while vm.kernel.call("next_frame", cursor):
        yield cursor


def read_backtrace(backtrace: Ref) -> list[int]:
    """The entries that kernel/traces.py has recorded."""
    frames = backtrace if backtrace.cls.name == "[J" else backtrace[0]
    return list(frames.data().cast("q"))


def line_of(method: JMethod, bci: int) -> int:
    code = method.member.code
    return _NATIVE_LINE if method.flags & ACC_NATIVE else code.line_at(bci) if code else -1


def fill_element(t: JThread, element: Ref, method: JMethod, bci: int) -> None:
    holder = method.holder
    module, source = module_of(holder), holder.file.source_file
    element["declaringClassObject"] = t.mirror(holder)
    element["declaringClass"] = t.intern(holder.external_name)
    element["methodName"] = t.intern(method.name)
    element["fileName"] = source and t.intern(source)
    element["lineNumber"] = line_of(method, bci)
    if loader := holder.loader.ref:
        element["classLoaderName"] = loader["name"]
    if module.name:
        element["moduleName"] = t.intern(module.name)
        element["moduleVersion"] = module.version and t.intern(module.version)
