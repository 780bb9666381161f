"""jdk.internal.misc.Unsafe's access to memory.

A place is a base and an offset. With a null base the offset is an address, which is also how static
fields are named. No access has an alias tag, since it may touch anything.
"""

from __future__ import annotations

from collections.abc import Iterator

from jitvm.gc import allocation
from jitvm.kernel import classes
from jitvm.kernel.intrinsic import CallKit, Effect, Intrinsic, intrinsic
from jitvm.machine import objects
from jitvm.machine.kit import I8, I16, I32, I64, PTR, Kit, Value, external
from jitvm.machine.kit.routines import Body
from jitvm.machine.kit.values import SIZES
from jitvm.machine.layouts.metadata import MIRROR
from jitvm.machine.system import free, malloc

_UNSAFE = "jdk/internal/misc/Unsafe"
_OBJECT = "Ljava/lang/Object;"
_PLACE = f"{_OBJECT}J"
_TYPES = {
    "Boolean": "Z", "Byte": "B", "Char": "C", "Short": "S", "Int": "I", "Long": "J", "Float": "F",
    "Double": "D", "Reference": _OBJECT,
}  # fmt: skip
_LOAD_ORDERS = {"": "", "Volatile": "seq_cst", "Acquire": "acquire", "Opaque": "monotonic"}
_STORE_ORDERS = {"": "", "Volatile": "seq_cst", "Release": "release", "Opaque": "monotonic"}
_ABSTRACT = 0x400

_realloc = external("realloc", PTR, PTR, I64)


def _method(name: str, body: Body, effect: Effect = Effect.WRITES) -> Intrinsic:
    return Intrinsic(f"{_UNSAFE}.{name}", body, effect, static=False)


def _getter(type_: str, order: str) -> Body:
    def get(k: Kit, _unsafe: Value, base: Value, offset: Value) -> Value:
        if order or type_ == "L":
            value = objects.load_value(type_, base + offset, order=order)
        else:
            stored = k.load(objects.STORED_TYPES[type_], base + offset, align=1)
            value = objects.from_stored(type_, stored)
        return (value != 0).to(I32) if type_ == "Z" else value

    return get


def _putter(type_: str, order: str) -> Body:
    def put(k: Kit, _unsafe: Value, base: Value, offset: Value, value: Value) -> None:
        if order or type_ == "L":
            objects.store_value(type_, base + offset, value, order=order)
        else:
            k.store(base + offset, objects.to_stored(type_, value), align=1)

    return put


def _accesses() -> Iterator[Intrinsic]:
    for name, descriptor in _TYPES.items():
        type_ = descriptor[0]
        unaligned = {"Unaligned": ""} if type_ in "CSIJ" else {}
        for mode, order in (_LOAD_ORDERS | unaligned).items():
            effect = Effect.WRITES if order else Effect.READS
            yield _method(f"get{name}{mode}({_PLACE}){descriptor}", _getter(type_, order), effect)
        for mode, order in (_STORE_ORDERS | unaligned).items():
            yield _method(f"put{name}{mode}({_PLACE}{descriptor})V", _putter(type_, order))


def _updates(name: str) -> Iterator[Intrinsic]:
    descriptor = _TYPES[name]
    type_ = descriptor[0]

    def finish(address: Value, stored: Value) -> Value:
        if type_ == "L":
            objects.mark_card(address)
        return objects.from_stored(type_, stored)

    def exchange(k: Kit, _: Value, base: Value, offset: Value, old: Value, new: Value) -> Value:
        stored = [objects.to_stored(type_, value) for value in (old, new)]
        return finish(base + offset, k.compare_exchange(base + offset, *stored))

    def compare(k: Kit, _: Value, base: Value, offset: Value, old: Value, new: Value) -> Value:
        return (exchange(k, _, base, offset, old, new) == old).to(I32)

    def atomic(operation: str) -> Body:
        return lambda k, _, base, offset, value: finish(
            base + offset, k.atomic(operation, base + offset, objects.to_stored(type_, value))
        )

    one, two = _PLACE + descriptor, _PLACE + 2 * descriptor
    yield _method(f"compareAndSet{name}({two})Z", compare)
    yield _method(f"compareAndExchange{name}({two}){descriptor}", exchange)
    yield _method(f"getAndSet{name}({one}){descriptor}", atomic("xchg"))
    if type_ != "L":
        yield _method(f"getAndAdd{name}({one}){descriptor}", atomic("add"))


ACCESSES = list(_accesses())
UPDATES = [
    item for name in ("Byte", "Short", "Int", "Long", "Reference") for item in _updates(name)
]
FENCES = [
    _method("fullFence()V", lambda k, _: k.fence()),
    _method("loadFence()V", lambda k, _: k.fence("acquire")),
    _method("storeFence()V", lambda k, _: k.fence("release")),
    _method("storeStoreFence()V", lambda k, _: k.fence("release")),
]
NATIVE_MEMORY = [
    _method("allocateMemory0(J)J", lambda k, _, size: malloc(k, size).to(I64)),
    _method(
        "reallocateMemory0(JJ)J", lambda k, _, old, size: _realloc(k, old.to(PTR), size).to(I64)
    ),
]


@intrinsic(f"{_UNSAFE}.freeMemory0(J)V", effect=Effect.WRITES, static=False)
def free_memory(k: Kit, _unsafe: Value, address: Value) -> None:
    free(k, address.to(PTR))


@intrinsic(f"{_UNSAFE}.setMemory0({_PLACE}JB)V", effect=Effect.WRITES, static=False)
def set_memory(k: Kit, _: Value, base: Value, offset: Value, size: Value, byte: Value) -> None:
    k.fill((base + offset).to(PTR), size, byte.to(I8))


@intrinsic(f"{_UNSAFE}.copyMemory0({_PLACE}{_PLACE}J)V", effect=Effect.WRITES, static=False)
def copy_memory(
    k: Kit, _: Value, source: Value, start: Value, target: Value, position: Value, size: Value
) -> None:
    k.copy((target + position).to(PTR), (source + start).to(PTR), size)


@intrinsic(f"{_UNSAFE}.copySwapMemory0({_PLACE}{_PLACE}JJ)V", effect=Effect.WRITES, static=False)
def copy_swapped(k: Kit, _: Value, *arguments: Value) -> None:
    source, start, target, position, size, element_size = arguments
    first = (target + position).to(PTR)
    k.copy(first, (source + start).to(PTR), size)
    for type_ in (I16, I32, I64):
        with k.if_(element_size == SIZES[type_]), k.range(0, size, SIZES[type_]) as offset:
            swapped = k.intrinsic("bswap", type_, k.load(type_, first + offset, align=1))
            k.store(first + offset, swapped, align=1)


@intrinsic(
    f"{_UNSAFE}.allocateInstance(Ljava/lang/Class;){_OBJECT}", effect=Effect.CALLS, static=False
)
def allocate_instance(k: CallKit, _unsafe: Value, mirror: Value) -> Value:
    k.decline_if(mirror == 0)
    klass = classes.klass_of_mirror(k, mirror)
    is_concrete = ((klass.access & _ABSTRACT) == 0) & (klass.instance_size != 0)
    k.decline_if(~(is_concrete & (klass.kind != MIRROR) & classes.may_be_used(k, klass)))
    return allocation.new_object(k, klass, klass.instance_size.to(I64))
