"""Gets code for a task, from the compiler or from the code cache, and puts it to use."""

from __future__ import annotations

import time
from _thread import allocate_lock

from jitvm.interp.profiles import invocation_count
from jitvm.jit.artifact import Artifact
from jitvm.jit.protocol import REFUSED, Request
from jitvm.runtime.answers import Answers
from jitvm.runtime.answers.names import UnknownKeyError
from jitvm.runtime.errors import JavaError, SpaceExhausted
from jitvm.runtime.tiering import events
from jitvm.runtime.tiering.broker import Broker
from jitvm.runtime.tiering.code_cache import CodeCache
from jitvm.runtime.tiering.code_space import CodeSpace, CodeSpaceFull, CompiledCode
from jitvm.runtime.tiering.monitor import Monitor
from jitvm.runtime.tiering.process import CompilerDied
from jitvm.runtime.tiering.records import MOST_ATTEMPTS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from jitvm.runtime.spaces import ClassGroup
    from jitvm.runtime.thread import JThread
    from jitvm.runtime.tiering.process import CompilerProcess
    from jitvm.runtime.tiering.records import Record, Task
    from jitvm.runtime.vm import VM

_MOST_DEATHS = 5  # of compiler processes in a row


class Installer:
    def __init__(self, vm: VM) -> None:
        self.vm, self.options = vm, vm.options
        self.events: events.Events = vm.tiering.events
        self.space = CodeSpace(vm)
        self.broker = Broker(vm, self._compile)
        stages = {"optimized": vm.options.print_ir, "assembly": vm.options.print_assembly}
        self._printed = [stage for stage, is_wanted in stages.items() if is_wanted]
        self._cache = CodeCache(vm) if vm.options.code_cache else None
        self._monitor = Monitor(self.broker, self.use_cache)
        self._deaths = 0
        self._lock = allocate_lock()  # held briefly, never across a safepoint

    # From the compiler

    def _compile(self, t: JThread, task: Task, process: CompilerProcess, effort: int) -> None:
        """Whatever goes wrong here leaves the method as it was."""
        method, options, started = task.record.method, self.options, time.monotonic()
        if not method.holder.group.is_alive:
            return
        task.attempts += 1
        old = task.code
        try:
            answers = Answers(self.vm, method)
            if self._cache:
                self._cache.inform(answers)
            request = Request(answers.root, task.osr_bci, disabled=options.disabled_passes)
            request.effort, request.stress = effort, options.stress
            request.stages = bool(self._printed)
            outcome, result, report = process.compile(t, request, answers)
            self._deaths = 0
            if not answers.is_valid():  # a class was unloaded meanwhile
                task.is_refused = task.attempts >= MOST_ATTEMPTS
            elif task.code and task.code is not old:
                pass  # the cache has provided meanwhile, from the profile of a longer run
            elif outcome == REFUSED:
                self._refuse(task, result, started)
            else:
                self._finish(task, Artifact(*result), answers, report, started)
        except CompilerDied as error:
            self._deaths += 1
            if self.broker.is_open:
                self._refuse(task, f"the compiler process ended: {error}", started)
                task.is_refused = task.attempts > 1  # the first time, it may have been killed
            if self._deaths >= _MOST_DEATHS:
                self.broker.close()
        except CodeSpaceFull:
            self._refuse(task, "the code space is full", started)
        except Exception as error:
            self._refuse(task, f"compiler fault in the VM: {error!r}", started)
        self.space.sweep_if_due()

    def _refuse(self, task: Task, reason: str, started: float) -> None:
        task.is_refused = True
        seconds = time.monotonic() - started
        self.events.add(events.REFUSED, task.record.method, task.osr_bci, reason, seconds)

    def _finish(
        self, task: Task, artifact: Artifact, answers: Answers, report: Any, started: float
    ) -> None:
        code, record = self._install(task, artifact, answers), task.record
        record.versions[:] = [old for old in record.versions if old.osr_bci != task.osr_bci]
        phases = ", ".join(f"{name} {s * 1e3:.0f}" for name, s in report["seconds"].items())
        seconds = time.monotonic() - started
        detail = f"{code.code_size} bytes in {seconds * 1e3:.0f} ms ({phases})"
        self.events.add(events.COMPILED, code.method, task.osr_bci, detail, seconds)
        if self._cache:
            self._cache.store(task.osr_bci, artifact, answers)
        for stage in self._printed:
            events.write_out(f"; {code.name}\n{report['stages'][stage]}\n")

    # From the cache

    def look_up(self, record: Record) -> None:
        if self._cache and not self._printed:
            record.versions = self._cache.versions(record.method)

    def use_cache(self, t: JThread, record: Record) -> None:
        if not record.versions or not self._cache:
            return
        started = time.monotonic()
        try:
            for osr_bci, artifact, answers in self._cache.take_usable(t, record):
                self.broker.withdraw(task := record.task(osr_bci))
                code = self._install(task, artifact, answers)
                seconds, started = time.monotonic() - started, time.monotonic()
                detail = f"{code.code_size} bytes in {seconds * 1e3:.1f} ms"
                self.events.add(events.CACHED, code.method, osr_bci, detail, seconds)
        except (CodeSpaceFull, UnknownKeyError, JavaError, SpaceExhausted):
            record.versions = []  # the program has not asked for any of this, so it goes on

    # In use

    def _install(self, task: Task, artifact: Artifact, answers: Answers) -> CompiledCode:
        with self._lock:
            record, old = task.record, task.code
            code = task.code = self.space.install(artifact, answers, task.osr_bci)
            task.samples = 0
            if old:
                self.space.retire(old, is_replaced=True)
        if self.vm.recorder:
            self.vm.recorder.note_code(code, artifact, answers)
        if record.can_improve and not self.options.batch:
            self._monitor.watch(record)
        # This code may cover the method's other loops. Those that stay hot will ask again.
        for other in list(record.tasks.values()):
            if other.osr_bci is not None and (not other.code or task.osr_bci is None):
                other.samples = 0
                self.broker.withdraw(other)
        whole, native = record.task(None), record.method.native
        if task is not whole and not whole.code:
            native.invocations, native.countdown = invocation_count(native), 0
            native.threshold = 2  # the next call, or loop, is a sample
        return code

    def retire(self, task: Task, code: CompiledCode, reason: str) -> None:
        with self._lock:
            if task.code is not code:
                return
            task.code = None
            self.broker.withdraw(task)
            self.space.retire(code)
        self.events.add(events.RETIRED, code.method, code.osr_bci, reason)

    def forget_profiles(self, dead: set[ClassGroup]) -> None:
        if self._cache:
            self._cache.forget(dead)

    def forget(self, record: Record) -> None:
        """Its class is being unloaded."""
        self._monitor.forget(record)
        for task in list(record.tasks.values()):
            self.broker.withdraw(task)
        record.tasks.clear()  # a cycle would keep the class until Python's next search
