"""What each node of a block does to the tracked objects."""

from __future__ import annotations

from collections.abc import Callable

from jitvm.classfile.descriptors import kind_of
from jitvm.jit.ir.graph import Block, Node, origin
from jitvm.jit.ir.operations import BARRIER, EFFECTS, WRITES
from jitvm.jit.passes.boxes import look_in_cache
from jitvm.jit.passes.escape.objects import ALLOCATIONS, Path, Virtual

_LONGEST_ARRAY = 32


def walk_block(path: Path, block: Block) -> None:
    plan = path.plan
    path.describe(block)
    for node in block.nodes:
        if not (node.op in ALLOCATIONS and _track(path, node)) and _keep(path, node):
            path.nodes.append(node)
        elif node is block.nodes[-1] and block.end.op == "try":
            plan.unwatched.append(block)
    _keep(path, block.end)


def _track(path: Path, node: Node) -> bool:
    plan = path.plan
    if node in plan.lessons.kept:
        return False
    if node.op == "box":
        values = [plan.value(node.inputs[0])]
    elif node.op == "new":
        if not node.attr.is_plain:
            return False
        values = [plan.graph.zero(kind_of(field.type)) for field in node.attr.fields]
    else:
        length = _constant(path, node.inputs[0])
        if length is None or not 0 <= length <= _LONGEST_ARRAY:
            return False
        values = [plan.graph.zero(kind_of(node.attr.element_type))] * length
    plan.identities[node], plan.allocations[node] = node, []
    path.objects[node] = Virtual(node, values, 0, False)
    return True


def _keep(path: Path, node: Node) -> bool:
    """Whether the node is still needed."""
    plan = path.plan
    if node.op == "return" or (EFFECTS[node.op] & (WRITES | BARRIER) and node.op != "lock"):
        path.latest = {node}
    if any(value in plan.identities for value in node.inputs):
        inputs = [plan.value(value) for value in node.inputs]
        if node.op in ("guard", "refine"):
            plan.identities[node] = inputs.pop()
            if not inputs:
                return False
        elif node.op in _RULES and _RULES[node.op](path, node, inputs):
            return False
        plan.inputs[node] = [path.real(value) for value in inputs]
    if node.state is not None:
        path.describe(node)
    if node.op == "lock":
        path.latest = {node}
    return True


def _constant(path: Path, value: Node) -> int | None:
    value = origin(path.plan.value(origin(value)))
    return int(value.attr) if value.op == "const" else None


def _replace(path: Path, node: Node, value: Node) -> bool:
    table = path.plan.identities if value in path.objects else path.plan.replacements
    table[node] = value
    return True


def _slot(path: Path, node: Node, virtual: Virtual, inputs: list[Node]) -> int | None:
    """None also for a place that the object lacks, in code that a failing check cuts off."""
    source = virtual.source
    if node.op.endswith("element"):
        index = _constant(path, inputs[1])
        path.plan.may_reveal_more |= index is None and bool(path.plan.replacements)
        fits = source.op == "new_array" and source.attr.element_type.replace("Z", "B") == node.attr
        return index if fits and index is not None and 0 <= index < len(virtual.values) else None
    fields = (source.attr.field,) if source.op == "box" else source.attr.fields
    return fields.index(node.attr) if node.attr in fields else None


def _load(path: Path, node: Node, inputs: list[Node]) -> bool:
    virtual = path.virtual(inputs[0])
    slot = _slot(path, node, virtual, inputs) if virtual else None
    if virtual and slot is None and (original := path.plan.original_of(virtual)):
        inputs[0] = original
    return virtual is not None and slot is not None and _replace(path, node, virtual.values[slot])


def _copy(path: Path, node: Node, inputs: list[Node]) -> bool:
    plan, source, target = path.plan, origin(inputs[0]), path.virtual(inputs[2])
    start, place, count = (_constant(path, inputs[index]) for index in (1, 3, 4))
    if target is None or start is None or place is None or count is None:
        return False
    if min(start, place, count) < 0 or place + count > len(target.values):
        return False
    copied: list[Node] = []
    if held := path.virtual(inputs[0]):
        copied += held.values[start : start + count]
    elif source.op == "object" and source.attr.stable_depth and node.attr == "L":
        elements = plan.queries.read_elements(source.attr, start, count)
        copied += [plan.graph.object(element) for element in elements]
    if len(copied) < count:
        return False
    values = [*target.values[:place], *copied, *target.values[place + count :]]
    path.objects[inputs[2]] = Virtual(target.source, values, target.locks, target.is_published)
    if source.op == "object" and count == len(values) == source.attr.length:
        plan.originals[target.source] = source, values
    return True


def _store(path: Path, node: Node, inputs: list[Node]) -> bool:
    virtual = path.virtual(inputs[0]) if len(inputs) > 1 else None
    slot = _slot(path, node, virtual, inputs) if virtual else None
    if virtual is None or slot is None:
        return False
    values, type_ = virtual.values[:], node.attr if node.op == "store_element" else node.attr.type
    values[slot] = inputs[-1]
    if type_ in ("B", "C", "S"):
        values[slot] = Node("convert", "I", [inputs[-1]], type_, node.position)
        path.nodes.append(values[slot])
    path.objects[inputs[0]] = Virtual(virtual.source, values, virtual.locks, virtual.is_published)
    return True


def _synchronize(path: Path, node: Node, inputs: list[Node]) -> bool:
    virtual = path.virtual(inputs[0])
    if virtual is None:
        return False
    locks = virtual.locks + (node.op == "lock") - (node.op == "unlock")
    if locks < 0 or (locks and virtual.source.op == "box"):
        return False
    is_published = virtual.is_published or node.op == "publish"
    path.objects[inputs[0]] = Virtual(virtual.source, virtual.values, locks, is_published)
    return True


def _compare(path: Path, node: Node, inputs: list[Node]) -> bool:
    virtuals = [virtual for value in inputs if (virtual := path.virtual(value))]
    is_same, with_null = inputs[0] is inputs[1], inputs[1].op == "const"
    if not virtuals:
        return False
    if all(virtual.source.op == "box" for virtual in virtuals) and not is_same and not with_null:
        return _compare_box(path, node, inputs)
    path.plan.may_reveal_more = True
    return _replace(path, node, path.plan.graph.const("Z", is_same == (node.attr == "eq")))


def _compare_box(path: Path, node: Node, inputs: list[Node]) -> bool:
    """A box that has not escaped can only be another object if it is the cache's."""

    def emit(op: str, operands: list[Node], relation: str | None = None) -> Node:
        path.nodes.append(Node(op, "Z", operands, relation, node.position))
        return path.nodes[-1]

    conditions, operands = [], [path.real(v) for v in inputs if not path.virtual(v)]
    for box in filter(None, map(path.virtual, inputs)):
        is_cached, cached = look_in_cache(path.plan.graph, path.nodes, box.source, box.values[0])
        conditions.append(is_cached)
        operands.append(cached)
    is_same = emit("compare", operands, "eq")
    for condition in conditions:
        is_same = emit("and", [condition, is_same])
    return _replace(path, node, is_same if node.attr == "eq" else emit("not", [is_same]))


def _header(path: Path, node: Node, inputs: list[Node]) -> bool:
    virtual, graph = path.virtual(inputs[0]), path.plan.graph
    if virtual is None or virtual.facts.klass is None:
        return False
    klass, path.plan.may_reveal_more = virtual.facts.klass, True
    if node.op == "array_length":
        return _replace(path, node, graph.const("I", len(virtual.values)))
    if node.op == "component_of":
        return klass.component is not None and _replace(path, node, graph.symbol(klass.component))
    if node.op == "class_of":
        return _replace(path, node, graph.symbol(klass))
    return _replace(path, node, graph.const("Z", klass.is_subtype_of(node.attr)))


# A rule returns whether it has done away with the node.
_RULES: dict[str, Callable[[Path, Node, list[Node]], bool]] = {
    **dict.fromkeys(("load_field", "load_element"), _load),
    **dict.fromkeys(("load_polled", "load_opaque", "load_volatile"), _load),
    **dict.fromkeys(("store_field", "store_volatile", "store_element"), _store),
    **dict.fromkeys(("lock", "unlock", "publish"), _synchronize),
    **dict.fromkeys(("array_length", "class_of", "component_of", "instance_of"), _header),
    "compare": _compare,
    "array_copy": _copy,
}
