"""The constant pool (JVMS 4.4), decoded on demand.

A scan only finds where each entry starts. `tag`, `utf8` and `class_name` check their index,
the last two with a `problem` to report. The rest trust the caller to pass the right kind of entry.
"""

from __future__ import annotations

from struct import Struct

from jitvm.classfile.errors import truncated, unreadable
from jitvm.classfile.text import decode_modified_utf8

UTF8 = 1
INTEGER = 3
FLOAT = 4
LONG = 5
DOUBLE = 6
CLASS = 7
STRING = 8
FIELDREF = 9
METHODREF = 10
INTERFACE_METHODREF = 11
NAME_AND_TYPE = 12
METHOD_HANDLE = 15
METHOD_TYPE = 16
DYNAMIC = 17
INVOKE_DYNAMIC = 18
MODULE = 19
PACKAGE = 20

# The kinds of method handle (JVMS 5.4.3.5).
REF_GET_FIELD = 1
REF_GET_STATIC = 2
REF_PUT_FIELD = 3
REF_PUT_STATIC = 4
REF_INVOKE_VIRTUAL = 5
REF_INVOKE_STATIC = 6
REF_INVOKE_SPECIAL = 7
REF_NEW_INVOKE_SPECIAL = 8
REF_INVOKE_INTERFACE = 9

BAD_INDEX = "Invalid constant pool index {}"

_two_indexes = Struct(">xHH").unpack_from
_FIXED_SIZES = {
    **dict.fromkeys((CLASS, STRING, METHOD_TYPE, MODULE, PACKAGE), 3),
    METHOD_HANDLE: 4,
    **dict.fromkeys((INTEGER, FLOAT, FIELDREF, METHODREF, INTERFACE_METHODREF), 5),
    **dict.fromkeys((NAME_AND_TYPE, DYNAMIC, INVOKE_DYNAMIC), 5),
    **dict.fromkeys((LONG, DOUBLE), 9),
}
SIZES = tuple(_FIXED_SIZES.get(tag, 0) for tag in range(256))

# The descriptor of each kind of numeric constant.
NUMBER_TYPES = {INTEGER: "I", LONG: "J", FLOAT: "F", DOUBLE: "D"}


def scan_pool(data: bytes, position: int) -> ConstantPool:
    """The pool whose entry count lies at `position`."""
    sizes = SIZES
    try:
        count = data[position] * 256 + data[position + 1]
        position += 2
        offsets = [0] * count
        indexes = iter(range(1, count))
        for index in indexes:
            offsets[index] = position
            tag = data[position]
            if tag == 1:  # UTF8: a literal, because this loop is most of the cost of a parse
                position += data[position + 1] * 256 + data[position + 2] + 3
                continue
            size = sizes[tag]
            position += size
            if size == 9:
                next(indexes, None)
            elif not size:
                raise unreadable(f"Unknown constant tag {tag}")
    except IndexError:
        raise truncated() from None
    if position > len(data):
        raise truncated()
    return ConstantPool(data, offsets, position)


class ConstantPool:
    """`offsets[i]` is where entry i's tag lies in `data`, or 0 for an index that is no entry."""

    __slots__ = ("_texts", "data", "end", "offsets")

    def __init__(self, data: bytes, offsets: list[int], end: int) -> None:
        self.data = data
        self.offsets = offsets
        self.end = end
        self._texts: dict[int, str] = {}

    def __len__(self) -> int:
        return len(self.offsets)

    def tag(self, index: int) -> int:
        """The entry's tag; 0 for index 0, the slot after a long or double, and past the end."""
        offset = self.offsets[index] if index < len(self.offsets) else 0
        return self.data[offset] if offset else 0

    def tags(self) -> bytes:
        """`tag(i)` for every i that two bytes can hold."""
        data = self.data
        return bytes([at and data[at] for at in self.offsets]).ljust(1 << 16, b"\0")

    def utf8(self, index: int, problem: str = BAD_INDEX) -> str:
        text = self._texts.get(index)
        if text is None:
            data = self.data
            try:
                at = self.offsets[index]
            except IndexError:
                raise unreadable(problem.format(index)) from None
            if data[at] != UTF8:
                raise unreadable(problem.format(index))
            raw = data[at + 3 : at + 3 + data[at + 1] * 256 + data[at + 2]]
            try:  # where true UTF-8 can read it at all, it reads the same
                text = raw.decode()
            except UnicodeDecodeError:
                text = decode_modified_utf8(raw)
            self._texts[index] = text
        return text

    def utf8_size(self, index: int) -> int:
        return self.first_index(index)

    def class_name(self, index: int, problem: str = BAD_INDEX) -> str:
        data = self.data
        try:
            at = self.offsets[index]
        except IndexError:
            raise unreadable(problem.format(index)) from None
        if data[at] != CLASS:
            raise unreadable(problem.format(index))
        return self.utf8(data[at + 1] * 256 + data[at + 2])

    def first_index(self, index: int) -> int:
        """The first two-byte field of an entry."""
        at = self.offsets[index]
        return self.data[at + 1] * 256 + self.data[at + 2]

    def second_index(self, index: int) -> int:
        """The second two-byte field of an entry."""
        at = self.offsets[index]
        return self.data[at + 3] * 256 + self.data[at + 4]

    member_class_index = first_index

    def string(self, index: int) -> str:
        return self.utf8(self.first_index(index))

    method_type = string

    def bits(self, index: int) -> int:
        """The raw bits of an int, float, long or double, as a signed number."""
        at = self.offsets[index]
        return int.from_bytes(self.data[at + 1 : at + SIZES[self.data[at]]], "big", signed=True)

    def name_and_type(self, index: int) -> tuple[str, str]:
        data = self.data
        at = self.offsets[index]
        return (
            self.utf8(data[at + 1] * 256 + data[at + 2]),
            self.utf8(data[at + 3] * 256 + data[at + 4]),
        )

    def member_parts(self, index: int) -> tuple[int, str, str]:
        """The class's index, the name and the descriptor of a field or method reference."""
        data, offsets, texts = self.data, self.offsets, self._texts
        class_index, pair = _two_indexes(data, offsets[index])
        name, descriptor = _two_indexes(data, offsets[pair])
        return (
            class_index,
            texts.get(name) or self.utf8(name),
            texts.get(descriptor) or self.utf8(descriptor),
        )

    def member(self, index: int) -> tuple[str, str, str]:
        """The same with the class's name."""
        class_index, name, descriptor = self.member_parts(index)
        return self.class_name(class_index), name, descriptor

    def method_handle(self, index: int) -> tuple[int, int]:
        """The reference kind, and the index of the member."""
        data = self.data
        at = self.offsets[index]
        return data[at + 1], data[at + 2] * 256 + data[at + 3]

    def dynamic(self, index: int) -> tuple[int, str, str]:
        """The bootstrap method's index, name and descriptor of a call site or dynamic constant."""
        name, descriptor = self.name_and_type(self.second_index(index))
        return self.first_index(index), name, descriptor
