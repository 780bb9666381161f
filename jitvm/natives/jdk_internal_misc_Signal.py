"""Signal. A handler is 0 for the default, 1 to ignore, 2 for Java's, or a native address."""

from __future__ import annotations

import os

from jitvm.machine.signal_layouts import IGNORING_HANDLER
from jitvm.natives.binding import native
from jitvm.runtime import signals

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitvm.runtime.refs import Ref
    from jitvm.runtime.thread import JThread

_SIGNAL = "jdk/internal/misc/Signal"
_JAVA_HANDLER = 2


@native(f"{_SIGNAL}.findSignal0")
def find_signal(_t: JThread, name: Ref) -> int:
    return signals.number_of(name.text())


@native(f"{_SIGNAL}.handle0")
def handle(t: JThread, number: int, handler: int) -> int:
    if number in signals.CRASHES or number == signals.THREAD_DUMP:
        return signals.REFUSED
    if number in signals.SHUTDOWNS and t.vm.options.leaves_signals:
        return signals.REFUSED
    if number in signals.SHUTDOWNS and signals.handler_of(number) == IGNORING_HANDLER:
        return IGNORING_HANDLER  # as under nohup
    queue = t.vm.kernel.symbols["queue_signal"]
    before = signals.set_handler(number, queue if handler == _JAVA_HANDLER else handler)
    return _JAVA_HANDLER if before == queue else before


@native(f"{_SIGNAL}.raise0")
def raise_signal(_t: JThread, number: int) -> None:
    os.kill(os.getpid(), number)
