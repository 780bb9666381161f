"""The rules for arithmetic, comparisons and the arguments of a method."""

from __future__ import annotations

from jitvm.jit.ir.graph import Node
from jitvm.jit.ir.operations import EXACT, OSR_LOCK
from jitvm.jit.lowering.method_kit import MethodKit, Rule, llvm_type
from jitvm.jit.simplify.types import range_of
from jitvm.kernel.intrinsic import all_intrinsics
from jitvm.machine import arithmetic
from jitvm.machine.kit import I32, I64, REF, Value
from jitvm.machine.kit.values import is_float, is_pointer
from jitvm.machine.layouts.threads import SLOT, Frame

_BITS = {"I": 32, "J": 64}


def _operate(_k: MethodKit, node: Node, *inputs: Value) -> Value:
    return arithmetic.OPERATIONS[node.op](*inputs)


def _cannot_wrap(node: Node) -> bool:
    if node.attr == EXACT:
        return node.type in _BITS
    left, right = node.inputs[0].facts, node.inputs[1].facts
    if node.type not in _BITS or left is None or right is None:
        return False
    operation, limit = arithmetic.OPERATIONS[node.op], 1 << _BITS[node.type] - 1
    return all(-limit <= operation(a, b) < limit for a in left for b in right)


def _operate_in_range(k: MethodKit, node: Node, a: Value, b: Value) -> Value:
    """Knowing that an index cannot wrap lets LLVM widen it and step addresses instead."""
    return a.binary(f"{node.op} nsw", b) if _cannot_wrap(node) else _operate(k, node, a, b)


def _divide(k: MethodKit, node: Node, a: Value, b: Value) -> Value:
    """It never traps, so it may run ahead of its test."""
    if node.type not in _BITS:
        return _operate(k, node, a, b)
    dividends, divisors = map(range_of, node.inputs)
    is_unsigned = min(dividends[0], divisors[0]) >= 0
    if node.inputs[1].op == "const" and divisors[0] > 0:
        return a.binary(("u" if is_unsigned else "s") + node.op, b)
    one = k.typed(b.type, 1)
    if is_unsigned:
        return a.binary("u" + node.op, k.select(b == 0, one, b))
    if divisors[0] >= 0:
        return a.binary("s" + node.op, k.intrinsic("smax", b.type, b, one))
    return _operate(k, node, a, k.select(b == 0, one, b))


def _compare(_k: MethodKit, node: Node, a: Value, b: Value) -> Value:
    relation: str = node.attr
    if is_float(a.type):
        return a.compare({"ne": "une"}.get(relation) or relation.rjust(3, "o"), b)
    if node.inputs[0].type == "P":  # in 32 bits, a class is compared where it lies
        a, b = a.to(I32), b.to(I32)
    if relation in ("eq", "ne"):
        return a.compare(relation, b)
    return a.compare(relation.rjust(3, "u" if is_pointer(a.type) else "s"), b)


def _select(k: MethodKit, node: Node, condition: Value, yes: Value, no: Value) -> Value:
    return (k.unpredictable_select if node.attr else k.select)(condition, yes, no)


def _osr_local(k: MethodKit, node: Node) -> Value:
    frame = k.parameters[0].view(Frame)
    if node.attr == OSR_LOCK:
        return k.load(REF, frame.address_of("lock"))
    return _read_slot(k, node, frame.locals)


def _read_slot(k: MethodKit, node: Node, first: Value) -> Value:
    slot = first + node.attr * SLOT
    bits = k.load(I64, slot)
    if node.type in "JD":
        bits |= k.load(I32, slot + SLOT).unsigned(I64) << 32
    return bits.from_bits(llvm_type(node.type))


def _intrinsic(k: MethodKit, node: Node, *arguments: Value) -> Value | None:
    result = all_intrinsics()[node.attr].body(k, *arguments)
    return None if result is None else k.typed(llvm_type(node.type), result)


RULES: dict[str, Rule] = {
    **dict.fromkeys(arithmetic.OPERATIONS, _operate),
    **dict.fromkeys(("add", "sub", "mul"), _operate_in_range),
    **dict.fromkeys(("div", "rem"), _divide),
    **dict.fromkeys(("intrinsic", "intrinsic_read", "intrinsic_write"), _intrinsic),
    "min": lambda k, _node, a, b: k.intrinsic("smin", a.type, a, b),
    "max": lambda k, _node, a, b: k.intrinsic("smax", a.type, a, b),
    "convert": lambda _k, node, value: arithmetic.convert(value, node.attr),
    "compare": _compare,
    "not": lambda _k, _node, condition: ~condition,
    "select": _select,
    "osr_local": _osr_local,
    "osr_operand": lambda k, node: _read_slot(k, node, k.parameters[0] + Frame.SIZE),
}
