"""Which passes run, in which order."""

from __future__ import annotations

from collections.abc import Callable

from jitvm.jit.builder import build_graph
from jitvm.jit.compilation import Compilation
from jitvm.jit.ir.graph import Graph
from jitvm.jit.ir.symbols import MethodRef
from jitvm.jit.ir.verifier import verify
from jitvm.jit.loops.carrying import carry_values
from jitvm.jit.loops.division import divide_by_invariants
from jitvm.jit.loops.hoisting import hoist_invariants
from jitvm.jit.loops.nests.planner import optimize_nests
from jitvm.jit.loops.packing import pack_fields
from jitvm.jit.loops.polls import insert_polls, strip_long_loops
from jitvm.jit.loops.predication import predicate_loops
from jitvm.jit.loops.residues import subtract_moduli
from jitvm.jit.loops.unrolling import unroll_by_profile, unroll_short_loops
from jitvm.jit.passes.boxes import expand_boxes
from jitvm.jit.passes.branches import divert_stores, remove_branches
from jitvm.jit.passes.dead_code import remove_dead_code
from jitvm.jit.passes.escape import remove_allocations
from jitvm.jit.passes.finals import reuse_finals
from jitvm.jit.passes.loads import carry_loads
from jitvm.jit.passes.neighbours import share_checks
from jitvm.jit.passes.prefetching import prefetch_children
from jitvm.jit.passes.rooms import share_rooms
from jitvm.jit.passes.switches import thread_switches
from jitvm.jit.passes.tidy import tidy, tidy_if_changed

Pass = Callable[[Graph, Compilation], None]


def _tidy_loops(graph: Graph, compilation: Compilation) -> None:
    if _has_loops(graph):
        tidy_if_changed(graph, compilation)


def _prune_loops(graph: Graph, compilation: Compilation) -> None:
    if _has_loops(graph):
        remove_dead_code(graph, compilation)


def _has_loops(graph: Graph) -> bool:
    return any(block.is_loop_header for block in graph.blocks)


PASSES: tuple[tuple[str, Pass], ...] = (
    ("simplify", tidy),
    ("unrolling", unroll_short_loops),
    ("branches", remove_branches),
    ("escape", remove_allocations),
    ("boxes", expand_boxes),
    ("finals", reuse_finals),
    ("loads", carry_loads),
    ("residues", subtract_moduli),
    ("hoisting", hoist_invariants),
    ("after_hoisting", _tidy_loops),
    ("guessed_unrolling", unroll_by_profile),
    ("predication", predicate_loops),
    ("packing", pack_fields),
    ("carrying", carry_values),
    ("after_carrying", _tidy_loops),
    ("nests", optimize_nests),
    ("after_nests", _prune_loops),
    ("division", divide_by_invariants),
    ("strips", strip_long_loops),
    ("diverting", divert_stores),
    ("neighbours", share_checks),
    ("threading", thread_switches),
    ("polls", insert_polls),
    ("prefetching", prefetch_children),
    ("rooms", share_rooms),
)
# What -XX:DisablePass accepts. Without nest_costs, each legal transformation of a nest is done.
SWITCHES = ("inline", "intrinsics", *dict.fromkeys(name for name, _ in PASSES), "nest_costs")


def optimized_graph(compilation: Compilation, method: MethodRef, osr_bci: int | None) -> Graph:
    """Raises NotCompilableError."""
    graph = build_graph(compilation, method, osr_bci)
    _finish_stage("build", graph, compilation)
    for name, run in PASSES:
        if name not in compilation.disabled:
            run(graph, compilation)
            _finish_stage(name, graph, compilation)
    return graph


def _finish_stage(name: str, graph: Graph, compilation: Compilation) -> None:
    compilation.recorder.stage(name, graph)
    if compilation.verify:
        verify(graph)
