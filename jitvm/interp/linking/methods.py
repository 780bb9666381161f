"""Lays out a class's methods: their structures, its table of members, and its vtable."""

from __future__ import annotations

from jitvm.classfile.access import (
    ACC_FINAL,
    ACC_INTERFACE,
    ACC_PRIVATE,
    ACC_PROTECTED,
    ACC_PUBLIC,
    ACC_STATIC,
)
from jitvm.classfile.descriptors import PRIMITIVE_NAMES, kind_of
from jitvm.interp.generator.handler import handler_address
from jitvm.interp.generator.tables import Table
from jitvm.interp.linking.files import (
    WORD,
    File,
    Search,
    each_ancestor,
    each_bucket,
    each_type,
    has,
    hash_text,
    is_text,
    u1,
)
from jitvm.kernel.frame_traits import BUILDS_THROWABLE
from jitvm.machine.kit import I8, I32, I64, PTR, Kit, Value, View, routine
from jitvm.machine.layouts.metadata import HIDDEN_CLASS, HIDDEN_FRAME, Klass, Method

_OPEN = ACC_PUBLIC | ACC_PROTECTED
_KINDS = [ord(kind_of(chr(c)) if chr(c) in PRIMITIVE_NAMES else "L") for c in range(256)]


@routine(PTR, Method, Klass, I64, PTR, PTR, attributes="noinline")
def start_method(
    k: Kit, method: View, holder: View, access: Value, descriptor: Value, kinds: Value
) -> Value:
    """Fills a zeroed Method, and its `argument_kinds` at `kinds`. Returns where those end."""
    method.holder, method.access, method.argument_kinds = holder, access, kinds
    method.entry = k.symbol("enter_interpreter")
    method.interpreter_entry = method.body_entry = handler_address(k, "enter_unprepared")
    # Each type is written when the next is met, so the receiver is first and the result left over.
    last = k.variable(k.select(has(access, ACC_STATIC), k.typed(I32, 0), ord("L")))
    end = k.variable(kinds)
    with each_type(descriptor) as (start, _):
        with k.if_(last.value != 0):
            kind = Table(k, "kinds_of_types", _KINDS)[last.value]
            k.store(end.value, kind.to(I8))
            end.value += 1
            method.argument_slots += 1 + ((kind == ord("J")) | (kind == ord("D"))).to(I32)
        last.value = u1(start)
    method.return_type = k.select(last.value != ord("["), last.value, ord("L"))
    return end.value + 1


def _assign_slot(file: File, method: View, search: Search) -> None:
    """Methods share a slot only if the same methods can override both (JVMS 5.4.5)."""
    k, klass = file.k, file.klass

    def is_overridable(above: View) -> Value:
        is_near: Value = File(above.holder).index.package == file.index.package
        return ~has(above.access, ACC_STATIC | ACC_PRIVATE) & (has(above.access, _OPEN) | is_near)

    with each_ancestor(klass.superclass) as ancestor, search.if_method_in(ancestor) as above:
        overrides, offset = is_overridable(above), above.vtable_offset
        with k.if_(overrides & has(above.access, ACC_FINAL)):
            k.ret(above)
        with k.if_(offset != 0):
            inherited = k.load(I32, klass.superclass + offset).view(Method)
            with k.if_(overrides | is_overridable(inherited)):
                k.store(klass + offset, method.to(I32))
            with k.if_(overrides & (has(above.access, _OPEN) == has(method.access, _OPEN))):
                method.vtable_offset = offset
    with k.if_(has(method.access | klass.access, ACC_FINAL)):
        method.vtable_offset = 0
    with k.else_(), k.if_(method.vtable_offset == 0):
        method.vtable_offset = offset = klass.vtable_length * WORD + Klass.vtable.offset
        k.store(klass + offset, method.to(I32))
        klass.vtable_length += 1


def _enter_member(file: File, member: Value) -> None:
    k, done = file.k, file.k.label()
    with each_bucket(file, file.signature(member).hash()) as bucket:
        with k.if_(k.load(I32, bucket) == 0):
            k.store(bucket, member + 1)
            k.jump(done)
    k.start(done)


@routine(Method, Klass, PTR)
def lay_out_methods(k: Kit, klass: View, tables: Value) -> int:
    """The vtable is the superclass's so far, with room for a slot for each method.

    Returns a final method that the class would override, or 0.
    """
    file = File(klass)
    index, outline = file.index, file.outline
    fields, count = outline.field_count, outline.method_count
    klass.methods, klass.method_count = tables, count
    index.outcomes = tables + count * Method.SIZE
    index.field_holders = index.outcomes + outline.pool_count * WORD
    index.members = index.field_holders + fields * WORD
    index.name_hash = hash_text(file.name())
    with k.range(0, fields) as member:
        k.store(index.field_holders + member * WORD, klass.to(I32))
    with k.range(0, fields + count) as member:
        _enter_member(file, member)

    kinds = k.variable(index.members + (outline.members_mask + 1) * WORD)
    hidden = has(klass.traits, HIDDEN_CLASS).to(I32) * HIDDEN_FRAME
    with k.range(fields, fields + count) as member:
        method, signature = file.method(member), file.signature(member)
        access = k.select(~is_text(signature.name, "<clinit>"), file.flags(member), ACC_STATIC)
        described = access.to(I64), signature.descriptor, kinds.value
        kinds.value = start_method(k, method, klass, *described)
        builds = is_text(signature.name, "<init>") | is_text(signature.name, "fillInStackTrace")
        method.traits = hidden | builds.to(I32) * BUILDS_THROWABLE
        is_virtual = ~has(access, ACC_STATIC | ACC_PRIVATE) & ~signature.is_initializer()
        with k.if_(is_virtual & ~has(klass.access, ACC_INTERFACE)):
            _assign_slot(file, method, Search(signature))
    return 0
