"""Python's views of classes, methods and fields.

All that a view knows comes from the native structure and the class file, so it can be made late:
for a class of the snapshot, only when something asks for it.
"""

from __future__ import annotations

from _thread import allocate_lock

from jitvm.classfile.access import ACC_INTERFACE, ACC_STATIC
from jitvm.classfile.descriptors import PRIMITIVE_NAMES
from jitvm.interp.file_index import FileIndex
from jitvm.machine.layouts.metadata import HIDDEN_CLASS, Klass, Method
from jitvm.machine.memory import U32
from jitvm.runtime.outlines import as_text, indexed_file
from jitvm.runtime.refs import read_value, write_value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    from jitvm.classfile.reader import ClassFile, Member
    from jitvm.runtime.loaders import Loader
    from jitvm.runtime.refs import Ref
    from jitvm.runtime.spaces import ClassGroup

# Fields that the VM adds to classes of the library, after their own. All are ints.
INJECTED_FIELDS = {
    "java/lang/Class": ("vm$klass",),
    "java/lang/ClassLoader": ("vm$group",),
    "java/lang/invoke/MemberName": ("vm$target",),
    "java/lang/invoke/ResolvedMethodName": ("vm$target",),
}
_PRIMITIVE_LETTERS = {name: letter for letter, name in PRIMITIVE_NAMES.items()}


class JField:
    """`offset` counts from the object; for a static field it is an address."""

    __slots__ = ("holder", "index", "name", "descriptor", "flags", "is_static", "offset")

    def __init__(self, holder: JClass, index: int, name: str, descriptor: str, flags: int) -> None:
        self.holder = holder
        self.index = index
        self.name = name
        self.descriptor = descriptor
        self.flags = flags
        self.is_static = flags & ACC_STATIC != 0
        self.offset: int = U32[(holder.klass.field_offsets >> 2) + index]

    @property
    def member(self) -> Member:
        return self.holder.file.fields[self.index]

    @property
    def outcome(self) -> int:
        """What stands for it in `FileIndex.outcomes`."""
        return self.holder.index.field_holders + U32.itemsize * self.index


class JMethod:
    __slots__ = (
        "holder", "index", "member", "name", "descriptor", "flags", "is_static", "native", "run",
    )  # fmt: skip

    def __init__(self, holder: JClass, index: int, member: Member, native: Method) -> None:
        self.holder = holder
        self.index = index  # in the class file; -1 for a method that the VM made
        self.member = member
        self.name = member.name
        self.descriptor = member.descriptor
        self.flags = member.flags
        self.is_static = member.flags & ACC_STATIC != 0
        self.native = native
        self.run: Callable[..., int] | None = None  # a Python native, once it is bound

    def __repr__(self) -> str:
        return f"{self.holder.name}.{self.name}{self.descriptor}"


class JClass:
    """A class, an interface, an array class or a primitive type.

    `name` is the internal name (`java/lang/String`, `[I`, `int`). A hidden class's ends in `+0x…`.
    """

    __slots__ = (
        "klass", "name", "loader", "group", "flags", "super", "component", "resolved", "lock",
        "notes", "_file", "_interfaces", "_methods", "_named_methods", "_fields", "named_fields",
        "_field_table", "is_interface", "is_primitive", "is_hidden", "has_file", "package",
        "index",
    )  # fmt: skip

    def __init__(
        self,
        klass: Klass,
        name: str,
        loader: Loader,
        group: ClassGroup,
        file: ClassFile | None = None,
        interfaces: list[JClass] | None = None,
    ) -> None:
        self.klass = klass
        self.name = name
        self.loader = loader
        self.group = group
        self.flags = klass.access
        self.index = FileIndex(klass.index)  # null unless it has a file
        class_at = loader.vm.class_at
        self.super: JClass | None = class_at(address) if (address := klass.superclass) else None
        self.component: JClass | None = class_at(address) if (address := klass.component) else None
        self.is_interface = self.flags & ACC_INTERFACE != 0
        self.is_hidden = klass.traits & HIDDEN_CLASS != 0
        self.has_file = self.index != 0
        self.is_primitive = not (self.has_file or self.component)
        self.package: str = self.component.package if self.component else name.rpartition("/")[0]
        # What Python has resolved, by pool index or by a tuple that starts with one.
        self.resolved: dict[Any, Any] = {}
        self.lock = allocate_lock()  # held during initialisation
        self.notes: dict[str, Any] = {}  # what other modules remember, which dies with the class
        self._file = file
        self._interfaces = interfaces
        self._methods: dict[int, JMethod] = {}
        self._named_methods: dict[tuple[str, str], JMethod] = {}  # those that were asked for
        self._fields: list[JField] | None = None
        self._field_table: dict[tuple[str, str], JField] | None = None
        self.named_fields: dict[str, JField] = {}  # those that `field` has found

    def __repr__(self) -> str:
        return self.name

    def discard(self) -> None:
        """Breaks the cycles through an unloaded class, so that Python frees it at once."""
        for method in self._methods.values():
            del self.loader.vm.methods[method.native]
        for table in (
            self.resolved,
            self.notes,
            self._methods,
            self._named_methods,
            self.named_fields,
        ):
            table.clear()
        self._fields = self._field_table = None

    # What it is

    @property
    def is_array(self) -> bool:
        return self.component is not None

    @property
    def is_trusted(self) -> bool:
        """Whether it is the library's own, or made by the library, and so is never verified."""
        return "trusted" in self.notes

    @property
    def file(self) -> ClassFile:
        if self._file is None:
            self._file = indexed_file(self.index)
        return self._file

    @property
    def element(self) -> JClass:
        """The class beneath all of an array's dimensions, or else this class."""
        return self.component.element if self.component else self

    @property
    def external_name(self) -> str:
        """As Class.getName has it."""
        name = self.name.replace("/", ".")
        return "/".join(name.rsplit("+", 1)) if self.element.is_hidden else name

    @property
    def descriptor(self) -> str:
        if self.is_primitive:
            return _PRIMITIVE_LETTERS[self.name]
        return self.name if self.component else f"L{self.name};"

    def outcome_at(self, index: int) -> int:
        """The address of the word that says what an entry of its pool has resolved to."""
        return self.index.outcomes + U32.itemsize * index

    # Its supertypes

    @property
    def interfaces(self) -> list[JClass]:
        """The direct superinterfaces."""
        if self._interfaces is None:
            names = self.file.interfaces if self.has_file else []
            if self.component:
                names = ["java/lang/Cloneable", "java/io/Serializable"]
            self._interfaces = [self.loader.vm.library_class(name) for name in names]
        return self._interfaces

    def ancestry(self) -> Iterator[JClass]:
        """This class and then its superclasses."""
        cls: JClass | None = self
        while cls:
            yield cls
            cls = cls.super

    def secondaries(self) -> memoryview:
        start = self.klass.secondaries >> 2
        return U32[start : start + self.klass.secondary_count]

    def all_interfaces(self) -> list[JClass]:
        """Direct and inherited superinterfaces."""
        found = map(self.loader.vm.class_at, self.secondaries())
        return [cls for cls in found if cls.is_interface and cls is not self]

    def is_subtype_of(self, other: JClass) -> bool:
        return self is other or self.loader.vm.is_assignable(self.klass, other.klass) != 0

    def in_same_package(self, other: JClass) -> bool:
        """The run-time package (JVMS 5.3)."""
        return self.loader is other.loader and self.package == other.package

    # Its members

    def method_number(self, index: int) -> JMethod:
        method = self._methods.get(index)
        if method is None:
            native = Method(self.klass.methods + index * Method.SIZE)
            method = JMethod(self, index, (self._file or self.file).methods[index], native)
            method = self.loader.vm.methods[native] = self._methods.setdefault(index, method)
        return method

    @property
    def methods(self) -> list[JMethod]:
        return [self.method_number(index) for index in range(self.klass.method_count)]

    def declared_method(self, name: str, descriptor: str) -> JMethod | None:
        method = self._named_methods.get((name, descriptor))
        if method is None and self.has_file:
            find = self.loader.vm.linking.find_method_index
            if (index := find(self.klass, as_text(name), as_text(descriptor))) >= 0:
                method = self._named_methods[name, descriptor] = self.method_number(index)
        return method

    def method(self, name: str, descriptor: str) -> JMethod:
        """A method that this class or a superclass is known to have."""
        for cls in self.ancestry():
            if method := cls.declared_method(name, descriptor):
                return method
        raise LookupError(f"{self.name} has no method {name}{descriptor}")

    @property
    def fields(self) -> list[JField]:
        """The declared fields, without those that the VM injects."""
        if self._fields is None:
            members = self.file.fields if self.has_file else ()
            self._fields = [
                JField(self, index, member.name, member.descriptor, member.flags)
                for index, member in enumerate(members)
            ]
        return self._fields

    def declared_field(self, name: str, descriptor: str) -> JField | None:
        if self._field_table is None:
            self._field_table = {(field.name, field.descriptor): field for field in self.fields}
        return self._field_table.get((name, descriptor))

    def field(self, name: str) -> JField:
        """A field that this class or a superclass is known to have.

        The highest class wins, so that a user's subclass cannot shadow a field of the library.
        """
        field = self.named_fields.get(name)
        if field is None:
            for cls in reversed(list(self.ancestry())):
                injected = enumerate(INJECTED_FIELDS.get(cls.name, ()), len(cls.fields))
                candidates = [*cls.fields, *(JField(cls, i, n, "I", 0) for i, n in injected)]
                if field := next((field for field in candidates if field.name == name), None):
                    break
            else:
                raise LookupError(f"{self.name} has no field {name}")
            self.named_fields[name] = field
        return field

    def static(self, name: str) -> Any:
        field = self._own_static(name)
        return read_value(self.loader.vm, field.descriptor[0], field.offset)

    def set_static(self, name: str, value: Any) -> None:
        field = self._own_static(name)
        write_value(field.descriptor[0], field.offset, value)

    def _own_static(self, name: str) -> JField:
        return next(field for field in self.fields if field.name == name and field.is_static)

    @property
    def existing_mirror(self) -> Ref | None:
        mirror: Ref | None = read_value(self.loader.vm, "L", self.klass.mirror)
        return mirror
