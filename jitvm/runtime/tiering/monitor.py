"""A thread that looks after compiled code for which there may be better.

Compiled code gives no samples. Code that was not compiled thoroughly counts its calls or its
loops' turns instead, and the thread reads the counts. It also waits for better cached versions to
become usable. It exists only while there is something to watch.
"""

from __future__ import annotations

import time
from _thread import allocate_lock

from jitvm.jit.artifact import Counter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from jitvm.runtime.thread import JThread
    from jitvm.runtime.tiering.broker import Broker
    from jitvm.runtime.tiering.records import Record, Task

_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.05, 2.0  # it grows while none of the code runs
_NODES_IN_A_SAMPLE = 2_000_000  # that compiled code gets through in half a millisecond
_GAIN = 0.1  # from improving, for the compiler's time, against that from a first compilation
_WORD = (1 << 32) - 1


class Monitor:
    def __init__(self, broker: Broker, use_cache: Callable[[JThread, Record], None]) -> None:
        self._broker, self._use_cache = broker, use_cache
        self._watched: dict[Record, None] = {}
        self._is_running = False
        self._lock = allocate_lock()  # held briefly, never across a safepoint

    def watch(self, record: Record) -> None:
        with self._lock:
            self._watched[record] = None
            self._is_running = self._is_running or self._broker.start_thread(self._run)

    def forget(self, record: Record) -> None:
        with self._lock:
            self._watched.pop(record, None)

    def _run(self, t: JThread) -> None:
        pause = _SHORTEST_PAUSE
        while True:
            with t.blocked():
                time.sleep(pause)
            samples = 0.0
            for record in list(self._watched):
                if record.method.holder.group.is_alive:
                    self._use_cache(t, record)
                    samples += sum(
                        self._read_count(t, task) for task in list(record.tasks.values())
                    )
            with self._lock:
                self._watched = {record: None for record in self._watched if record.can_improve}
                if not self._watched:
                    self._is_running = False
                    return
            pause = _SHORTEST_PAUSE if samples >= 1 else min(pause * 1.5, _LONGEST_PAUSE)

    def _read_count(self, t: JThread, task: Task) -> float:
        code = task.code
        if not code or not task.counts:
            return 0
        calls = Counter(code.counter).count
        samples = ((calls - code.calls) & _WORD) * code.work / _NODES_IN_A_SAMPLE
        code.calls = calls
        code.samples += samples
        if samples and task.has_lasted and not task.record.awaits(task):
            task.warm(time.monotonic(), samples * _GAIN)
            self._broker.submit(t, task)
        return samples
