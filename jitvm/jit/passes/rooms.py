"""Lets allocations that follow each other share one test for room.

Only the first is then a safepoint, so all stay young and their stores need no cards. The passes
before this one do not know its nodes.
"""

from __future__ import annotations

from jitvm.jit.compilation import Compilation
from jitvm.jit.ir.graph import Block, Graph, Node, origin
from jitvm.jit.ir.operations import EFFECTS, SAFEPOINT
from jitvm.machine.layouts.objects import ELEMENTS, OBJECT_ALIGNMENT, TYPE_SIZES
from jitvm.machine.memory import aligned

_LARGEST_ROOM = 256  # bytes


def share_rooms(graph: Graph, compilation: Compilation) -> None:
    for block in graph.blocks:
        for run in _runs(block):
            if len(run) > 1:
                _share(block, run)
                text = f"{len(run)} objects are allocated as one piece"
                compilation.explain("allocation", run[0].position, True, text)


def _size(node: Node) -> int:
    """Zero unless the node allocates a fixed number of bytes."""
    if node.op == "new":
        return int(node.attr.instance_size)
    if node.op == "new_array" and (length := origin(node.inputs[0])).op == "const":
        size: int = ELEMENTS + length.attr * TYPE_SIZES[node.attr.element_type]
        return aligned(size, OBJECT_ALIGNMENT) if length.attr >= 0 else 0
    return 0


def _runs(block: Block) -> list[list[Node]]:
    """The node before a `try` must be able to throw, so it is in no run."""
    runs: list[list[Node]] = [[]]
    for node in block.nodes[:-1] if block.end.op == "try" else block.nodes:
        if EFFECTS[node.op] & SAFEPOINT:
            size = _size(node)
            if not size or size + sum(map(_size, runs[-1])) > _LARGEST_ROOM:
                runs.append([])
            if 0 < size <= _LARGEST_ROOM:
                runs[-1].append(node)
    return runs


def _share(block: Block, run: list[Node]) -> None:
    """All headers come first, or LLVM could move one below a store into a published neighbour."""
    room, place = Node("room", "L", [], 0, run[0].position), block.nodes.index(run[0])
    for node in run:
        offset, lengths = room.attr, map(origin, node.inputs)
        room.attr += _size(node)
        node.op, node.inputs, node.attr = "new_in_room", [room, *lengths], (node.attr, offset)
        block.nodes.remove(node)
    block.insert(place, room, *run)
