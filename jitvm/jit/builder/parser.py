"""Walks a method's blocks in order, and those of each method that is inlined into it.

A loop that is entered elsewhere than at its header, as by on-stack replacement, has the rest of
that iteration parsed as straight code first. So the graph is reducible, and its nests keep their
shape.
"""

from __future__ import annotations

from jitvm.bytecode.analysis import SECOND_SLOT
from jitvm.bytecode.forms import FORMS
from jitvm.bytecode.meanings import MEANINGS
from jitvm.jit.artifact import REPLACED
from jitvm.jit.builder import peeling
from jitvm.jit.builder.assembler import Assembler, DeadEnd, Slots
from jitvm.jit.builder.emitter import GraphEmitter
from jitvm.jit.builder.flow import CodeBlock, Loop, Region
from jitvm.jit.builder.frame import Edge, Frame, Outcome
from jitvm.jit.builder.hints import Hints
from jitvm.jit.builder.inlining import InliningPolicy
from jitvm.jit.builder.methods import UNPROFILED, ProfiledMethod
from jitvm.jit.compilation import Compilation, NotCompilableError
from jitvm.jit.ir.graph import NOT_NULL, Graph, Node, origin
from jitvm.jit.ir.operations import OSR_LOCK

_MEANINGS = tuple(MEANINGS.get(form) for form, _ in FORMS)
_MOST_NODES = 30_000


class Parser:
    def __init__(self, graph: Graph, compilation: Compilation, policy: InliningPolicy) -> None:
        self.asm, self.policy, self.hints = Assembler(graph, compilation), policy, Hints()

    def parse_root(self, code: ProfiledMethod) -> None:
        asm, osr_bci = self.asm, self.asm.graph.osr_bci
        asm.open(asm.graph.entry, [])
        frame = Frame(self, code, None)
        frame.locate(osr_bci or 0)
        if osr_bci is None:
            self._enter(frame, self._parameters(code))
        else:
            self._enter_running(frame, osr_bci)
        self._parse_method(frame)
        for path, value in frame.returns:
            asm.resume(path)
            asm.end("return", [value] if value else [])
        exception = self._unwind(frame)
        if exception is not None:
            asm.end("throw", [exception])

    def inline(
        self, caller: Frame, code: ProfiledMethod, arguments: list[Node], elsewhere: int = -1
    ) -> tuple[list[Outcome], list[Edge]]:
        """Returns the ways in which the callee returns, and the edges to `elsewhere`.

        The callee is not parsed beyond those edges.
        """
        asm, position = self.asm, self.asm.position
        frame = Frame(self, code, caller)
        frame.locate(0)
        frame.saves_objects = any(origin(argument).op == "new" for argument in arguments)
        self._enter(frame, arguments)
        left_out: list[Edge] = []
        if elsewhere >= 0:
            self._parse_block(frame, code.flow.blocks[0])
            left_out = frame.pending.pop(elsewhere, [])
        self._parse_method(frame)
        exception = self._unwind(frame)
        asm.position = position
        if exception is not None:
            caller.throw(exception)
        return frame.returns, left_out

    def _parameters(self, code: ProfiledMethod) -> list[Node]:
        asm, method = self.asm, code.method
        parameters = [asm.emit("parameter", kind, [], i) for i, kind in enumerate(method.kinds)]
        for parameter, facts in zip(parameters, asm.queries.parameter_facts(method), strict=True):
            parameter.facts = facts or parameter.facts
        return parameters

    def _enter(self, frame: Frame, arguments: list[Node]) -> None:
        asm, method = self.asm, frame.method
        for argument in arguments:
            frame.push(argument)
        if method.name == "<init>" and method.holder.declares_final_fields:
            frame.constructed = arguments[0]
        frame.slots += [None] * (frame.local_count - len(frame.slots))
        if method.is_synchronized:
            holder = asm.graph.symbol(method.holder)
            frame.lock = asm.emit("mirror", "L", [holder]) if method.is_static else arguments[0]
            asm.emit("lock", "V", [frame.lock])
        frame.jump(0)

    def _enter_running(self, frame: Frame, bci: int) -> None:
        asm, flow = self.asm, frame.code.flow
        frame.slots = [None] * frame.local_count
        for kind in "IJFDL":
            live = flow.live_locals(kind)[bci]
            for slot in range(live.bit_length()):
                if live >> slot & 1:
                    frame.slots[slot] = asm.emit("osr_local", kind, [], slot)
        for slot, kind in enumerate(asm.queries.stack_kinds(frame.method, bci)):
            if kind != SECOND_SLOT:
                frame.push(asm.emit("osr_operand", kind, [], slot))
        if frame.method.is_synchronized:
            frame.lock = asm.emit("osr_local", "L", [], OSR_LOCK)
            frame.lock.facts = NOT_NULL
        frame.jump(bci)

    def leave(self, frame: Frame, value: Node | None) -> None:
        asm = self.asm
        if frame.constructed is not None:
            asm.emit("publish", "V", [frame.constructed])
        if frame.lock is not None:
            asm.emit("unlock", "V", [frame.lock])
        frame.returns.append((asm.suspend(), value))

    def _unwind(self, frame: Frame) -> Node | None:
        """Goes on where all exceptions leave the method."""
        if not frame.unwinds:
            return None
        rows: list[Slots] = [[exception] for _, exception in frame.unwinds]
        (exception,) = self.asm.merge([path for path, _ in frame.unwinds], rows)
        if frame.lock is not None:
            self.asm.emit("unlock", "V", [frame.lock])
        return exception

    def _parse_method(self, frame: Frame) -> None:
        self._parse_region(frame, frame.code.flow.region)
        frame.settle_surprises()

    def _parse_region(self, frame: Frame, region: Region) -> None:
        for item in region:
            if isinstance(item, Loop):
                self._parse_loop(frame, item)
            elif item.bci in frame.pending:
                self._parse_block(frame, item)

    def _parse_block(self, frame: Frame, block: CodeBlock) -> None:
        edges = frame.pending.pop(block.bci, [])
        if block.is_tail and len(edges) > 1:
            known = [edge for edge in edges if _is_known(edge[1][-1])]
            for edge in known:
                self._parse_instructions(frame, block, self._merge([edge]))
            edges = [edge for edge in edges if not _is_known(edge[1][-1])]
        if edges:
            self._parse_instructions(frame, block, self._merge(edges))

    def _merge(self, edges: list[Edge]) -> Slots:
        return self.asm.merge([path for path, _ in edges], [slots for _, slots in edges])

    def _parse_instructions(self, frame: Frame, block: CodeBlock, slots: Slots) -> None:
        if self.asm.size > _MOST_NODES:
            raise NotCompilableError(f"its graph has more than {_MOST_NODES} nodes")
        frame.block, frame.slots = block, slots
        emitter = GraphEmitter(frame)
        try:
            for instruction in block.instructions:
                frame.instruction, frame.slots_before = instruction, frame.slots.copy()
                frame.locate(instruction.bci)
                meaning = _MEANINGS[instruction.opcode]
                assert meaning is not None
                meaning(emitter)
        except DeadEnd:
            return
        frame.jump(block.next_bci)

    def _parse_loop(self, frame: Frame, loop: Loop) -> None:
        header, pending = loop.header, frame.pending
        if any(bci in loop.members and bci != header.bci and pending[bci] for bci in pending):
            self._parse_block(frame, header)
            self._parse_region(frame, loop.body)
        states: set[int] = set()
        unrolls = peeling.is_worth_unrolling(frame, loop, pending.get(header.bci, []))
        if unrolls:
            frame.locate(header.bci)
            text = "unrolled, as its erratic branches hide the number of its turns"
            self.policy.explain(frame, True, text, "loop")
        for _ in range(peeling.MOST_TURNS):
            edges = pending.get(header.bci, [])
            chosen = edges if unrolls else peeling.next_turn(frame, loop, edges, states)
            if not chosen:
                break
            pending[header.bci] = [edge for edge in edges if not any(edge is e for e in chosen)]
            self._parse_instructions(frame, header, self._merge(chosen))
            self._parse_region(frame, loop.body)
        if pending.get(header.bci):
            self._parse_repeating(frame, loop)

    def _parse_repeating(self, frame: Frame, loop: Loop) -> None:
        asm, bci = self.asm, loop.header.bci
        slots = self._merge(frame.pending.pop(bci))
        if frame.code.awaits_profile(loop):
            frame.locate(bci)
            asm.deoptimize(UNPROFILED, frame.state_at(bci, slots))
            return
        asm.join([asm.suspend()])
        header = asm.block
        header.frequency *= frame.code.trips(loop)
        asm.memory.forget_all()
        phis = {
            slot: header.add_phi(value.type, [asm.known.best(value)])
            for slot, value in enumerate(slots)
            if value is not None and (slot in loop.assigned or slot >= frame.local_count)
        }
        for slot, phi in phis.items():
            slots[slot] = phi
        frame.locate(bci)
        header.state, header.position = frame.state_at(bci, slots), asm.position
        if asm.compilation.is_hasty and asm.graph.osr_bci is not None and frame.caller is None:
            is_current = asm.compare("eq", asm.emit("count_turn", "I", []), asm.graph.zero("I"))
            asm.guard(is_current, REPLACED, lambda: frame.state_at(bci, slots))
        self._parse_instructions(frame, loop.header, slots)
        self._parse_region(frame, loop.body)
        for (source, _), values in frame.pending.pop(bci, []):
            source.goto(header)
            for slot, phi in phis.items():
                value = values[slot]
                assert value is not None
                phi.inputs.append(asm.known.best(value, source))


def _is_known(value: Node | None) -> bool:
    return value is not None and origin(value).op in ("const", "new", "object")
