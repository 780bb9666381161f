"""Installing signal handlers, and passing signals on to Java.

A handler only queues its signal (kernel/signal_handlers.py). The process's first thread, which
never runs Java, takes each from the queue and starts a thread to deal with it.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import ctypes

from jitvm.kernel.thread_layouts import RECOVERED, SignalState
from jitvm.machine import memory
from jitvm.machine.signal_layouts import (
    DEFAULT_HANDLER,
    IGNORING_HANDLER,
    NO_DEFER,
    ON_STACK,
    RESTART,
    WITH_INFO,
    SignalAction,
)
from jitvm.runtime import java_threads
from jitvm.runtime.errors import JavaError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

    from jitvm.runtime.thread import JThread
    from jitvm.runtime.vm import VM

CRASHES = (_signal.SIGSEGV, _signal.SIGBUS, _signal.SIGILL, _signal.SIGFPE)
SHUTDOWNS = (_signal.SIGHUP, _signal.SIGINT, _signal.SIGTERM)
THREAD_DUMP: int = _signal.SIGQUIT
REFUSED = -1

_REPORTER = ctypes.CFUNCTYPE(ctypes.c_int32, *[ctypes.c_int64] * 3)


def number_of(name: str) -> int:
    """From a name like `INT`."""
    return REFUSED if name.startswith("_") else getattr(_signal, f"SIG{name}", REFUSED)


def _exchange_action(number: int, handler: int | None, flags: int) -> int:
    buffer = ctypes.create_string_buffer(2 * SignalAction.SIZE)
    new = SignalAction(ctypes.addressof(buffer))
    old = SignalAction(new + SignalAction.SIZE)
    new.handler, new.flags = handler or 0, flags
    given = None if handler is None else ctypes.c_void_p(new)
    return REFUSED if memory.LIBC.sigaction(number, given, ctypes.c_void_p(old)) else old.handler


def handler_of(number: int) -> int:
    return _exchange_action(number, None, 0)


def set_handler(number: int, handler: int, flags: int = RESTART) -> int:
    """Returns the handler before, or REFUSED."""
    return _exchange_action(number, handler, flags)


class _CrashReporter:
    def __init__(self, vm: VM) -> None:
        self._vm = vm
        self.callback = _REPORTER(self._report)

    def _report(self, thread: int, info: int, context: int) -> int:
        from jitvm.runtime import crash_report  # most runs never need it

        if crash_report.throw_instead(self._vm, thread, info, context):
            return RECOVERED
        crash_report.report_crash(self._vm, thread, info, context)
        return 0


def install(vm: VM) -> None:
    symbols = vm.kernel.symbols
    callback = vm.service(_CrashReporter).callback
    SignalState(symbols["signal_state"]).report_crash = memory.address_of(callback)
    for number in CRASHES:
        set_handler(number, symbols["handle_crash"], WITH_INFO | ON_STACK | NO_DEFER)
    for number in (_signal.SIGPIPE, _signal.SIGXFSZ):
        set_handler(number, symbols["ignore_signal"])
    if not vm.options.leaves_signals:
        set_handler(THREAD_DUMP, symbols["queue_signal"])
    if handler_of(_signal.SIGINT) != IGNORING_HANDLER:
        set_handler(_signal.SIGINT, DEFAULT_HANDLER)  # Python's would raise KeyboardInterrupt


def dispatch_forever(vm: VM) -> NoReturn:
    while True:
        _dispatch(vm, vm.kernel.call("take_signal"))


def _dispatch(vm: VM, number: int) -> None:
    def deal_with_it(t: JThread) -> None:
        try:
            if number == THREAD_DUMP:
                from jitvm.runtime.thread_dumps import print_thread_dump  # rarely needed

                print_thread_dump(t)
                return
            java_threads.become(t, "Signal Dispatcher", is_daemon=True)
            t.call_static("jdk/internal/misc/Signal", "dispatch", "(I)V", number)
        except JavaError:
            _die_of(number)
        java_threads.finish(t, None)

    try:
        vm.start_thread(vm.new_thread(), deal_with_it)
    except (OSError, RuntimeError):
        _die_of(number)


def _die_of(number: int) -> None:
    """With no memory or thread left for its handler, a request to end is still obeyed."""
    if number in SHUTDOWNS:
        set_handler(number, DEFAULT_HANDLER)
        _signal.raise_signal(number)
