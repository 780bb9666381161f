"""Resolving symbolic references (JVMS 5.4.3).

Each outcome is remembered in the class, and a reference that has failed fails the same way again.
The kernel resolves the plain cases alone (interp/linking/resolution.py), and `FileIndex.outcomes`
holds what either has resolved.
"""

from __future__ import annotations

from jitvm.classfile import pool as tags
from jitvm.classfile.access import (
    ACC_ABSTRACT,
    ACC_FINAL,
    ACC_NATIVE,
    ACC_PRIVATE,
    ACC_PROTECTED,
)
from jitvm.classfile.descriptors import external_name
from jitvm.interp.file_index import UNRESOLVABLE
from jitvm.machine.memory import U32
from jitvm.runtime import access, constraints, members
from jitvm.runtime.errors import JavaError
from jitvm.runtime.loading import load_class
from jitvm.runtime.members import INCOMPATIBLE, method_text
from jitvm.runtime.model import JClass, JField

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, Protocol, TypeVar

    from jitvm.runtime.model import JMethod
    from jitvm.runtime.refs import Ref
    from jitvm.runtime.thread import JThread

    T = TypeVar("T")

    class DynamicLinker(Protocol):
        """What resolution leaves to runtime/dynamic.py, which in turn resolves references."""

        def link_call_site(self, t: JThread, method: JMethod, index: int) -> Call: ...

        def link_polymorphic(
            self, t: JThread, cls: JClass, declared: JMethod, descriptor: str
        ) -> Call: ...

        def link_constant(self, t: JThread, cls: JClass, index: int) -> Ref | None: ...


# Call.dispatch
DIRECT, VIRTUAL, INTERFACE = range(3)
_WANTED = {"static": "Expected static", "virtual": "Expecting non-static"}
_POLYMORPHIC_HOLDERS = ("java/lang/invoke/MethodHandle", "java/lang/invoke/VarHandle")
_POLYMORPHIC_PARAMETERS = "([Ljava/lang/Object;)"


class Call:
    """How a call site reaches its method.

    A VIRTUAL call goes through the target's vtable offset, and an INTERFACE call through the itable
    with the target as key. `interface` is what invokeinterface names. If `appendix` is not 0, the
    object in that root slot is passed as one more argument.
    """

    __slots__ = ("target", "dispatch", "interface", "appendix")

    def __init__(
        self, target: JMethod, dispatch: int, interface: JClass | None = None, appendix: int = 0
    ) -> None:
        self.target = target
        self.dispatch = dispatch
        self.interface = interface
        self.appendix = appendix


class Failure:
    """A LinkageError that a resolution has thrown, in a root slot of the class."""

    def __init__(self, slot: int) -> None:
        self.slot = slot

    def again(self, t: JThread) -> JavaError:
        first = t.vm.root(self.slot)
        assert first is not None
        cause = None if first.same(first["cause"]) else first["cause"]
        return t.error(first.cls, JavaError(first).message, cause)


def remembered(t: JThread, cls: JClass, key: Any, resolve: Callable[..., T], *arguments: Any) -> T:
    """The first outcome that any thread has had for this key, of `resolve(t, cls, *arguments)`."""
    outcome = cls.resolved.get(key)
    if outcome is None:
        try:
            outcome = cls.resolved.setdefault(key, resolve(t, cls, *arguments))
        except JavaError as error:
            if not error.is_a("java/lang/LinkageError"):
                raise
            failure = Failure(cls.group.hold(error.exception))
            outcome = cls.resolved.setdefault(key, failure)
            if outcome is failure:
                raise
    if type(outcome) is Failure:
        raise outcome.again(t)
    return outcome  # type: ignore[no-any-return]


def resolve_class(t: JThread, cls: JClass, index: int) -> JClass:
    """The kernel's word decides between racing threads, since it resolves classes too."""
    word, settle = cls.outcome_at(index), t.vm.linking.settle_outcome
    outcome = U32[word >> 2]
    if not outcome:
        try:
            outcome = settle(word, remembered(t, cls, index, _class_at, index).klass, 0)
        except JavaError:
            is_lasting = type(cls.resolved.get(index)) is Failure
            if not is_lasting or (outcome := settle(word, UNRESOLVABLE, 0)) == UNRESOLVABLE:
                raise
    if outcome == UNRESOLVABLE:
        raise cls.resolved[index].again(t)
    return t.vm.class_at(outcome)


def _class_at(t: JThread, cls: JClass, index: int) -> JClass:
    file = cls.file
    if index == file.this_index:
        return cls
    target = load_class(t, cls.loader, file.pool.class_name(index))
    access.check_class(t, cls, target)
    return target


def _check_use(t: JThread, cls: JClass, named: JClass, member: JField | JMethod) -> None:
    holder = member.holder
    if not access.can_access_member(t, cls, named, member):
        raise _inaccessible(t, cls, member)
    if holder.loader is not cls.loader and not (holder.loader.role and cls.loader.role):
        constraints.check_reference(t, cls, member)


def _inaccessible(t: JThread, cls: JClass, member: JField | JMethod) -> JavaError:
    flags, owner = member.flags, member.holder.external_name
    words = ((ACC_ABSTRACT, "abstract "), (ACC_PROTECTED, "protected "), (ACC_PRIVATE, "private "))
    what = "".join(word for flag, word in words if flags & flag)
    if isinstance(member, JField):
        what += f"field {owner}.{member.name}"
    else:
        what += f"method {method_text(owner, member.name, member.descriptor)}"
    where = access.whereabouts(cls, member.holder)
    message = f"class {cls.external_name} tried to access {what} ({where})"
    if flags & ACC_PRIVATE:
        faults = (each.notes.get("nest fault") for each in (cls, member.holder))
        message += "".join(f", ({fault})" for fault in faults if fault)
    return t.error(access.ILLEGAL_ACCESS, message)


def find_field(t: JThread, cls: JClass | None, named: JClass, name: str, descriptor: str) -> JField:
    """Field resolution on behalf of `cls`; without one, nothing is inaccessible."""
    field = members.lookup_field(named, name, descriptor)
    if field is None:
        text = f"'{external_name(descriptor)} {name}'"
        message = f"Class {named.external_name} does not have member field {text}"
        raise t.error("java/lang/NoSuchFieldError", message)
    if cls:
        _check_use(t, cls, named, field)
    return field


def _field_at(t: JThread, cls: JClass, index: int) -> JField:
    class_index, name, descriptor = cls.file.pool.member_parts(index)
    field = find_field(t, cls, resolve_class(t, cls, class_index), name, descriptor)
    U32[cls.outcome_at(index) >> 2] = field.outcome
    return field


def resolve_field(t: JThread, method: JMethod, index: int, mnemonic: str) -> JField:
    field = remembered(t, method.holder, index, _field_at, index)
    is_static = mnemonic.endswith("static")
    if field.is_static != is_static:
        sort = "static" if is_static else "non-static"
        raise t.error(
            INCOMPATIBLE, f"Expected {sort} field {field.holder.external_name}.{field.name}"
        )
    if field.flags & ACC_FINAL and mnemonic[0] == "p":
        _check_final_store(t, method, field)
    return field


def _check_final_store(t: JThread, method: JMethod, field: JField) -> None:
    sort, initializer = ("static", "<clinit>") if field.is_static else ("non-static", "<init>")
    if method.holder is not field.holder:
        origin = f"class ({method.holder.external_name}) than the field's declaring class"
    elif method.name != initializer and method.holder.file.major >= 53:
        origin = f"method ({method.name}) than the initializer method {initializer} "
    else:
        return
    what = f"{sort} final field {field.holder.external_name}.{field.name}"
    raise t.error(access.ILLEGAL_ACCESS, f"Update to {what} attempted from a different {origin}")


def polymorphic_method(named: JClass, name: str) -> JMethod | None:
    """The signature-polymorphic method of this name (JVMS 2.9.3), if there is one."""
    if named.loader.role != "boot":
        return None
    for cls in named.ancestry():
        if cls.name in _POLYMORPHIC_HOLDERS:
            for result in ("Ljava/lang/Object;", "Z", "V"):
                method = cls.declared_method(name, _POLYMORPHIC_PARAMETERS + result)
                if method and method.member.code is None:
                    return method
    return None


def find_method(
    t: JThread, cls: JClass | None, named: JClass, name: str, descriptor: str, *, interface: bool
) -> JMethod:
    """Method or interface method resolution on behalf of `cls`, if there is one."""
    if named.is_interface != interface:
        found, expected = ("class", "interface") if interface else ("interface", "class")
        raise t.error(
            INCOMPATIBLE, f"Found {found} {named.external_name}, but {expected} was expected"
        )
    method = members.lookup_method(named, name, descriptor) or polymorphic_method(named, name)
    if method is None or (name == "<init>" and method.holder is not named):
        raise t.error(
            "java/lang/NoSuchMethodError", method_text(named.external_name, name, descriptor)
        )
    if cls:
        _check_use(t, cls, named, method)
    return method


def plan_call(t: JThread, cls: JClass | None, named: JClass, target: JMethod, how: str) -> Call:
    """How a static, special, virtual or interface call from `cls` reaches a resolved method."""
    if target.is_static != (how == "static"):
        text = method_text(target.holder.external_name, target.name, target.descriptor)
        wanted = _WANTED.get(how, "Expected instance not static")
        raise t.error(INCOMPATIBLE, f"{wanted} method {text}")
    if how == "special" and target.name != "<init>":
        target = _select_special(t, cls, named, target)
    return dispatched_call(named, target, how)


def dispatched_call(named: JClass, target: JMethod, how: str) -> Call:
    interface = named if how == "interface" else None
    if how in ("static", "special") or target.flags & ACC_PRIVATE:
        return Call(target, DIRECT, interface)
    if target.holder.is_interface:
        return Call(target, INTERFACE, interface)
    return Call(target, VIRTUAL if target.native.vtable_offset else DIRECT, interface)


def _select_special(t: JThread, cls: JClass | None, named: JClass, target: JMethod) -> JMethod:
    if cls and cls.super and named in cls.super.ancestry() and not target.flags & ACC_PRIVATE:
        named = cls.super
        target = members.lookup_method(named, target.name, target.descriptor) or target
    if target.holder.is_interface and target.holder is not named:
        target = members.select_default(t, named, target)
    if target.flags & ACC_ABSTRACT:
        text = method_text(target.holder.external_name, target.name, target.descriptor)
        raise t.error("java/lang/AbstractMethodError", text)
    return target


def _call_at(t: JThread, cls: JClass, method: JMethod, index: int, how: str) -> Call:
    if how == "dynamic":
        return t.vm.dynamic.link_call_site(t, method, index)
    pool = method.member.pool
    class_index, name, descriptor = pool.member_parts(index)
    named = resolve_class(t, cls, class_index)
    interface = pool.tag(index) == tags.INTERFACE_METHODREF
    if named.is_interface != interface and how in ("static", "special"):
        text, sort = (
            method_text(named.external_name, name, descriptor),
            "Interface" * (not interface),
        )
        raise t.error(INCOMPATIBLE, f"Method {text} must be {sort}Methodref constant")
    target = find_method(t, cls, named, name, descriptor, interface=interface)
    call = plan_call(t, cls, named, target, how)
    if target.flags & ACC_NATIVE and target is polymorphic_method(named, name):
        return t.vm.dynamic.link_polymorphic(t, cls, target, descriptor)
    U32[cls.outcome_at(index) >> 2] = target.native
    return call


def resolve_call(t: JThread, method: JMethod, index: int, how: str, bci: int) -> Call:
    key = call_key(method, index, how, bci)
    return remembered(t, method.holder, key, _call_at, method, index, how)


def call_key(method: JMethod, index: int, how: str, bci: int) -> tuple[int | str, ...]:
    """The key in `JClass.resolved`. Each invokedynamic instruction is a site of its own."""
    return (index, method.index, bci) if how == "dynamic" else (index, how)


def resolve_constant(t: JThread, cls: JClass, index: int) -> int:
    """The root slot that holds a constant other than a number.

    A dynamic constant of primitive type is boxed, and the slot of one that is null stays null.
    """
    if cls.file.pool.tag(index) != tags.CLASS:
        word = cls.outcome_at(index) >> 2
        if not U32[word]:
            U32[word] = remembered(t, cls, index, _constant_at, index)
        return U32[word]
    target = resolve_class(t, cls, index)
    slot = target.klass.mirror
    if not U32[slot >> 2]:
        t.mirror(target)
    return slot


def _constant_at(t: JThread, cls: JClass, index: int) -> int:
    pool = cls.file.pool
    if pool.tag(index) == tags.STRING:
        return cls.group.hold(t.intern(pool.string(index)))
    value = t.vm.dynamic.link_constant(t, cls, index)
    return cls.group.hold(value) if value else cls.group.allocate_roots()
