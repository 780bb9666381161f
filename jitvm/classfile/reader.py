"""A class file's structure (JVMS 4.1), read as lazily as class loading allows.

Construction finds the pool, the members and the attribute table, unless it is told their places,
and refuses only what stops it from doing so. `format_check` judges the rest.
All damage is reported as `ClassFileError`.
"""

from __future__ import annotations

import struct
from struct import Struct

from jitvm.classfile.access import ACC_ABSTRACT, ACC_INTERFACE, ACC_STATIC
from jitvm.classfile.attributes import (
    Attributed,
    annotation_types,
    read,
    read_attributes,
    u2,
    u2_list,
    u2_rows,
)
from jitvm.classfile.errors import truncated, unreadable
from jitvm.classfile.pool import ConstantPool, scan_pool

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    # Where each entry of the pool, each field and each method starts; where the pool ends, the
    # class's attributes start, and the file ends.
    Places = tuple[list[int], list[int], list[int], int, int, int]

MAGIC = 0xCAFEBABE
NEWEST_VERSION = 69

_member_header = Struct(">HHHH").unpack_from
_code_header = Struct(">HHI").unpack_from
_attribute_length = Struct(">2xI").unpack_from
_BAD_FIELD = ["Invalid constant pool index {} for field " + part for part in ("name", "signature")]
_BAD_METHOD = [
    "Illegal constant pool index {} for method " + part for part in ("name", "signature")
]
_NO_ANNOTATIONS: frozenset[str] = frozenset()


class Code(Attributed):
    """A method's Code attribute. A handler is (start, end, handler, catch type's pool index)."""

    __slots__ = ("_lines", "bytecode", "handlers", "max_locals", "max_stack")

    def __init__(self, pool: ConstantPool, at: int) -> None:
        data = pool.data
        self.pool = pool
        try:
            self.max_stack, self.max_locals, length = _code_header(data, at)
            at += 8 + length
            count = data[at] * 256 + data[at + 1]
        except (IndexError, struct.error):
            raise truncated() from None
        self.bytecode = data[at - length : at]
        self.handlers: list[tuple[int, int, int, int]] = []
        if count:
            self.handlers = [(a, b, c, d) for a, b, c, d in u2_rows(data, 4, at)]
        self.attributes_at = at + 2 + 8 * count
        self._lines: list[tuple[int, ...]] | None = None

    def rows(self, attribute: str, width: int) -> list[tuple[int, ...]]:
        """The rows, each of `width` two-byte numbers, of all tables of this name."""
        tables = [table for name, table in self.attributes() if name == attribute]
        return [row for table in tables for row in u2_rows(table, width)]

    def line_at(self, bci: int) -> int:
        """The source line of the instruction at `bci`, or -1."""
        if self._lines is None:
            self._lines = self.rows("LineNumberTable", 2)
        best_start, best_line = 0, -1
        for start, line in self._lines:
            if start == bci:
                return line
            if best_start <= start < bci:
                best_start, best_line = start, line
        return best_line

    def local_name(self, slot: int, bci: int) -> str | None:
        """The source name of a local variable. Its range counts as closed, as in HotSpot."""
        for start, length, name_index, _, index in self.rows("LocalVariableTable", 5):
            if index == slot and start <= bci <= start + length:
                return self.pool.utf8(name_index)
        return None


class Member(Attributed):
    """A field or a method."""

    __slots__ = ("_annotations", "_code", "descriptor", "flags", "name")

    def __init__(self, pool: ConstantPool, flags: int, name: str, descriptor: str, at: int) -> None:
        self.pool = pool
        self.flags = flags
        self.name = name
        self.descriptor = descriptor
        self.attributes_at = at
        self._code: Code | None = None
        self._annotations: frozenset[str] | None = None

    @property
    def code(self) -> Code | None:
        if self._code is None:
            at = self.locate("Code")[0]
            if at:
                self._code = Code(self.pool, at)
        return self._code

    @property
    def constant_value_index(self) -> int:
        """The pool index of a static field's initial value, or 0. Others have none (JVMS 4.7.2)."""
        at = self.locate("ConstantValue")[0] if self.flags & ACC_STATIC else 0
        return u2(self.pool.data, at) if at else 0

    @property
    def annotations(self) -> frozenset[str]:
        """The descriptors of the annotations that are visible at run time."""
        if self._annotations is None:
            table = self.attribute("RuntimeVisibleAnnotations")
            self._annotations = annotation_types(self.pool, table) if table else _NO_ANNOTATIONS
        return self._annotations


class Members:
    """A file's fields or its methods. Each is read when it is first asked for."""

    __slots__ = ("_major", "_pool", "_problems", "_read", "starts")

    def __init__(self, pool: ConstantPool, problems: list[str], major: int) -> None:
        """`major` is the file's version for methods, and 0 for fields."""
        self.starts: list[int] = []
        self._pool, self._problems, self._major = pool, problems, major
        self._read: dict[int, Member] = {}

    def __len__(self) -> int:
        return len(self.starts)

    def __iter__(self) -> Iterator[Member]:
        return map(self.__getitem__, range(len(self.starts)))

    def __getitem__(self, index: int) -> Member:
        member = self._read.get(index)
        if member is None:
            pool, at, (bad_name, bad_descriptor) = self._pool, self.starts[index], self._problems
            flags, name, descriptor, _ = _member_header(pool.data, at)
            name, descriptor = pool.utf8(name, bad_name), pool.utf8(descriptor, bad_descriptor)
            if name == "<clinit>" and self._major:  # its other flags are ignored (JVMS 2.9.2)
                flags = ACC_STATIC if self._major < 51 else flags & ACC_STATIC
            member = self._read[index] = Member(pool, flags, name, descriptor, at + 6)
        return member

    def scan(self, at: int) -> int:
        """Reads all of the table whose count lies at `at`, and returns where it ends."""
        data = self._pool.data
        count = u2(data, at)
        at += 2
        try:
            for index in range(count):
                self.starts.append(at)
                at = self[index].attributes_at + 2
                for _ in range(data[at - 2] * 256 + data[at - 1]):
                    at += 6 + _attribute_length(data, at)[0]
        except struct.error:
            raise truncated() from None
        return at


class RecordComponent:
    __slots__ = ("attributes", "descriptor", "name")

    def __init__(self, name: str, descriptor: str, attributes: list[tuple[str, bytes]]) -> None:
        self.name = name
        self.descriptor = descriptor
        self.attributes = attributes

    def attribute(self, name: str) -> bytes | None:
        return next((body for found, body in self.attributes if found == name), None)


class ClassFile(Attributed):
    __slots__ = (
        "_bootstrap_methods",
        "data",
        "end",
        "fields",
        "flags",
        "interfaces",
        "major",
        "methods",
        "minor",
        "name",
        "super_name",
        "this_index",
    )

    def __init__(self, data: bytes, places: Places | None = None) -> None:
        self.data = data
        magic, self.minor, self.major = read(">IHH", data)
        if magic != MAGIC:
            raise unreadable(f"Incompatible magic value {magic}")
        self.pool = pool = (
            ConstantPool(data, places[0], places[3]) if places else scan_pool(data, 8)
        )
        self.flags, self.this_index, super_index = read(">HHH", data, pool.end)
        self.name = pool.class_name(self.this_index, "Invalid this class index {} in constant pool")
        self.super_name = (
            pool.class_name(super_index, "Invalid superclass index {}") if super_index else None
        )
        self.interfaces = [
            pool.class_name(index, "Interface name has bad constant pool index {}")
            for index in u2_list(data, pool.end + 6)
        ]
        self.fields, self.methods = (
            Members(pool, _BAD_FIELD, 0),
            Members(pool, _BAD_METHOD, self.major),
        )
        if places:
            _, self.fields.starts, self.methods.starts, _, self.attributes_at, self.end = places
        else:
            at = self.fields.scan(pool.end + 8 + 2 * len(self.interfaces))
            self.attributes_at = self.methods.scan(at)
            self.end = _skip_attributes(data, self.attributes_at)
        if self.major < 50 and self.flags & ACC_INTERFACE:  # which those versions imply
            self.flags |= ACC_ABSTRACT
        self._bootstrap_methods: list[tuple[int, tuple[int, ...]]] | None = None

    def _since(self, major: int, name: str) -> bytes | None:
        """An attribute that older versions do not define, and so may use for anything."""
        return self.attribute(name) if self.major >= major else None

    def _class_names(self, table: bytes) -> list[str]:
        return [self.pool.class_name(index) for index in u2_list(table)]

    @property
    def source_file(self) -> str | None:
        body = self.attribute("SourceFile")
        return self.pool.utf8(u2(body)) if body else None

    @property
    def signature(self) -> str | None:
        body = self._since(49, "Signature")
        return self.pool.utf8(u2(body)) if body else None

    @property
    def bootstrap_methods(self) -> list[tuple[int, tuple[int, ...]]]:
        """Each method's handle and static arguments, as pool indexes."""
        if self._bootstrap_methods is None:
            methods = []
            body = self._since(51, "BootstrapMethods") or bytes(2)
            at = 2
            for _ in range(u2(body)):
                arguments = u2_list(body, at + 2)
                methods.append((u2(body, at), arguments))
                at += 4 + 2 * len(arguments)
            self._bootstrap_methods = methods
        return self._bootstrap_methods

    @property
    def nest_host(self) -> str | None:
        body = self._since(55, "NestHost")
        return self.pool.class_name(u2(body)) if body else None

    @property
    def nest_members(self) -> list[str]:
        body = self._since(55, "NestMembers")
        return self._class_names(body) if body else []

    @property
    def permitted_subclasses(self) -> list[str] | None:
        """None unless the class is sealed."""
        body = self._since(61, "PermittedSubclasses")
        return self._class_names(body) if body else None

    @property
    def inner_classes(self) -> list[tuple[int, ...]]:
        """Rows of the pool indexes of inner class, outer class and simple name, and the flags."""
        return u2_rows(self.attribute("InnerClasses") or bytes(2), 4)

    @property
    def declared_flags(self) -> int:
        """The flags of the class's declaration, which for a nested class are in InnerClasses."""
        body, pool = self.attribute("InnerClasses"), self.pool
        numbers = read(f">{u2(body) * 4}H", body, 2) if body else ()
        inner = numbers[::4]
        if self.this_index in inner:
            return numbers[4 * inner.index(self.this_index) + 3]
        # Another entry may have the same name. Comparing sizes first spares decoding most of them.
        size = pool.utf8_size(pool.first_index(self.this_index))
        for row, index in enumerate(inner):
            if pool.utf8_size(pool.first_index(index)) == size and pool.string(index) == self.name:
                return numbers[4 * row + 3]
        return self.flags

    @property
    def enclosing_method(self) -> tuple[str, str | None, str | None] | None:
        """The enclosing class, and the method's name and descriptor unless it is an initialiser."""
        body = self._since(49, "EnclosingMethod")
        if not body:
            return None
        class_index, method_index = read(">HH", body)
        name, descriptor = self.pool.name_and_type(method_index) if method_index else (None, None)
        return self.pool.class_name(class_index), name, descriptor

    @property
    def record_components(self) -> list[RecordComponent] | None:
        """None unless the class has a Record attribute."""
        body = self._since(60, "Record")
        if not body:
            return None
        pool = self.pool
        components = []
        at = 2
        for _ in range(u2(body)):
            name, descriptor = read(">HH", body, at)
            attributes, at = read_attributes(pool, body, at + 4)
            components.append(RecordComponent(pool.utf8(name), pool.utf8(descriptor), attributes))
        return components


def _skip_attributes(data: bytes, at: int) -> int:
    count = u2(data, at)
    at += 2
    for _ in range(count):
        at += 6 + read(">2xI", data, at)[0]
    if at > len(data):
        raise truncated()
    return at
