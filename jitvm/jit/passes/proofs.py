"""Keeps a load in place once the ranges that did away with its check no longer show it safe.

A load needs no guard if the range of its index lies within the array's least length. But the range
of a loop's phi also rests on the tests before and in that loop. It does not hold for the value that
replaces the phi when the loop dissolves, nor for a lane past the loop's end.
"""

from __future__ import annotations

from collections.abc import Callable

from jitvm.jit.ir.graph import Graph, Node, origin
from jitvm.jit.simplify.numbers import BITS, RANGES, Range, range_after
from jitvm.jit.simplify.types import range_of

UNPROVED = "unproved"  # the attribute of the `refine` around such an index
_BINARY = (
    "add",
    "sub",
    "mul",
    "div",
    "rem",
    "and",
    "or",
    "xor",
    "shl",
    "shr",
    "ushr",
    "min",
    "max",
)


def pin_unproved_loads(graph: Graph) -> None:
    loads = [node for block in graph.blocks for node in block.nodes if node.op == "load_element"]
    for load in loads:
        index = load.inputs[1]
        if index.op != "refine" and is_unproved(load, lambda _: True):
            load.inputs[1] = Node("refine", index.type, [index], UNPROVED, load.position)
            load.block.insert_before(load, load.inputs[1])


def is_unproved(load: Node, trusts: Callable[[Node], bool]) -> bool:
    """`trusts` says whether the range of a loop's phi holds."""
    array, index = origin(load.inputs[0]), load.inputs[1]
    if index.op in ("guard", "refine"):
        return bool(index.attr == UNPROVED)
    if index.type == "J":
        return False  # the loop passes have made it, and answer for it
    if array.op == "object":
        length = array.attr.length
    elif array.op in ("new_array", "new_array_of"):
        length = range_of(origin(array.inputs[-1]))[0]
    else:
        return False
    low, high = _Ranges(trusts).of(index)
    return length > 0 and (low < 0 or high >= length)


class _Ranges:
    """Finds them anew, since `facts` may still rest on a phi that has gone."""

    def __init__(self, trusts: Callable[[Node], bool]) -> None:
        self._trusts = trusts
        self._found: dict[Node, Range] = {}

    def of(self, node: Node) -> Range:
        node = origin(node)
        if node not in self._found:
            self._found[node] = (node.facts and self._derive(node)) or RANGES[node.type]
        return self._found[node]

    def _derive(self, node: Node) -> Range | None:
        op = node.op
        if op in _BINARY:
            return range_after(op, node.type, *map(self.of, node.inputs))
        if op == "phi" and node.block.is_loop_header:
            return range_of(node) if self._trusts(node) else None
        if op in ("phi", "select"):
            lows, highs = zip(*map(self.of, node.inputs[op == "select" :]), strict=True)
            return min(lows), max(highs)
        if op == "convert" and node.inputs[0].type in BITS:
            (low, high), (least, most) = self.of(node.inputs[0]), RANGES[node.attr]
            return (low, high) if least <= low and high <= most else (least, most)
        return range_of(node)
