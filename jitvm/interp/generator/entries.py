"""The handlers that a call jumps to, other than those that call compiled code."""

from __future__ import annotations

from functools import partial

from jitvm.classfile.access import ACC_STATIC
from jitvm.classfile.descriptors import kind_of
from jitvm.interp.cells import Cell
from jitvm.interp.forms import READ_AS
from jitvm.interp.generator import bridges, calls
from jitvm.interp.generator.frames import arguments_of, push_frame, start_method
from jitvm.interp.generator.handler import Handler, NamedHandler, entry_handler, handler
from jitvm.kernel import classes, monitors
from jitvm.machine import objects
from jitvm.machine.kit import I32, I64, PTR, REF, Value, View, external
from jitvm.machine.layouts.metadata import Method

_prepare_plain_method = external("prepare_plain_method", I64, Method)


def _callee(h: Handler) -> View:
    return h.words[0].view(Method)


@entry_handler
def enter_bytecode(h: Handler) -> None:
    push_frame(h, _callee(h))
    start_method(h, _callee(h))


def _enter_accessor(type_: str, h: Handler) -> None:
    """A method that only returns a field of `this` needs no frame, once the field is resolved."""
    method = _callee(h)
    offset = (method.cells + Cell.SIZE).view(Cell).operand
    left = method.countdown - 1
    with h.if_((offset < 0) | (left < 0), likely=False):
        h.go("enter_bytecode", method)
    method.countdown = left
    field = h.stack.pop("L") + offset.unsigned(I64)
    h.stack.push(kind_of(type_), objects.load_value(type_, field, order="acquire"))
    h.dispatch(h.pc)


ACCESSOR_ENTRIES = [
    NamedHandler(f"enter_accessor:{type_}", partial(_enter_accessor, type_), calling=True)
    for type_ in sorted(set(READ_AS.values()))
]


@entry_handler
def enter_synchronized(h: Handler) -> None:
    method = _callee(h)
    push_frame(h, method)

    def owner() -> Value:
        found = h.variable(h.load(REF, h.locals))
        with h.if_(method.access & ACC_STATIC != 0):
            found.value = classes.mirror_of(h, method.holder)
        return found.value

    monitors.lock(h, owner())
    h.frame.lock = owner()  # which may have moved
    start_method(h, method)


@entry_handler
def stack_exhausted(h: Handler) -> None:
    h.raise_through("throw_stack_overflow")


@entry_handler
def enter_unprepared(h: Handler) -> None:
    with h.if_(_prepare_plain_method(h, _callee(h)) != 0):
        h.upcall("prepare_method", _callee(h))
    calls.enter(h, _callee(h), h.pc)


@entry_handler
def enter_selected(h: Handler) -> None:
    """Takes an interface method, and the receiver's class as the second word."""
    calls.enter(h, classes.search_itable(h, h.words[1].to(PTR), _callee(h)).view(Method), h.pc)


@handler
def call_native(h: Handler) -> None:
    method = h.frame.method
    h.save()
    bits = h.call(method.native, I64, method, h.locals)
    h.check_pending()
    bridges.push_result(h, method, bits)
    h.dispatch(h.pc + Cell.SIZE)


# Method handles


def _field(holder: Value, name: str) -> Value:
    return objects.load_value("L", objects.known_field(holder.k, holder, name))


def _target_of(member: Value) -> View:
    return member.k.load(I32, objects.known_field(member.k, member, "member_target")).view(Method)


def _receiver(h: Handler, method: View) -> Value:
    receiver = h.load(REF, arguments_of(h, method))
    with h.if_(receiver == 0, likely=False):
        h.raise_through("throw_null_pointer")
    return receiver


@entry_handler
def enter_invoke_basic(h: Handler) -> None:
    form = _field(_receiver(h, _callee(h)), "handle_form")
    calls.enter(h, _target_of(_field(form, "form_entry")), h.pc)


@entry_handler
def enter_link_to_static(h: Handler) -> None:
    calls.enter(h, _target_of(h.stack.pop("L")), h.pc)


@entry_handler
def enter_link_to_special(h: Handler) -> None:
    target = _target_of(h.stack.pop("L"))
    _receiver(h, target)
    calls.enter(h, target, h.pc)


def _link_by_receiver(h: Handler) -> None:
    target = _target_of(h.stack.pop("L"))
    klass = objects.class_of(_receiver(h, target))
    offset = target.vtable_offset
    with h.if_(offset != 0):
        calls.enter(h, classes.select_virtual(klass, offset), h.pc)
    with h.if_(classes.is_in_itables(target)):
        h.go("enter_selected", target, klass)
    calls.enter(h, target, h.pc)


enter_link_to_virtual = NamedHandler("enter_link_to_virtual", _link_by_receiver, calling=True)
enter_link_to_interface = NamedHandler("enter_link_to_interface", _link_by_receiver, calling=True)
