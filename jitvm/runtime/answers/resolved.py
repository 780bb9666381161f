"""What the entries of a class's pool have resolved to. Nothing here loads a class or throws.

With `ahead`, the kernel also tries one that is not resolved yet. That is for an instruction which
an earlier run has executed: cached code runs it in the interpreter's place, and compiling the
method again would take it for dead.
"""

from __future__ import annotations

from jitvm.machine.memory import U32
from jitvm.runtime.resolution import dispatched_call

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitvm.classfile.instructions import Instruction
    from jitvm.runtime.model import JClass, JField, JMethod
    from jitvm.runtime.resolution import Call


def _has_outcome(cls: JClass, index: int) -> bool:
    return U32[cls.outcome_at(index) >> 2] != 0


def class_at(cls: JClass, index: int, *, ahead: bool = False) -> JClass | None:
    vm, is_library = cls.loader.vm, cls.loader.role == "boot" and cls.is_trusted
    if not (ahead or is_library or _has_outcome(cls, index) or index == cls.file.this_index):
        return None
    klass = vm.linking.resolve_class(cls.klass, index, 0)
    return vm.class_at(klass) if klass else None


def field_of(method: JMethod, instruction: Instruction, *, ahead: bool = False) -> JField | None:
    vm, index = method.holder.loader.vm, instruction.operands[0]
    if not (ahead or _has_outcome(method.holder, index)):
        return None
    word = vm.linking.resolve_field(method.native, instruction.opcode, index)
    if not word:
        return None
    holder = vm.class_at(U32[word >> 2])
    field: JField = holder.fields[(word - holder.index.field_holders) // U32.itemsize]
    return field


def call_of(method: JMethod, instruction: Instruction, *, ahead: bool = False) -> Call | None:
    """Calls that the library links are only in `JClass.resolved`."""
    cls, index, how = method.holder, instruction.operands[0], instruction.mnemonic[len("invoke") :]
    if how == "dynamic" or not (ahead or _has_outcome(cls, index)):
        return None
    vm = cls.loader.vm
    target = vm.linking.resolve_call(method.native, instruction.opcode, index)
    if not target:
        return None
    named = vm.class_at(U32[cls.outcome_at(cls.file.pool.member_class_index(index)) >> 2])
    return dispatched_call(named, vm.method_at(target), how)
