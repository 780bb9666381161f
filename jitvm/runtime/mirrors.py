"""The Class object of a class, which is made at the first request."""

from __future__ import annotations

from jitvm.classfile.access import ACC_ABSTRACT, ACC_FINAL, ACC_PRIVATE, ACC_PROTECTED, ACC_PUBLIC
from jitvm.machine.addresses import REFERENCE_SHIFT
from jitvm.machine.memory import U32
from jitvm.runtime.loaders import module_of
from jitvm.runtime.refs import Ref

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitvm.runtime.model import JClass
    from jitvm.runtime.thread import JThread
    from jitvm.runtime.vm import VM

_MODIFIER_BITS = 0x7FDF  # all but ACC_SUPER and ACC_MODULE


def modifiers(cls: JClass) -> int:
    """What Class.getModifiers answers: a nested class has the flags of its declaration."""
    if cls.component:
        visibility = modifiers(cls.element) & (ACC_PUBLIC | ACC_PRIVATE | ACC_PROTECTED)
        return visibility | ACC_ABSTRACT | ACC_FINAL
    return (cls.file.declared_flags if cls.has_file else cls.flags) & _MODIFIER_BITS


def mirror_of(t: JThread, cls: JClass) -> Ref:
    vm, slot = t.vm, cls.klass.mirror
    if narrow := U32[slot >> 2]:
        return Ref(vm, narrow << REFERENCE_SHIFT)
    mirror = t.allocate(vm.library_class("java/lang/Class"))
    mirror["vm$klass"] = cls.klass
    mirror["modifiers"] = modifiers(cls)
    if cls.is_primitive:
        mirror["primitive"] = True
    if loader := cls.loader.ref:
        mirror["classLoader"] = loader
    if cls.component:
        mirror["componentType"] = mirror_of(t, cls.component)
    mirror["module"] = module = module_of(cls).ref
    if module is None:
        vm.early_mirrors.append(slot)
    with vm.loaders_lock:
        if first := cls.existing_mirror:
            return first
        mirror.store_at(slot)
    return mirror


def adopt_early_mirrors(vm: VM, java_base: Ref) -> None:
    offset = vm.library_class("java/lang/Class").field("module").offset
    for slot in vm.early_mirrors:
        java_base.store_at((U32[slot >> 2] << REFERENCE_SHIFT) + offset)
    vm.early_mirrors.clear()


def create_mirror(t: JThread, klass: int) -> int:
    """The upcall."""
    return mirror_of(t, t.vm.class_at(klass)).address
