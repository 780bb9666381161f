"""Access control between classes and to members (JVMS 5.4.4)."""

from __future__ import annotations

from jitvm.classfile.access import ACC_ABSTRACT, ACC_PRIVATE, ACC_PUBLIC
from jitvm.runtime.errors import JavaError
from jitvm.runtime.loaders import loader_of, module_of
from jitvm.runtime.outlines import as_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitvm.runtime.model import JClass, JField, JMethod
    from jitvm.runtime.thread import JThread

ILLEGAL_ACCESS = "java/lang/IllegalAccessError"


def _place(cls: JClass, with_parent: bool) -> str:
    name, ref = module_of(cls).name, cls.loader.ref
    place = f"{f'module {name}' if name else 'unnamed module'} of loader {cls.loader.description}"
    if with_parent and ref and not cls.loader.role:
        place += f", parent loader {loader_of(cls.loader.vm, ref['parent']).description}"
    return place


def sort_of(cls: JClass) -> str:
    if cls.is_interface:
        return "interface"
    return "abstract class" if cls.flags & ACC_ABSTRACT else "class"


def whereabouts(first: JClass, second: JClass | None = None, *, with_parent: bool = False) -> str:
    """The modules and loaders of one or two classes, as HotSpot's messages give them."""
    if second is None:
        return f"{first.external_name} is in {_place(first, with_parent)}"
    if module_of(first) is module_of(second):
        return (
            f"{first.external_name} and {second.external_name} are in {_place(first, with_parent)}"
        )
    return "; ".join(whereabouts(cls, with_parent=with_parent) for cls in (first, second))


def is_open_to_all(cls: JClass) -> bool:
    """Every module reads java.base, which exports each of its packages under `java/`."""
    if cls.name.startswith("java/"):
        return bool(cls.flags & ACC_PUBLIC) and module_of(cls) is cls.loader.vm.java_base
    return cls.is_primitive


def _module_barrier(t: JThread, accessor: JClass, target: JClass) -> str | None:
    """Why the accessor's module may not use the target's package, if it may not."""
    if is_open_to_all(target):
        return None
    source, module, package = module_of(accessor), module_of(target), target.package
    if source is module or (module, package) in source.usable_packages:
        return None
    if not source.name and not module.name:
        return None
    reader, owner, dotted = source.ref, module.ref, package.replace("/", ".")
    assert reader is not None and owner is not None
    exports = "isExported", "(Ljava/lang/String;Ljava/lang/Module;)Z"
    if source.name and not t.call_virtual(reader, "canRead", "(Ljava/lang/Module;)Z", owner):
        reason = "{0} does not read {1}"
    elif module.name and not t.call_virtual(owner, *exports, t.string(dotted), reader):
        reason = "{1} does not export {2} to {0}"
    else:
        source.usable_packages.add((module, package))
        return None
    ours, theirs = (
        f"module {name}"
        if name
        else f"unnamed module @0x{t.call_virtual(ref, 'hashCode', '()I'):08x}"
        for name, ref in ((source.name, reader), (module.name, owner))
    )
    return (
        f"class {accessor.external_name} (in {ours}) cannot access class "
        f"{target.external_name} (in {theirs}) because " + reason.format(ours, theirs, dotted)
    )


def _is_visible(accessor: JClass, target: JClass) -> bool:
    return bool(target.flags & ACC_PUBLIC) or accessor.in_same_package(target)


def check_class(t: JThread, accessor: JClass, target: JClass) -> None:
    target = target.element if target.component else target
    if target.loader is accessor.loader and target.package == accessor.package:
        return
    if not _is_visible(accessor, target):
        message = (
            f"failed to access class {target.external_name} from class {accessor.external_name}"
        )
        raise t.error(ILLEGAL_ACCESS, f"{message} ({whereabouts(target, accessor)})")
    if not accessor.is_trusted and (barrier := _module_barrier(t, accessor, target)):
        raise t.error(ILLEGAL_ACCESS, barrier)


def _check_sealed(t: JThread, cls: JClass, supertype: JClass) -> None:
    permitted = supertype.file.permitted_subclasses
    if permitted is None:
        return
    pair = cls, supertype
    if module_of(cls) is not module_of(supertype):
        ours, theirs = (
            f"{each.external_name} is in module '{module_of(each).name or 'unnamed module'}' "
            f"with loader {each.loader.description}"
            for each in pair
        )
        fault = f"same module check: subclass {ours}, and sealed class {theirs}"
    elif not _is_visible(supertype, cls):
        ours, theirs = (
            f"{each.external_name} is in package '{each.package or 'unnamed'}' "
            f"with classloader {each.loader.description}"
            for each in pair
        )
        fault = f"same package check: non-public subclass {ours}, and sealed class {theirs}"
    elif cls.name not in permitted:
        claim = f"is not a permitted subclass of {supertype.external_name}"
        fault = f"listed permitted subclass check: class {cls.external_name} {claim}"
    else:
        return
    raise t.error("java/lang/IncompatibleClassChangeError", f"Failed {fault}")


def check_supertypes(t: JThread, cls: JClass) -> None:
    for supertype in filter(None, (cls.super, *cls.interfaces)):
        _check_sealed(t, cls, supertype)
        relation = "superinterface" if supertype.is_interface else "superclass"
        if not _is_visible(cls, supertype):
            is_abstract = sort_of(supertype) == "abstract class"
            what = f"{'abstract ' * is_abstract}{relation} {supertype.external_name}"
            message = f"class {cls.external_name} cannot access its {what}"
            raise t.error(ILLEGAL_ACCESS, f"{message} ({whereabouts(cls, supertype)})")
        if barrier := _module_barrier(t, cls, supertype):
            check = relation if supertype.is_interface else "superclass access"
            raise t.error(ILLEGAL_ACCESS, f"{check} check failed: {barrier}")


def _nest_fault(cls: JClass, host: JClass) -> str | None:
    if not (host.has_file and host.in_same_package(cls)):
        reason = "types are in different packages"
    elif cls.name not in host.file.nest_members:
        reason = "current type is not listed as a nest member"
    else:
        return None
    ours, theirs = (f"{c.external_name} (loader: {c.loader.description})" for c in (cls, host))
    return f"Type {ours} is not a nest member of type {theirs}: {reason}"


def nest_host(t: JThread, cls: JClass) -> JClass:
    """A class whose claim to a nest fails is its own host."""
    host: JClass | None = cls.notes.get("nest host")
    if host is None:
        host = cls
        if cls.has_file and not cls.is_hidden and (name := cls.file.nest_host):
            try:
                claimed = t.load(name, cls.loader)
                if fault := _nest_fault(cls, claimed):
                    cls.notes["nest fault"] = fault
                else:
                    host = claimed
            except JavaError as error:
                if error.is_a("java/lang/VirtualMachineError"):
                    raise
                step = f"Nest host resolution of {cls.external_name} with host {name}"
                cause = f"{error.exception.cls.external_name}: {error.message}"
                cls.notes["nest fault"] = f"{step} failed: {cause}"
        join_nest(cls, host)
    return host


def join_nest(cls: JClass, host: JClass) -> None:
    cls.notes["nest host"] = host
    if cls.has_file:
        cls.index.nest_host = host.klass


def can_access_member(
    t: JThread, accessor: JClass, named: JClass, member: JField | JMethod
) -> bool:
    """`named` is the class that the symbolic reference names."""
    flags, holder = member.flags, member.holder
    if flags & ACC_PRIVATE and accessor is not holder:
        nest_host(t, accessor)
        nest_host(t, holder)
    classes = accessor.klass, named.klass, holder.klass
    return bool(t.vm.linking.is_accessible(*classes, flags, as_text(member.name)))
