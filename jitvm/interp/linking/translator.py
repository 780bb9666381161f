"""Translates bytecode, which has been verified or is trusted, into cells."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from jitvm.bytecode.forms import FORMS
from jitvm.classfile import opcodes, pool
from jitvm.classfile.opcodes import FORMATS, LENGTHS, MNEMONICS, OPCODE
from jitvm.interp.cells import (
    Case,
    Cell,
    CodeInfo,
    LoopCell,
    SwitchCell,
    WideCell,
    handler_symbol,
    layout_of,
    size_of,
)
from jitvm.interp.forms import RESOLVED_LATE, SHARED
from jitvm.interp.generator.handler import handler_address
from jitvm.interp.generator.jumps import case_at
from jitvm.interp.generator.tables import Table
from jitvm.interp.linking.files import number
from jitvm.machine.kit import I8, I16, I32, I64, PTR, VOID, Kit, Value, View, routine
from jitvm.machine.layouts.threads import CELL

_JUMP_FORMATS = (opcodes.BRANCH, opcodes.BRANCH_WIDE)
_FORMAT_NUMBERS = {name: n for n, name in enumerate(dict.fromkeys(FORMATS))}
_LOOP_SIZE = size_of(LoopCell)


class _Row(NamedTuple):
    """What is known of an opcode ahead."""

    length: int
    format: int
    handler: str | int  # 0 for a return, whose handler depends on the method
    backward: str | int  # the handler of a jump that leads backwards, if it counts
    size: int
    is_late: int
    low: int  # the halves of what the opcode implies
    high: int


def _row(opcode: int) -> _Row:
    meaning, implied = FORMS[opcode]
    form = SHARED.get(meaning, meaning)
    if meaning == "ldc":
        form = "ldc.J" if MNEMONICS[opcode] == "ldc2_w" else "ldc.L"
    elif meaning == "switch":
        form = "switch." + MNEMONICS[opcode].removesuffix("switch")
    is_late = meaning in RESOLVED_LATE
    has_own = not meaning.endswith("return") and meaning != "wide"
    loops = FORMATS[opcode] in _JUMP_FORMATS and meaning != "jsr"
    packing = {"fconst": "<f4x", "dconst": "<d"}.get(meaning, "<q")
    return _Row(
        LENGTHS[opcode],
        _FORMAT_NUMBERS[FORMATS[opcode]],
        "resolve" if is_late else handler_symbol(form) if has_own else 0,
        handler_symbol(form + ".back") if loops else 0,
        size_of(layout_of(form)),
        is_late,
        *struct.unpack("<ii", struct.pack(packing, implied or 0)),
    )


class _Instruction:
    def __init__(self, k: Kit, bytecode: Value, bci: Value) -> None:
        self.k, self.bci, self.start = k, bci, bytecode + bci
        self.opcode = number(self.start, I8, signed=False)
        self._switch = bytecode + ((bci + 4) & ~3)

    def row(self, column: str, opcode: Value | None = None) -> Value:
        items = [getattr(_row(each), column) for each in range(len(FORMS))]
        return Table(self.k, f"opcode_{column}", items)[self.opcode if opcode is None else opcode]

    def has(self, *formats: str) -> Value:
        wanted = self.k.typed(I32, sum(1 << _FORMAT_NUMBERS[name] for name in formats))
        return (wanted >> self.row("format")) & 1 != 0

    def is_(self, mnemonic: str, offset: int = 0) -> Value:
        return number(self.start + offset, I8, signed=False) == OPCODE[mnemonic]

    def jump_offset(self) -> Value:
        offset = self.k.variable(number(self.start + 1, I16))
        with self.k.if_(self.has(opcodes.BRANCH_WIDE)):
            offset.value = number(self.start + 1, I32)
        return offset.value

    def loops(self) -> Value:
        loops = self.k.variable(self.row("backward") != 0)
        with self.k.if_(loops.value):
            loops.value = self.jump_offset() <= 0
        return loops.value

    # Switches. Their words are the default, then two bounds and offsets, or a count and pairs.

    def is_switch(self) -> Value:
        return self.has(opcodes.TABLE_SWITCH, opcodes.LOOKUP_SWITCH)

    def word(self, index: Value | int) -> Value:
        return number(self._switch + index * 4, I32)

    def _by_sort(self, table: Value, lookup: Value) -> Value:
        return self.k.select(self.is_("tableswitch"), table, lookup)

    def case_count(self) -> Value:
        count = self.k.variable(self.word(1))
        with self.k.if_(self.is_("tableswitch")):
            count.value = self.word(2) - self.word(1) + 1
        return count.value

    def case_offset(self, index: Value) -> Value:
        word = self._by_sort(index + 3, index * 2 + 3)
        return self.word(self.k.select(index != self.case_count(), word, 0))

    def switch_size(self) -> Value:
        """Of its cell up to the cells for backward targets."""
        count = self.case_count()
        size = SwitchCell.cases.offset + (count + 1) * Case.SIZE
        return self._by_sort(size, size + ((count * 4 + CELL - 1) & -CELL))

    def measure(self) -> tuple[Value, Value]:
        """The bytes of the instruction and of its cell."""
        k = self.k
        length, size = k.variable(self.row("length")), k.variable(self.row("size"))
        with k.if_(self.loops()):
            size.value = _LOOP_SIZE
        with k.if_(self.is_("wide")):
            length.value = self.is_("iinc", 1).to(I32) * 2 + 4
        with k.if_(self.is_switch()):
            count = self.case_count()
            words = self._by_sort(count + 3, count * 2 + 2)
            length.value = (self._switch - self.start).to(I32) + words * 4
            size.value = self.switch_size()
            with k.range(0, count + 1) as index, k.if_(self.case_offset(index) <= 0):
                size.value += _LOOP_SIZE
        return length.value, size.value


@contextmanager
def _each(k: Kit, bytecode: Value, end: Value) -> Iterator[tuple[_Instruction, Value, Value]]:
    """Gives each instruction, and the offset and size of its cell."""
    bci, offset = k.variable(0, I32), k.variable(0, I32)
    with k.while_(lambda: bci.value < end.to(I32)):
        instruction = _Instruction(k, bytecode, bci.value)
        length, size = instruction.measure()
        yield instruction, offset.value, size
        bci.value += length
        offset.value += size


@routine(I64, PTR, I64)
def measure_cells(k: Kit, bytecode: Value, length: Value) -> Value:
    """The units of cells that this bytecode needs."""
    total = k.variable(0, I32)
    with _each(k, bytecode, length) as (_, _, size):
        total.value += size
    return total.value.to(I64) // CELL


@routine(I32, PTR, I32, I32, attributes="noinline")
def find_unit(k: Kit, bci_map: Value, units: Value, bci: Value) -> Value:
    low, high = k.variable(0, I32), k.variable(units)
    with k.while_(lambda: low.value < high.value):
        middle = (low.value + high.value) >> 1
        is_before = k.load(I16, bci_map + middle * 2).unsigned(I32) < bci
        low.value = k.select(is_before, middle + 1, low.value)
        high.value = k.select(is_before, high.value, middle)
    return low.value


class _Writer:
    def __init__(self, instruction: _Instruction, cells: Value, bci_map: Value, units: Value):
        self.k, self.instruction = instruction.k, instruction
        self._cells, self._bci_map, self._units = cells, bci_map, units

    def _target(self, offset: Value) -> Value:
        unit = find_unit(self.k, self._bci_map, self._units, self.instruction.bci + offset)
        return self._cells + unit * CELL

    def operands(self, cell: View) -> None:
        k, instruction = self.k, self.instruction
        start = instruction.start
        with k.if_(instruction.has(opcodes.NONE)):
            with k.if_(instruction.row("size") == WideCell.SIZE):
                high, low = (instruction.row(half).unsigned(I64) for half in ("high", "low"))
                cell.view(WideCell).value = high << 32 | low
            with k.else_():
                cell.operand = instruction.row("low")
        for formats, type_, signed in (
            ((opcodes.LOCAL, opcodes.POOL_BYTE, opcodes.ARRAY_TYPE), I8, False),
            ((opcodes.POOL, opcodes.POOL_PADDED, opcodes.POOL_DIMENSIONS), I16, False),
            ((opcodes.BYTE,), I8, True),
            ((opcodes.SHORT,), I16, True),
        ):
            with k.if_(instruction.has(*formats)):
                cell.operand = number(start + 1, type_, signed=signed)
        with k.if_(instruction.has(opcodes.INCREMENT)):
            cell.operand = number(start + 2, I8) << 16 | number(start + 1, I8, signed=False)
        with k.if_(instruction.has(*_JUMP_FORMATS)):
            cell.operand = self._target(instruction.jump_offset())
            with k.if_(instruction.loops()):
                cell.handler = instruction.row("backward")
        with k.if_(instruction.is_("wide")):
            cell.handler = instruction.row("handler", number(start + 1, I8, signed=False))
            cell.operand = number(start + 2, I16, signed=False)
            with k.if_(instruction.is_("iinc", 1)):
                cell.operand |= number(start + 4, I16) << 16
        with k.if_(instruction.is_switch()):
            self._switch(cell.view(SwitchCell))

    def _switch(self, cell: View) -> None:
        k, instruction = self.k, self.instruction
        cell.case_count = count = instruction.case_count()
        with k.if_(instruction.is_("tableswitch")):
            cell.operand = instruction.word(1)
        with k.else_(), k.range(0, count) as index:
            k.store(case_at(cell, count + 1) + index * 4, instruction.word(index * 2 + 2))
        edge = k.variable(cell + instruction.switch_size())
        with k.range(0, count + 1) as index:
            case, offset = case_at(cell, index), instruction.case_offset(index)
            case.target = target = self._target(offset)
            with k.if_(offset <= 0):
                case.target = jump = edge.value.view(Cell)
                jump.handler, jump.operand = handler_address(k, handler_symbol("goto.back")), target
                edge.value += _LOOP_SIZE


def _leave_for_later(instruction: _Instruction, cell: View, data: Value, offsets: Value) -> None:
    """Only an ldc of a plain number needs no resolving."""
    k, index = instruction.k, cell.operand
    cell.operand = -1
    with k.if_(instruction.is_("ldc") | instruction.is_("ldc_w") | instruction.is_("ldc2_w")):
        entry = data + k.load(I32, offsets + index * 4)
        tag = k.load(I8, entry)
        with k.if_((tag == pool.INTEGER) | (tag == pool.FLOAT)):
            cell.handler = handler_address(k, handler_symbol("iconst"))
            cell.operand = number(entry + 1, I32)
        with k.if_((tag == pool.LONG) | (tag == pool.DOUBLE)):
            cell.handler, cell.operand = handler_address(k, handler_symbol("lconst")), 0
            cell.view(WideCell).value = number(entry + 1, I64)


@routine(VOID, PTR, I64, PTR, PTR, I64, PTR, PTR, CodeInfo)
def write_cells(
    k: Kit,
    bytecode: Value,
    length: Value,
    pool_data: Value,
    pool_offsets: Value,
    return_handler: Value,
    cells: Value,
    bci_map: Value,
    info: View,
) -> None:
    """Fills zeroed cells and their map."""
    with _each(k, bytecode, length) as (instruction, offset, size):
        with k.range(offset // CELL, (offset + size) // CELL) as unit:
            k.store(bci_map + unit * 2, instruction.bci.to(I16), order="volatile")
    with _each(k, bytecode, length) as (instruction, offset, _):
        cell, handler = (cells + offset).view(Cell), instruction.row("handler")
        cell.handler = k.select(handler == 0, return_handler.to(I32), handler)
        _Writer(instruction, cells, bci_map, info.length).operands(cell)
        with k.if_(instruction.row("is_late") != 0):
            _leave_for_later(instruction, cell, pool_data, pool_offsets)
