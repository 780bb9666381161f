"""Linking call sites, signature-polymorphic calls and constants through java.lang.invoke.

The library does the work (JVMS 5.4.3.5 and 5.4.3.6). It answers a call with a static adapter
method and an appendix for it. The VM's own share is invokeBasic and the linkTo methods, of which
it makes one for each erased descriptor.
"""

from __future__ import annotations

from jitvm.classfile import pool as tags
from jitvm.classfile.access import ACC_FINAL, ACC_NATIVE, ACC_STATIC, ACC_SYNTHETIC
from jitvm.classfile.descriptors import kind_of, parse_method
from jitvm.classfile.reader import Member
from jitvm.machine.layouts.metadata import HIDDEN_FRAME, Method
from jitvm.runtime import access, slots
from jitvm.runtime.boxing import box
from jitvm.runtime.errors import JavaError
from jitvm.runtime.loading import load_type
from jitvm.runtime.members import INCOMPATIBLE
from jitvm.runtime.model import JMethod
from jitvm.runtime.outlines import as_text
from jitvm.runtime.reflection import class_array
from jitvm.runtime.resolution import DIRECT, Call, resolve_class, resolve_constant

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from jitvm.runtime.model import JClass
    from jitvm.runtime.refs import Ref
    from jitvm.runtime.thread import JThread
    from jitvm.runtime.vm import VM

MAX_NESTED_CONSTANTS = 1000
# The interpreter's handler for each method that the VM implements.
LINKER_ENTRIES = {
    "invokeBasic": "enter_invoke_basic",
    "linkToStatic": "enter_link_to_static",
    "linkToSpecial": "enter_link_to_special",
    "linkToVirtual": "enter_link_to_virtual",
    "linkToInterface": "enter_link_to_interface",
}
_OBJECT, _CLASS, _STRING = "Ljava/lang/Object;", "Ljava/lang/Class;", "Ljava/lang/String;"
_NAMED_MEMBER = f"{_CLASS}I{_CLASS}{_STRING}{_OBJECT}"
_LIBRARY_LINKERS = {
    "findMethodHandleType": f"({_CLASS}[{_CLASS})Ljava/lang/invoke/MethodType;",
    "linkMethodHandleConstant": f"({_NAMED_MEMBER})Ljava/lang/invoke/MethodHandle;",
    "linkMethod": f"({_NAMED_MEMBER}[{_OBJECT})Ljava/lang/invoke/MemberName;",
    "linkCallSite": f"({_OBJECT * 5}[{_OBJECT})Ljava/lang/invoke/MemberName;",
    "linkDynamicConstant": f"({_OBJECT * 5}){_OBJECT}",
}


class Linkers:
    """The made methods, by name and erased descriptor."""

    def __init__(self, vm: VM) -> None:
        self._vm = vm
        self._made = {
            (method.name, method.descriptor): method for method in vm.made_methods.values()
        }

    def get(self, declared: JMethod, descriptor: str) -> JMethod:
        parameters, result = parse_method(descriptor)
        erased = f"({''.join(map(kind_of, parameters))}){kind_of(result)}".replace("L", _OBJECT)
        key = declared.name, erased
        return self._made.get(key) or self._made.setdefault(key, self._make(declared, erased))

    def _make(self, declared: JMethod, descriptor: str) -> JMethod:
        vm, holder, model = self._vm, declared.holder, declared.member
        flags = declared.flags & ACC_STATIC | ACC_NATIVE | ACC_FINAL | ACC_SYNTHETIC
        member = Member(model.pool, flags, model.name, descriptor, model.attributes_at)
        native, text = Method(holder.group.allocate(Method.SIZE)), as_text(descriptor)
        kinds = holder.group.allocate(len(parse_method(descriptor)[0]) + 2)
        vm.kernel.call("start_method", native, holder.klass, flags, holder.group.store(text), kinds)
        native.interpreter_entry = native.body_entry = vm.kernel.symbols[LINKER_ENTRIES[model.name]]
        native.traits = HIDDEN_FRAME
        method = vm.made_methods[native] = JMethod(holder, -1, member, native)
        return method


def _ask_library(t: JThread, name: str, *arguments: Any) -> Any:
    natives = "java/lang/invoke/MethodHandleNatives"
    return t.call_static(natives, name, _LIBRARY_LINKERS[name], *arguments)


def _type_object(t: JThread, cls: JClass, descriptor: str) -> Ref:
    """A MethodType, or the Class for a field descriptor."""
    loader = cls.loader
    if descriptor[0] != "(":
        named = load_type(t, loader, descriptor)
        access.check_class(t, cls, named)
        return t.mirror(named)
    if descriptor not in loader.method_types:
        parameters, result = parse_method(descriptor)
        types = [load_type(t, loader, type_) for type_ in (*parameters, result)]
        array = class_array(t, types[:-1])
        made = _ask_library(t, "findMethodHandleType", t.mirror(types[-1]), array)
        restricted = [type_ for type_ in types if not access.is_open_to_all(type_.element)]
        loader.method_types[descriptor] = loader.group.hold(made), restricted
    slot, restricted = loader.method_types[descriptor]
    for named in restricted:
        access.check_class(t, cls, named)
    method_type = t.vm.root(slot)
    assert method_type is not None
    return method_type


def _method_handle(t: JThread, cls: JClass, index: int) -> Ref:
    pool = cls.file.pool
    kind, member = pool.method_handle(index)
    named = resolve_class(t, cls, pool.member_class_index(member))
    _, name, descriptor = pool.member(member)
    tag = pool.tag(member)
    if tag != tags.FIELDREF and named.is_interface != (tag == tags.INTERFACE_METHODREF):
        sorts = ["CONSTANT_MethodRef", "CONSTANT_InterfaceMethodRef"]
        found, wanted = sorts if named.is_interface else reversed(sorts)
        raise t.error(
            INCOMPATIBLE,
            f"Inconsistent constant pool data in classfile for class {named.name}. Method "
            f"'{name}{descriptor}' at index {index} is {found} and should be {wanted}",
        )
    type_ = _type_object(t, cls, descriptor)
    handle: Ref = _ask_library(
        t, "linkMethodHandleConstant", t.mirror(cls), kind, t.mirror(named), t.intern(name), type_
    )
    return handle


def _constant(t: JThread, cls: JClass, index: int) -> Ref | None:
    pool = cls.file.pool
    if type_ := tags.NUMBER_TYPES.get(pool.tag(index)):
        return box(t, type_, slots.from_bits(t.vm, type_, pool.bits(index)))
    return t.vm.root(resolve_constant(t, cls, index))


def _bootstrap(t: JThread, cls: JClass, index: int, linker: str, *results: Ref) -> Any:
    """Has the library run the bootstrap method of a call site or a dynamic constant."""
    number, name, descriptor = cls.file.pool.dynamic(index)
    handle_index, argument_indexes = cls.file.bootstrap_methods[number]
    handle, type_ = _constant(t, cls, handle_index), _type_object(t, cls, descriptor)
    arguments = [_constant(t, cls, argument) for argument in argument_indexes]
    info = arguments[0] if arguments else None
    if len(arguments) > 1 or (arguments and (info is None or info.cls.is_array)):
        info = t.array_of("java/lang/Object", arguments)
    try:
        return _ask_library(t, linker, t.mirror(cls), handle, t.intern(name), type_, info, *results)
    except JavaError as error:
        if error.is_a("java/lang/Error"):
            raise
        wrapper = "java/lang/BootstrapMethodError"
        raise JavaError(t.new(wrapper, "(Ljava/lang/Throwable;)V", error.exception)) from None


def _adapted_call(t: JThread, cls: JClass, member_name: Ref, results: Ref) -> Call:
    adapter = t.vm.method_at(member_name["vm$target"])
    t.initialized(adapter.holder)
    cls.group.depend_on(adapter.holder.group, member_name)
    appendix = results[0]
    return Call(adapter, DIRECT, None, cls.group.hold(appendix) if appendix else 0)


def link_call_site(t: JThread, method: JMethod, index: int) -> Call:
    cls, results = method.holder, t.new_array("java/lang/Object", 1)
    return _adapted_call(t, cls, _bootstrap(t, cls, index, "linkCallSite", results), results)


def link_polymorphic(t: JThread, cls: JClass, declared: JMethod, descriptor: str) -> Call:
    if declared.name in LINKER_ENTRIES:
        return Call(t.vm.service(Linkers).get(declared, descriptor), DIRECT)
    results = t.new_array("java/lang/Object", 1)
    member_name = _ask_library(
        t,
        "linkMethod",
        t.mirror(cls),
        tags.REF_INVOKE_VIRTUAL,
        t.mirror(declared.holder),
        t.intern(declared.name),
        _type_object(t, cls, descriptor),
        results,
    )
    return _adapted_call(t, cls, member_name, results)


def link_constant(t: JThread, cls: JClass, index: int) -> Ref | None:
    """A method type, a method handle or a dynamic constant."""
    pool = cls.file.pool
    if pool.tag(index) == tags.METHOD_TYPE:
        return _type_object(t, cls, pool.method_type(index))
    if pool.tag(index) == tags.METHOD_HANDLE:
        return _method_handle(t, cls, index)
    depth = t.notes.get("nested constants", 0)
    if depth == MAX_NESTED_CONSTANTS:  # which is also where one that needs itself ends up
        raise t.stack_overflow()
    t.notes["nested constants"] = depth + 1
    try:
        constant: Ref | None = _bootstrap(t, cls, index, "linkDynamicConstant")
    finally:
        t.notes["nested constants"] = depth
    return constant
