"""Finding classes through their loaders, and deriving them from class files (JVMS 5.3)."""

from __future__ import annotations

from jitvm.classfile.access import ACC_FINAL
from jitvm.classfile.descriptors import MAX_DIMENSIONS, PRIMITIVE_NAMES
from jitvm.classfile.errors import CLASS_FORMAT_ERROR, ClassFileError
from jitvm.interp import file_index
from jitvm.machine import addresses, cache, memory
from jitvm.machine.layouts.metadata import LINKED
from jitvm.runtime import access, constraints
from jitvm.runtime.errors import JavaError
from jitvm.runtime.layout import lay_out_array, lay_out_class
from jitvm.runtime.loaders import module_of
from jitvm.runtime.members import INCOMPATIBLE
from jitvm.runtime.outlines import OutlinedFile
from jitvm.runtime.verdicts import Verdicts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitvm.classfile.reader import ClassFile
    from jitvm.runtime.loaders import Loader
    from jitvm.runtime.model import JClass
    from jitvm.runtime.refs import Ref
    from jitvm.runtime.spaces import ClassGroup
    from jitvm.runtime.thread import JThread
    from jitvm.runtime.vm import VM

MAX_FILE_BYTES = 64 << 20
# Each class has a table of its supertypes, so a chain costs the square of its length.
MAX_INHERITANCE_DEPTH = 1000


def array_class(component: JClass) -> JClass:
    if not component.klass.array_class:
        array = lay_out_array(component)
        with component.loader.vm.loaders_lock:
            component.klass.array_class = component.klass.array_class or array.klass
    return component.loader.vm.class_at(component.klass.array_class)


def find_loaded(loader: Loader, name: str) -> JClass | None:
    """The class that this name already means to the loader. Loads nothing and runs no Java code."""
    if name[:1] == "[":
        inner = name[1:]
        if inner in PRIMITIVE_NAMES:
            return array_class(loader.vm.primitive(inner))
        component = find_loaded(loader, inner if inner[:1] == "[" else inner[1:-1])
        return component and array_class(component)
    cls = loader.classes.get(name)
    if cls is None and loader.asked_first(name) is loader.vm.boot:
        return loader.vm.loaded_library_class(name)
    return cls


def find_class(t: JThread, loader: Loader, name: str) -> JClass | None:
    """Loads a class by its internal name.

    None means that the name is malformed or the boot loader lacks it. Any other loader throws.
    """
    if cls := loader.classes.get(name):
        return cls
    if name[:1] == "[":
        element = name.lstrip("[")
        is_class = element[:1] == "L" and element[-1] == ";" and element[1:2] != "["
        if len(name) - len(element) > MAX_DIMENSIONS or element == "V":
            return None
        if element in PRIMITIVE_NAMES or (is_class and find_class(t, loader, element[1:-1])):
            return find_loaded(loader, name)
        return None
    if loader.asked_first(name) is loader.vm.boot:
        cls = _find_boot_class(t, name)
        if cls or loader is t.vm.boot:
            return cls
    return _ask_loader(t, loader, name)


def load_class(t: JThread, loader: Loader, name: str) -> JClass:
    """The same, for a reference from a class: a missing class is a NoClassDefFoundError."""
    try:
        cls = find_class(t, loader, name)
    except JavaError as error:
        if not error.is_a("java/lang/ClassNotFoundException"):
            raise
        raise t.error("java/lang/NoClassDefFoundError", name, error.exception) from None
    if cls is None:
        raise t.error("java/lang/NoClassDefFoundError", name)
    return cls


def load_type(t: JThread, loader: Loader, descriptor: str) -> JClass:
    if descriptor in PRIMITIVE_NAMES:
        return t.vm.primitive(descriptor)
    return load_class(t, loader, descriptor if descriptor[0] == "[" else descriptor[1:-1])


def _ask_loader(t: JThread, loader: Loader, name: str) -> JClass | None:
    """A loader that is not parallel capable is asked with its monitor held."""
    ref = loader.ref
    assert ref is not None
    if ref["parallelLockMap"]:
        return _call_loader(t, loader, ref, name)
    t.vm.kernel.call("lock_object", ref.address)
    try:
        return loader.classes.get(name) or _call_loader(t, loader, ref, name)
    finally:
        t.vm.kernel.call("unlock_object", ref.address)
        t.check()


def _call_loader(t: JThread, loader: Loader, ref: Ref, name: str) -> JClass | None:
    signature = "(Ljava/lang/String;)Ljava/lang/Class;"
    mirror = t.call_virtual(ref, "loadClass", signature, t.string(name.replace("/", ".")))
    if mirror is None or (cls := mirror.mirrored()).name != name:
        return None
    if cls.is_primitive or cls.is_hidden:
        return None
    loader.group.depend_on(cls.group, mirror)
    return constraints.record(t, loader, cls)


def _find_boot_class(t: JThread, name: str) -> JClass | None:
    vm = t.vm
    if cls := vm.loaded_library_class(name):
        return cls
    found, is_in_module = vm.image.locate_class(name), name.rpartition("/")[0] in vm.boot.packages
    if found and (found[0] == "java.base" or is_in_module):
        source, address = f"jrt:/{found[0]}", addresses.IMAGE + found[1].start
        data = memory.read(address, found[1].stop - found[1].start)
        cls = derive_class(t, vm.boot, name, data, trusted=True, image_address=address)
    elif vm.options.boot_class_path and not is_in_module and (added := _find_appended(vm, name)):
        source, data = added
        cls = derive_class(t, vm.boot, name, data, trusted=False, is_lasting=True)
    else:
        return None
    cls.notes["source"] = source
    return publish_class(t, cls, source)


def _find_appended(vm: VM, name: str) -> tuple[str, bytes] | None:
    from jitvm.runtime.boot_path import BootPath  # zipfile is slow to import

    return vm.service(BootPath).find(name, MAX_FILE_BYTES + 1)


def file_at(address: int, size: int) -> bytes:
    """A copy of a class file. Of one that is too large, just enough for it to be refused."""
    return memory.read(address, min(size, MAX_FILE_BYTES + 1)) if address and size > 0 else b""


def derive_class(
    t: JThread,
    loader: Loader,
    name: str | None,
    data: bytes,
    *,
    trusted: bool,
    hidden_in: ClassGroup | None = None,
    is_lasting: bool = False,
    image_address: int = 0,
) -> JClass:
    """Makes a class that nothing knows of yet (JVMS 5.3.5). A trusted one is never verified.

    A hidden class goes into the group `hidden_in`, under `name` if there is one. `is_lasting` says
    that later runs are likely to meet the same bytes.
    """
    if len(data) > MAX_FILE_BYTES:
        excess = f"is larger than jitvm's limit of {MAX_FILE_BYTES >> 20} MB"
        raise t.error(CLASS_FORMAT_ERROR, f"Class file {name or '<Unknown>'} {excess}")
    vm, group = t.vm, hidden_in or loader.group
    is_counted = hidden_in is not None or loader is not vm.boot
    if is_counted and vm.spaces.is_crowded(len(data)):
        from jitvm.runtime.unloading import make_room  # most programs never need it

        make_room(t, len(data))
    key = cache.digest(data) if is_lasting and not trusted else None
    try:
        checked = None if trusted else _read_checked(t, name, data, key)
        source = OutlinedFile(vm.linking, data, checked, image_address)
        file = source.file
        if name not in (None, file.name) and not hidden_in:
            raise t.error("java/lang/NoClassDefFoundError", f"{name} (wrong name: {file.name})")
        if file.name.startswith("java/") and loader.role not in ("boot", "platform"):
            package = file.name.rpartition("/")[0].replace("/", ".")
            raise t.error("java/lang/SecurityException", loader.prohibition("load", package))
        superclass, interfaces = _load_supertypes(t, loader, file)
        depth = 0 if trusted else _inheritance_depth(t, file, superclass, interfaces)
        hidden_name = (name or file.name) if hidden_in else ""
        cls = lay_out_class(loader, group, source, superclass, interfaces, hidden_name=hidden_name)
    except ClassFileError as error:
        raise t.error(error.kind, error.message) from None
    _tell_kernel(cls, is_trusted=trusted, is_in_image=bool(image_address))
    if is_counted:
        group.charge(len(data), is_mortal=group is not loader.group or not loader.role)
    if trusted:
        cls.notes["trusted"] = True
        if loader is vm.boot:
            cls.klass.state = LINKED
    else:
        cls.notes["verdict"], cls.notes["depth"] = key, depth
        access.check_supertypes(t, cls)
    return cls


def _tell_kernel(cls: JClass, *, is_trusted: bool, is_in_image: bool) -> None:
    loader, module = cls.loader, module_of(cls)
    is_privileged = loader.role in ("boot", "platform")
    cls.index.module = module.slot if module.name else 0
    cls.index.traits = (
        file_index.TRUSTED * is_trusted
        | file_index.OPEN_TO_ALL * access.is_open_to_all(cls)
        | file_index.IN_IMAGE * is_in_image
        | file_index.BUILT_IN * bool(loader.role)
        | file_index.PRIVILEGED * is_privileged
        | file_index.SPECIAL * (is_privileged and loader.vm.binds_all_methods(cls))
    )


def _read_checked(t: JThread, name: str | None, data: bytes, key: str | None) -> ClassFile | None:
    """None if an earlier run has checked it."""
    if key and t.vm.service(Verdicts).is_well_formed(key):
        return None
    from jitvm.classfile.format_check import read_checked  # not needed by a warm start

    file = read_checked(data, name, preview=t.vm.options.enable_preview)
    if key:
        t.vm.service(Verdicts).accept_format(key, file.name)
    return file


def _load_supertypes(
    t: JThread, loader: Loader, file: ClassFile
) -> tuple[JClass | None, list[JClass]]:
    key = loader, file.name
    if key in t.deriving:
        raise t.error("java/lang/ClassCircularityError", file.name)
    t.deriving.add(key)
    try:
        # A loader that was handed the bytes may be unable to find the class a second time.
        for name in filter(None, (*file.interfaces, file.super_name)):
            if (loader, name) in t.deriving:
                raise t.error("java/lang/ClassCircularityError", name)
        interfaces = [load_class(t, loader, name) for name in file.interfaces]
        superclass = load_class(t, loader, file.super_name) if file.super_name else None
    finally:
        t.deriving.remove(key)
    name = file.name.replace("/", ".")
    for interface in interfaces:
        if not interface.is_interface:
            other = interface.external_name
            reason = f"because it is not an interface ({access.whereabouts(interface)})"
            raise t.error(INCOMPATIBLE, f"class {name} can not implement {other}, {reason}")
    if superclass and superclass.is_interface:
        other = superclass.external_name
        raise t.error(INCOMPATIBLE, f"class {name} has interface {other} as super class")
    if superclass and superclass.flags & ACC_FINAL:
        other = superclass.external_name
        raise t.error(INCOMPATIBLE, f"class {name} cannot inherit from final class {other}")
    return superclass, interfaces


def _inheritance_depth(
    t: JThread, file: ClassFile, superclass: JClass | None, interfaces: list[JClass]
) -> int:
    """The classes on the longest way up from this one, without those of the library."""
    depths = (cls.notes.get("depth", 0) for cls in (superclass, *interfaces) if cls)
    depth: int = 1 + max(depths, default=0)
    if depth > MAX_INHERITANCE_DEPTH:
        limit = f"jitvm's limit of {MAX_INHERITANCE_DEPTH} levels"
        name = file.name.replace("/", ".")
        raise t.error("java/lang/LinkageError", f"the hierarchy of {name} is deeper than {limit}")
    return depth


def publish_class(t: JThread, cls: JClass, source: str) -> JClass:
    """Enters a derived class into its loader. If a rival got there first, that is returned."""
    winner = cls if cls.is_hidden else constraints.record(t, cls.loader, cls)
    if winner is cls and t.vm.options.verbose_class:
        t.vm.log("class,load", f"{cls.external_name} source: {source}")
    return winner


def define_class(
    t: JThread,
    loader: Loader,
    name: str | None,
    data: bytes,
    domain: Ref | None = None,
    *,
    source: str = "",
    trusted: bool = False,
) -> JClass:
    """Derives and publishes a class for a loader that asks for it, with a protection domain."""
    rival = loader.loaded(name or "")
    if rival is None:
        cls = derive_class(t, loader, name, data, trusted=trusted, is_lasting=bool(source))
        t.mirror(cls)["protectionDomain"] = domain
        rival = publish_class(t, cls, source or "__JVM_DefineClass__")
        if rival is cls:
            return cls
    what = f"{access.sort_of(rival)} definition for {rival.external_name}"
    where = access.whereabouts(rival, with_parent=True)
    message = f"loader {loader.description} attempted duplicate {what}. ({where})"
    raise t.error("java/lang/LinkageError", message)
