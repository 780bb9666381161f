"""Resolves the references that need no loading and plainly succeed, which are most of them.

These routines run no Java code and never throw. Wherever the answer is not obvious they return 0,
and runtime/resolution.py decides. What they do return is what that would have given.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from jitvm.classfile import pool as tags
from jitvm.classfile.access import (
    ACC_ABSTRACT,
    ACC_FINAL,
    ACC_INTERFACE,
    ACC_NATIVE,
    ACC_PRIVATE,
    ACC_PROTECTED,
    ACC_PUBLIC,
    ACC_STATIC,
    ACC_VARARGS,
)
from jitvm.classfile.opcodes import OPCODE
from jitvm.interp.file_index import (
    BUILT_IN,
    IN_IMAGE,
    OPEN_TO_ALL,
    TRUSTED,
    UNRESOLVABLE,
    PrimitiveClasses,
)
from jitvm.interp.linking.files import (
    MISSING,
    WORD,
    File,
    Search,
    Signature,
    each_ancestor,
    each_type,
    has,
    hash_bytes,
    is_text,
    letters,
    memcmp,
    u1,
    u2,
)
from jitvm.kernel.classes import is_assignable
from jitvm.machine.kit import I1, I32, I64, PTR, Global, Kit, Value, View, routine
from jitvm.machine.layouts.metadata import ITABLE_HASH_SHIFT, Group, Klass, Method

_PRIMITIVES = Global("primitive_classes", PrimitiveClasses)
_POLYMORPHIC = ACC_NATIVE | ACC_VARARGS  # a necessary mark (JVMS 2.9.3)


def _give_up_if(condition: Value) -> None:
    with condition.k.if_(condition):
        condition.k.ret(0)


def _is_interface(klass: View) -> Value:
    return has(klass.access, ACC_INTERFACE)


def _extends(klass: Value, other: Value) -> Value:
    return is_assignable(klass.k, klass, other) != 0


def primitive_class(letter: Value) -> View:
    return _PRIMITIVES(letter.k).by_letter[letter].view(Klass)  # type: ignore[no-any-return]


# Classes


@routine(I64, PTR, I64)
def settle_outcome(k: Kit, word: Value, outcome: Value) -> Value:
    """The first outcome that any thread has had for an entry."""
    earlier = k.compare_exchange(word, k.typed(I32, 0), outcome.to(I32)).unsigned(I64)
    return k.select(earlier != 0, earlier, outcome)


@routine(Klass, Group, PTR, I32, attributes="noinline")
def _find_loaded(k: Kit, loader: View, name: Value, length: Value) -> None:
    table, key = loader.classes, hash_bytes(k, name, length, 0)
    _give_up_if(table == 0)
    bucket = k.variable(key.unsigned_shift(ITABLE_HASH_SHIFT))
    with k.loop():
        entry = table.entries[bucket.value & table.mask]
        _give_up_if(entry == 0)
        klass = entry.unsigned_shift(32).view(Klass)
        with k.if_(entry.to(I32) == key), k.if_(u1(klass.name + length) == 0):
            with k.if_(memcmp(k, klass.name, name, length.to(I64)) == 0):
                k.ret(klass)
        bucket.value += 1


def _usable_class(file: File, name: Value, length: Value) -> Value:
    k, own = file.k, file.index
    found = k.variable(_find_loaded(k, own.loader, name, length))
    with k.if_(found.value == 0):
        _give_up_if(~has(own.traits, BUILT_IN))
        found.value = _find_loaded(k, File(k.globals.object_class).index.loader, name, length)
        _give_up_if(found.value == 0)
        _give_up_if(~has(File(found.value.view(Klass)).index.traits, IN_IMAGE))
    klass = found.value.view(Klass)
    other = File(klass).index
    is_open = has(own.traits, TRUSTED) | has(other.traits, OPEN_TO_ALL)
    is_exported = has(klass.access, ACC_PUBLIC) & (is_open | (own.module == other.module))
    _give_up_if(~is_exported & (own.package != other.package))
    return klass


def _named_class(file: File, text: Value) -> Value:
    k, name, length = file.k, letters(text), u2(text)
    dimensions, found = k.variable(0, I32), k.variable(0, PTR)
    with k.while_(lambda: u1(name + dimensions.value) == ord("[")):
        dimensions.value += 1
    depth = dimensions.value
    with k.if_((depth != 0) & (u1(name + depth) != ord("L"))):
        found.value = primitive_class(u1(name + depth))
    with k.else_():
        marks = (depth != 0).to(I32)  # the L and the semicolon
        found.value = _usable_class(file, name + depth + marks, length - depth - marks * 2)
    with k.range(0, depth):
        found.value = found.value.view(Klass).array_class
        _give_up_if(found.value == 0)
    return found.value  # type: ignore[no-any-return]


@routine(Klass, Klass, I64, attributes="noinline")
def resolve_class_quietly(k: Kit, accessor: View, index: Value) -> Value:
    file, index = File(accessor), index.to(I32)
    outcome = k.variable(k.load(I32, file.outcome(index), order="acquire").unsigned(I64))
    with k.if_(outcome.value == 0):
        found = k.variable(accessor)
        with k.if_(index != file.this_index()):
            found.value = _named_class(file, file.text(file.first(index)))
        outcome.value = settle_outcome(k, file.outcome(index), found.value.to(I64))
    return k.select(outcome.value != UNRESOLVABLE, outcome.value, 0).to(PTR)


# Members


@contextmanager
def _each_interface(klass: View) -> Iterator[View]:
    k = klass.k
    with k.range(0, klass.secondary_count) as position:
        supertype = k.load(I32, klass.secondaries + position * WORD).view(Klass)
        with k.if_(_is_interface(supertype) & (supertype != klass)):
            yield supertype


@routine(PTR, Klass, PTR, PTR)
def _lookup_field(k: Kit, named: View, name: Value, descriptor: Value) -> int:
    search = Search(Signature(name, descriptor))
    with each_ancestor(named) as klass:
        member = search.member_in(klass)
        with k.if_(member != MISSING):
            k.ret(File(klass).index.field_holders + member * WORD)
        with k.if_(klass == named), _each_interface(named) as interface:
            _give_up_if(search.member_in(interface) != MISSING)
    return 0


@routine(Method, Klass, PTR, PTR, attributes="noinline")
def lookup_method(k: Kit, named: View, name: Value, descriptor: Value) -> Value:
    """JVMS 5.4.3.3 and 5.4.3.4. It leaves the choice among unrelated interfaces to the runtime."""
    search = Search(Signature(name, descriptor))
    with each_ancestor(named) as klass, search.if_method_in(klass) as method:
        is_shared = method.access & (ACC_PUBLIC | ACC_STATIC) == ACC_PUBLIC
        with k.if_((klass == named) | is_shared | ~_is_interface(named)):
            k.ret(method)
    best = k.variable(0, PTR)
    with _each_interface(named) as interface, search.if_method_in(interface) as method:
        with k.if_(~has(method.access, ACC_PRIVATE | ACC_STATIC)):
            with k.if_(best.value == 0):
                best.value = method
            rival = best.value.view(Method).holder
            with k.if_(~_extends(rival, interface)):
                _give_up_if(~_extends(interface, rival))
                best.value = method
    return best.value


class FieldOutcome:
    def __init__(self, word: Value) -> None:
        self.holder = word.k.load(I32, word).view(Klass)
        self.file = File(self.holder)
        self.member = (word - self.file.index.field_holders).to(I32) // WORD
        self.flags = self.file.flags(self.member)


@routine(I64, Klass, Klass, Klass, I32, PTR)
def is_accessible(
    k: Kit, accessor: View, named: View, holder: View, flags: Value, name: Value
) -> Value:
    """JVMS 5.4.4. A private member is refused until both classes have their nest hosts."""
    own, other = File(accessor).index, File(holder).index
    with k.if_(has(flags, ACC_PUBLIC) | (holder == accessor)):
        k.ret(1)
    with k.if_(has(flags, ACC_PRIVATE)):
        k.ret(((own.nest_host != 0) & (own.nest_host == other.nest_host)).to(I64))
    with k.if_((own.package == other.package) | ((named.component != 0) & is_text(name, "clone"))):
        k.ret(1)
    inherits = has(flags, ACC_PROTECTED) & ~_is_interface(accessor) & _extends(accessor, holder)
    is_related = _extends(named, accessor) | _extends(accessor, named)
    return (inherits & (has(flags, ACC_STATIC) | is_related)).to(I64)


def _check_use(file: File, named: View, holder: View, flags: Value, wanted: Signature) -> None:
    """Gives up on a member that is not accessible, or that calls for loader constraints."""
    k, own, other = file.k, file.index, File(holder).index
    _give_up_if(is_accessible(k, file.klass, named, holder, flags, wanted.name) == 0)
    with k.if_((own.loader != other.loader) & ~has(own.traits & other.traits, BUILT_IN)):
        with each_type(wanted.descriptor) as (_, element), k.if_(u1(element) == ord("L")):
            for at, letter in enumerate(b"java/", 1):
                _give_up_if(u1(element + at) != letter)


@routine(PTR, Klass, I32, attributes="noinline")
def _resolve_member(k: Kit, accessor: View, index: Value) -> Value:
    file = File(accessor)
    found = k.variable(k.load(I32, file.outcome(index), order="acquire").to(PTR))
    with k.if_(found.value != 0):
        k.ret(found.value)
    named = resolve_class_quietly(k, accessor, file.first(index).to(I64)).view(Klass)
    _give_up_if(named == 0)
    wanted, tag = file.referenced(index), file.tag(index)
    with k.if_(tag == tags.FIELDREF):
        found.value = _lookup_field(k, named, wanted.name, wanted.descriptor)
        _give_up_if(found.value == 0)
        field = FieldOutcome(found.value)
        _check_use(file, named, field.holder, field.flags, wanted)
    with k.else_():
        _give_up_if(_is_interface(named) != (tag == tags.INTERFACE_METHODREF))
        found.value = method = lookup_method(k, named, wanted.name, wanted.descriptor).view(Method)
        _give_up_if(method == 0)
        _give_up_if(wanted.is_initializer() & (method.holder != named))
        _give_up_if(method.access & _POLYMORPHIC == _POLYMORPHIC)
        _check_use(file, named, method.holder, method.access, wanted)
    k.store(file.outcome(index), found.value.to(I32), order="release")
    return found.value


def is_any(opcode: Value, *mnemonics: str) -> Value:
    result = opcode.k.typed(I1, 0)
    for mnemonic in mnemonics:
        result |= opcode == OPCODE[mnemonic]
    return result


@routine(PTR, Method, I64, I64, attributes="noinline")
def resolve_field_quietly(k: Kit, method: View, opcode: Value, index: Value) -> Value:
    """The word of `field_holders` for an instruction of this method."""
    file, word = File(method.holder), _resolve_member(k, method.holder, index.to(I32))
    _give_up_if(word == 0)
    field, is_static = FieldOutcome(word), is_any(opcode, "getstatic", "putstatic")
    _give_up_if(has(field.flags, ACC_STATIC) != is_static)
    with k.if_(has(field.flags, ACC_FINAL) & is_any(opcode, "putfield", "putstatic")):
        initializes = file.signature(file.member_of(method)).is_initializer()
        is_in_time = initializes & (has(method.access, ACC_STATIC) == is_static)
        _give_up_if((field.holder != method.holder) | (~is_in_time & (file.major() >= 53)))
    return word


@routine(Method, Method, I64, I64, attributes="noinline")
def resolve_call_quietly(k: Kit, method: View, opcode: Value, index: Value) -> Value:
    """The resolved method, or the one that invokespecial selects."""
    accessor, index = method.holder, index.to(I32)
    target = _resolve_member(k, accessor, index).view(Method)
    _give_up_if(target == 0)
    _give_up_if(has(target.access, ACC_STATIC) != is_any(opcode, "invokestatic"))
    file = File(accessor)
    wanted = file.referenced(index)
    with k.if_(~is_any(opcode, "invokespecial") | wanted.is_initializer()):
        k.ret(target)
    named, selected = k.variable(named_in(file, index)), k.variable(target)
    may_inherit = ~_is_interface(named.value.view(Klass)) & ~has(target.access, ACC_PRIVATE)
    with k.if_(may_inherit & (named.value != accessor) & _extends(accessor, named.value)):
        named.value = accessor.superclass
        selected.value = lookup_method(k, named.value, wanted.name, wanted.descriptor)
        _give_up_if(selected.value == 0)
    target = selected.value.view(Method)
    _give_up_if(_is_interface(target.holder) & (target.holder != named.value))
    _give_up_if(has(target.access, ACC_ABSTRACT))
    return target


def named_in(file: File, index: Value) -> View:
    """The class of a reference to a member, which is resolved."""
    return file.k.load(I32, file.outcome(file.first(index))).view(Klass)
