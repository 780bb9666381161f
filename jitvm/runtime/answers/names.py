"""The keys by which one compilation knows classes, members and objects.

A key stands for one thing only. Classes that agree in loader kind, name and content are told apart
by a number, in the order in which they were met.
"""

from __future__ import annotations

from _blake2 import blake2b
from _thread import allocate_lock

from jitvm.bytecode.analysis import statics_assigned_late
from jitvm.classfile.access import ACC_ENUM, ACC_FINAL, ACC_SYNTHETIC
from jitvm.jit.protocol import MUTABLE, STABLE, TRUSTED
from jitvm.runtime.loading import find_loaded
from jitvm.runtime.members import lookup_field
from jitvm.runtime.refs import Ref

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from jitvm.jit.ir.symbols import MemberKey
    from jitvm.runtime.model import JClass, JField, JMethod
    from jitvm.runtime.vm import VM

_STABLE = "Ljdk/internal/vm/annotation/Stable;"
_FORCE_INLINE = "Ljdk/internal/vm/annotation/ForceInline;"
LAMBDA_FORM = "Ljava/lang/invoke/LambdaForm$Compiled;"
_TRUSTED_PACKAGES = ("java/lang", "java/lang/invoke", "sun/invoke", "jdk/internal/reflect")
# Natives change these final fields.
_REWRITTEN = frozenset(
    (
        *(("java/lang/System", name) for name in ("in", "out", "err")),
        ("java/lang/invoke/CallSite", "target"),
    )
)


class UnknownKeyError(LookupError):
    """An earlier run's key means nothing in this one, or not yet."""


def content_key(cls: JClass) -> str:
    key: str | None = cls.notes.get("key")
    if key is None:
        element, name = cls.element, cls.name
        kind = element.loader.role or "custom"
        if element.is_hidden:
            kind = f"hidden {kind}"
            name = name.replace(element.name, element.name.rpartition("+")[0])
        is_from_jdk = kind == "boot" and element.notes.get("source", "jrt:").startswith("jrt:")
        digest = "" if is_from_jdk else blake2b(element.file.data, digest_size=12).hexdigest()
        key = cls.notes["key"] = f"{kind}:{name}#{digest}"
    return key


def library_annotations(method: JMethod) -> frozenset[str]:
    """Those that the VM heeds."""
    is_privileged = method.holder.loader.role in ("boot", "platform") and method.member.code
    return method.member.annotations if is_privileged else frozenset()


def is_forced_inline(method: JMethod) -> bool:
    return not library_annotations(method).isdisjoint((_FORCE_INLINE, LAMBDA_FORM))


def trust_in(field: JField) -> int:
    """Reflection or deserialisation can change the final fields that are not trusted."""
    holder = field.holder
    is_boot = holder.loader.role == "boot"
    if is_boot and _STABLE in field.member.annotations:
        if field.descriptor[0] == "[" or not field.flags & ACC_FINAL:
            return STABLE
        return TRUSTED
    if field.name == "$VALUES" and field.flags & ACC_SYNTHETIC and holder.flags & ACC_ENUM:
        return STABLE  # an enum's constants, of which `values` only hands out copies
    if not field.flags & ACC_FINAL or (is_boot and (holder.name, field.name) in _REWRITTEN):
        return MUTABLE
    if field.is_static:
        return TRUSTED if holder.file.major >= 53 or _is_set_once(field) else MUTABLE
    parent = holder.super.name if holder.super else ""
    is_closed = is_boot and (holder.package in _TRUSTED_PACKAGES or parent == "java/lang/Enum")
    is_trusted = holder.is_hidden or parent == "java/lang/Record" or is_closed
    return TRUSTED if is_trusted else MUTABLE


def _is_set_once(field: JField) -> bool:
    """Before version 53, any method of a class may assign its final fields."""
    holder = field.holder
    if "late_finals" not in holder.notes:
        holder.notes["late_finals"] = statics_assigned_late(holder.file)
    return field.name not in holder.notes["late_finals"]


class HiddenClasses:
    """Finds them by the name in their class file, which no loader records."""

    def __init__(self, vm: VM) -> None:
        self._vm = vm
        self._addresses: dict[str, list[int]] = {}
        self._seen = self._unloaded = 0
        self._lock = allocate_lock()  # never held across a safepoint

    def named(self, name: str) -> list[JClass]:
        vm = self._vm
        with self._lock:
            if self._unloaded != vm.unloaded_classes:
                self._addresses, self._seen, self._unloaded = {}, 0, vm.unloaded_classes
            if self._seen != len(vm.classes):
                classes = list(vm.classes.values())  # the newest come last
                for cls in classes[self._seen :]:
                    if "+" in cls.name and cls.is_hidden:
                        self._addresses.setdefault(cls.name.rpartition("+")[0], []).append(
                            cls.klass
                        )
                self._seen = len(classes)
            return list(filter(None, map(vm.classes.get, self._addresses.get(name, ()))))


class Names:
    def __init__(self, vm: VM) -> None:
        self.vm = vm
        self.classes: dict[str, JClass] = {}
        self.objects: dict[str, Ref] = {}
        self._keys: dict[JClass, str] = {}
        self._methods: dict[MemberKey, JMethod] = {}
        # For repeating an earlier run's questions: classes that need no search, and the description
        # of the object that the next answer should hold, whose keys are then used if they fit.
        self.known: dict[str, JClass] = {}
        self.expected: tuple[str, str, int, str | None] | None = None

    # From things to keys and descriptions

    def of_class(self, cls: JClass) -> str:
        key = self._keys.get(cls)
        if key is None:
            key = content_key(cls)
            for wanted in self.expected[1::2] if self.expected else ():
                if isinstance(wanted, str) and wanted.rstrip("'") == key.rstrip("'"):
                    key = wanted
            while key in self.classes:
                key += "'"
            self._keys[cls], self.classes[key] = key, cls
        return key

    def of_method(self, method: JMethod) -> tuple[MemberKey, int, int]:
        """With its flags, and the bytes of its code unless the library wants that inlined."""
        key = self.of_class(method.holder), method.name, method.descriptor
        self._methods[key] = method
        code = method.member.code
        return key, method.flags, len(code.bytecode) if code and not is_forced_inline(method) else 0

    def of_field(self, field: JField) -> tuple[MemberKey, int, int, int]:
        key = self.of_class(field.holder), field.name, field.descriptor
        return key, field.flags, 0 if field.is_static else field.offset, trust_in(field)

    def of_value(self, value: Any, path: str) -> Any:
        """An object keeps the first path that led to it."""
        if not isinstance(value, Ref):
            return value
        cls = value.cls
        mirrored = self.of_class(value.mirrored()) if cls.name == "java/lang/Class" else None
        if mirrored:
            key = f"{mirrored}.class"
        else:
            path = self.expected[0] if self.expected else path
            key = next((key for key, known in self.objects.items() if value.same(known)), path)
            while not value.same(self.objects.get(key, value)):
                key += "'"
        self.objects[key] = value
        return key, self.of_class(cls), value.length if cls.is_array else 0, mirrored

    # From keys to things

    def klass(self, key: str) -> JClass:
        if key not in self.classes:
            for cls in self._candidates(key):
                if cls and cls not in self._keys and content_key(cls) == key.rstrip("'"):
                    self._keys[cls], self.classes[key] = key, cls
                    break
            else:
                raise UnknownKeyError(key)
        return self.classes[key]

    def _candidates(self, key: str) -> list[JClass | None]:
        if key in self.known:
            return [self.known[key]]
        kind, _, name = key[: key.rindex("#")].partition(":")
        if kind.startswith("hidden"):
            return [*self.vm.service(HiddenClasses).named(name)]
        loaders = [self.vm.boot] if kind == "boot" else list(self.vm.loaders.values())
        return [find_loaded(loader, name) for loader in loaders]

    def method(self, key: MemberKey) -> JMethod:
        method = self._methods.get(key) or self.klass(key[0]).declared_method(*key[1:])
        if method is None:
            raise UnknownKeyError(key)
        return method

    def field(self, key: MemberKey) -> JField:
        field = lookup_field(self.klass(key[0]), *key[1:])
        if field is None:
            raise UnknownKeyError(key)
        return field

    def object(self, key: str) -> Ref:
        if key not in self.objects:
            raise UnknownKeyError(key)
        return self.objects[key]
