"""Whether the library's metrics should come from the process's control group."""

from __future__ import annotations

import os

from jitvm.machine import host
from jitvm.natives.binding import native
from jitvm.runtime.thread import JThread


@native("jdk/internal/platform/CgroupMetrics.isUseContainerSupport")
def heeds_containers(t: JThread) -> bool:
    return t.vm.options.heeds_containers


@native("jdk/internal/platform/CgroupMetrics.isContainerized0")
def is_limited(_t: JThread) -> bool:
    lacks_memory = host.memory_size() < host.memory_size(contained=False)
    return lacks_memory or host.processor_count() < os.sysconf("SC_NPROCESSORS_ONLN")
