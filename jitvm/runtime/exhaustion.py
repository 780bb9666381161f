"""The errors of allocation, and what the collectors need from the class library."""

from __future__ import annotations

import os

from jitvm.machine import memory
from jitvm.runtime.exiting import halt

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitvm.runtime.errors import JavaError
    from jitvm.runtime.thread import JThread

_ERROR, _MESSAGE = "java/lang/OutOfMemoryError", "Java heap space"
_EXIT_STATUS, _CRASH_STATUS = 3, 134


def prepare_heap(t: JThread) -> None:
    """Makes the error for when not even an error fits, and finds the soft references' clock."""
    state = t.vm.heap.state
    state.soft_clock = t.load("java/lang/ref/SoftReference").field("clock").offset
    # With no constructor run, it keeps no stack trace, cause or suppressed exception of any thread.
    error = t.allocate(t.initialized(_ERROR))
    error["detailMessage"] = t.string(_MESSAGE)
    state.spare_error = t.vm.handles.allocate(error.address)


def _run_commands(t: JThread, commands: str, message: str) -> None:
    """Those of -XX:OnOutOfMemoryError, in which %p is this process's id."""

    def say(text: str) -> None:
        memory.LIBC.dprintf(1, b"%s\n", os.fsencode(text))

    say(f'#\n# java.lang.OutOfMemoryError: {message}\n# -XX:OnOutOfMemoryError="{commands}"')
    for given in filter(None, map(str.lstrip, commands.split(";"))):
        command = "%".join(part.replace("%p", str(os.getpid())) for part in given.split("%%"))
        say(f'#   Executing /bin/sh -c "{command}"...')
        with t.blocked():
            os.system(command)


def out_of_memory(t: JThread, message: str) -> JavaError:
    """The error for one of the VM's own spaces, unless the user would rather have it exit."""
    options = t.vm.options
    commands, options.on_out_of_memory = options.on_out_of_memory, ""  # they run only once
    if commands:
        _run_commands(t, commands, message)
    if options.crash_on_out_of_memory:
        memory.LIBC.puts(f"Aborting due to java.lang.OutOfMemoryError: {message}".encode())
        halt(t.vm, _CRASH_STATUS)
    if options.exit_on_out_of_memory:
        memory.LIBC.puts(f"Terminating due to java.lang.OutOfMemoryError: {message}".encode())
        halt(t.vm, _EXIT_STATUS)
    return t.error(_ERROR, message)


def throw_out_of_memory(t: JThread) -> None:
    raise out_of_memory(t, _MESSAGE)


def refuse_array_length(t: JThread, length: int) -> None:
    if length < 0:
        raise t.error("java/lang/NegativeArraySizeException", str(length))
    raise out_of_memory(t, "Requested array size exceeds VM limit")


def register_finalizer(t: JThread, address: int) -> None:
    if t.vm.options.finalizes:
        instance = t.vm.ref(address)
        t.call_static("java/lang/ref/Finalizer", "register", "(Ljava/lang/Object;)V", instance)
