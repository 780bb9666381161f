"""Makes the snapshot. As a program, it stores one under the name that it is given."""

from __future__ import annotations

import marshal
import os
import sys

from jitvm.classfile import pool as tags
from jitvm.classfile.access import ACC_ABSTRACT
from jitvm.classfile.instructions import Instruction, decode
from jitvm.interp.cells import Catch, Cell, CodeInfo, cell_at, handler_symbol
from jitvm.machine import addresses, cache, memory
from jitvm.machine.layouts.metadata import INITIALIZED
from jitvm.runtime import initialization, members, quickening
from jitvm.runtime.known import load_known_classes
from jitvm.runtime.loading import find_loaded
from jitvm.runtime.model import JClass, JMethod
from jitvm.runtime.options import Options
from jitvm.runtime.preparation import prepare_body, prepare_method
from jitvm.runtime.resolution import polymorphic_method
from jitvm.runtime.snapshot import restore
from jitvm.runtime.snapshot.contents import chosen_classes
from jitvm.runtime.thread import JThread
from jitvm.runtime.vm import VM

_ITABLE_CALLS = ("invokevirtual.itable", "invokevirtual.itable.checked")


def _can_resolve(cls: JClass, instruction: Instruction) -> bool:
    """Whether resolving it loads no class and runs no Java code."""
    if instruction.mnemonic == "newarray":
        return True
    pool, index = cls.file.pool, instruction.operands[0]
    tag = pool.tag(index)
    if tag in (tags.FIELDREF, tags.METHODREF, tags.INTERFACE_METHODREF):
        owner, name, _ = pool.member(index)
        named = find_loaded(cls.loader, owner)
        return named is not None and polymorphic_method(named, name) is None
    if tag == tags.CLASS:
        return find_loaded(cls.loader, pool.class_name(index)) is not None
    return tag == tags.STRING


def _link_method(t: JThread, method: JMethod, called: set[int]) -> None:
    """Adds the methods that it calls through an itable to `called`."""
    native, cls, code = method.native, method.holder, method.member.code
    prepare_method(t, native)
    prepare_body(t, method)
    if code is None:
        return
    unresolved = t.vm.kernel.symbols["resolve"]
    itable_calls = [t.vm.kernel.symbols[handler_symbol(form)] for form in _ITABLE_CALLS]
    for instruction in decode(code.bytecode):
        cell = cell_at(native, instruction.bci)
        if Cell(cell).handler == unresolved and _can_resolve(cls, instruction):
            t.vm.kernel.call("quicken", native, cell, instruction.bci)
            t.check()
            if Cell(cell).handler in itable_calls:
                called.add(Cell(cell).operand)
    for number, (*_, index) in enumerate(code.handlers):
        if index and find_loaded(cls.loader, cls.file.pool.class_name(index)):
            row = CodeInfo(native.code_info).catches + number * Catch.SIZE
            quickening.resolve_catch(t, native, row)


def _fill_itable(t: JThread, cls: JClass, called: set[int]) -> None:
    for interface in cls.all_interfaces():
        for method in (method for method in interface.methods if method.native in called):
            found = members.lookup_method(cls, method.name, method.descriptor)
            if found and not found.flags & ACC_ABSTRACT:
                members.fill_itable(t, cls.klass, method.native)


def _initialize_if_trivial(t: JThread, cls: JClass) -> bool:
    """A class that runs no initialiser, nor needs one run, may as well start out initialised."""
    first, initializer = initialization.plan(t, cls)
    if not initializer and all(_initialize_if_trivial(t, t.vm.class_at(k)) for k in first):
        cls.klass.state = INITIALIZED
    return cls.klass.state == INITIALIZED


def _link_library(t: JThread) -> list[JClass]:
    vm = t.vm
    load_known_classes(t)
    for name in chosen_classes(vm.home, vm.image):
        t.load(name)
    classes = list(vm.boot.classes.values())
    called: set[int] = set()
    for cls in classes:
        t.mirror(cls)
        _initialize_if_trivial(t, cls)
        for method in cls.methods:
            if not method.flags & ACC_ABSTRACT:
                _link_method(t, method, called)
    for cls in classes:
        if not cls.flags & ACC_ABSTRACT:
            _fill_itable(t, cls, called)
    return classes


def make(t: JThread) -> bytes:
    vm = t.vm
    classes = {cls.name: (int(cls.klass), *initialization.plan(t, cls)) for cls in _link_library(t)}
    strings = {text: vm.boot.group.hold(string) for text, string in vm.interned.items()}
    vm.heap.collect()
    spaces = restore.spaces_of(vm)
    pieces = [memory.read(s.start, memory.aligned(s.top - s.start, addresses.PAGE)) for s in spaces]
    data, regions = bytearray(), []
    for piece in (*pieces, *vm.heap.old_generation()):
        regions.append((len(data), len(piece)))
        data += piece + bytes(-len(piece) % addresses.PAGE)
    tops = [space.top for space in spaces]
    contents = marshal.dumps(
        (regions, tops, vm.early_mirrors, vm.boot.package_numbers, strings, classes)
    )
    return bytes(data + contents + len(data).to_bytes(restore.TRAILER, "little"))


def main(name: str) -> None:
    options = Options()
    options.snapshot = False
    options.max_heap = options.initial_heap = 256 << 20
    t = VM(options).new_thread()
    t.attach()
    cache.store(name, make(t))
    os._exit(0)  # Python's own exit would free handles one by one


if __name__ == "__main__":
    main(sys.argv[1])
