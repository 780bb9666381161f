"""Unsigned numbers as arrays of 64-bit limbs, the lowest first, for BigInteger's intrinsics.

The library keeps a magnitude as ints, the most significant first.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from jitvm.machine.kit import I1, I32, I64, Kit, Operand, Value
from jitvm.machine.system import free, malloc

DOUBLE = "i128"
# Room for Montgomery's four numbers, which the library limits to 512 ints each.
STACK_LIMBS = 1024


class Limbs:
    def __init__(self, start: Value) -> None:
        self.start = start

    def __getitem__(self, index: Operand) -> Value:
        return self.start.k.load(I64, self.start + index * 8)

    def __setitem__(self, index: Operand, limb: Operand) -> None:
        self.start.k.store(self.start + index * 8, self.start.k.typed(I64, limb))

    def after(self, count: Operand) -> Limbs:
        return Limbs(self.start + count * 8)


@contextmanager
def scratch(k: Kit, count: Value, give_up: Callable[[], None]) -> Iterator[Limbs]:
    on_stack = k.allocate(f"[{STACK_LIMBS} x i64]")
    start = k.variable(on_stack)
    with k.if_(count > STACK_LIMBS, likely=False):
        start.value = malloc(k, count * 8)
        with k.if_(start.value == 0):
            give_up()
    yield Limbs(start.value)
    with k.if_(start.value != on_stack, likely=False):
        free(k, start.value)


def _swap_halves(limb: Value) -> Value:
    return limb << 32 | limb.unsigned_shift(32)


def _load_limb(end: Value, index: Value) -> Value:
    """Counting back from the end of a magnitude."""
    return _swap_halves(end.k.load(I64, end - (index + 1) * 8, align=4))


def _store_limb(end: Value, index: Value, limb: Value) -> None:
    end.k.store(end - (index + 1) * 8, _swap_halves(limb), align=4)


def limbs_in(ints: Value) -> Value:
    return (ints + 1) >> 1


def unpack(k: Kit, limbs: Limbs, ints: Value, count: Value) -> None:
    with k.range(0, count >> 1) as index:
        limbs[index] = _load_limb(ints + count * 4, index)
    with k.if_(count & 1 != 0):
        limbs[count >> 1] = k.load(I32, ints).unsigned(I64)


def pack(k: Kit, ints: Value, count: Value, limbs: Limbs) -> None:
    with k.range(0, count >> 1) as index:
        _store_limb(ints + count * 4, index, limbs[index])
    with k.if_(count & 1 != 0):
        k.store(ints, limbs[count >> 1].to(I32))


def significant_ints(k: Kit, limbs: Limbs, count: Value) -> Value:
    size = k.variable(2 * count)
    with k.while_(lambda: size.value > 0) as loop:
        loop.exit_if(k.load(I32, limbs.start + (size.value - 1) * 4) != 0)
        size.value -= 1
    return size.value


def product(a: Value, b: Value) -> Value:
    return a.unsigned(DOUBLE) * b.unsigned(DOUBLE)


def leading_zeros(limb: Value) -> Value:
    return limb.k.intrinsic("ctlz", I64, limb, limb.k.typed(I1, 0))


def trailing_zeros(limb: Value) -> Value:
    return limb.k.intrinsic("cttz", I64, limb, limb.k.typed(I1, 0))


def shift_left(k: Kit, limbs: Limbs, count: Value, bits: Value) -> None:
    """By less than a limb. What leaves the top is lost."""
    lower = k.variable(0)
    with k.range(0, count) as index:
        limb = limbs[index]
        limbs[index], lower.value = k.intrinsic("fshl", I64, limb, lower.value, bits), limb


def shift_right(k: Kit, limbs: Limbs, count: Value, bits: Value) -> None:
    """By less than a limb. What enters the top comes from the limb after the last."""
    with k.range(0, count) as index:
        limbs[index] = k.intrinsic("fshr", I64, limbs[index + 1], limbs[index], bits)


def add_in(k: Kit, sign: int, target: Limbs, source: Limbs, count: Value) -> None:
    """Adds or subtracts, and drops the carry."""
    carry = k.variable(0, DOUBLE)
    with k.range(0, count) as index:
        wide = target[index].unsigned(DOUBLE) + source[index].unsigned(DOUBLE) * sign + carry.value
        target[index], carry.value = wide.to(I64), wide >> 64
