"""The rules for operations on vectors. One wider than the processor's takes several registers."""

from __future__ import annotations

from jitvm.jit.ir.graph import Node
from jitvm.jit.ir.operations import alias_of, lanes_of
from jitvm.jit.lowering import scalars
from jitvm.jit.lowering.memory import element_address
from jitvm.jit.lowering.method_kit import MethodKit, Rule, llvm_type
from jitvm.jit.simplify.numbers import BITS
from jitvm.machine import objects
from jitvm.machine.kit import I1, I32, VOID, Value
from jitvm.machine.kit.values import constant_text
from jitvm.machine.layouts.objects import TYPE_SIZES

MOST_DIVIDED = 1 << 50
# Added to a small whole number, this leaves it in the low bits of a double.
_MAGIC, _MAGIC_BITS = float(3 << 51), 0x4338 << 48
_LANE_WISE = ("add", "sub", "mul", "neg", "and", "or", "xor", "min", "max", "not", "compare")
_SHIFTS = {"shl": "shl", "shr": "ashr", "ushr": "lshr"}
# By the names of Java's methods. LLVM's integer `abs` has a second operand.
_FUNCTIONS = {"sqrt": "sqrt", "floor": "floor", "ceil": "ceil", "rint": "roundeven", "fma": "fma"}
_FUNCTIONS |= {"abs": "fabs", "min": "minimum", "max": "maximum", "copySign": "copysign"}
_INTEGER_FUNCTIONS = {"abs": "abs", "min": "smin", "max": "smax", "reverseBytes": "bswap"}
_BIT_CASTS = ("floatToRawIntBits", "intBitsToFloat", "doubleToRawLongBits", "longBitsToDouble")


def _method_name(intrinsic: Node) -> str:
    return str(intrinsic.attr.partition("(")[0].rpartition(".")[2])


def has_vector_form(node: Node) -> bool:
    """Whether a pure scalar operation is worth doing for all lanes at once."""
    op, types = node.op, [value.type for value in (node, *node.inputs)]
    if "L" in types or "P" in types:
        return False
    if op == "intrinsic":
        names = _INTEGER_FUNCTIONS if node.type in BITS else _FUNCTIONS
        return _method_name(node) in (*names, *_BIT_CASTS)
    if op in ("div", "rem") and node.type == "I":
        return True
    return op in (*_LANE_WISE, *_SHIFTS, "select", "convert") or (op == "div" and node.type in "FD")


def is_vector_operation(node: Node) -> bool:
    return len(node.type) > 1 or any(len(value.type) > 1 for value in node.inputs)


def _like(node: Node, element: str) -> str:
    """A vector type with as many lanes as the node has."""
    lanes = max(lanes_of(value.type) for value in (node, *node.inputs))
    return f"<{lanes} x {objects.STORED_TYPES[element]}>"


# Lanes


def _pack(k: MethodKit, node: Node, *values: Value) -> Value:
    vector = Value(k, llvm_type(node.type), "poison")
    for lane, value in enumerate(values):
        vector = k.emit(vector.type, f"insertelement {vector}, {value}, i32 {lane}")
    return vector


def _shuffled(k: MethodKit, first: Value, second: Value, lanes: tuple[int, ...]) -> Value:
    order = ", ".join([f"i32 {lane}" for lane in lanes])
    type_ = f"<{len(lanes)} x {first.type.partition(' x ')[2]}"
    return k.emit(type_, f"shufflevector {first}, {second}, <{len(lanes)} x i32> <{order}>")


def _join(k: MethodKit, node: Node, *parts: Value) -> Value:
    lanes = lanes_of(node.inputs[0].type)
    while len(parts) > 1:
        lanes *= 2
        pairs = zip(parts[::2], parts[1::2], strict=True)
        parts = tuple(_shuffled(k, low, high, tuple(range(lanes))) for low, high in pairs)
    return parts[0]


def _splat(k: MethodKit, node: Node, value: Value) -> Value:
    if node.inputs[0].op == "const":
        return Value(
            k, llvm_type(node.type), constant_text(llvm_type(node.type), node.inputs[0].attr)
        )
    first = _pack(k, node, value)
    return _shuffled(k, first, first, (0,) * lanes_of(node.type))


def _extract(k: MethodKit, node: Node, vector: Value) -> Value:
    return k.emit(llvm_type(node.type), f"extractelement {vector}, i32 {node.attr}")


def _reduce(k: MethodKit, node: Node, vector: Value) -> Value:
    name = node.attr
    if name in ("min", "max"):
        name = f"s{name}" if node.type in BITS else f"f{name}imum"
    return k.intrinsic(f"vector.reduce.{name}", llvm_type(node.type), vector)


# Arithmetic


def _shift(_k: MethodKit, node: Node, value: Value, distance: Value) -> Value:
    distance &= BITS[node.type[0]] - 1
    return value.binary(_SHIFTS[node.op], distance.unsigned(value.type))


def _intrinsic(k: MethodKit, node: Node, *values: Value) -> Value:
    name, type_ = _method_name(node), llvm_type(node.type)
    if name in _BIT_CASTS:
        return values[0].cast("bitcast", type_)
    function = (_INTEGER_FUNCTIONS if node.type[0] in BITS else _FUNCTIONS)[name]
    return k.intrinsic(function, type_, *values, *[k.typed(I1, 0)] * (function == "abs"))


def _convert(k: MethodKit, node: Node, value: Value) -> Value:
    source, target, type_ = node.inputs[0].type[0], node.attr, llvm_type(node.type)
    if target in "ZBCS":
        stored = (value & 1 if target == "Z" else value).cast("trunc", _like(node, target))
        return _widened(stored, target, type_)
    if source in BITS and target in BITS:
        return value.cast("sext" if target == "J" else "trunc", type_)
    if (source, target) == ("J", "D"):
        return _long_to_double(value, type_)
    if source in BITS:
        return value.cast("sitofp", type_)
    if target == "J":
        return _double_to_long(
            k, value.cast("fpext", _like(node, "D")) if source == "F" else value, type_
        )
    if target != "I":
        return value.cast("fpext" if target == "D" else "fptrunc", type_)
    limit = 1 << 31
    extreme = k.select(value > 0, k.typed(type_, limit - 1), -limit)
    outside = k.select(value.compare("ord", value), extreme, 0)
    fits = k.intrinsic("fabs", value.type, value) < limit
    return k.select(fits, value.cast("fptosi", type_), outside)


def _long_to_double(value: Value, type_: str) -> Value:
    """Each half is put into a double's mantissa, exactly, so that only their sum is rounded."""
    low = (value & 0xFFFFFFFF | 0x433 << 52).cast("bitcast", type_)
    high = (value.unsigned_shift(32) ^ (0x453 << 52 | 1 << 31)).cast("bitcast", type_)
    return high - float((1 << 84) + (1 << 63) + (1 << 52)) + low


def _double_to_long(k: MethodKit, value: Value, type_: str) -> Value:
    result = k.variable(_small_to_long(k.intrinsic("trunc", value.type, value), type_))
    is_small = k.intrinsic("fabs", value.type, value) < MOST_DIVIDED
    with k.if_(~k.intrinsic("vector.reduce.and", I1, is_small), likely=False):
        result.value = k.intrinsic("fptosi.sat", type_, value)
    return result.value


def _small_to_long(whole: Value, type_: str) -> Value:
    return (whole + _MAGIC).cast("bitcast", type_) - _MAGIC_BITS


def _divide(k: MethodKit, node: Node, a: Value, b: Value) -> Value:
    """Integers up to MOST_DIVIDED divide exactly as doubles."""
    divisor = node.inputs[1].inputs[0] if node.inputs[1].op == "splat" else node
    if node.type[0] not in BITS:
        return a / b
    if divisor.op == "const" and divisor.attr > 0 and node.type[0] == "I":
        return a.binary("s" + node.op, b)
    doubles, longs = _like(node, "D"), _like(node, "J")
    if a.type == longs:
        x, y = ((v + _MAGIC_BITS).cast("bitcast", doubles) - _MAGIC for v in (a, b))
    else:
        x, y = (value.cast("sitofp", doubles) for value in (a, b))
    quotient = k.intrinsic("trunc", doubles, x / y)
    if a.type != longs and node.op == "rem":
        # A lane that has left its loop may divide by zero, and a NaN converts to poison.
        return k.emit(a.type, f"freeze {(x - quotient * y).cast('fptosi', a.type)}")
    result = quotient if node.op == "div" else x - quotient * y
    whole = _small_to_long(result, longs)
    return whole if a.type == longs else whole.cast("trunc", a.type)


# Memory


def _widened(stored: Value, element: str, type_: str) -> Value:
    return (
        stored
        if stored.type == type_
        else stored.cast("zext" if element in "ZC" else "sext", type_)
    )


def _load(k: MethodKit, node: Node, array: Value, index: Value) -> Value:
    address, size = element_address(node, array, index), TYPE_SIZES[node.attr]
    stored = k.load(_like(node, node.attr), address, alias=alias_of(node), align=size)
    return _widened(stored, node.attr, llvm_type(node.type))


def _store(
    k: MethodKit, node: Node, array: Value, index: Value, value: Value, *mask: Value
) -> None:
    address, size = element_address(node, array, index), TYPE_SIZES[node.attr]
    stored = value if size >= TYPE_SIZES["I"] else value.cast("trunc", _like(node, node.attr))
    if mask:
        k.intrinsic("masked.store", VOID, stored, address, k.typed(I32, size), *mask)
    else:
        # LLVM would turn a choice between the old and a new value into a slow, masked store.
        order = "volatile" if node.inputs[2].op in ("select", "min", "max") else ""
        k.store(address, stored, alias=alias_of(node), order=order, align=size)


RULES: dict[str, Rule] = {
    **{op: scalars.RULES[op] for op in (*_LANE_WISE, "select")},
    **dict.fromkeys(_SHIFTS, _shift),
    "div": _divide,
    "rem": _divide,
    "convert": _convert,
    "intrinsic": _intrinsic,
    "pack": _pack,
    "join": _join,
    "splat": _splat,
    "extract": _extract,
    "shuffle": lambda k, node, first, second: _shuffled(k, first, second, node.attr),
    "reduce": _reduce,
    "load_element": _load,
    "store_element": _store,
}
