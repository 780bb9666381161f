"""Loader constraints (JVMS 5.3.4): loaders that must mean the same class by a name.

Two cases need none. Only the library can define a class under `java/`, so such a name has one
meaning. The built-in loaders delegate to each other, so they always agree.
"""

from __future__ import annotations

from jitvm.classfile.access import ACC_PRIVATE, ACC_STATIC
from jitvm.classfile.descriptors import parse_method
from jitvm.runtime.access import sort_of, whereabouts
from jitvm.runtime.members import method_text, selected_quietly, with_entry
from jitvm.runtime.model import JField

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from jitvm.runtime.loaders import Loader
    from jitvm.runtime.model import JClass, JMethod
    from jitvm.runtime.thread import JThread

_LINKAGE = "java/lang/LinkageError"


class Constraint:
    """Each of the loaders has it under the name. `cls` is what one of them has loaded, if any."""

    __slots__ = ("loaders", "cls")

    def __init__(self, loader: Loader, cls: JClass | None) -> None:
        self.loaders = {loader}
        self.cls = cls


def _class_names(descriptor: str) -> list[str]:
    types: Iterable[str] = [descriptor]
    if descriptor[0] == "(":
        parameters, result = parse_method(descriptor)
        types = (*parameters, result)
    names = (type_.lstrip("[")[1:-1] for type_ in types)
    return [name for name in names if name and not name.startswith("java/")]


def _constraint(loader: Loader, name: str) -> Constraint:
    if name not in loader.constraints:
        loader.constraints[name] = Constraint(loader, loader.loaded(name))
    return loader.constraints[name]


def _impose(name: str, first: Loader, second: Loader) -> bool:
    """Returns whether the loaders can still agree."""
    with first.vm.loaders_lock:
        pair = (_constraint(loader.asked_first(name), name) for loader in (first, second))
        small, large = sorted(pair, key=lambda constraint: len(constraint.loaders))
        if small.cls and large.cls and small.cls is not large.cls:
            return False
        if small is not large:
            large.cls = large.cls or small.cls
            large.loaders |= small.loaders
            for loader in small.loaders:
                loader.constraints[name] = large
    return True


def _disputed(first: JClass, second: JClass, descriptor: str) -> str | None:
    """Constrains the loaders of two classes, and returns a type on which they differ, if any."""
    one, other = first.loader, second.loader
    if one is other or (one.role and other.role):
        return None
    return next((name for name in _class_names(descriptor) if not _impose(name, one, other)), None)


def _text(member: JField | JMethod) -> str:
    if isinstance(member, JField):
        return f'field "{member.name}"'
    return f"method {method_text(member.holder.external_name, member.name, member.descriptor)}"


def check_reference(t: JThread, cls: JClass, member: JField | JMethod) -> None:
    holder = member.holder
    if name := _disputed(cls, holder, member.descriptor):
        sort = "field" if isinstance(member, JField) else "method"
        raise t.error(
            _LINKAGE,
            f"loader constraint violation: when resolving {_text(member)} the class loader "
            f"{cls.loader.description} of the current class, {cls.name}, and the class loader "
            f"{holder.loader.description} for the {sort}'s "
            f"defining class, {holder.name}, have different Class objects for the type {name} "
            f"used in the signature ({whereabouts(cls, holder, with_parent=True)})",
        )


def _overrides(cls: JClass) -> Iterator[tuple[JMethod, JMethod]]:
    """Each method of a supertype that names a class, with what `cls` selects for it."""
    supertypes = [*cls.ancestry(), *cls.all_interfaces()]
    supertypes = [supertype for supertype in supertypes if not supertype.name.startswith("java/")]
    if all(supertype.loader is cls.loader for supertype in supertypes):
        return
    for supertype in supertypes:
        if supertype.loader is cls.loader and not supertype.is_interface:
            continue
        for index, member in enumerate(supertype.file.methods):
            if not member.flags & (ACC_STATIC | ACC_PRIVATE) and _class_names(member.descriptor):
                method = supertype.method_number(index)
                if selected := selected_quietly(cls, method):
                    yield method, selected


def check_overrides(t: JThread, cls: JClass) -> None:
    """The constraints of preparation (JVMS 5.4.2)."""
    if cls.loader.role or cls.is_interface:
        return
    for method, selected in _overrides(cls):
        above, below = method.holder, selected.holder
        if name := _disputed(below, above, method.descriptor):
            raise t.error(
                _LINKAGE,
                f"loader constraint violation for class {cls.external_name}: when selecting "
                f"overriding {_text(selected)} the class loader {below.loader.description} of the "
                f"selected method's type {below.external_name} and the class loader "
                f"{above.loader.description} for its super type {above.external_name} have "
                f"different Class objects for the type {name.replace('/', '.')} used in the "
                f"signature ({whereabouts(below, above, with_parent=True)})",
            )


def record(t: JThread, loader: Loader, cls: JClass) -> JClass:
    """Makes the loader an initiating loader of the class, and returns the first such class."""
    name = cls.name
    with t.vm.loaders_lock:
        if name in loader.classes:
            return loader.classes[name]
        rival = cls
        if constraint := loader.constraints.get(name):
            rival = constraint.cls = constraint.cls or cls
        if rival is cls:
            native, key = loader.group.native, cls.index.name_hash
            table = with_entry(loader.group, native.classes or t.vm.empty_itable, key, cls.klass)
            loader.classes[name], native.classes = cls, table
            return cls
    raise t.error(
        _LINKAGE,
        f"loader constraint violation: loader {loader.description} wants to load {sort_of(cls)} "
        f"{cls.external_name}. A different {sort_of(rival)} with the same name was previously "
        f"loaded by {rival.loader.description}. ({whereabouts(rival, with_parent=True)})",
    )


def forget(dead: list[Loader]) -> None:
    touched = {}
    for loader in dead:
        for name, constraint in loader.constraints.items():
            constraint.loaders.remove(loader)
            touched[constraint] = name
    for constraint, name in touched.items():
        loaded = (loader.loaded(name) for loader in constraint.loaders)
        constraint.cls = next(filter(None, loaded), None)
