"""Readies the methods that the kernel leaves to Python, and gives it room for cells."""

from __future__ import annotations

from jitvm.classfile.access import ACC_ABSTRACT
from jitvm.interp import entries
from jitvm.machine.layouts.threads import SLOT
from jitvm.machine.memory import U64
from jitvm.runtime.members import unimplemented
from jitvm.runtime.refs import Ref

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitvm.runtime.model import JMethod
    from jitvm.runtime.thread import JThread


def prepare_method(t: JThread, address: int) -> None:
    """The upcall. A method with an intrinsic gets its body only when that declines."""
    method, symbols = t.vm.method_at(address), t.vm.kernel.symbols
    native = method.native
    if method.flags & ACC_ABSTRACT:
        receiver = Ref(t.vm, U64[t.native.sp // SLOT - native.argument_slots])
        raise unimplemented(t, receiver.cls, method)
    is_first = native.interpreter_entry == symbols["enter_unprepared"]
    if t.vm.bind(t, method) and is_first:
        entries.install_code(symbols, native, native.entry)
    else:
        prepare_body(t, method)


def prepare_body(t: JThread, method: JMethod) -> None:
    """Gives a method of a linked class its cells, if it has none. It reaches no safepoint."""
    room = 0, 0
    while needed := t.vm.linking.prepare_body(method.native, *room):
        room = method.holder.group.allocate_room(needed)
