"""What the interpreter has seen a method do, as plain data, and the words that tiering sets.

Each function takes the Method and its bytecode, and does nothing to a method that has never run.
"""

from __future__ import annotations

from _bisect import bisect_left

from jitvm.bytecode.analysis import notable_instructions
from jitvm.classfile.instructions import Instruction
from jitvm.classfile.opcodes import MNEMONICS
from jitvm.interp.cells import (
    RECEIVER_BUDGET,
    BranchCell,
    CallCell,
    Case,
    Catch,
    Cell,
    CodeInfo,
    LoopCell,
    ReceiverCell,
    Receivers,
    SwitchCell,
    bci_at,
    bci_map,
    cell_at,
    layout_of,
)
from jitvm.machine.layouts.metadata import Method
from jitvm.machine.layouts.threads import CELL

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container, Iterable, Iterator
    from typing import TypedDict

    # Addresses of classes with their counts, the most frequent first; the samples of yet other
    # classes; and whether a type test has met null.
    Types = tuple[list[tuple[int, int]], int, bool]

    class Profile(TypedDict):
        """Keyed by bytecode index. An instruction that never ran has no entry."""

        invocations: int
        # Taken, not taken, and the last 32 outcomes (1 if taken, the newest lowest). For
        # conditional branches and for gotos that lead backwards; back edges have no history.
        branches: dict[int, tuple[int, int, int]]
        switches: dict[int, list[int]]  # in the order of Instruction.cases, then the default
        followers: dict[int, dict[int, list[int]]]  # by a case's key, samples of the next key
        calls: dict[int, int]
        receivers: dict[int, Types]  # of virtual and interface calls, type tests and aastore
        unresolved: set[int]  # instructions that name a field, a method or a class and never ran
        threw: set[int]  # calls through which an exception came are among them
        entered: set[int]  # the first instructions of handlers


_WORD = 0xFFFF_FFFF
_MOST_FOLLOWED = 256  # cases; a sample is one byte
_RESOLVED_LATE = ("get", "put", "invoke", "new", "anew", "multi", "checkcast", "instanceof")
_WITH_RECEIVERS = frozenset(name for name in MNEMONICS if layout_of(name + ".L") is ReceiverCell)


def _cells(method: Method, bytecode: bytes) -> Iterator[tuple[Instruction, int]]:
    """Of the instructions that have a profile or are resolved late."""
    if method.cells:
        cells, bcis = method.cells, bci_map(method)
        for instruction in notable_instructions(bytecode):
            yield instruction, cells + CELL * bisect_left(bcis, instruction.bci)


def _has_receivers(instruction: Instruction) -> bool:
    return instruction.mnemonic in _WITH_RECEIVERS


def _is_switch(instruction: Instruction) -> bool:
    return instruction.mnemonic.endswith("switch")


def _is_loop(instruction: Instruction) -> bool:
    jumps = instruction.mnemonic.startswith(("if", "goto"))
    return jumps and instruction.target <= instruction.bci


def _cases(cell: int) -> list[Case]:
    start = cell + SwitchCell.cases.offset
    return [Case(start + i * Case.SIZE) for i in range(SwitchCell(cell).case_count + 1)]


def _followers(switch: Instruction, cell: int) -> dict[int, list[int]]:
    keys = [key for key, _ in switch.cases]
    if len(keys) > _MOST_FOLLOWED:
        return {}
    return {
        key: [keys[sample - 1] for sample in case.followers if 0 < sample <= len(keys)]
        for key, case in zip(keys, _cases(cell), strict=False)
        if case.count
    }


def _catches(method: Method) -> list[Catch]:
    info = CodeInfo(method.code_info)
    return [Catch(info.catches + i * Catch.SIZE) for i in range(info.catch_count)]


def _types(cell: ReceiverCell, met_null: bool) -> Types:
    table = Receivers(cell.receivers)
    samples, others, seen = cell.count, 0, []
    if table:
        samples = (table.stopped_at if cell.ignored else samples) - table.unsampled
        others = table.others
        seen = [pair for pair in zip(table.classes, table.counts, strict=True) if pair[0]]
    rest = max(1, samples - others - sum(count for _, count in seen))
    if cell.first:
        seen.append((cell.first, rest))
    return sorted(seen, key=lambda pair: -pair[1]), others, met_null


def invocation_count(method: Method) -> int:
    """`Method.invocations` is raised ahead, whenever the countdown is refilled."""
    return max(0, method.invocations - method.countdown)


def read_profile(method: Method, bytecode: bytes) -> Profile | None:
    """None if the method has never run."""
    if not method.cells:
        return None
    bcis = bci_map(method)
    threw = CodeInfo(method.code_info).notes[: len(bcis)]
    profile: Profile = {
        "invocations": invocation_count(method),
        "branches": {},
        "switches": {},
        "followers": {},
        "calls": {},
        "receivers": {},
        "unresolved": set(),
        "threw": {bci for bci, flag in zip(bcis, threw, strict=True) if flag},
        "entered": {bci_at(method, row.target) for row in _catches(method) if row.entered},
    }
    for instruction, cell in _cells(method, bytecode):
        _read_cell(profile, instruction, cell)
    return profile


def _read_cell(profile: Profile, instruction: Instruction, cell: int) -> None:
    bci, name = instruction.bci, instruction.mnemonic
    if _is_switch(instruction):
        if any(counts := [case.count for case in _cases(cell)]):
            profile["switches"][bci] = counts
            profile["followers"][bci] = _followers(instruction, cell)
    elif _is_loop(instruction):
        loop = LoopCell(cell)
        if loop.taken or loop.not_taken:
            profile["branches"][bci] = turn_count(loop), loop.not_taken, 0
    elif name.startswith("if"):
        branch = BranchCell(cell)
        if branch.taken or branch.not_taken:
            profile["branches"][bci] = branch.taken, branch.not_taken, branch.history
    elif name.startswith(_RESOLVED_LATE) and Cell(cell).operand < 0:
        profile["unresolved"].add(bci)
    is_call = name.startswith("invoke")
    if is_call and CallCell(cell).count:
        profile["calls"][bci] = CallCell(cell).count
    if _has_receivers(instruction):
        site = ReceiverCell(cell)
        met_null = not is_call and bool(site.extra)
        if site.first or site.receivers or met_null:
            profile["receivers"][bci] = _types(site, met_null)


def _receiver_cells(method: Method, bytecode: bytes) -> list[ReceiverCell]:
    return [ReceiverCell(cell) for item, cell in _cells(method, bytecode) if _has_receivers(item)]


def refill_receivers(method: Method, bytecode: bytes) -> None:
    """Lets the sites that have spent their budget record classes again."""
    for cell in _receiver_cells(method, bytecode):
        if table := Receivers(cell.receivers):
            table.budget = RECEIVER_BUDGET
            if cell.ignored:
                table.unsampled = (table.unsampled + cell.count - table.stopped_at) & _WORD
                cell.ignored = 0


def forget_classes(cells: Iterable[int], dead: Container[int]) -> None:
    """Drops the profile of each site that has seen one of these classes, which are unloaded."""
    for cell in map(ReceiverCell, cells):
        table = Receivers(cell.receivers)
        if any(map(dead.__contains__, (cell.first, *(table.classes if table else ())))):
            cell.first = cell.ignored = 0
            if table:
                table.budget, table.unsampled, table.others = RECEIVER_BUDGET, cell.count, 0
                for index in range(len(table.classes)):
                    table.classes[index] = table.counts[index] = 0


def _back_edges(method: Method, bytecode: bytes) -> Iterator[LoopCell]:
    for instruction, cell in _cells(method, bytecode):
        if _is_switch(instruction):
            end = cell_at(method, instruction.bci + 1)
            yield from {LoopCell(c.target) for c in _cases(cell) if cell < c.target < end}
        elif _is_loop(instruction):
            yield LoopCell(cell)


def loops_of(method: Method, bytecode: bytes) -> list[tuple[int, int, LoopCell]]:
    """The first and last bci of each loop, and its jump back. Outer ones come first."""
    edges = _back_edges(method, bytecode)
    loops = [(bci_at(method, edge.operand), bci_at(method, edge), edge) for edge in edges]
    return sorted(loops, key=lambda loop: (loop[0], -loop[1]))


def turn_count(edge: LoopCell) -> int:
    return max(0, edge.taken - edge.countdown)


def set_osr_code(method: Method, bytecode: bytes, header_bci: int, code: int) -> None:
    """Makes each jump back to `header_bci` enter this code, from its next turn on. 0 clears it."""
    for edge in _back_edges(method, bytecode):
        if bci_at(method, edge.operand) == header_bci:
            edge.osr = code
            edge.taken, edge.countdown = turn_count(edge), 0
