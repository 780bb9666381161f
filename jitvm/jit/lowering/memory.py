"""The rules for objects: their classes, fields, elements, allocation and monitors."""

from __future__ import annotations

from jitvm.gc import allocation
from jitvm.jit.ir.graph import Node, origin
from jitvm.jit.ir.operations import BARRIER, EFFECTS, WRITES, alias_of
from jitvm.jit.ir.symbols import ClassRef
from jitvm.jit.lowering.method_kit import MethodKit, Rule
from jitvm.kernel import classes, monitors
from jitvm.kernel.copying import copy_into_blank, copy_short
from jitvm.machine import objects, safepoints
from jitvm.machine.kit import I1, I32, I64, VOID, Value
from jitvm.machine.layouts.metadata import HAS_FINALIZER, INITIALIZED, Klass
from jitvm.machine.layouts.objects import MAX_ARRAY_LENGTH, TYPE_SIZES, ArrayHeader

_ORDERS = {"load_opaque": "monotonic", "load_volatile": "seq_cst", "store_volatile": "seq_cst"}

# Classes


def _is_subtype_of(k: MethodKit, source: Value, target: ClassRef) -> Value:
    address = k.address_of(target)
    if target.is_leaf:
        return source.to(I32) == address.to(I32)
    if target.display_offset:
        return classes.in_display(source, address, target.display_offset)
    if not target.element_type:
        return classes.in_secondaries(k, source.view(Klass), address)
    found = k.variable(source == address)
    with k.if_(source != address):
        found.value = classes.is_assignable(k, source, address) != 0
    return found.value


def _is_subtype(k: MethodKit, node: Node, source: Value, target: Value) -> Value:
    known = origin(node.inputs[1])
    if known.op == "symbol":
        return _is_subtype_of(k, source, known.attr)
    return classes.is_subtype(k, source.view(Klass), target.view(Klass))


def _instance_of(k: MethodKit, node: Node, value: Value) -> Value:
    if node.inputs[0].facts.non_null:
        return _is_subtype_of(k, objects.class_of(value), node.attr)
    result = k.variable(0, I1)
    with k.if_(value != 0):
        result.value = _is_subtype_of(k, objects.class_of(value), node.attr)
    return result.value


def _initialize(k: MethodKit, node: Node) -> None:
    klass = k.address_of(node.attr).view(Klass)
    with k.if_(klass.state != INITIALIZED, likely=False), k.if_(~classes.may_be_used(k, klass)):
        classes.initialize_class(k, klass)


# Fields and elements


def _array_length(k: MethodKit, _node: Node, array: Value) -> Value:
    address = array + ArrayHeader.length.offset
    return k.load_in_range(I32, address, ArrayHeader.length.name, 0, MAX_ARRAY_LENGTH + 1)


def _field_address(k: MethodKit, node: Node, holder: tuple[Value, ...]) -> Value:
    address: Value = holder[0] + node.attr.offset if holder else k.address_of(node.attr)
    return address


def _order(node: Node) -> str:
    return _ORDERS.get(node.op, "")


def _needs_no_card(k: MethodKit, node: Node) -> bool:
    holder, stored = origin(node.inputs[0]), origin(node.inputs[-1])
    return stored.op == "const" or (len(node.inputs) > 1 and holder in k.fresh)


def _load_field(k: MethodKit, node: Node, *holder: Value) -> Value:
    address = _field_address(k, node, holder)
    return objects.load_value(node.attr.type, address, alias=alias_of(node), order=_order(node))


def _store_field(k: MethodKit, node: Node, *inputs: Value) -> None:
    objects.store_value(
        node.attr.type,
        _field_address(k, node, inputs[:-1]),
        inputs[-1],
        alias=alias_of(node),
        order=_order(node),
        fresh=_needs_no_card(k, node),
    )


def element_address(node: Node, array: Value, index: Value) -> Value:
    """Knowing that the index is not negative lets LLVM count in 64 bits."""
    wide = index.cast("zext nneg", I64) if index.type == I32 else index
    return objects.element_address(array, node.attr, wide)


def _load_element(_k: MethodKit, node: Node, array: Value, index: Value) -> Value:
    address = element_address(node, array, index)
    return objects.load_value(node.attr, address, alias=alias_of(node))


def _store_element(k: MethodKit, node: Node, array: Value, index: Value, value: Value) -> None:
    address = element_address(node, array, index)
    fresh = _needs_no_card(k, node)
    objects.store_value(node.attr, address, value, alias=alias_of(node), fresh=fresh)


def _store_if(k: MethodKit, node: Node, condition: Value, *inputs: Value) -> None:
    *place, value = inputs
    if node.op == "store_element_if":
        type_, address = node.attr, element_address(node, *place)
    else:
        type_, address = node.attr.type, _field_address(k, node, tuple(place))
    discarded = k.thread.self.address_of("discarded")

    def chosen(wanted: Value) -> Value:
        return k.unpredictable_select(condition, wanted, discarded.to(I64).to(wanted.type))

    objects.store_value(type_, chosen(address), value, alias=alias_of(node), fresh=True)
    if type_ == "L" and origin(node.inputs[-1]).op != "const":
        objects.dirty_card(chosen(objects.card_of(address)))


def _fills_new_array(copy: Node) -> bool:
    """Whether it copies to the start of an array that nothing has written or shared yet."""
    target, start, nodes = origin(copy.inputs[2]), origin(copy.inputs[3]), copy.block.nodes
    if target.op != "new_array" or target.block is not copy.block:
        return False
    between = nodes[nodes.index(target) : nodes.index(copy)]
    is_untouched = not any(EFFECTS[node.op] & (WRITES | BARRIER) for node in between)
    return is_untouched and start.op == "const" and start.attr == 0


def _array_copy(k: MethodKit, node: Node, *inputs: Value) -> None:
    source, source_start, target, target_start, count = inputs
    start = objects.element_address(target, node.attr, target_start)
    size = count.unsigned(I64) * TYPE_SIZES[node.attr]
    first = objects.element_address(source, node.attr, source_start)
    if node.attr not in "BC" or not node.block.frequency or node.inputs[-1].op == "const":
        k.copy(start, first, size)
    else:
        (copy_into_blank if _fills_new_array(node) else copy_short)(k, start, first, size)
    if node.attr == "L" and origin(node.inputs[2]) not in k.fresh:
        with k.if_(count != 0):
            objects.mark_cards(start, size)


# Allocation


def _shift(type_: str) -> int:
    return TYPE_SIZES[type_].bit_length() - 1


def _new(k: MethodKit, node: Node) -> Value:
    return allocation.new_object(k, k.address_of(node.attr), node.attr.instance_size)


def _new_array(k: MethodKit, node: Node, length: Value) -> Value:
    return allocation.new_array(k, k.address_of(node.attr), length, _shift(node.attr.element_type))


def _new_array_of(k: MethodKit, _node: Node, klass: Value, length: Value) -> Value:
    return allocation.new_array(k, klass, length, _shift("L"))


def _new_in_room(k: MethodKit, node: Node, room: Value, length: Value | None = None) -> Value:
    klass, offset = node.attr
    new: Value = room + offset
    allocation.write_header(new, k.address_of(klass), length)
    k.fresh.add(node)
    return new


def _prefetch(k: MethodKit, _node: Node, wanted: Value, other: Value) -> None:
    """A prefetch from null would walk the page tables each time."""
    k.prefetch(k.unpredictable_select(wanted != 0, wanted, other))


def _poll(k: MethodKit, _node: Node) -> None:
    """Both ways go on through one latch, or LLVM would make an outer loop of the slow one."""
    safepoints.poll(k)
    k.intrinsic("sideeffect", VOID)


ALLOCATIONS: dict[str, Rule] = {
    "new": _new,
    "new_array": _new_array,
    "new_array_of": _new_array_of,
}
RULES: dict[str, Rule] = {
    **ALLOCATIONS,
    "room": lambda k, node: allocation.new_room(k, node.attr),
    "new_in_room": _new_in_room,
    "prefetch": _prefetch,
    "class_of": lambda _k, _node, value: objects.class_of(value),
    "component_of": lambda _k, _node, array: objects.class_of(array).view(Klass).component,
    "virtual_method": lambda _k, node, klass: classes.select_virtual(
        klass.view(Klass), node.attr[1]
    ),
    "has_finalizer": lambda _k, _node, klass: (klass.view(Klass).traits & HAS_FINALIZER) != 0,
    "class_of_mirror": lambda k, _node, mirror: classes.klass_of_mirror(k, mirror),
    "is_subtype": _is_subtype,
    "instance_of": _instance_of,
    "mirror": lambda k, _node, klass: classes.mirror_of(k, klass.view(Klass)),
    "initialize": _initialize,
    "array_length": _array_length,
    "load_field": _load_field,
    "load_polled": _load_field,
    "load_opaque": _load_field,
    "load_volatile": _load_field,
    "store_field": _store_field,
    "store_volatile": _store_field,
    "load_element": _load_element,
    "store_element": _store_element,
    "store_field_if": _store_if,
    "store_element_if": _store_if,
    "array_copy": _array_copy,
    "publish": lambda k, _node, _value: k.fence("release"),
    "lock": lambda k, _node, value: monitors.lock(k, value),
    "unlock": lambda k, _node, value: monitors.unlock(k, value),
    "poll": _poll,
}
