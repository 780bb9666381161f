"""Emitted access to objects: narrow references, fields, elements and the write barrier."""

from __future__ import annotations

from jitvm.machine import addresses
from jitvm.machine.kit import F32, F64, I8, I16, I32, I64, PTR, REF, Kit, Value, View
from jitvm.machine.layouts.objects import ELEMENTS, TYPE_SIZES, ArrayHeader, Header

# How a field or an element lies in memory, by its descriptor's letter.
STORED_TYPES = {"Z": I8, "B": I8, "C": I16, "S": I16, "I": I32, "J": I64, "F": F32, "D": F64}
STORED_TYPES["L"] = I32


def widen(narrow: Value) -> Value:
    return (narrow.unsigned(I64) << addresses.REFERENCE_SHIFT).to(REF)


def narrow(reference: Value) -> Value:
    return reference.to(I64).binary("lshr exact", addresses.REFERENCE_SHIFT).to(I32)


def class_of(reference: Value) -> View:
    klass: View = reference.view(Header).klass
    return klass


def array_length(array: Value) -> Value:
    length: Value = array.view(ArrayHeader).length
    return length


def element_address(array: Value, type_: str, index: Value) -> Value:
    """The index is not negative."""
    return array + ELEMENTS + index.unsigned(I64) * TYPE_SIZES[type_]


def from_stored(type_: str, stored: Value) -> Value:
    if type_ == "L":
        return widen(stored)
    return stored.unsigned(I32) if type_ in "ZC" else stored.to(I32) if type_ in "BS" else stored


def to_stored(type_: str, value: Value) -> Value:
    return narrow(value) if type_ == "L" else value.to(STORED_TYPES[type_])


def _order(type_: str, order: str) -> str:
    """A reference must never be torn or read twice."""
    return order or ("unordered" if type_ == "L" else "")


def load_value(type_: str, address: Value, *, alias: str = "", order: str = "") -> Value:
    """Reads a field or an element as the operand stack holds it."""
    stored = address.k.load(STORED_TYPES[type_], address, alias=alias, order=_order(type_, order))
    return from_stored(type_, stored)


def store_value(
    type_: str,
    address: Value,
    value: Value,
    *,
    alias: str = "",
    order: str = "",
    fresh: bool = False,
) -> None:
    """Writes a field, an element or a root. A store into a `fresh`, young object needs no card."""
    address.k.store(address, to_stored(type_, value), alias=alias, order=_order(type_, order))
    if type_ == "L" and not fresh:
        mark_card(address)


def card_of(address: Value) -> Value:
    return (address.to(I64).unsigned_shift(addresses.CARD_SHIFT) + addresses.CARD_TABLE).to(PTR)


def mark_card(address: Value) -> None:
    """The card is that of the very slot, for objects and arrays alike."""
    dirty_card(card_of(address))


def dirty_card(card: Value) -> None:
    card.k.store(card, card.k.typed(I8, addresses.CARD_DIRTY), alias="card")


def mark_cards(start: Value, size: Value) -> None:
    """For a range that is not empty."""
    k, first = start.k, card_of(start)
    mark_card(start)
    mark_card(start + size - 1)
    with k.if_(size > 1 << addresses.CARD_SHIFT):
        k.fill(first, card_of(start + size - 1) - first, addresses.CARD_DIRTY)


def known_field(k: Kit, holder: Value, name: str) -> Value:
    """The address of a Java field whose offset Globals holds under this name."""
    offset: Value = getattr(k.globals, name)
    return holder + offset
