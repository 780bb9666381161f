"""Rewrites a cell that needs the constant pool, when it first runs.

Other threads may be running the same cell, so operands are written first and the handler last.
Threads that race write the same words, since a resolution has one outcome.
"""

from __future__ import annotations

from collections.abc import Callable

from jitvm.classfile import pool as tags
from jitvm.classfile.access import ACC_ABSTRACT, ACC_INTERFACE, ACC_PRIVATE, ACC_VOLATILE
from jitvm.classfile.opcodes import ARRAY_TYPES, OPCODE
from jitvm.interp.cells import CodeInfo, ReceiverCell, StaticCell, WideCell, handler_symbol
from jitvm.interp.forms import READ_AS, WRITTEN_AS
from jitvm.interp.generator.handler import handler_address
from jitvm.interp.generator.tables import Table, by_letter
from jitvm.interp.linking.files import WORD, File, has, letters, u1, u2
from jitvm.interp.linking.resolution import (
    FieldOutcome,
    is_any,
    named_in,
    primitive_class,
    resolve_call_quietly,
    resolve_class_quietly,
    resolve_field_quietly,
)
from jitvm.machine.kit import I32, I64, PTR, VOID, Kit, Value, View, routine
from jitvm.machine.layouts.metadata import Klass, Method
from jitvm.machine.layouts.threads import SLOT
from jitvm.machine.upcalls import upcall

_FIELD_OPCODES = ("getstatic", "putstatic", "getfield", "putfield")  # in the order of their numbers
_FIELD_HANDLERS = [
    {
        type_: handler_symbol(f"{mnemonic}.{form}{order}")
        for type_, form in (READ_AS if mnemonic[0] == "g" else WRITTEN_AS).items()
    }
    for mnemonic in _FIELD_OPCODES
    for order in ("", ".volatile")
]
_CONSTANT_HANDLERS = [{type_: handler_symbol(f"ldc.{form}") for type_, form in READ_AS.items()}]
_ELEMENT_LETTERS = [ord(ARRAY_TYPES.get(code, "\0")) for code in range(max(ARRAY_TYPES) + 1)]


class _Site:
    def __init__(self, method: View, cell: View, bci: Value) -> None:
        self.k, self.method, self.cell, self._bci = method.k, method, cell, bci
        self.file = File(method.holder)
        self.start = method.code_info.view(CodeInfo).bytecode + bci
        self.opcode = u1(self.start)
        is_narrow = self.is_("ldc", "newarray")
        self.index = self.k.select(is_narrow, u1(self.start + 1), u2(self.start + 1))

    def is_(self, *mnemonics: str) -> Value:
        return is_any(self.opcode, *mnemonics)

    def _ask(self, name: str, *words: Value) -> Value:
        answer = upcall(self.k, name, *words)
        with self.k.if_(self.k.thread.pending != 0):
            self.k.ret()
        return answer

    def or_ask(self, outcome: Value) -> Value:
        """Where the kernel has no outcome, the runtime has one or throws."""
        result = self.k.variable(outcome.bits())
        with self.k.if_(result.value == 0):
            result.value = self._ask("resolve_instruction", self.method, self._bci)
        return result.value

    def klass(self, index: Value) -> View:
        holder = self.method.holder
        klass = self.k.variable(resolve_class_quietly(self.k, holder, index.to(I64)))
        with self.k.if_(klass.value == 0):
            klass.value = self._ask("resolve_class_entry", holder, index).to(PTR)
        return klass.value.view(Klass)

    def member(self, resolve: Callable[..., Value]) -> Value:
        self.klass(self.file.first(self.index))
        return resolve(self.k, self.method, self.opcode.to(I64), self.index.to(I64))

    def become(self, form: Value | str) -> None:
        """Takes a form or its handler, and leaves the routine."""
        k = self.k
        address = handler_address(k, handler_symbol(form)) if isinstance(form, str) else form
        k.store(self.cell.address_of("handler"), address.to(I32), order="release")
        self.method.code_info.view(CodeInfo).unfused = 1
        k.ret()

    def become_if(self, condition: Value, form: str) -> None:
        with self.k.if_(condition):
            self.become(form)


def _constant(site: _Site) -> None:
    k, file, index = site.k, site.file, site.index
    slot, type_ = k.variable(k.load(I32, file.outcome(index))), k.variable(ord("L"), I32)
    with k.if_(file.tag(index) == tags.CLASS):
        mirror = site.klass(index).mirror
        slot.value = k.select(k.load(I32, mirror) != 0, mirror.to(I32), 0)
    with k.if_(file.tag(index) == tags.DYNAMIC):
        type_.value = u1(letters(file.referenced(index).descriptor))
    site.cell.operand = site.or_ask(slot.value)
    site.become(by_letter("constant_handlers", _CONSTANT_HANDLERS, type_.value))


def _field(site: _Site) -> None:
    k = site.k
    field = FieldOutcome(site.or_ask(site.member(resolve_field_quietly)).to(PTR))
    with k.if_(site.is_("getstatic", "putstatic")):
        site.cell.view(StaticCell).klass = field.holder
    site.cell.operand = k.load(I32, field.holder.field_offsets + field.member * WORD)
    type_ = u1(letters(site.file.referenced(site.index).descriptor))
    row = (site.opcode - OPCODE[_FIELD_OPCODES[0]]) * 2 + has(field.flags, ACC_VOLATILE).to(I32)
    site.become(by_letter("field_handlers", _FIELD_HANDLERS, type_, row))


def _class(site: _Site) -> None:
    k, klass = site.k, site.klass(site.index)
    is_refused = site.is_("new") & has(klass.access, ACC_ABSTRACT | ACC_INTERFACE)
    with k.if_(site.is_("multianewarray")):
        site.cell.view(WideCell).value = u1(site.start + 3)
    site.cell.operand = site.or_ask(k.select(~is_refused, klass, 0))
    for mnemonic in ("new", "checkcast", "instanceof"):
        site.become_if(site.is_(mnemonic), mnemonic)
    site.become("multianewarray")


def _array(site: _Site) -> None:
    k, component = site.k, site.k.variable(0, PTR)
    with k.if_(site.is_("newarray")):
        component.value = primitive_class(Table(k, "element_letters", _ELEMENT_LETTERS)[site.index])
    with k.else_():
        component.value = site.klass(site.index)
    site.cell.operand = site.or_ask(component.value.view(Klass).array_class)
    site.become("newarray")


def _call(site: _Site) -> None:
    """The runtime's outcome may have the root slot of an appendix in its high half."""
    k, cell, found = site.k, site.cell.view(ReceiverCell), site.k.variable(0, PTR)
    with k.if_(~site.is_("invokedynamic")):
        found.value = site.member(resolve_call_quietly)
    outcome = site.or_ask(found.value)
    target, appendix = outcome.to(I32).view(Method), outcome.unsigned_shift(32)
    cell.depth = (target.argument_slots - (appendix != 0).to(I32)) * SLOT
    with k.if_(site.is_("invokevirtual", "invokeinterface") & (appendix == 0)):
        _dispatched_call(site, target)
    cell.operand = target
    site.become_if(site.is_("invokestatic"), "invokestatic")
    with k.if_(site.is_("invokespecial")):
        constructs = site.file.referenced(site.index).is_initializer()
        site.become_if(constructs & (target.holder.superclass == 0), "invokespecial.object")
        # The verifier takes any object for an instance of an interface.
        in_interface = has(site.method.holder.access, ACC_INTERFACE)
        site.become_if(in_interface & ~constructs, "invokespecial.checked")
        site.become("invokespecial")
    site.become_if(appendix == 0, "invokedynamic")
    cell.extra = appendix
    site.become_if(site.is_("invokedynamic"), "invokedynamic.appendix")
    site.become("invokevirtual.appendix")


def _dispatched_call(site: _Site, target: View) -> None:
    k, cell, named = site.k, site.cell.view(ReceiverCell), named_in(site.file, site.index)
    in_itable = has(target.holder.access, ACC_INTERFACE) & ~has(target.access, ACC_PRIVATE)
    offset = target.vtable_offset
    cell.operand = k.select(offset != 0, offset, target.to(I32))
    # An itable has entries only for the interfaces that its class implements.
    is_checked = site.is_("invokeinterface") & ~(in_itable & (named == target.holder))

    def choose(trait: str) -> None:
        site.become_if(in_itable, "invokevirtual.itable" + trait)
        site.become_if(offset != 0, "invokevirtual.vtable" + trait)
        site.become("invokevirtual.direct" + trait)

    with k.if_(is_checked):
        cell.extra = named
        choose(".checked")
    choose("")


@routine(VOID, Method, ReceiverCell, I64, safepoint=True)
def quicken(k: Kit, method: View, cell: View, bci: Value) -> None:
    site = _Site(method, cell, bci)
    for mnemonics, rewrite in (
        (("ldc", "ldc_w", "ldc2_w"), _constant),
        (_FIELD_OPCODES, _field),
        (("new", "checkcast", "instanceof", "multianewarray"), _class),
        (("newarray", "anewarray"), _array),
    ):
        with k.if_(site.is_(*mnemonics)):
            rewrite(site)
    _call(site)
