"""One run of the VM, from its start to the exit of the process."""

from __future__ import annotations

import gc
import os
import sys

from jitvm.machine import host
from jitvm.natives.boot import BootFailure, boot
from jitvm.runtime import java_threads, signals
from jitvm.runtime.errors import JavaError
from jitvm.runtime.exiting import Exit, halt
from jitvm.runtime.jdk import InitializationError
from jitvm.runtime.members import lookup_method, select
from jitvm.runtime.upcalls import show_traceback
from jitvm.runtime.vm import VM

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

    from jitvm.runtime.options import Options
    from jitvm.runtime.refs import Ref
    from jitvm.runtime.thread import JThread

_HELPER = "sun/launcher/LauncherHelper"
_STRING = "Ljava/lang/String;"
_FAILED = 1
_ADDRESS_SPACE = "jitvm needs about 6 GB of address space: check `ulimit -v` and `ulimit -d`"
# Class loading nests Python calls as deep as the Java stack allows; that stack is the real limit.
_RECURSION_LIMIT = 1 << 20
# Each thread that waits for the GIL wakes this often, and thousands of them would do nothing else.
# Every call into the kernel lets go of the GIL anyway.
_SECONDS_BEFORE_PREEMPTION = 1.0
# Python's views of classes live long, so its cycle collector would mostly search in vain.
_ALLOCATIONS_BETWEEN_CYCLE_SEARCHES = 200_000


def run(options: Options) -> NoReturn:
    """Java's main thread is a new one, whose stack has the size that the options ask for."""
    sys.setrecursionlimit(_RECURSION_LIMIT)
    sys.setswitchinterval(_SECONDS_BEFORE_PREEMPTION)
    gc.set_threshold(_ALLOCATIONS_BETWEEN_CYCLE_SEARCHES)
    try:
        vm = _start(options)
    except (OSError, MemoryError) as error:
        raise InitializationError(f"Could not set the VM up: {error}\n{_ADDRESS_SPACE}") from None
    signals.dispatch_forever(vm)


def _start(options: Options) -> VM:
    if options.raises_file_limit:
        host.raise_file_limit()
    vm = VM(options)
    if options.temporary_folder:
        from shutil import rmtree  # only a source file that could not be cached needs it

        vm.service(Exit).steps.append(lambda: rmtree(options.temporary_folder, ignore_errors=True))
    vm.service(java_threads.JavaThreads)  # it reserves memory, which may fail only here
    signals.install(vm)
    if not options.interpret_only:
        from jitvm.runtime.tiering import Tiering  # -Xint needs none of it

        vm.tiering = Tiering(vm)
    if options.record_file:
        from jitvm.runtime.recording import Recorder  # only the tools ask for it

        vm.recorder = Recorder(vm)
    vm.start_thread(vm.new_thread(), _live)
    return vm


def _live(t: JThread) -> None:
    status = _FAILED
    try:
        if _boot(t):
            status = _run_program(t)
    except BaseException as error:  # nothing else would end the process
        show_traceback(error)
        os.write(
            2, f"Error: jitvm failed: {type(error).__name__}: {error}\n".encode(errors="replace")
        )
    halt(t.vm, status)


def _boot(t: JThread) -> bool:
    try:
        boot(t)
    except BootFailure:
        return False
    except JavaError as error:
        lines = ["Error occurred during initialization of VM", str(error)]
        thrown = error.exception
        while (cause := thrown["cause"]) and not cause.same(thrown) and len(lines) < 10:
            lines.append(f"Caused by: {JavaError(thrown := cause)}")
        os.write(1, "\n".join([*lines, ""]).encode(errors="replace"))
        return False
    return True


def _run_program(t: JThread) -> int:
    """Returns the exit status, once the other threads and the shutdown hooks have ended."""
    failure = None
    try:
        _answer_questions(t)
        if not t.vm.options.launch_mode:
            return 0
        _call_main(t)
    except JavaError as error:
        failure = error
    java_threads.finish(t, failure)
    java_threads.wait_for_non_daemons(t)
    t.call_static("java/lang/Shutdown", "shutdown", "()V")
    return _FAILED if failure else 0


def _answer_questions(t: JThread) -> None:
    """Those of the command line, in `java`'s order."""
    options = t.vm.options
    if options.show_settings:
        word = _platform_string(t, options.show_settings)
        sizes = options.initial_heap, options.max_heap, options.stack_size
        t.call_static(_HELPER, "showSettings", f"(Z{_STRING}JJJ)V", True, word, *sizes)
    if options.module_query:
        method, *words = options.module_query
        strings = [_platform_string(t, word) for word in words]
        t.call_static(_HELPER, method, f"({_STRING * len(words)})V", *strings)
    elif options.show_version:
        t.call_static("java/lang/VersionProps", "print", "(Z)V", options.show_version.to_stderr)


def _platform_string(t: JThread, text: str) -> Ref:
    """The user's bytes, decoded as the locale says."""
    data, descriptor = t.byte_array(os.fsencode(text)), "(Z[B)Ljava/lang/String;"
    string: Ref = t.call_static(_HELPER, "makePlatformString", descriptor, True, data)
    return string


def _call_main(t: JThread) -> None:
    options, helper = t.vm.options, t.initialized(_HELPER)
    descriptor = "(ZILjava/lang/String;)Ljava/lang/Class;"
    what = _platform_string(t, options.main)
    mirror = t.call_static(helper, "checkAndLoadMain", descriptor, True, options.launch_mode, what)
    if options.dry_run:
        return
    if t.vm.recorder:
        t.vm.recorder.start()
    cls = t.initialized(mirror.mirrored())
    strings = [_platform_string(t, argument) for argument in options.arguments]
    arguments = [] if helper.static("noArgMain") else [t.array_of("java/lang/String", strings)]
    main = lookup_method(cls, "main", "([Ljava/lang/String;)V" if arguments else "()V")
    assert main is not None  # the helper has checked
    if main.is_static:
        t.call(main, *arguments)
    else:
        t.call(select(t, cls, main), t.new(cls, "()V"), *arguments)
