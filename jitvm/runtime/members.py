"""Looking up fields and methods (JVMS 5.4.3), and selecting the method that a call runs (5.4.6)."""

from __future__ import annotations

from jitvm.classfile.access import ACC_ABSTRACT, ACC_PRIVATE, ACC_PUBLIC, ACC_STATIC
from jitvm.classfile.descriptors import external_name, parse_method
from jitvm.machine import memory
from jitvm.machine.layouts.metadata import ITABLE_HASH_SHIFT, Itable
from jitvm.runtime.outlines import as_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from jitvm.runtime.model import JClass, JField, JMethod
    from jitvm.runtime.spaces import ClassGroup
    from jitvm.runtime.thread import JThread

INCOMPATIBLE = "java/lang/IncompatibleClassChangeError"
_SMALLEST_ITABLE = 8


def method_text(owner: str, name: str, descriptor: str) -> str:
    """As HotSpot's messages have it: `'void Foo.bar(int)'`. The owner may be empty."""
    parameters, result = parse_method(descriptor)
    listed = ", ".join(map(external_name, parameters))
    return f"'{external_name(result)} {owner + '.' if owner else ''}{name}({listed})'"


def lookup_field(
    cls: JClass, name: str, descriptor: str, *, static: bool | None = None
) -> JField | None:
    """Depth first, interfaces before the superclass. Many paths may lead to one interface.

    JNI says whether it wants a `static` one, and then one of the other sort hides nothing.
    """
    if static is None and (field := cls.declared_field(name, descriptor)):
        return field
    pending, seen = [cls], set()
    while pending:
        cls = pending.pop()
        if cls not in seen:
            field = cls.declared_field(name, descriptor)
            if field and static in (None, bool(field.is_static)):
                return field
            seen.add(cls)
            pending += filter(None, (cls.super, *reversed(cls.interfaces)))
    return None


def _maximally_specific(cls: JClass, name: str, descriptor: str) -> list[JMethod]:
    declared = (interface.declared_method(name, descriptor) for interface in cls.all_interfaces())
    found = [m for m in declared if m and not m.flags & (ACC_PRIVATE | ACC_STATIC)]
    return [
        method
        for method in found
        if not any(m is not method and m.holder.is_subtype_of(method.holder) for m in found)
    ]


def lookup_method(cls: JClass, name: str, descriptor: str) -> JMethod | None:
    """The steps for a class or for an interface, whichever `cls` is."""
    vm = cls.loader.vm
    if address := vm.linking.lookup_method(cls.klass, as_text(name), as_text(descriptor)):
        return vm.method_at(address)
    candidates = _maximally_specific(cls, name, descriptor)
    return min(candidates, key=lambda method: method.flags & ACC_ABSTRACT, default=None)


def select_default(t: JThread, cls: JClass, resolved: JMethod) -> JMethod:
    """The one default method that a class inherits, when no superclass declares the method."""
    candidates = _maximally_specific(cls, resolved.name, resolved.descriptor)
    defaults = [method for method in candidates if not method.flags & ACC_ABSTRACT]
    if len(defaults) > 1:
        names = " ".join(f"{method.holder.name}.{method.name}" for method in defaults)
        raise t.error(INCOMPATIBLE, f"Conflicting default methods: {names}")
    if not defaults:
        raise unimplemented(t, cls, resolved)
    return defaults[0]


def unimplemented(t: JThread, cls: JClass, resolved: JMethod) -> Exception:
    text = method_text("", resolved.name, resolved.descriptor)
    text = "'abstract " + text[1:] if resolved.flags & ACC_ABSTRACT else text
    sort = "interface" if resolved.holder.is_interface else "abstract class"
    return t.error(
        "java/lang/AbstractMethodError",
        f"Receiver class {cls.external_name} does not define or inherit an implementation of the "
        f"resolved method {text} of {sort} {resolved.holder.external_name}.",
    )


def select(t: JThread, cls: JClass, resolved: JMethod) -> JMethod:
    """The method that a virtual or interface call of `resolved` runs on an instance of `cls`."""
    if offset := resolved.native.vtable_offset:
        return t.vm.method_at(memory.U32[(cls.klass + offset) >> 2])
    if not resolved.holder.is_interface or resolved.flags & ACC_PRIVATE:
        return resolved
    if not cls.is_subtype_of(resolved.holder):
        wanted = resolved.holder.external_name
        message = f"Class {cls.external_name} does not implement the requested interface {wanted}"
        raise t.error(INCOMPATIBLE, message)
    if method := _implementation(cls, resolved):
        if not method.flags & ACC_PUBLIC:
            text = method_text(cls.external_name, method.name, method.descriptor)
            raise t.error("java/lang/IllegalAccessError", text)
        if method.flags & ACC_ABSTRACT:
            raise unimplemented(t, cls, resolved)
        return method
    return select_default(t, cls, resolved)


def selected_quietly(cls: JClass, resolved: JMethod) -> JMethod | None:
    """What `select` returns, or None where it or the call would throw."""
    if not cls.is_subtype_of(resolved.holder):
        return None
    if offset := resolved.native.vtable_offset:
        found = [cls.loader.vm.method_at(memory.U32[(cls.klass + offset) >> 2])]
    elif not resolved.holder.is_interface or resolved.flags & ACC_PRIVATE:
        found = [resolved]
    elif method := _implementation(cls, resolved):
        found = [method] if method.flags & ACC_PUBLIC else []
    else:
        found = _maximally_specific(cls, resolved.name, resolved.descriptor)
    concrete = [method for method in found if not method.flags & ACC_ABSTRACT]
    return concrete[0] if len(concrete) == 1 else None


def _implementation(cls: JClass, resolved: JMethod) -> JMethod | None:
    """The method of the class or a superclass that overrides an interface's."""
    declared = (c.declared_method(resolved.name, resolved.descriptor) for c in cls.ancestry())
    return next((m for m in declared if m and not m.flags & (ACC_PRIVATE | ACC_STATIC)), None)


def _insert(table: Itable, added: Iterable[int]) -> None:
    entries, mask, used = table.entries, table.mask, table.used
    for entry in added:
        index = (entry & 0xFFFF_FFFF) >> ITABLE_HASH_SHIFT
        while entries[index & mask] not in (0, entry):
            index += 1
        entries[index & mask] = entry
        used += 1
    table.used = used


def with_entry(group: ClassGroup, old: Itable, key: int, target: int) -> Itable:
    """The table, or a larger one that is to replace it. The caller holds `loaders_lock`."""
    table = old
    if 2 * (old.used + 1) > old.mask:
        size = max(_SMALLEST_ITABLE, 2 * (old.mask + 1))
        table = Itable(group.allocate(Itable.SIZE + size * Itable.entries.size))
        table.mask = size - 1
        _insert(table, filter(None, old.entries[: old.mask + 1]))
    _insert(table, [target << 32 | key])
    return table


def fill_itable(t: JThread, klass: int, key: int) -> int:
    """The upcall for the first call of an interface method on a class."""
    cls = t.vm.class_at(klass)
    target = select(t, cls, t.vm.method_at(key)).native
    with t.vm.loaders_lock:
        cls.klass.itable = with_entry(cls.group, cls.klass.itable, key, target)
    return target
