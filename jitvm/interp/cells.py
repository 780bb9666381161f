"""The layout of threaded code.

Each instruction becomes one cell of 8 bytes or a multiple: its handler's address, its operands, and
its profile. Cells lie in the order of the bytecode and never move. One that needs the constant pool
has a negative operand until it is resolved.

Profile words are updated without locks, so threads may lose each other's counts.
"""

from __future__ import annotations

from _bisect import bisect_left

from jitvm.machine import memory
from jitvm.machine.layouts.metadata import Method
from jitvm.machine.layouts.threads import CELL
from jitvm.machine.struct import Array, Field, Pointer, Struct

TICK_PERIOD = 1000  # the most calls, or turns of a loop, between two polls for a safepoint
LOOP_FACTOR = 10  # a loop is hot after this many times `Method.threshold` turns
NEVER_HOT = (1 << 32) - 1  # as a `Method.threshold`
MORE_RECEIVERS = 7  # the classes that a site records besides its first
FOLLOWERS = 16
RECEIVER_BUDGET = 4000  # samples of those after which a site stops recording


class Cell(Struct):
    handler = Field("ptr32")
    # A local's index, an int, a jump's target, a field's offset, a class, a method or a root.
    operand = Field("i32")


class WideCell(Cell):
    value = Field("i64")  # a long or a double, or multianewarray's dimensions


class StaticCell(Cell):
    klass = Pointer("Klass")


class BranchCell(Cell):
    taken = Field("u32")
    not_taken = Field("u32")
    history = Field("u32")  # a bit for each of the last outcomes: 1 if taken, the newest lowest


class LoopCell(Cell):
    """A jump backwards. `taken` is raised ahead, whenever `countdown` is refilled."""

    taken = Field("u32")
    not_taken = Field("u32")
    countdown = Field("i32")
    osr = Field("ptr32", shared=True)


class SwitchCell(Cell):
    """A table's operand is its lowest key. The default is a last Case after all the others.

    After the cases come the sorted keys of a lookup, and a LoopCell for each backward case.
    """

    case_count = Field("u32")
    previous = Field("u32")  # the index of the case that was taken last
    cases = Array("i64")  # the start of the Cases


class Case(Struct):
    target = Field("ptr32")
    count = Field("u32")
    followers = Array("u8", FOLLOWERS)  # samples of the next case's index plus one, or 0


class CallCell(Cell):
    count = Field("u32")
    depth = Field("u32")  # the bytes of arguments on the stack


class ReceiverCell(CallCell):
    """A virtual call or a type test. `count` leaves out nulls."""

    first = Field("ptr32")  # the first class seen
    ignored = Field("u32")  # all ones once the budget is spent, and else zero
    receivers = Pointer("Receivers")  # 0 while there was no other class
    # A call's appendix or the interface that it checks for; whether a type test has met null.
    extra = Field("ptr32")


class Receivers(Struct):
    budget = Field("i32")
    stopped_at = Field("u32")  # the cell's count when the budget ran out
    unsampled = Field("u32")  # of the cell's count, from earlier pauses
    others = Field("u32")  # samples that found no room
    classes = Array("ptr32", MORE_RECEIVERS)
    counts = Array("u32", MORE_RECEIVERS)


class Catch(Struct):
    """A row of the exception table, in cells' addresses."""

    start = Field("ptr32")
    end = Field("ptr32")
    target = Field("ptr32")
    klass = Pointer("Klass", shared=True)  # 0 until it is resolved, and if it catches everything
    class_index = Field("u16")
    entered = Field("u16")


class CodeInfo(Struct):
    length = Field("u32")  # of the cells, in units of CELL
    catches = Pointer("Catch")
    bytecode = Field("ptr")  # in the class file
    catch_count = Field("u16")
    unfused = Field("u16")  # set when a cell changes, so that superinstructions are chosen again
    # For each unit of cells whether it has thrown; then for each its form, once fusing has seen it.
    notes = Array("u8")


_LAYOUTS: dict[str, type[Cell]] = {
    **dict.fromkeys(("lconst", "multianewarray"), WideCell),
    **dict.fromkeys(("getstatic", "putstatic"), StaticCell),
    **dict.fromkeys(("invokestatic", "invokespecial"), CallCell),
    **dict.fromkeys(("invokevirtual", "invokeinterface", "invokedynamic"), ReceiverCell),
    **dict.fromkeys(("checkcast", "instanceof", "aastore"), ReceiverCell),
    "switch": SwitchCell,
}


def layout_of(form: str) -> type[Cell]:
    """A form is a key of MEANINGS, and then any traits, as in `ifeq.back` or `getfield.I`."""
    meaning, *traits = form.split(".")
    if "back" in traits:
        return LoopCell
    if meaning == "ldc" and traits[0] in "JD":
        return WideCell
    return BranchCell if meaning.startswith("if") else _LAYOUTS.get(meaning, Cell)


def size_of(layout: type[Cell]) -> int:
    return memory.aligned(layout.SIZE, CELL)


def handler_symbol(form: str) -> str:
    return "op:" + form


def bci_map(method: Method) -> memoryview:
    start = method.bci_map >> 1
    return memory.U16[start : start + CodeInfo(method.code_info).length]


def bci_at(method: Method, cell: int) -> int:
    return memory.U16[(method.bci_map >> 1) + (cell - method.cells) // CELL]


def cell_at(method: Method, bci: int) -> int:
    """The cell of the first instruction at or after `bci`."""
    return method.cells + CELL * bisect_left(bci_map(method), bci)
