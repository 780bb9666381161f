"""Decides what is compiled, when, and what follows a deoptimisation.

The interpreter calls up when a counter reaches `Method.threshold`. Each such call raises the
threshold by what takes about half a millisecond to interpret, so the calls are samples of where
interpreted time goes. The compiler takes the method with the most recent samples first.
"""

from __future__ import annotations

import time

from jitvm.interp.cells import LOOP_FACTOR, NEVER_HOT
from jitvm.interp.profiles import invocation_count, loops_of, refill_receivers, turn_count
from jitvm.jit.artifact import FORCED, REPLACED
from jitvm.machine import memory
from jitvm.runtime.answers import failures_of
from jitvm.runtime.tiering import events
from jitvm.runtime.tiering.deoptimization import Deoptimization
from jitvm.runtime.tiering.installer import Installer
from jitvm.runtime.tiering.records import MOST_ATTEMPTS, Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitvm.runtime.model import JMethod
    from jitvm.runtime.spaces import ClassGroup
    from jitvm.runtime.thread import JThread
    from jitvm.runtime.tiering.code_space import CompiledCode
    from jitvm.runtime.tiering.records import Task
    from jitvm.runtime.vm import VM

_SAMPLE_NANOSECONDS = 500_000
_TURNS_IN_A_SAMPLE = 25_000
_MOST_WAITED = 40  # samples of an inner loop, for an outer one's next turn
_CACHE_PATIENCE = 100  # samples of a task for which an earlier run has left code, not yet usable
_WORTH_A_PROCESS = 40  # samples beyond each method's first before the compiler is started

# Code that deoptimises stays in use until its successor is ready, unless that costs too much. Each
# deoptimisation adds one to a debt, which shrinks with time.
_HIGHEST_DEBT, _DEBT_PAID_EACH_SECOND = 10, 1000
_MOST_DEOPTIMIZATIONS = 200  # those of a loop's code nest on the native stack
_RECOMPILATION_HEAT = 4


def _patience(task: Task) -> int:
    """The failures that -Xbatch gathers before it compiles again.

    In the background they gather while the compiler works. Without that, each guess that fails
    would cost a compilation of its own.
    """
    return min(2 << 3 * max(task.attempts - 1, 0), _MOST_DEOPTIMIZATIONS // 2)


class Policy:
    def __init__(self, vm: VM) -> None:
        self.vm, self.options = vm, vm.options
        self.events: events.Events = vm.tiering.events
        self._installer = Installer(vm)
        self.space, self.broker = self._installer.space, self._installer.broker
        self._records: dict[int, Record] = {}  # by the Method's address
        self._samples = self._forced = 0
        self._is_eager = bool(self.options.compile_threshold)
        vm.tiering.policy = self

    # Sampling

    def _record(self, method: JMethod) -> Record:
        record = self._records.get(method.native)
        if record is None:
            assert method.member.code is not None
            nanoseconds = 10 + min(len(method.member.code.bytecode) // 3, 100)
            calls = self.options.compile_threshold or _SAMPLE_NANOSECONDS // nanoseconds
            record = self._records.setdefault(method.native, Record(method, calls))
        return record

    def code_size(self, method: JMethod) -> int:
        record = self._records.get(method.native)
        code = record.task(None).code if record else None
        return code.code_size if code else 0

    def sample_calls(self, t: JThread, method: JMethod) -> None:
        record, native = self._record(method), method.native
        native.threshold = min(native.invocations + record.calls_in_a_sample, NEVER_HOT)
        self._sample(t, record.task(None))

    def sample_loop(self, t: JThread, method: JMethod, header_bci: int, turns: int) -> None:
        """A loop needs code of its own only if one call of the method stays in it for long."""
        record, native = self._record(method), method.native
        step = self.options.compile_threshold or _TURNS_IN_A_SAMPLE // LOOP_FACTOR
        native.threshold = turns // LOOP_FACTOR + step
        calls, whole = invocation_count(native), record.task(None)
        is_new_call, record.last_calls = calls > record.last_calls, calls
        if is_new_call and not whole.code and not whole.is_refused:
            self._sample(t, whole)
        else:
            self._sample(t, self._way_into(record, header_bci, turns))

    def _way_into(self, record: Record, header_bci: int, turns: int) -> Task:
        """The outermost loop around this one whose next turn is likely to come soon.

        Code that starts inside a nest has a copy of the rest of each turn, and compiles slowly.
        """
        method, whole = record.method, record.task(None)
        assert method.member.code is not None
        record.loops = record.loops or loops_of(method.native, method.member.code.bytecode)
        for first, last, edge in () if self._is_eager else record.loops:
            task = record.tasks.get(first)
            if not first < header_bci <= last or (task and task.is_refused):
                continue
            if task and task.code:
                if record.last_calls > 1 and not whole.code and not whole.is_refused:
                    return whole  # or each call would wait for the outer loop again
                task.samples += 1
                if task.samples < 2 * _MOST_WAITED:
                    return task
            elif turn_count(edge) * _MOST_WAITED * _TURNS_IN_A_SAMPLE > 2 * turns:
                return record.task(first)
        return record.task(header_bci)

    def _sample(self, t: JThread, task: Task) -> None:
        record = task.record
        record.samples += 1
        if task.code or task.is_refused:
            return
        if record.samples == 1 and not self._is_wanted(record.method):
            record.method.native.threshold = NEVER_HOT
            return
        if record.samples == 1:
            self._installer.look_up(record)
        self._installer.use_cache(t, record)
        if task.code or (task.osr_bci is not None and record.samples == 1 and record.has_code):
            return
        # The time in a loop's code gives no samples, so the next call stands for it.
        is_hot = task.count_sample(time.monotonic()) or (
            task.osr_bci is None and record.has_loop_code
        )
        if task.samples < _CACHE_PATIENCE and record.awaits(task) and not self._is_eager:
            return
        self._samples += task.samples > 1
        if self._is_eager or (is_hot and self._samples >= _WORTH_A_PROCESS):
            self.broker.submit(t, task)

    def _is_wanted(self, method: JMethod) -> bool:
        """An intrinsic stays in its place, even if it often declines."""
        if method.native.entry != self.vm.kernel.symbols["enter_interpreter"]:
            return False
        if not self.options.compile_only:
            return True
        from fnmatch import fnmatchcase  # it imports re

        return fnmatchcase(events.method_name(method), self.options.compile_only)

    # Deoptimising

    def deoptimize(self, t: JThread, return_address: int) -> None:
        code = self.space.code_at(return_address)
        exit_ = Deoptimization(t, code, return_address)
        if exit_.reason == FORCED:
            self._forced += 1
            left = self._forced**3 // 8 + self._forced * 7919 % 97
            memory.I32[self.vm.kernel.symbols["stress_countdown"] >> 2] = min(left, 1 << 30)
        elif exit_.reason == REPLACED:
            self.events.add(events.DEOPTIMIZED, code.method, code.osr_bci, REPLACED)
        else:
            self._note_failure(code, exit_)
        try:
            exit_.rebuild_frames()
        finally:
            if exit_.reason != FORCED and not code.is_retired:
                self._reconsider(t, code)

    def _note_failure(self, code: CompiledCode, exit_: Deoptimization) -> None:
        method = exit_.method
        failures, failure = failures_of(method), (exit_.bci, exit_.reason)
        if failure not in failures or not code.deoptimizations:
            failures.add(failure)
            assert method.member.code is not None
            refill_receivers(method.native, method.member.code.bytecode)
            detail = f"{exit_.reason} at {events.method_name(method)} @ {exit_.bci}"
            self.events.add(events.DEOPTIMIZED, code.method, code.osr_bci, detail)

    def _reconsider(self, t: JThread, code: CompiledCode) -> None:
        task, now = self._record(code.method).task(code.osr_bci), time.monotonic()
        self._installer.use_cache(t, task.record)
        if code.is_retired:
            return
        code.deoptimizations += 1
        task.is_refused |= task.attempts >= MOST_ATTEMPTS
        whole = task.record.task(None)
        is_superseded = task is not whole and (whole.code or whole.is_compiling)
        needs_successor = not task.is_refused and not is_superseded
        if needs_successor and self.options.batch and code.deoptimizations < _patience(task):
            return
        paid = (now - code.debt_time) * _DEBT_PAID_EACH_SECOND
        code.debt, code.debt_time = max(0.0, code.debt - paid) + 1, now
        if code.debt > _HIGHEST_DEBT or code.deoptimizations > _MOST_DEOPTIMIZATIONS:
            self._installer.retire(task, code, f"it deoptimised {code.deoptimizations} times")
        if code.deoptimizations > 1 and needs_successor:
            is_called_again = invocation_count(code.method.native) > 1 and not whole.is_refused
            if is_called_again and not code.is_retired and not self.options.batch:
                task = whole  # the loop's code can serve until the next call
            task.warm(now, _RECOMPILATION_HEAT if code.deoptimizations == 2 else 0.2)
            self.broker.submit(t, task)

    # Unloading

    def forget(self, dead: set[ClassGroup]) -> set[ClassGroup]:
        self._installer.forget_profiles(dead)
        for address, record in list(self._records.items()):
            for task in list(record.tasks.values()):
                if task.code and not task.code.groups.isdisjoint(dead):
                    self._installer.retire(task, task.code, "a class that it names was unloaded")
                    task.attempts = 0
            if record.method.holder.group in dead:
                del self._records[address]
                self._installer.forget(record)
        if all(code.groups.isdisjoint(dead) for code in list(self.space.codes.values())):
            return set()
        return {group for code in self.space.sweep() for group in code.groups if group in dead}
