"""Python's way to the kernel's routines that read class files (interp/linking)."""

from __future__ import annotations

from ctypes import PYFUNCTYPE, addressof, c_char, c_char_p, c_int64

from jitvm.classfile.errors import truncated
from jitvm.classfile.reader import ClassFile
from jitvm.classfile.text import encode_modified_utf8
from jitvm.interp.file_index import FileIndex, Outline
from jitvm.machine import memory

_LONGEST_TEXT = 0xFFFF
_POOL_COUNT, _SMALLEST_MEMBER = slice(8, 10), 8


class Linking:
    """None of the routines reaches a safepoint, and all are too short to release the GIL for."""

    def __init__(self, symbols: dict[str, int]) -> None:
        words = PYFUNCTYPE(c_int64, c_int64, c_int64, c_int64)
        self.lay_out_methods = words(symbols["lay_out_methods"])
        self.lay_out_fields = PYFUNCTYPE(None, *[c_int64] * 5)(symbols["lay_out_fields"])
        self.prepare_body = words(symbols["prepare_body"])
        self.settle_outcome = words(symbols["settle_outcome"])
        self.resolve_class = words(symbols["resolve_class_quietly"])
        self.resolve_field = words(symbols["resolve_field_quietly"])
        self.resolve_call = words(symbols["resolve_call_quietly"])
        self.outline_file = PYFUNCTYPE(c_int64, c_char_p, c_int64, c_int64)(symbols["outline_file"])
        finder = PYFUNCTYPE(c_int64, c_int64, c_char_p, c_char_p)
        self.find_method_index = finder(symbols["find_method_index"])
        self.lookup_method = finder(symbols["lookup_method"])
        test = PYFUNCTYPE(c_int64, *[c_int64] * 4, c_char_p)
        self.is_accessible = test(symbols["is_accessible"])


def as_text(text: str) -> bytes:
    """As in a class file. One that is too long for that becomes empty, which no member's is."""
    data = encode_modified_utf8(text)
    return len(data).to_bytes(2) + data if len(data) <= _LONGEST_TEXT else bytes(2)


class OutlinedFile:
    """A class file that has no class yet."""

    __slots__ = ("file", "outline", "outline_bytes", "address")

    def __init__(self, linking: Linking, data: bytes, file: ClassFile | None, address: int) -> None:
        """`file` is given if it has been read already, and `address` if it lies in the image."""
        starts = int.from_bytes(data[_POOL_COUNT]) + len(data) // _SMALLEST_MEMBER + 1
        buffer = bytearray(Outline.SIZE + starts * Outline.starts.size)
        self.outline = Outline(addressof(c_char.from_buffer(buffer)))
        size = linking.outline_file(data, len(data), self.outline)
        if not size:
            ClassFile(data)  # which words the refusal
            raise truncated()
        self.outline_bytes = memoryview(buffer)[:size]
        self.file = file or _read(data, self.outline)
        self.address = address or memory.address_of(c_char_p(data))


def _read(data: bytes, outline: Outline) -> ClassFile:
    fields = outline.pool_count
    methods = fields + outline.field_count
    starts = outline.starts[: methods + outline.method_count].tolist()
    parts = starts[:fields], starts[fields:methods], starts[methods:]
    return ClassFile(data, (*parts, outline.pool_end, outline.attributes_at, outline.end))


def indexed_file(index: FileIndex) -> ClassFile:
    return _read(memory.read(index.data, index.size), index.outline)
