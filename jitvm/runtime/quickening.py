"""The upcalls of instructions that the kernel cannot resolve alone (interp/linking)."""

from __future__ import annotations

from jitvm.classfile.opcodes import ARRAY_TYPES, MNEMONICS
from jitvm.interp.cells import RECEIVER_BUDGET, Catch, CodeInfo, ReceiverCell, Receivers
from jitvm.machine.layouts.metadata import Method
from jitvm.machine.memory import U8
from jitvm.runtime import resolution
from jitvm.runtime.loading import array_class
from jitvm.runtime.resolution import resolve_class

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitvm.runtime.thread import JThread


def resolve_class_entry(t: JThread, klass: int, index: int) -> int:
    return resolve_class(t, t.vm.class_at(klass), index).klass


def resolve_instruction(t: JThread, address: int, bci: int) -> int:
    """The outcome, as interp/linking/quickening.py expects it for this instruction."""
    vm, native = t.vm, Method(address)
    cls, start = vm.class_at(native.holder), CodeInfo(native.code_info).bytecode + bci
    mnemonic, index = MNEMONICS[U8[start]], U8[start + 1]
    if mnemonic not in ("ldc", "newarray"):
        index = index << 8 | U8[start + 2]
    if mnemonic.startswith("ldc"):
        return resolution.resolve_constant(t, cls, index)
    if mnemonic.startswith("invoke"):
        how = mnemonic.removeprefix("invoke")
        call = resolution.resolve_call(t, vm.method_at(address), index, how, bci)
        return call.appendix << 32 | call.target.native
    if mnemonic.startswith(("get", "put")):
        return resolution.resolve_field(t, vm.method_at(address), index, mnemonic).outcome
    if mnemonic == "newarray":
        return array_class(vm.primitive(ARRAY_TYPES[index])).klass
    named = resolve_class(t, cls, index)
    if mnemonic == "new":  # the kernel asks only if it is abstract
        raise t.error("java/lang/InstantiationError", named.external_name)
    return array_class(named).klass


def resolve_catch(t: JThread, method: int, row: int) -> None:
    Catch(row).klass = resolve_class_entry(t, Method(method).holder, Catch(row).class_index)


def add_receivers(t: JThread, method: int, cell: int) -> None:
    """For a site that meets its second class, or one that can be unloaded."""
    group = t.vm.class_at(Method(method).holder).group
    group.receiver_cells.append(cell)
    table = Receivers(group.allocate(Receivers.SIZE))
    table.budget = RECEIVER_BUDGET
    ReceiverCell(cell).receivers = table
