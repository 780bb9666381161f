"""The queue of compilations, and the threads that serve it, one for each compiler process.

Such a thread is blocked except while it answers a question or installs code. Under -Xbatch there is
none, and the thread that wants the code does the work.
"""

from __future__ import annotations

import os
import time
from _thread import allocate_lock

from jitvm.jit.protocol import HASTY, THOROUGH, USUAL
from jitvm.runtime.tiering.process import CompilerProcess

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _thread import LockType
    from collections.abc import Callable

    from jitvm.runtime.thread import JThread
    from jitvm.runtime.tiering.records import Task
    from jitvm.runtime.vm import VM

    # The last argument is the effort.
    Compile = Callable[[JThread, Task, CompilerProcess, int], None]

_MOST_WORKERS = 4
_TASKS_FOR_EACH_WORKER = 8  # that must be waiting before another one starts
_LEAST_SHARE = 0.1  # of the queue's heat, below which a task is compiled hastily
_LARGE_METHOD = 256  # bytes of bytecode
_NICENESS = 5  # of a worker that competes with the program for a core


class Broker:
    def __init__(self, vm: VM, compile_: Compile) -> None:
        self.is_open = True
        self._vm, self._compile = vm, compile_
        self._waiting: dict[Task, None] = {}
        self._processes: list[CompilerProcess] = []
        self._idle: list[LockType] = []  # each is held until its worker has something to do
        self._cores = len(os.sched_getaffinity(0))
        self._lock = allocate_lock()  # held briefly, never across a safepoint
        self._turn = allocate_lock()  # for the one process of -Xbatch

    def submit(self, t: JThread, task: Task) -> None:
        if not self.is_open or task.is_compiling:
            return
        if self._vm.options.batch:
            self._compile_now(t, task)
            return
        with self._lock:
            self._waiting[task] = None
            count, most = len(self._processes), max(1, min(_MOST_WORKERS, self._cores - 1))
            if self._idle:
                self._idle.pop().release()
            elif count < most and len(self._waiting) > count * _TASKS_FOR_EACH_WORKER:
                self._add_worker(_NICENESS if count or self._cores == 1 else 0)

    def withdraw(self, task: Task) -> None:
        with self._lock:
            self._waiting.pop(task, None)

    def _next(self, alarm: LockType) -> tuple[Task | None, int]:
        """A task and its effort. If there is none, the alarm will be released when there is."""
        now = time.monotonic()
        with self._lock:
            heats = {task: task.heat_at(now) for task in self._waiting}
            task = max(heats, key=heats.__getitem__, default=None)
            if task is None:
                self._idle.append(alarm)
                return None, USUAL
            del self._waiting[task]
            task.is_compiling = True
        if task.has_sound_code:
            return task, THOROUGH
        is_minor = heats[task] < _LEAST_SHARE * sum(heats.values())
        if task.osr_bci is not None:  # it may be over before good code for a large method is ready
            code = task.record.method.member.code
            is_large = code is not None and len(code.bytecode) > _LARGE_METHOD
            return task, HASTY if is_large or is_minor else USUAL
        # Where a loop's code has served so far, a lower effort would be no gain.
        loops = [loop for loop in list(task.record.tasks.values()) if loop is not task]
        if not task.code and any(loop.has_sound_code and loop.has_lasted for loop in loops):
            return task, THOROUGH
        return task, HASTY if is_minor and not task.record.has_loop_code else USUAL

    def _compile_now(self, t: JThread, task: Task) -> None:
        options = self._vm.options
        default = USUAL if options.compile_threshold else THOROUGH
        effort = (default, HASTY, USUAL, THOROUGH)[options.batch_effort]
        task.is_compiling = True
        t.acquire(self._turn)
        try:
            self._processes = self._processes or [CompilerProcess()]
            self._compile(t, task, self._processes[0], effort)
        finally:
            task.is_compiling = False
            self._turn.release()

    def _add_worker(self, niceness: int) -> None:
        process = CompilerProcess(niceness)
        if self.start_thread(lambda t: self._work(t, process)):
            self._processes.append(process)

    def start_thread(self, body: Callable[[JThread], None]) -> bool:
        """False if the system has no thread to spare."""
        try:
            self._vm.start_thread(self._vm.new_thread(), body)
        except (RuntimeError, OSError):
            return False
        return True

    def _work(self, t: JThread, process: CompilerProcess) -> None:
        alarm = allocate_lock()
        alarm.acquire()
        while self.is_open:
            task, effort = self._next(alarm)
            if task is None:
                t.acquire(alarm)
            else:
                self._compile(t, task, process, effort)
                task.is_compiling = False

    def close(self) -> None:
        self.is_open = False
        for process in self._processes:
            process.kill()
