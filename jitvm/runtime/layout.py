"""Lays out a class in the metaspace: its supertypes here, and its members through the kernel."""

from __future__ import annotations

import struct

from jitvm.classfile.access import ACC_ABSTRACT, ACC_FINAL, ACC_INTERFACE, ACC_PUBLIC
from jitvm.classfile.errors import ClassFileError
from jitvm.classfile.text import encode_modified_utf8
from jitvm.interp.file_index import FileIndex
from jitvm.machine import memory
from jitvm.machine.layouts import metadata
from jitvm.machine.layouts.metadata import DISPLAY_DEPTH, Klass
from jitvm.machine.layouts.objects import TYPE_SIZES
from jitvm.machine.secondaries import INDEX_ENTRIES, index_of
from jitvm.runtime.model import INJECTED_FIELDS, JClass

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from jitvm.classfile.reader import ClassFile
    from jitvm.runtime.loaders import Loader
    from jitvm.runtime.outlines import OutlinedFile
    from jitvm.runtime.spaces import ClassGroup
    from jitvm.runtime.vm import VM

# Library classes that the collector treats specially, with their subclasses.
_KINDS = {
    "java/lang/Class": metadata.MIRROR,
    "java/lang/ClassLoader": metadata.LOADER,
    "java/lang/ref/SoftReference": metadata.SOFT,
    "java/lang/ref/WeakReference": metadata.WEAK,
    "java/lang/ref/FinalReference": metadata.FINAL,
    "java/lang/ref/PhantomReference": metadata.PHANTOM,
}
_ENTRY = 4  # bytes in an entry of the display and the other tables
_pack_index = FileIndex.packer("data", "size", "outline", "loader", "package").pack
_write_klass = Klass.packer(
    "group", "mirror", "access", "itable", "name", "vtable_length"
).pack_into


def _new_klass(
    vm: VM, group: ClassGroup, name: str, access: int, superclass: JClass | None, spare: int = 0
) -> Klass:
    """With the superclass's vtable, and room for `spare` more slots."""
    length, vtable = superclass.klass.vtable_length if superclass else 0, Klass.vtable.offset
    klass = Klass(group.allocate(vtable + _ENTRY * (length + spare)))
    mirror, text = group.allocate_roots(), group.store(encode_modified_utf8(name) + b"\0")
    _write_klass(memory.U8, klass, group.native, mirror, access, vm.empty_itable, text, length)
    if superclass:
        klass.vtable[:length] = superclass.klass.vtable[:length]
    return klass


def _set_supertypes(
    group: ClassGroup, klass: Klass, superclass: JClass | None, interfaces: Iterable[JClass]
) -> None:
    above, depth = superclass.klass if superclass else None, 0
    if above:
        klass.superclass = above
        klass.display[:] = above.display
        offset = above.display_offset
        depth = (offset - Klass.display.offset) // _ENTRY + 1 if offset else DISPLAY_DEPTH
    own: list[int] = []
    if not klass.component:
        if klass.access & ACC_INTERFACE or depth >= DISPLAY_DEPTH:
            own.append(klass)
        else:
            klass.display[depth] = klass
            klass.display_offset = Klass.display.offset + _ENTRY * depth
    for supertype in (superclass, *interfaces) if superclass else ():
        own += supertype.secondaries()
    unique = list(dict.fromkeys(own))
    klass.secondary_count = len(unique)
    if above and len(unique) == above.secondary_count:
        klass.secondaries = above.secondaries
    else:
        _set_secondaries(group, klass, unique)


def _set_secondaries(group: ClassGroup, klass: Klass, supertypes: list[int]) -> None:
    table = struct.pack(f"<{INDEX_ENTRIES + len(supertypes)}I", *index_of(supertypes), *supertypes)
    klass.secondaries = group.store(table) + _ENTRY * INDEX_ENTRIES


def _set_fields(vm: VM, group: ClassGroup, klass: Klass, source: OutlinedFile) -> None:
    outline, superclass = source.outline, klass.superclass
    injected = len(INJECTED_FIELDS.get(source.file.name, ()))
    words = 2 * outline.field_count + injected + (superclass and superclass.reference_count)
    statics = (size := outline.static_size) and group.allocate_statics(size)
    roots = (count := outline.static_references) and group.allocate_roots(count)
    vm.linking.lay_out_fields(klass, injected, group.allocate(_ENTRY * words), statics, roots)


def _traits(file: ClassFile, superclass: JClass | None, interfaces: list[JClass]) -> int:
    traits = superclass.klass.traits & ~metadata.HIDDEN_CLASS if superclass else 0
    for interface in interfaces:
        traits |= interface.klass.traits & metadata.CLONEABLE
    if file.name == "java/lang/Cloneable":
        traits |= metadata.CLONEABLE
    return traits


def _note_finalizer(cls: JClass) -> None:
    method = cls.declared_method("finalize", "()V")
    if method and not method.is_static:
        code = method.member.code
        cls.klass.traits &= ~metadata.HAS_FINALIZER
        if code is not None and len(code.bytecode) > 1:
            cls.klass.traits |= metadata.HAS_FINALIZER


def lay_out_class(
    loader: Loader,
    group: ClassGroup,
    source: OutlinedFile,
    superclass: JClass | None,
    interfaces: list[JClass],
    *,
    hidden_name: str = "",
) -> JClass:
    """A hidden class is named `hidden_name`, a plus sign and its address."""
    vm, file = loader.vm, source.file
    klass = _new_klass(vm, group, file.name, file.flags, superclass, len(file.methods))
    klass.kind = _KINDS.get(file.name, superclass.klass.kind if superclass else metadata.INSTANCE)
    klass.traits = _traits(file, superclass, interfaces) | (
        metadata.HIDDEN_CLASS if hidden_name else 0
    )
    _set_supertypes(group, klass, superclass, interfaces)

    name = f"{hidden_name}+0x{int(klass):016x}" if hidden_name else file.name
    outline, package = group.store(source.outline_bytes), name.rpartition("/")[0]
    place = loader.group.native, loader.package_number(package)
    klass.index = group.store(_pack_index(source.address, len(file.data), outline, *place))
    _set_fields(vm, group, klass, source)
    if address := vm.linking.lay_out_methods(klass, group.allocate(source.outline.tables_size), 0):
        final = vm.method_at(address)
        raise ClassFileError(
            "java/lang/IncompatibleClassChangeError",
            f"class {file.name.replace('/', '.')} overrides final method "
            f"{final.holder.external_name}.{final.name}{final.descriptor}",
        )
    cls = vm.register(JClass(klass, name, loader, group, file, interfaces))
    _note_finalizer(cls)
    return cls


def lay_out_array(component: JClass) -> JClass:
    vm, group = component.loader.vm, component.group
    root = vm.library_class("java/lang/Object")
    name = "[" + component.descriptor
    access = component.flags & ACC_PUBLIC | ACC_ABSTRACT | ACC_FINAL
    klass = _new_klass(vm, group, name, access, root)
    klass.kind = metadata.PRIMITIVE_ARRAY if component.is_primitive else metadata.REFERENCE_ARRAY
    klass.element_shift = TYPE_SIZES[name[1]].bit_length() - 1
    klass.component, klass.traits = component.klass, metadata.CLONEABLE
    klass.state = metadata.INITIALIZED
    interfaces = [vm.library_class("java/lang/Cloneable"), vm.library_class("java/io/Serializable")]
    _set_supertypes(group, klass, root, interfaces)
    return vm.register(JClass(klass, name, component.loader, group, None, interfaces))


def lay_out_primitive(vm: VM, name: str) -> JClass:
    klass = _new_klass(vm, vm.boot.group, name, ACC_PUBLIC | ACC_ABSTRACT | ACC_FINAL, None)
    klass.kind, klass.state = metadata.PRIMITIVE, metadata.INITIALIZED
    _set_secondaries(vm.boot.group, klass, [])
    return vm.register(JClass(klass, name, vm.boot, vm.boot.group, None, []))
