"""A compiled method as plain data, which the compiler process sends and the code cache stores.

It holds no address. The VM's process imports this module, so it stays light.
"""

from __future__ import annotations

import marshal

from jitvm.machine.struct import Field, Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from jitvm.jit.ir.symbols import Symbol
    from jitvm.machine.linker import Blob
    from jitvm.machine.registers import Location

    # A kind (I, J, F, D or L), one of the four sources below, and what that source needs.
    Saved = tuple[str, int, Any]
    # An object that was never allocated: its class's symbol, how often it is locked, its length
    # (-1 unless it is an array), and the offset, type and value of each field or element. Last,
    # for a box, the symbol of its class's cache and the lowest number in that.
    Virtual = tuple[str, int, int, list[tuple[int, str, int]], tuple[str, int] | None]
    # A method's symbol, a bci, the number of locals, the values of a State, and the caller's frame.
    SavedFrame = tuple[str, int, int, list[int], int]
    # The reason, the innermost frame, the exception to throw, and the value of each operand.
    Exit = tuple[str, int, int, list[int]]

# Where a saved value comes from: an operand of the exit, its own bits, a root's symbol, a Virtual.
OPERAND, BITS, ROOT, VIRTUAL = range(4)
CALL_COUNTER = "call counter"  # the symbol of a Counter that each installation provides
NOTHING = -1  # in place of a value's or a frame's index
FORCED = "stress"  # the reason of an exit that -XX:+Stress takes although its guard holds
REPLACED = "replaced"  # that of an exit which a loop takes, to go on in better code


class Counter(Struct):
    count = Field("u32")  # of calls, or in a loop's code of turns
    is_replaced = Field("u32", shared=True)


class ExitTables:
    """How to rebuild the interpreter's frames at each place where the code deoptimises.

    Values, frames and exits refer to each other by index. `places` gives, by the offset of a return
    address, the exit and the location of each of its operands.
    """

    __slots__ = ("values", "frames", "exits", "places")

    def __init__(self, packed: bytes = b"") -> None:
        self.values: list[Saved]
        self.frames: list[SavedFrame]
        self.exits: list[Exit]
        self.places: dict[int, tuple[int, list[Location]]]
        tables: Any = marshal.loads(packed) if packed else ([], [], [], {})
        self.values, self.frames, self.exits, self.places = tables

    def pack(self) -> bytes:
        return marshal.dumps((self.values, self.frames, self.exits, self.places))


class Artifact:
    """The blob holds the code, which is entered at its start, and then the Site records."""

    __slots__ = ("blob", "code_size", "sites", "symbols", "exits", "work", "assumptions")

    def __init__(
        self,
        blob: Blob,
        code_size: int,
        sites: list[tuple[int, int]],
        symbols: dict[str, Symbol],
        exits: bytes,
        work: float,
        assumptions: list[Any],
    ) -> None:
        self.blob, self.code_size = blob, code_size
        self.sites = sites  # the offsets of a return address and of its Site
        self.symbols = symbols  # by name; any other name in the blob is the kernel's
        self.exits = exits  # packed ExitTables, since most code never deoptimises
        # The nodes that are run for each count, if the code counts at CALL_COUNTER; else 0.
        self.work = work
        self.assumptions = assumptions

    def fields(self) -> tuple[Any, ...]:
        code = self.blob, self.code_size, self.sites, self.symbols, self.exits
        return *code, self.work, self.assumptions
