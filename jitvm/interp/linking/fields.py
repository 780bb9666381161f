"""Places a class's fields: those of an instance after its superclass's, the others in spaces."""

from __future__ import annotations

from jitvm.classfile.access import ACC_STATIC
from jitvm.interp.generator.tables import Table
from jitvm.interp.linking.files import WORD, File, has, is_text, letters, u1
from jitvm.machine.kit import I32, I64, VOID, Kit, Value, View, routine
from jitvm.machine.layouts.metadata import Klass
from jitvm.machine.layouts.objects import OBJECT_ALIGNMENT, TYPE_SIZES, Header

# The sorts of field, in the order in which they are placed, and their sizes.
_SORTS = ("JD", "L[", "IF", "CS", "ZB")
_SIZES = [TYPE_SIZES[sort[0]] for sort in _SORTS]
_REFERENCES, _INTS, _ELSEWHERE = _SORTS.index("L["), _SORTS.index("IF"), len(_SORTS)
_SORT_BY_LETTER = [
    next((number for number, sort in enumerate(_SORTS) if chr(code) in sort), _INTS)
    for code in range(256)
]
_HIGHEST_BIT = 62  # of `Klass.reference_bits`


@routine(I32, Klass, I32, I32, attributes="noinline")
def _sort_of(k: Kit, klass: View, field: Value, static: Value) -> Value:
    """`static` is the flag or 0. After the file's fields come the VM's own, which are ints."""
    file = File(klass)
    with k.if_(field >= file.outline.field_count):
        k.ret(k.select(static == 0, k.typed(I32, _INTS), _ELSEWHERE))
    letter = u1(letters(file.signature(field).descriptor))
    sort = Table(k, "sorts_of_fields", _SORT_BY_LETTER)[letter]
    return k.select(file.flags(field) & ACC_STATIC == static, sort, _ELSEWHERE)


@routine(I32, Klass, I32, I32, I32, I32, attributes="noinline")
def _pack(k: Kit, klass: View, count: Value, static: Value, sorts: Value, start: Value) -> Value:
    """Places the fields whose sort's bit is set, the largest that is aligned first.

    Returns their end.
    """
    cursors, end = k.allocate(f"[{len(_SORTS)} x i32]"), k.variable(start)
    k.fill(cursors, len(_SORTS) * WORD)
    sizes = Table(k, "sizes_of_fields", _SIZES)
    with k.loop():
        chosen = k.variable(_ELSEWHERE, I32)
        with k.range(0, k.typed(I32, len(_SORTS))) as sort:
            field = k.variable(
                k.select(has(sorts >> sort, 1), k.load(I32, cursors + sort * WORD), count)
            )
            with k.while_(lambda: field.value < count) as search:
                search.exit_if(_sort_of(k, klass, field.value, static) == sort)
                field.value += 1
            k.store(cursors + sort * WORD, field.value)
            with k.if_(field.value < count):
                with k.if_(chosen.value == _ELSEWHERE):
                    chosen.value = sort
                size = sizes[chosen.value]
                with k.if_((end.value & size - 1 != 0) & (sizes[sort] != size)):
                    chosen.value = sort
        with k.if_(chosen.value == _ELSEWHERE):
            k.ret(end.value)
        size, cursor = sizes[chosen.value], cursors + chosen.value * WORD
        offset, next_field = (end.value + size - 1) & -size, k.load(I32, cursor)
        k.store(klass.field_offsets + next_field * WORD, offset)
        k.store(cursor, next_field + 1)
        end.value = offset + size
    return end.value


def _trace(klass: View, offset: Value) -> None:
    k, bit = klass.k, offset // WORD
    k.store(klass.reference_offsets + klass.reference_count * WORD, offset)
    klass.reference_count += 1
    mask = k.select(bit <= _HIGHEST_BIT, k.typed(I64, 1) << bit.to(I64), -1)
    klass.reference_bits |= mask


@routine(VOID, Klass, I64, I64, I64, I64)
def lay_out_fields(
    k: Kit, klass: View, injected: Value, table: Value, statics: Value, roots: Value
) -> None:
    """`table` has a word for each field, and then for each reference that an instance may have."""
    file, superclass = File(klass), klass.superclass
    declared = file.outline.field_count
    count, start = declared + injected.to(I32), k.variable(Header.SIZE, I32)
    klass.field_offsets = table
    klass.reference_offsets = table + count.to(I64) * WORD
    with k.if_(superclass != 0):
        start.value = superclass.fields_end
        with k.range(0, superclass.reference_count) as index:
            _trace(klass, k.load(I32, superclass.reference_offsets + index * WORD))
    _pack(k, klass, count, ACC_STATIC, ~(1 << _REFERENCES), statics.to(I32))
    _pack(k, klass, count, ACC_STATIC, 1 << _REFERENCES, roots.to(I32))
    klass.fields_end = end = _pack(k, klass, count, 0, -1, start.value)
    klass.instance_size = (end + OBJECT_ALIGNMENT - 1) & -OBJECT_ALIGNMENT
    is_reference = is_text(file.name(), "java/lang/ref/Reference")
    with k.range(0, declared) as field, k.if_(_sort_of(k, klass, field, 0) == _REFERENCES):
        with k.if_(~(is_reference & is_text(file.signature(field).name, "referent"))):
            _trace(klass, k.load(I32, klass.field_offsets + field * WORD))
