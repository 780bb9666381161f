"""What the runtime, class loading, compilation and thread beans count."""

from __future__ import annotations

import os
import time

from jitvm.natives.binding import native
from jitvm.natives.java_lang import ProcessorCount
from jitvm.natives.sun_management_ThreadImpl import Switches
from jitvm.runtime.java_threads import JavaThreads, platform_threads

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitvm.runtime.refs import Ref
    from jitvm.runtime.thread import JThread

_VM = "sun/management/VMManagementImpl"
_INTERFACE_VERSION = "4.0"
_SUPPORTED = (
    "compTimeMonitoring",
    "currentThreadCpuTime",
    "otherThreadCpuTime",
    "objectMonitorUsage",
    "synchronizerUsage",
    "threadAllocatedMemory",
)


@native(f"{_VM}.getVersion0")
def version(t: JThread) -> Ref:
    return t.string(_INTERFACE_VERSION)


@native(f"{_VM}.initOptionalSupportFields")
def declare_support(t: JThread) -> None:
    for feature in _SUPPORTED:
        t.vm.library_class(_VM).set_static(f"{feature}Support", True)


@native(f"{_VM}.isThreadContentionMonitoringEnabled")
def is_contention_timed(_t: JThread, _vm: Ref) -> bool:
    return False


@native(f"{_VM}.isThreadAllocatedMemoryEnabled")
def is_allocation_enabled(t: JThread, _vm: Ref) -> bool:
    return t.vm.service(Switches).allocation


@native(f"{_VM}.isThreadCpuTimeEnabled")
def is_cpu_time_enabled(t: JThread, _vm: Ref) -> bool:
    return t.vm.service(Switches).cpu_time


@native(f"{_VM}.getTotalClassCount")
def total_class_count(t: JThread, _vm: Ref) -> int:
    return sum(cls.has_file for cls in list(t.vm.classes.values())) + t.vm.unloaded_classes


@native(f"{_VM}.getUnloadedClassCount")
def unloaded_class_count(t: JThread, _vm: Ref) -> int:
    return t.vm.unloaded_classes


@native(f"{_VM}.getVerboseClass")
def is_verbose_class(t: JThread, _vm: Ref) -> bool:
    return t.vm.options.verbose_class


@native(f"{_VM}.getVerboseGC")
def is_verbose_gc(t: JThread, _vm: Ref) -> int:
    return t.vm.heap.state.log


@native(f"{_VM}.getProcessId")
def process_id(_t: JThread, _vm: Ref) -> int:
    return os.getpid()


@native(f"{_VM}.getVmArguments0")
def vm_arguments(t: JThread, _vm: Ref) -> Ref:
    return t.string_array(t.vm.options.vm_arguments)


@native(f"{_VM}.getUptime0")
def uptime(t: JThread, _vm: Ref) -> int:
    return int((time.monotonic() - t.vm.started) * 1000)


@native(f"{_VM}.getStartupTime")
def startup_time(t: JThread, _vm: Ref) -> int:
    return int((time.time() - time.monotonic() + t.vm.started) * 1000)


@native(f"{_VM}.getAvailableProcessors")
def available_processors(t: JThread, _vm: Ref) -> int:
    return t.vm.service(ProcessorCount).current()


@native(f"{_VM}.getTotalCompileTime")
def total_compile_time(t: JThread, _vm: Ref) -> int:
    return int(t.vm.tiering.events.compile_seconds * 1000) if t.vm.tiering else 0


@native(f"{_VM}.getTotalThreadCount")
def total_thread_count(t: JThread, _vm: Ref) -> int:
    return t.vm.service(JavaThreads).started


@native(f"{_VM}.getLiveThreadCount")
def live_thread_count(t: JThread, _vm: Ref) -> int:
    return len(platform_threads(t.vm))


@native(f"{_VM}.getPeakThreadCount")
def peak_thread_count(t: JThread, _vm: Ref) -> int:
    return t.vm.service(JavaThreads).peak


@native(f"{_VM}.getDaemonThreadCount")
def daemon_thread_count(t: JThread, _vm: Ref) -> int:
    return sum(bool(thread["holder"]["daemon"]) for thread in platform_threads(t.vm).values())
