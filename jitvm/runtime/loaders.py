"""The VM's record of a class loader and of a module."""

from __future__ import annotations

from jitvm.machine.memory import U32
from jitvm.runtime.refs import read_value
from jitvm.runtime.spaces import ClassGroup

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitvm.runtime.constraints import Constraint
    from jitvm.runtime.model import JClass
    from jitvm.runtime.refs import Ref
    from jitvm.runtime.vm import VM

_BUILT_IN = {
    "jdk/internal/loader/ClassLoaders$PlatformClassLoader": "platform",
    "jdk/internal/loader/ClassLoaders$AppClassLoader": "app",
}


class JModule:
    """A named module, or a loader's unnamed one. Its Java object is in a root slot."""

    def __init__(self, loader: Loader, name: str | None) -> None:
        self.loader = loader
        self.name = name
        self.slot = loader.group.allocate_roots()
        self.version: str | None = None
        self.location: str | None = None
        self.usable_packages: set[tuple[JModule, str]] = set()  # access, once granted, stays

    @property
    def ref(self) -> Ref | None:
        """None only early in the boot."""
        module: Ref | None = read_value(self.loader.vm, "L", self.slot)
        return module


class Loader:
    """`role` is "boot", "platform" or "app" for the loaders that never die, and else empty."""

    def __init__(self, vm: VM, role: str, group: ClassGroup) -> None:
        self.vm = vm
        self.role = role
        self.group = group
        self.slot = group.allocate_roots()
        self.classes: dict[str, JClass] = {}  # those that it defined or initiated, by name
        self.packages: dict[str, JModule] = {}  # of its named modules
        self.package_numbers: dict[str, int] = {}  # see FileIndex.package
        # By descriptor: the root slot of a MethodType, and its classes that need an access check.
        self.method_types: dict[str, tuple[int, list[JClass]]] = {}
        self.constraints: dict[str, Constraint] = {}
        self.unnamed_module = JModule(self, None)

    def discard(self) -> None:
        """Breaks the cycles through a dead loader, so that Python frees it at once."""
        for module in (self.unnamed_module, *self.packages.values()):
            module.usable_packages.clear()
        vars(self).clear()

    def loaded(self, name: str) -> JClass | None:
        """The class that it has defined or initiated under this name."""
        vm = self.vm
        return vm.loaded_library_class(name) if self is vm.boot else self.classes.get(name)

    def package_number(self, package: str) -> int:
        """An address in its own memory, so that no other loader has the same."""
        numbers = self.package_numbers
        return numbers.get(package) or numbers.setdefault(package, self.group.allocate(1))

    def prohibition(self, verb: str, package: str) -> str:
        owner = f"Class loader (instance of): {self.description}"
        return f"{owner} tried to {verb} prohibited package name: {package}"

    def asked_first(self, name: str) -> Loader:
        """The built-in loaders leave every package of a boot module to the boot loader."""
        boot = self.vm.boot
        return boot if self.role and name.rpartition("/")[0] in boot.packages else self

    @property
    def ref(self) -> Ref | None:
        loader: Ref | None = read_value(self.vm, "L", self.slot)
        return loader

    @property
    def description(self) -> str:
        """As HotSpot's messages name it: 'app', or the class and the identity hash."""
        ref = self.ref
        return "'bootstrap'" if ref is None else str(ref["nameAndId"].text())


def loader_of(vm: VM, ref: Ref | None) -> Loader:
    """The record for a ClassLoader object, made when it first defines or is asked for a class."""
    if ref is None:
        return vm.boot
    offset = vm.globals.loader_group
    if not U32[(ref.address + offset) >> 2]:
        with vm.loaders_lock:
            if not U32[(ref.address + offset) >> 2]:
                role = _BUILT_IN.get(ref.cls.name, "") if ref.cls.loader is vm.boot else ""
                loader = Loader(vm, role, ClassGroup(vm.spaces, permanent=bool(role)))
                ref.store_at(loader.slot)
                vm.loaders[loader.group.native] = loader
                U32[(ref.address + offset) >> 2] = loader.group.native
    return vm.loaders[U32[(ref.address + offset) >> 2]]


def module_of(cls: JClass) -> JModule:
    vm, loader = cls.loader.vm, cls.loader
    if module := loader.packages.get(cls.package):
        return module
    if loader is vm.boot and (cls.element.is_primitive or not vm.java_base.ref):
        return vm.java_base
    unnamed = loader.unnamed_module
    if not U32[unnamed.slot >> 2] and (ref := loader.ref):
        ref["unnamedModule"].store_at(unnamed.slot)
    return unnamed
