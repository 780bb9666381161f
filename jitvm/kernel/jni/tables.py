"""The JNIEnv's and the JavaVM's tables of functions, in the order of jni.h.

A function that the kernel lacks gets a stub that calls the one of its name in natives/jni.
"""

from __future__ import annotations

from collections.abc import Sequence

from jitvm.kernel.jni import arrays, calls, instances, invocation, texts
from jitvm.kernel.jni.environment import FUNCTION_TABLE, Function, function, in_python
from jitvm.kernel.jni.layout import PRIMITIVE_TYPES
from jitvm.machine.kit import I64, Module
from jitvm.machine.kit.module import global_name


def _for(types: Sequence[str], *patterns: str) -> str:
    return " ".join(pattern.format(type_) for type_ in types for pattern in patterns)


def _calls(family: str) -> str:
    name = f"Call{family}{{}}Method"
    return _for((*_VALUES, "Void"), name, f"{name}V", f"{name}A")


_PRIMITIVES = tuple(PRIMITIVE_TYPES)
_VALUES = ("Object", *_PRIMITIVES)
NAMES = f"""
    GetVersion DefineClass FindClass FromReflectedMethod FromReflectedField ToReflectedMethod
    GetSuperclass IsAssignableFrom ToReflectedField Throw ThrowNew ExceptionOccurred
    ExceptionDescribe ExceptionClear FatalError PushLocalFrame PopLocalFrame NewGlobalRef
    DeleteGlobalRef DeleteLocalRef IsSameObject NewLocalRef EnsureLocalCapacity AllocObject
    NewObject NewObjectV NewObjectA GetObjectClass IsInstanceOf
    GetMethodID {_calls("")} {_calls("Nonvirtual")}
    GetFieldID {_for(_VALUES, "Get{}Field")} {_for(_VALUES, "Set{}Field")}
    GetStaticMethodID {_calls("Static")}
    GetStaticFieldID {_for(_VALUES, "GetStatic{}Field")} {_for(_VALUES, "SetStatic{}Field")}
    NewString GetStringLength GetStringChars ReleaseStringChars NewStringUTF GetStringUTFLength
    GetStringUTFChars ReleaseStringUTFChars GetArrayLength NewObjectArray GetObjectArrayElement
    SetObjectArrayElement {_for(_PRIMITIVES, "New{}Array")}
    {_for(_PRIMITIVES, "Get{}ArrayElements")} {_for(_PRIMITIVES, "Release{}ArrayElements")}
    {_for(_PRIMITIVES, "Get{}ArrayRegion")} {_for(_PRIMITIVES, "Set{}ArrayRegion")}
    RegisterNatives UnregisterNatives MonitorEnter MonitorExit GetJavaVM GetStringRegion
    GetStringUTFRegion GetPrimitiveArrayCritical ReleasePrimitiveArrayCritical GetStringCritical
    ReleaseStringCritical NewWeakGlobalRef DeleteWeakGlobalRef ExceptionCheck NewDirectByteBuffer
    GetDirectBufferAddress GetDirectBufferCapacity GetObjectRefType GetModule IsVirtualThread
    GetStringUTFLengthAsLong
""".split()


def _kernel_functions() -> list[Function]:
    items = [item for source in (arrays, calls, instances, texts) for item in vars(source).values()]
    items += [member for item in items if isinstance(item, list) for member in item]
    return [item for item in items if isinstance(item, Function)]


def _stub(name: str) -> Function:
    return function(name, I64, *[I64] * 4)(lambda k, *words: in_python(k, name, *words))


def _define_table(module: Module, symbol: str, reserved: int, entries: list[str]) -> None:
    items = ["ptr null"] * reserved + [f"ptr {global_name(entry)}" for entry in entries]
    name = global_name(symbol)
    module.definitions[name] = (
        f"{name} = dso_local constant [{len(items)} x ptr] [{', '.join(items)}], align 8"
    )


def define_tables(module: Module) -> None:
    functions = _kernel_functions()
    written = {name for item in functions for name in item.names}
    functions += [_stub(name) for name in NAMES if name not in written]
    for item in functions:
        item.define(module)
    for exported in invocation.EXPORTED:
        exported.define(module)
    symbols = {name: item.symbol for item in functions for name in item.names}
    _define_table(module, FUNCTION_TABLE, 4, [symbols[name] for name in NAMES])
    entries = [routine.symbol for routine in invocation.JAVA_VM_FUNCTIONS]
    _define_table(module, "java_vm_functions", 3, entries)
