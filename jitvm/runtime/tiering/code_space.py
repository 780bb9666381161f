"""Compiled methods in memory: placing them, making callers use them, and freeing them.

Retired code is entered no more, but frames that are in it run on. A sweep frees it once none is.
"""

from __future__ import annotations

from _bisect import bisect_right, insort_right
from _thread import allocate_lock

from jitvm.interp.entries import install_code
from jitvm.interp.profiles import set_osr_code
from jitvm.jit.artifact import CALL_COUNTER, Counter, ExitTables
from jitvm.machine import addresses, linker, memory, registers
from jitvm.machine.layouts.metadata import Method
from jitvm.runtime.tiering.events import method_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitvm.jit.artifact import Artifact
    from jitvm.runtime.answers import Answers
    from jitvm.runtime.model import JMethod
    from jitvm.runtime.vm import VM

_RETIRED_BYTES_BETWEEN_SWEEPS = 1 << 20
_COUNTER_BLOCK = 4096


class CodeSpaceFull(Exception):
    pass


class CompiledCode:
    def __init__(self, artifact: Artifact, answers: Answers, osr_bci: int | None) -> None:
        self.method: JMethod = answers.method
        self.osr_bci = osr_bci
        self.address = 0
        self.size = memory.aligned(linker.linked_size(artifact.blob), linker.BLOB_ALIGNMENT)
        self.code_size = artifact.code_size
        self.symbols = {name: answers.address_of(s) for name, s in artifact.symbols.items()}
        self.roots = answers.roots()
        self.groups = answers.groups()  # the code is valid as long as all of these are loaded
        # If it counts: where, the count last read, the work of one, and the time so far.
        self.counter = self.calls = 0
        self.work, self.samples = artifact.work, 0.0
        self.is_retired = False
        self.deoptimizations = 0
        self.debt = self.debt_time = 0.0  # see Policy
        self._exits: bytes | ExitTables = artifact.exits

    @property
    def exits(self) -> ExitTables:
        if isinstance(self._exits, bytes):
            self._exits = ExitTables(self._exits)
        return self._exits

    @property
    def name(self) -> str:
        return method_name(self.method) + ("" if self.osr_bci is None else f" @ {self.osr_bci}")


class CodeSpace:
    """Its lock is held briefly, and never across a safepoint."""

    def __init__(self, vm: VM) -> None:
        self.codes: dict[int, CompiledCode] = {}  # by address
        self._vm = vm
        self._symbols = vm.kernel.symbols
        self._starts: list[int] = []
        self._free = [(addresses.CODE, addresses.CODE_END)]  # ascending, and never adjacent
        self._retired: list[CompiledCode] = []
        self._counters: list[int] = []  # free ones
        self._unswept = 0
        self._lock = allocate_lock()
        _set_site(self._symbols["after_resuming"], self._symbols["deoptimized_site"])

    def code_at(self, address: int) -> CompiledCode:
        with self._lock:
            return self.codes[self._starts[bisect_right(self._starts, address - 1) - 1]]

    def install(self, artifact: Artifact, answers: Answers, osr_bci: int | None) -> CompiledCode:
        code = CompiledCode(artifact, answers, osr_bci)
        with self._lock:
            if code.work:
                code.counter = self._take_counter()
            start = code.address = self._take(code.size)
            self.codes[start] = code
            insort_right(self._starts, start)
        known, kernel = code.symbols | {CALL_COUNTER: code.counter}, self._symbols
        memory.write(start, linker.link(artifact.blob, start, lambda s: known.get(s) or kernel[s]))
        for return_offset, site_offset in artifact.sites:
            _set_site(start + return_offset, start + site_offset)
        if self._vm.perf_map:
            self._vm.perf_map.add(start, code.code_size, code.name)
        self._direct_callers(code, start)
        return code

    def _direct_callers(self, code: CompiledCode, target: int) -> None:
        method = code.method
        if code.osr_bci is None:
            install_code(self._symbols, method.native, target)
        else:
            assert method.member.code is not None
            set_osr_code(method.native, method.member.code.bytecode, code.osr_bci, target)

    def retire(self, code: CompiledCode, *, is_replaced: bool = False) -> None:
        if code.is_retired:
            return
        code.is_retired = True
        if not is_replaced:
            self._direct_callers(code, 0)
        elif code.counter:
            Counter(code.counter).is_replaced = 1
        if code.osr_bci is None and memory.read(code.address, 5) == registers.STACK_CHECK[:5]:
            # Its recursive calls are direct. One aligned store replaces part of one instruction.
            memory.U64[code.address >> 3] = registers.jump_through(Method.entry.offset)
        with self._lock:
            self._retired.append(code)
            self._unswept += code.size

    def sweep_if_due(self) -> None:
        if self._unswept > _RETIRED_BYTES_BETWEEN_SWEEPS:
            self._vm.kernel.call("stop_world")
            try:
                self.sweep()
            finally:
                self._vm.kernel.call("resume_world")

    def sweep(self) -> list[CompiledCode]:
        """Frees retired code that no frame is in, and returns the rest. The world is stopped."""
        retired, self._unswept = self._retired, 0
        for code in retired:
            memory.U32[(code.address + code.code_size) >> 2] = 0
        self._vm.kernel.call("mark_running_code")
        self._retired = [c for c in retired if memory.U32[(c.address + c.code_size) >> 2]]
        for code in set(retired).difference(self._retired):
            self._release(code)
        return list(self._retired)

    def _take(self, size: int) -> int:
        for index, (start, end) in enumerate(self._free):
            if end - start >= size:
                self._free[index : index + 1] = [(start + size, end)] * (end - start > size)
                return start
        raise CodeSpaceFull

    def _take_counter(self) -> int:
        if not self._counters:
            start = self._vm.boot.group.allocate_statics(_COUNTER_BLOCK)
            self._counters += range(start, start + _COUNTER_BLOCK, Counter.SIZE)
        return self._counters.pop()

    def _release(self, code: CompiledCode) -> None:
        start, end = code.address, code.address + code.size
        memory.clear(addresses.site_map_entry(start), code.size)
        for group, slot in code.roots:
            group.release_root(slot)
        if code.counter:
            memory.clear(code.counter, Counter.SIZE)
            self._counters.append(code.counter)
        del self.codes[start]
        self._starts.remove(start)
        first = last = bisect_right(self._free, (start, end))
        if last < len(self._free) and self._free[last][0] == end:
            end, last = self._free[last][1], last + 1
        if first and self._free[first - 1][1] == start:
            start, first = self._free[first - 1][0], first - 1
        self._free[first:last] = [(start, end)]


def _set_site(return_address: int, site: int) -> None:
    memory.U32[addresses.site_map_entry(return_address) >> 2] = site
