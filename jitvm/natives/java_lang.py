"""The natives of Object and Runtime, and what their intrinsics decline."""

from __future__ import annotations

import time

from jitvm.machine import host, memory
from jitvm.machine.layouts.metadata import CLONEABLE
from jitvm.machine.layouts.objects import Header
from jitvm.natives.binding import native
from jitvm.runtime.exhaustion import register_finalizer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitvm.runtime.refs import Ref
    from jitvm.runtime.thread import JThread
    from jitvm.runtime.vm import VM

_COUNT_LIFETIME = 0.02  # seconds


@native("java/lang/Object.clone")
def clone_with_finalizer(t: JThread, original: Ref) -> Ref:
    cls = original.cls
    if not cls.klass.traits & CLONEABLE:
        raise t.error("java/lang/CloneNotSupportedException", cls.external_name)
    copy = t.allocate(cls)
    fields = memory.read(original.address + Header.SIZE, cls.klass.instance_size - Header.SIZE)
    memory.write(copy.address + Header.SIZE, fields)
    register_finalizer(t, copy.address)
    return copy


@native("java/lang/Class.isAssignableFrom")
def refuse_null_class(t: JThread, *_: object) -> None:
    raise t.error("java/lang/NullPointerException")


class ProcessorCount:
    """A container's limit can change, but reading it takes long enough to be kept a while."""

    def __init__(self, vm: VM) -> None:
        self._options = vm.options
        self._count, self._expiry = 0, 0.0

    def current(self) -> int:
        if (now := time.monotonic()) >= self._expiry:
            self._count = host.processor_count(contained=self._options.heeds_containers)
            self._expiry = now + _COUNT_LIFETIME
        return self._options.processor_count or self._count


@native("java/lang/Runtime.availableProcessors")
def available_processors(t: JThread, _runtime: Ref) -> int:
    return t.vm.service(ProcessorCount).current()
