"""What the instructions of a method name, as far as the interpreter has resolved it."""

from __future__ import annotations

import struct

from jitvm.classfile import pool as tags
from jitvm.classfile.access import ACC_ABSTRACT
from jitvm.classfile.descriptors import MAX_DIMENSIONS
from jitvm.classfile.opcodes import ARRAY_TYPES
from jitvm.machine.layouts.metadata import INITIALIZED
from jitvm.machine.memory import U32
from jitvm.runtime.answers import resolved
from jitvm.runtime.loading import array_class, find_loaded
from jitvm.runtime.resolution import VIRTUAL, Call, call_key

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from jitvm.classfile.instructions import Instruction
    from jitvm.runtime.answers.names import Names
    from jitvm.runtime.model import JClass, JField, JMethod

    Site = dict[str, Any]  # the attributes of a jit.queries.Site

_FIELD_OPCODES = ("getfield", "putfield", "getstatic", "putstatic")
_CLASS_OPCODES = ("new", "anewarray", "multianewarray", "checkcast", "instanceof")
_HAS_SITE = ("invoke", "ldc", *_FIELD_OPCODES, *_CLASS_OPCODES)


def has_site(instruction: Instruction) -> bool:
    return instruction.mnemonic.startswith(_HAS_SITE)


def describe_site(
    names: Names, method: JMethod, instruction: Instruction, *, ran_earlier: bool = False
) -> Site | None:
    mnemonic, index, cls = instruction.mnemonic, instruction.operands[0], method.holder
    if mnemonic in _FIELD_OPCODES:
        field = resolved.field_of(method, instruction, ahead=ran_earlier)
        return _field_site(names, mnemonic, field) if field else None
    if mnemonic.startswith("invoke"):
        key = call_key(method, index, mnemonic[len("invoke") :], instruction.bci)
        call = cls.resolved.get(key) or resolved.call_of(method, instruction, ahead=ran_earlier)
        if not isinstance(call, Call):
            return None
        site = describe_call(names, call, f"{names.of_class(cls)}@{'.'.join(map(str, key))}")
        if mnemonic == "invokespecial" and cls.is_interface and call.target.name != "<init>":
            site["klass"] = names.of_class(cls)
        return _with_state(names, site, call.target.holder) if mnemonic == "invokestatic" else site
    if mnemonic.startswith("ldc"):
        return _constant_site(names, cls, index)
    if mnemonic == "newarray":
        return {"klass": names.of_class(array_class(names.vm.primitive(ARRAY_TYPES[index])))}
    named = resolved.class_at(cls, index, ahead=ran_earlier)
    if named is None:
        return None
    if mnemonic == "anewarray":
        if named.name.count("[") >= MAX_DIMENSIONS:
            return None
        named = array_class(named)
    site = {"klass": names.of_class(named)}
    if mnemonic != "new":
        return site
    return None if named.flags & ACC_ABSTRACT else _with_state(names, site, named)


def _with_state(names: Names, site: Site, cls: JClass) -> Site:
    if cls.klass.state != INITIALIZED:
        site["uninitialized"] = names.of_class(cls)
    return site


def describe_call(names: Names, call: Call, path: str) -> Site:
    site: Site = {"method": names.of_method(call.target), "dispatch": call.dispatch}
    if call.dispatch == VIRTUAL:
        site["offset"] = call.target.native.vtable_offset
    if call.interface is not None:
        site["klass"] = names.of_class(call.interface)
    if call.appendix:
        site["value"] = names.of_value(names.vm.root(call.appendix), path)
    return site


def _field_site(names: Names, mnemonic: str, field: JField) -> Site:
    descriptor = field.descriptor
    site: Site = {"field": names.of_field(field), "type": descriptor[0].replace("[", "L")}
    if len(descriptor) > 1 and mnemonic[0] == "g":
        name = descriptor if descriptor[0] == "[" else descriptor[1:-1]
        declared = find_loaded(field.holder.loader, name)
        # The verifier lets any object pass for an interface.
        if declared and not declared.element.is_interface:
            site["klass"] = names.of_class(declared)
    return _with_state(names, site, field.holder) if field.is_static else site


def _constant_site(names: Names, cls: JClass, index: int) -> Site | None:
    pool = cls.file.pool
    tag = pool.tag(index)
    if tag in tags.NUMBER_TYPES:
        type_, value = tags.NUMBER_TYPES[tag], pool.bits(index)
        if type_ in "FD":
            data = value.to_bytes(4 if type_ == "F" else 8, "big", signed=True)
            (value,) = struct.unpack(">" + type_.lower(), data)
        return {"type": type_, "value": value}
    if tag == tags.CLASS:
        named = resolved.class_at(cls, index)
        return {"klass": names.of_class(named)} if named else None
    slot = U32[cls.outcome_at(index) >> 2]
    if not slot:
        return None
    constant = names.vm.root(slot)
    type_ = pool.dynamic(index)[2][0] if tag == tags.DYNAMIC else "L"
    if constant is not None and type_ not in "L[":
        return {"type": type_, "value": constant["value"]}
    path = ascii(pool.string(index)) if tag == tags.STRING else f"{names.of_class(cls)}@{index}"
    return {"value": names.of_value(constant, path)}
