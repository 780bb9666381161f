"""Compiles one method: the graph and its passes, lowering, LLVM, and packing."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import llvmlite.binding as llvm

from jitvm.jit.artifact import Artifact
from jitvm.jit.compilation import Compilation, Recorder
from jitvm.jit.ir.analysis import flow, loop_body
from jitvm.jit.ir.graph import Block, Graph
from jitvm.jit.ir.operations import EFFECTS, SAFEPOINT
from jitvm.jit.loops.hints import FINAL
from jitvm.jit.lowering.calls import CALLS
from jitvm.jit.lowering.function import lower
from jitvm.jit.packing import pack
from jitvm.jit.pipeline import optimized_graph
from jitvm.jit.protocol import HASTY, THOROUGH, USUAL, Request
from jitvm.jit.queries import Ask, Queries
from jitvm.machine import stack_maps
from jitvm.machine.backend import Backend

_LLVM_OPTIONS = (
    # The register allocator places references, and a call spills those in registers.
    "-max-registers-for-gc-values=1000",
    "-enable-patchpoint-liveness=false",
    # Tests that are joined with `and` become a branch each, unless they are marked unpredictable.
    "-x86-br-merging-base-cost=-1",
    # Checks that share an exit stay apart, or they would come back as a chain of flags and jumps.
    "-simplifycfg-branch-fold-threshold=0",
    # Pairing two scalars saves little, and puts shuffles into a loop's chain of results.
    "-slp-threshold=3",
    # After each change, CodeGenPrepare goes on with the blocks it touched and not from the start.
    "-cgpp-huge-func=0",
)
# Below this, LLVM's standard pipeline gains a few percent and triples the time, so it can wait.
_TIGHT_SHARE = 0.2
_MANY_TRIPS = 4
_HASTY_BUDGET = 120
_THOROUGH_BUDGET = 1500
_SLOW_PASSES = ("nests", "after_nests")
# A loop's code is large to begin with, and only serves until the loop has shown that it lasts.
_COPYING_PASSES = ("unrolling", "guessed_unrolling", "predication", "packing", "carrying", "strips")
_TINY = 40  # nodes


def _share_of_tight_loops(graph: Graph, is_wanted: Callable[[Block], bool] = bool) -> float:
    """How much of the method's work lies in inner loops that LLVM could vectorise or unroll."""
    tight = 0.0
    for header in graph.blocks:
        if header.is_loop_header and is_wanted(header):
            body = loop_body(header)
            stops = any(EFFECTS[node.op] & SAFEPOINT for block in body for node in block.nodes)
            if not stops and not any(block.is_loop_header for block in body[1:]):
                tight += _work(body)
    return tight / _work(graph.blocks)


def _is_long(header: Block) -> bool:
    """A loop that the passes have made has no profile of its own."""
    entries = sum([flow(b, header) for b in header.predecessors if b.index < header.index])
    return FINAL in header.hints or header.frequency >= _MANY_TRIPS * entries


def _can_improve(graph: Graph) -> bool:
    if graph.osr_bci is not None:
        return False
    return graph.size() > _TINY or any(
        block.is_loop_header or any(node.op in CALLS for node in block.nodes)
        for block in graph.blocks
    )


def _work(blocks: list[Block]) -> float:
    return sum([block.frequency * (len(block.nodes) + 1) for block in blocks])


def _work_per_count(graph: Graph, counts_calls: bool) -> float:
    """0 if the code counts nothing."""
    turns = [b.frequency for b in graph.blocks for node in b.nodes if node.op == "count_turn"]
    count = sum(turns) + counts_calls
    return _work(graph.blocks) / count if count else 0


class Report:
    """What one compilation has to tell besides its code. All of it can be marshalled."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}
        # If the request asks for them: "ir", "optimized" and "assembly".
        self.stages: dict[str, str] = {}
        # By the line of a debug location, from 1: the key and bci of each scope, innermost first.
        self.positions: list[list[tuple[Any, int]]] = []

    @contextmanager
    def timing(self, phase: str) -> Iterator[None]:
        start = time.process_time()
        yield
        self.seconds[phase] = time.process_time() - start


class Compiler:
    def __init__(self) -> None:
        for option in _LLVM_OPTIONS:
            llvm.set_option("jitvm", option)
        self._backend = Backend(2)

    def compile(
        self, request: Request, ask: Ask, report: Report, recorder: Recorder | None = None
    ) -> Artifact:
        """Raises NotCompilableError."""
        queries = Queries(ask)
        compilation = Compilation(queries, recorder, request.disabled, verify=request.stress)
        compilation.is_thorough = request.effort == THOROUGH
        if compilation.is_thorough:
            compilation.budget = _THOROUGH_BUDGET
        if request.effort == HASTY:
            compilation.budget, compilation.is_hasty = _HASTY_BUDGET, True
            compilation.disabled = [*request.disabled, *_SLOW_PASSES]
            if request.osr_bci is not None:
                compilation.disabled += _COPYING_PASSES
        with report.timing("graph"):
            graph = optimized_graph(compilation, queries.method(request.root), request.osr_bci)
        return self.compile_graph(graph, queries, request, report, recorder)

    def compile_graph(
        self,
        graph: Graph,
        queries: Queries,
        request: Request,
        report: Report,
        recorder: Recorder | None = None,
    ) -> Artifact:
        backend = self._backend
        effort, is_tight = request.effort, _share_of_tight_loops(graph) >= _TIGHT_SHARE
        if effort == USUAL and is_tight:
            effort = THOROUGH
        counts = effort != THOROUGH and _can_improve(graph)
        with report.timing("lowering"):
            lowered = lower(
                graph, counts=counts, locations=request.locations, stress=request.stress
            )
        if recorder:
            names = {node: value.text for node, value in lowered.values.items()}
            lowered = lowered._replace(text=recorder.rename(lowered.text, names))
        if request.stages:
            report.stages["ir"] = lowered.text
            report.positions = [
                [(scope.method.key, scope.bci) for scope in position.scopes()]
                for position in lowered.positions
            ]
        with report.timing("optimizing"):
            module = backend.parse(lowered.text)
            if effort == THOROUGH:
                backend.optimize(module, 2, loops=is_tight)
            else:
                backend.tidy(module)
        # Stepping addresses costs registers and a set-up, which only long, tight loops pay back.
        keeps_indexes = _share_of_tight_loops(graph, _is_long) < _TIGHT_SHARE
        llvm.set_option("jitvm", f"-disable-lsr={int(keeps_indexes)}")
        if request.stages:
            report.stages["optimized"] = str(module)
            assembly = backend.machine.emit_assembly(module.clone())
            report.stages["assembly"] = assembly.partition(f"\t.section\t{stack_maps.SECTION}")[0]
        with report.timing("emitting"):
            code = backend.emit(module)
        with report.timing("packing"):
            return pack(lowered, code, _work_per_count(graph, counts), queries.assumptions)
