"""Gives a method its cells, at its first call. They lie in its group's room."""

from __future__ import annotations

from jitvm.classfile.access import ACC_ABSTRACT, ACC_NATIVE, ACC_STATIC, ACC_SYNCHRONIZED
from jitvm.classfile.opcodes import OPCODE
from jitvm.interp.cells import NEVER_HOT, Catch, Cell, CodeInfo, handler_symbol
from jitvm.interp.file_index import PRIVILEGED, SPECIAL
from jitvm.interp.forms import READ_AS, return_form
from jitvm.interp.generator.handler import handler_address
from jitvm.interp.generator.tables import by_letter
from jitvm.interp.linking.files import File, has, letters, number, u1, u2
from jitvm.interp.linking.translator import find_unit, measure_cells, write_cells
from jitvm.machine.kit import I32, I64, PTR, Global, Kit, Value, View, routine
from jitvm.machine.layouts.metadata import Method
from jitvm.machine.layouts.threads import CELL, SLOT, Frame
from jitvm.machine.struct import Field, Struct
from jitvm.machine.system import acquire_lock, release_lock

_SPARE_SLOTS = 2  # for an appendix, or a native's result
_NATIVE_UNITS = 2  # a call of `Method.native`, and a return
_CODE_HEADER, _HANDLER_ROW = 8, 8
_RETURNS = [
    {type_: handler_symbol(return_form(type_, locked)) for type_ in "ZBCSIJFDLV"}
    for locked in (False, True)
]
_ACCESSORS = [{type_: f"enter_accessor:{read}" for type_, read in READ_AS.items()}]


class PreparationLock(Struct):
    word = Field("u32")


_LOCK = Global("preparation_lock", PreparationLock)  # never held across a safepoint


class _Code:
    """A Code attribute."""

    def __init__(self, start: Value) -> None:
        self.max_stack, self.max_locals = u2(start), u2(start + 2)
        self.length, self.bytecode = number(start + 4, I32), start + _CODE_HEADER
        table = self.bytecode + self.length
        self.handler_count, self.handlers = u2(table), table + 2


def _return_handler(method: View) -> Value:
    locked = has(method.access, ACC_SYNCHRONIZED).to(I32)
    return by_letter("return_handlers", _RETURNS, method.return_type, locked)


def _take_room(method: View, units: Value, catch_count: Value) -> Value:
    """Sets up the method's tables, and returns its cells. Without room, it leaves the routine."""
    k, group = method.k, method.holder.group
    cells = group.room
    info = (cells + units * CELL).view(CodeInfo)
    catches = info + CodeInfo.SIZE + ((units * 2 + 3) & -4)
    bci_map = catches + catch_count * Catch.SIZE
    size = (bci_map + units * 2 - cells + 7) & -8
    with k.if_(cells + size > group.room_end):
        k.ret(size)
    group.room = cells + size
    info.length, info.catches, info.catch_count, info.unfused = units, catches, catch_count, 1
    method.bci_map, method.code_info = bci_map, info
    return cells  # type: ignore[no-any-return]


def _set_frame(method: View, max_locals: Value, max_stack: Value | int) -> None:
    method.max_locals = max_locals
    method.frame_size = (max_locals + max_stack + _SPARE_SLOTS) * SLOT + Frame.SIZE


def _wrap_native(method: View) -> Value:
    k = method.k
    cells = _take_room(method, k.typed(I32, _NATIVE_UNITS), k.typed(I32, 0))
    cells.view(Cell).handler = handler_address(k, "call_native")
    (cells + CELL).view(Cell).handler = _return_handler(method)
    _set_frame(method, method.argument_slots, 0)
    method.threshold = NEVER_HOT
    return cells


def _translate(file: File, method: View, code: _Code) -> Value:
    k, source = file.k, (code.bytecode, code.length.to(I64))
    units = measure_cells(k, *source).to(I32)
    cells = _take_room(method, units, code.handler_count)
    info, bci_map = method.code_info.view(CodeInfo), method.bci_map
    info.bytecode = code.bytecode
    pool = file.data, file.outline.starts.address
    write_cells(k, *source, *pool, _return_handler(method).to(I64), cells, bci_map, info)
    _set_frame(method, code.max_locals, code.max_stack)
    with k.range(0, code.handler_count) as index:
        row = code.handlers + index * _HANDLER_ROW
        catch = (info.catches + index * Catch.SIZE).view(Catch)
        catch.start, catch.end, catch.target = (
            cells + find_unit(k, bci_map, units, u2(row + at)) * CELL for at in (0, 2, 4)
        )
        catch.class_index = u2(row + 6)
    return cells


def _entry(file: File, method: View, code: _Code) -> Value:
    """An accessor is aload_0, getfield and a return of the field's own type."""
    k, bytecode = file.k, code.bytecode
    entry = k.variable(handler_address(k, "enter_bytecode"))
    is_getter = (method.argument_slots == 1) & ~has(method.access, ACC_STATIC)
    with k.if_(is_getter & (code.length == 5) & (code.handler_count == 0)):
        returns = (u1(bytecode + 4) >= OPCODE["ireturn"]) & (u1(bytecode + 4) <= OPCODE["areturn"])
        with k.if_(returns & (u2(bytecode) == OPCODE["aload_0"] << 8 | OPCODE["getfield"])):
            type_ = u1(letters(file.referenced(u2(bytecode + 2)).descriptor))
            with k.if_(k.select(type_ != ord("["), type_, ord("L")) == method.return_type):
                entry.value = by_letter("accessor_entries", _ACCESSORS, type_).to(PTR)
    return entry.value


@routine(I64, Method, attributes="noinline")
def _prepare_locked(k: Kit, method: View) -> int:
    with k.if_(method.cells != 0):
        k.ret(0)
    file, entry = File(method.holder), k.variable(handler_address(k, "enter_bytecode"))
    start = file.attribute(file.member_of(method), "Code")
    with k.if_(start == 0):
        method.cells = _wrap_native(method)
    with k.else_():
        code = _Code(start)
        method.cells = _translate(file, method, code)
        entry.value = _entry(file, method, code)
    with k.if_(has(method.access, ACC_SYNCHRONIZED)):
        entry.value = handler_address(k, "enter_synchronized")
    method.body_entry = entry.value
    unprepared = handler_address(k, "enter_unprepared").to(I32)
    k.compare_exchange(method.address_of("interpreter_entry"), unprepared, entry.value.to(I32))
    return 0


@routine(I64, Method, PTR, I64)
def prepare_body(k: Kit, method: View, room: Value, size: Value) -> Value:
    """Returns 0, or the bytes that it needs as a new room. The method's class is linked."""
    acquire_lock(k, _LOCK(k))
    with k.if_(size != 0):
        method.holder.group.room, method.holder.group.room_end = room, room + size
    needed = _prepare_locked(k, method)
    release_lock(k, _LOCK(k))
    return needed


@routine(I64, Method)
def prepare_plain_method(k: Kit, method: View) -> Value:
    """Returns 0 unless the runtime must see to the method."""
    file = File(method.holder)
    with k.if_(has(method.access, ACC_NATIVE | ACC_ABSTRACT) | has(file.index.traits, SPECIAL)):
        k.ret(1)
    with k.if_(has(file.index.traits, PRIVILEGED)):
        with k.if_(file.attribute(file.member_of(method), "RuntimeVisibleAnnotations") != 0):
            k.ret(1)
    return prepare_body(k, method, 0, 0)
