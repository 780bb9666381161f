"""Reads class files in place. A *text* is the address of a two-byte length and that many bytes.

Only `outline_file` meets files that may be damaged. All else trusts what it has accepted.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from jitvm.classfile import pool as tags
from jitvm.classfile.access import ACC_STATIC
from jitvm.interp.file_index import FileIndex, Outline
from jitvm.interp.generator.tables import Table
from jitvm.machine.kit import I1, I8, I16, I32, I64, PTR, Kit, Value, View, external, routine
from jitvm.machine.layouts.metadata import Klass, Method
from jitvm.machine.layouts.objects import TYPE_SIZES

WORD = 4
MISSING = -1  # as the number of a member
_POOL_START, _MEMBER_HEADER, _ATTRIBUTE_HEADER = 10, 6, 6
_SCATTER = 0x9E37_79B1

memcmp = external("memcmp", I32, PTR, PTR, I64)


def number(address: Value, type_: str, *, signed: bool = True) -> Value:
    """A big-endian number, as at least 32 bits."""
    value = address.k.load(type_, address, align=1)
    if type_ != I8:
        value = address.k.intrinsic("bswap", type_, value)
    return value if type_ == I64 else value.to(I32) if signed else value.unsigned(I32)


def u1(address: Value) -> Value:
    return number(address, I8, signed=False)


def u2(address: Value) -> Value:
    return number(address, I16, signed=False)


def has(bits: Value, flags: int) -> Value:
    return bits & flags != 0


def letters(text: Value) -> Value:
    return text + 2


@routine(I1, PTR, PTR)
def same_text(k: Kit, one: Value, other: Value) -> Value:
    with k.if_(u2(one) != u2(other)):
        k.ret(0)
    return memcmp(k, letters(one), letters(other), u2(one).to(I64)) == 0


def is_text(text: Value, wanted: str) -> Value:
    return same_text(text.k, text, text.k.string(len(wanted).to_bytes(2) + wanted.encode()))


@routine(I32, PTR, I32, I32, attributes="noinline")
def hash_bytes(k: Kit, start: Value, length: Value, seed: Value) -> Value:
    code = k.variable(seed)
    with k.range(0, length) as at:
        code.value = code.value * 31 + u1(start + at)
    mixed = code.value * _SCATTER
    return mixed ^ mixed.unsigned_shift(15)


class Signature:
    """A member's name and descriptor."""

    def __init__(self, name: Value, descriptor: Value) -> None:
        self.name, self.descriptor = name, descriptor

    def hash(self) -> Value:
        k, name, descriptor = self.name.k, self.name, self.descriptor
        return hash_bytes(k, letters(descriptor), u2(descriptor), hash_text(name))

    def is_initializer(self) -> Value:
        return u1(letters(self.name)) == ord("<")


def hash_text(text: Value) -> Value:
    return hash_bytes(text.k, letters(text), u2(text), 0)


class File:
    """The file of a class that has one."""

    def __init__(self, klass: View) -> None:
        self.k, self.klass, self.index = klass.k, klass, klass.index.view(FileIndex)
        self.outline: View = self.index.outline
        self.data: Value = self.index.data

    def entry(self, index: Value) -> Value:
        """The address of its tag."""
        return self.data + self.outline.starts[index]  # type: ignore[no-any-return]

    def tag(self, index: Value) -> Value:
        return u1(self.entry(index))

    def first(self, index: Value) -> Value:
        return u2(self.entry(index) + 1)

    def text(self, index: Value) -> Value:
        return self.entry(index) + 1

    def this_index(self) -> Value:
        return u2(self.data + self.outline.pool_end + 2)

    def name(self) -> Value:
        return self.text(self.first(self.this_index()))

    def major(self) -> Value:
        return u2(self.data + 6)

    def outcome(self, index: Value) -> Value:
        """The address of the entry's word."""
        return self.index.outcomes + index * WORD  # type: ignore[no-any-return]

    def _signature(self, pair: Value) -> Signature:
        return Signature(self.text(u2(pair)), self.text(u2(pair + 2)))

    def referenced(self, index: Value) -> Signature:
        """Of a reference to a member, or of a dynamic constant."""
        return self._signature(self.entry(u2(self.entry(index) + 3)) + 1)

    # Members are numbered through the fields and then the methods.

    def flags(self, member: Value) -> Value:
        return u2(self.entry(self.outline.pool_count + member))

    def signature(self, member: Value) -> Signature:
        return self._signature(self.entry(self.outline.pool_count + member) + 2)

    def method(self, member: Value) -> View:
        offset = (member - self.outline.field_count) * Method.SIZE
        return (self.klass.methods + offset).view(Method)  # type: ignore[no-any-return]

    def member_of(self, method: Value) -> Value:
        position: Value = (method - self.klass.methods).to(I32) // Method.SIZE
        fields: Value = self.outline.field_count
        return position + fields

    def attribute(self, member: Value, name: str) -> Value:
        """The contents of its first attribute of this name, or null."""
        k, table = self.k, self.entry(self.outline.pool_count + member) + _MEMBER_HEADER
        at, found = k.variable(table + 2), k.variable(0, PTR)
        with k.range(0, u2(table)):
            with k.if_((found.value == 0) & is_text(self.text(u2(at.value)), name)):
                found.value = at.value + _ATTRIBUTE_HEADER
            at.value += number(at.value + 2, I32) + _ATTRIBUTE_HEADER
        return found.value


@contextmanager
def each_type(descriptor: Value) -> Iterator[tuple[Value, Value]]:
    """Gives the address of each type in a descriptor, and of its letter after any dimensions."""
    k, end = descriptor.k, letters(descriptor) + u2(descriptor)
    at = k.variable(letters(descriptor))

    def skip(goes_on: bool, letter: str) -> None:
        with k.while_(lambda: at.value + 1 < end) as loop:
            is_it = u1(at.value) == ord(letter)
            loop.exit_if(~is_it if goes_on else is_it)
            at.value += 1

    with k.while_(lambda: at.value < end):
        start = at.value
        with k.if_((u1(start) != ord("(")) & (u1(start) != ord(")"))):
            skip(True, "[")
            element = at.value
            yield start, element
            with k.if_(u1(element) == ord("L")):
                skip(False, ";")
        at.value += 1


class _Scanner:
    """It leaves the routine with 0 when the file ends too soon."""

    def __init__(self, k: Kit, data: Value, size: Value, outline: View) -> None:
        self.k, self._data, self._size, self._outline = k, data, size, outline
        self.at = k.variable(_POOL_START - 2)

    def refuse_if(self, condition: Value) -> None:
        with self.k.if_(condition, likely=False):
            self.k.ret(0)

    def take(self, size: Value | int) -> Value:
        start = self.at.value
        self.at.value += size.unsigned(I64) if isinstance(size, Value) else size
        self.refuse_if(self.at.value > self._size)
        return self._data + start

    def pool(self) -> None:
        k, outline = self.k, self._outline
        outline.pool_count = count = u2(self.take(2))
        index = k.variable(1, I32)
        with k.while_(lambda: index.value < count):
            outline.starts[index.value] = self.at.value
            tag = u1(self.take(1))
            with k.if_(tag == tags.UTF8):
                self.take(u2(self.take(2)))
            with k.else_():
                size = Table(k, "entry_sizes", tags.SIZES)[tag]
                self.refuse_if(size == 0)
                self.take(size - 1)
            index.value += 1 + ((tag == tags.LONG) | (tag == tags.DOUBLE)).to(I32)
        outline.pool_end = self.at.value

    def _text(self, index: Value) -> Value:
        self.refuse_if(index >= self._outline.pool_count)
        entry: Value = self._data + self._outline.starts[index]
        self.refuse_if((entry == self._data) | (u1(entry) != tags.UTF8))
        return entry + 1

    def attributes(self) -> None:
        with self.k.range(0, u2(self.take(2))):
            self.take(number(self.take(_ATTRIBUTE_HEADER) + 2, I32))

    def _count_static(self, descriptor: Value, attributes: Value) -> None:
        k, outline, letter = self.k, self._outline, u1(letters(descriptor))
        outline.has_constants |= attributes
        with k.if_((letter == ord("L")) | (letter == ord("["))):
            outline.static_references += 1
        with k.else_():
            sizes = [TYPE_SIZES.get(chr(code), WORD) for code in range(256)]
            outline.static_size += Table(k, "sizes_by_letter", sizes)[letter]

    def members(self, first: Value, *, are_fields: bool) -> tuple[Value, Value]:
        """Their count, and that of the types in the descriptors of methods."""
        k, count = self.k, u2(self.take(2))
        types = k.variable(0, I32)
        with k.range(first, first + count) as position:
            self._outline.starts[position] = self.at.value
            header = self.take(_MEMBER_HEADER)
            self._text(u2(header + 2))
            descriptor = self._text(u2(header + 4))
            self.attributes()
            if are_fields:
                with k.if_(has(u2(header), ACC_STATIC)):
                    self._count_static(descriptor, u2(header + _MEMBER_HEADER))
            else:
                with each_type(descriptor):
                    types.value += 1
        return count, types.value


@routine(I64, PTR, I64, Outline)
def outline_file(k: Kit, data: Value, size: Value, outline: View) -> Value:
    """Fills a zeroed outline with room for all its starts. Returns its size, or 0 for damage."""
    scanner = _Scanner(k, data, size, outline)
    scanner.pool()
    scanner.take(6)  # the flags, the class and its superclass
    scanner.take(u2(scanner.take(2)) * 2)
    entries: Value = outline.pool_count
    fields, _ = scanner.members(entries, are_fields=True)
    methods, types = scanner.members(entries + fields, are_fields=False)
    outline.field_count, outline.method_count = fields, methods
    outline.attributes_at = scanner.at.value
    scanner.attributes()
    outline.end = scanner.at.value
    buckets = k.variable(1, I32)
    with k.while_(lambda: buckets.value * 2 < (fields + methods) * 3 + 1):
        buckets.value *= 2
    outline.members_mask = buckets.value - 1
    words = entries + fields + buckets.value
    outline.tables_size = methods * (Method.SIZE + 2) + words * WORD + types
    return ((entries + fields + methods) * WORD + Outline.SIZE).to(I64)


@contextmanager
def each_bucket(file: File, code: Value) -> Iterator[Value]:
    """The addresses to try for a hash, without end. The table is never full."""
    bucket = file.k.variable(code)
    with file.k.loop():
        yield file.index.members + (bucket.value & file.outline.members_mask) * WORD
        bucket.value += 1


@routine(I32, Klass, PTR, PTR, I32, attributes="noinline")
def find_member(k: Kit, klass: View, name: Value, descriptor: Value, code: Value) -> None:
    """The number of the member that the class declares, given the signature's hash."""
    with k.if_(klass.index == 0):
        k.ret(MISSING)
    file = File(klass)
    with each_bucket(file, code) as bucket:
        member = k.load(I32, bucket) - 1
        with k.if_(member == MISSING):
            k.ret(MISSING)
        own = file.signature(member)
        with k.if_(same_text(k, own.name, name)), k.if_(same_text(k, own.descriptor, descriptor)):
            k.ret(member)


class Search:
    """One signature, to be looked for in several classes."""

    def __init__(self, signature: Signature) -> None:
        self._words = signature.name, signature.descriptor, signature.hash()

    def member_in(self, klass: Value) -> Value:
        return find_member(klass.k, klass, *self._words)

    @contextmanager
    def if_method_in(self, klass: View) -> Iterator[View]:
        member = self.member_in(klass)
        with klass.k.if_(member != MISSING):
            yield File(klass).method(member)


@routine(I64, Klass, PTR, PTR)
def find_method_index(k: Kit, klass: View, name: Value, descriptor: Value) -> Value:
    """For Python. It is negative unless the class declares the method."""
    member = Search(Signature(name, descriptor)).member_in(klass)
    fields: Value = File(klass).outline.field_count
    return (member - fields).to(I64)


@contextmanager
def each_ancestor(klass: Value) -> Iterator[View]:
    """The class, unless it is null, and then its superclasses."""
    current = klass.k.variable(klass)
    with klass.k.while_(lambda: current.value != 0):
        ancestor = current.value.view(Klass)
        yield ancestor
        current.value = ancestor.superclass
