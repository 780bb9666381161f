"""Cleans up after a pass that has moved, added or replaced nodes."""

from __future__ import annotations

from jitvm.jit.compilation import Compilation
from jitvm.jit.ir.graph import Graph, Node
from jitvm.jit.passes.dead_code import remove_dead_code
from jitvm.jit.passes.proofs import pin_unproved_loads
from jitvm.jit.passes.simplify import simplify


def tidy(graph: Graph, compilation: Compilation) -> None:
    simplify(graph, compilation)
    remove_dead_code(graph, compilation)
    pin_unproved_loads(graph)
    compilation.tidied = _contents(graph)


def tidy_if_changed(graph: Graph, compilation: Compilation) -> None:
    if _contents(graph) != compilation.tidied:
        tidy(graph, compilation)


def _contents(graph: Graph) -> list[tuple[Node, ...]]:
    return [tuple(block.nodes) for block in graph.blocks if block.nodes]
