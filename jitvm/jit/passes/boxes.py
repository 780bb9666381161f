"""Expands the boxes that escape analysis has left into a look at the cache, or an allocation."""

from __future__ import annotations

from collections.abc import Callable

from jitvm.jit.compilation import Compilation
from jitvm.jit.ir.analysis import order_blocks
from jitvm.jit.ir.graph import Block, Graph, Node
from jitvm.jit.ir.symbols import Box
from jitvm.jit.passes.tidy import tidy

Emit = Callable[..., Node]


def expand_boxes(graph: Graph, compilation: Compilation) -> None:
    boxes = [node for block in graph.blocks for node in block.nodes if node.op == "box"]
    for box in boxes:
        box.attr.cache.stable_depth = 1
        _expand(graph, box)
    if boxes:
        order_blocks(graph)
        graph.resolve()
        tidy(graph, compilation)


def _emitter(nodes: list[Node], box: Node) -> Emit:
    def emit(op: str, type_: str, inputs: list[Node], attr: object = None) -> Node:
        nodes.append(Node(op, type_, inputs, attr, box.position))
        nodes[-1].facts = box.facts if type_ == "L" else None
        return nodes[-1]

    return emit


def _place_in_cache(graph: Graph, emit: Emit, box: Box, value: Node) -> tuple[Node, Node]:
    """Whether the value has one, and its index if so."""
    index = emit("add", value.type, [value, graph.const(value.type, -box.lowest)])
    is_cached = emit("compare", "Z", [index, graph.const(value.type, box.cache.length)], "ult")
    return is_cached, emit("convert", "I", [index], "I") if value.type == "J" else index


def look_in_cache(graph: Graph, nodes: list[Node], box: Node, value: Node) -> tuple[Node, Node]:
    """Appends nodes for whether this value's box would be a cached one, and if so for that."""
    emit = _emitter(nodes, box)
    is_cached, index = _place_in_cache(graph, emit, box.attr, value)
    index = emit("max", "I", [index, graph.zero("I")])
    index = emit("min", "I", [index, graph.const("I", box.attr.cache.length - 1)])
    return is_cached, emit("load_element", "L", [graph.object(box.attr.cache), index], "L")


def _expand(graph: Graph, node: Node) -> None:
    box: Box = node.attr
    (value,), block = node.inputs, node.block
    rest = graph.split_after(node)
    cached, fresh = Block(block.frequency / 2), Block(block.frequency / 2)
    is_cached, index = _place_in_cache(graph, _emitter(block.nodes, node), box, value)
    block.finish(Node("branch", "V", [is_cached], None, node.position), (cached, fresh))
    emit = _emitter(cached.nodes, node)
    found = emit("load_element", "L", [graph.object(box.cache), emit("refine", "I", [index])], "L")
    emit = _emitter(fresh.nodes, node)
    made = emit("new", "L", [], box.field.holder)
    emit("store_field", "V", [made, value], box.field)
    emit("publish", "V", [made])
    for owner in (block, cached, fresh):
        for added in owner.nodes:
            added.block = owner
    cached.goto(rest)
    fresh.goto(rest)
    node.replaced = rest.add_phi("L", [found, made])
    node.replaced.facts = node.facts
