"""Maps the snapshot into a new VM, and makes views of its classes as they are asked for."""

from __future__ import annotations

import marshal
import os

from jitvm.classfile.text import decode_modified_utf8
from jitvm.machine import cache, memory
from jitvm.machine.layouts.metadata import Klass
from jitvm.runtime.model import JClass

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from jitvm.runtime.spaces import Space
    from jitvm.runtime.vm import VM

TRAILER = 8  # the file ends with the offset of its table of contents
_SOURCES = ("runtime", "interp", "classfile/reader.py", "classfile/pool.py")
_SMALLEST_HEAP = 16 << 20  # the saved objects would crowd a smaller one


class Snapshot:
    def __init__(self, vm: VM, classes: dict[str, tuple[Any, ...]]) -> None:
        self._vm = vm
        # By name: the Klass, and its plan of initialisation.
        self.classes = classes

    def find(self, name: str) -> JClass | None:
        record = self.classes.get(name)
        if record is None:
            return None
        vm, (klass, first, initializer) = self._vm, record
        cls = JClass(Klass(klass), name, vm.boot, vm.boot.group)
        cls.notes |= {"trusted": True, "plan": (first, initializer)}
        return vm.boot.classes.setdefault(name, vm.classes.setdefault(klass, cls))

    def class_at(self, address: int) -> JClass:
        vm, klass = self._vm, Klass(address)
        name = decode_modified_utf8(memory.c_string(klass.name))
        if klass.component:
            return vm.classes.setdefault(address, JClass(klass, name, vm.boot, vm.boot.group))
        cls = self.find(name)
        if cls is None or cls.klass != address:
            raise KeyError(address)
        return cls


def spaces_of(vm: VM) -> tuple[Space, Space, Space]:
    return vm.spaces.metadata, vm.spaces.statics, vm.spaces.roots


def file_name(vm: VM) -> str:
    sources = cache.source_digest(*_SOURCES)
    return "kernel/snapshot-" + cache.digest(
        vm.kernel.key.encode(), sources.encode(), vm.image.identity()
    )


def restore(vm: VM) -> Snapshot | None:
    """The VM has loaded no class yet, so its spaces hold just what the snapshot's maker's did."""
    if not vm.options.snapshot or vm.options.verbose_class or vm.heap.max_size < _SMALLEST_HEAP:
        return None

    def crc(data: memoryview) -> int:
        return vm.kernel.call("checksum_of_file", memory.address_of_bytes(data), len(data))

    name = file_name(vm)
    opened = cache.open_mapped(name, crc)
    if opened is None:
        from jitvm.runtime.kernel_build import build_snapshot  # slow to import, and rarely needed

        build_snapshot(name, vm.home)
        if (opened := cache.open_mapped(name, crc)) is None:
            return None
    file, data = opened
    start = int.from_bytes(data[-TRAILER:], "little")
    regions, tops, mirrors, packages, strings, classes = marshal.loads(data[start:-TRAILER])
    *mapped, objects, covering = regions
    for space, top, (offset, size) in zip(spaces_of(vm), tops, mapped, strict=True):
        memory.map_file(space.start, size, file, offset, memory.READ_WRITE)
        space.top = top
    os.close(file)
    vm.boot.group.leave_chunks()
    vm.globals.roots_top = vm.spaces.roots.top
    vm.heap.adopt(data[objects[0] : sum(objects)], data[covering[0] : sum(covering)])
    vm.early_mirrors += mirrors
    vm.boot.package_numbers = packages
    vm.interned.permanent = strings
    return Snapshot(vm, classes)
