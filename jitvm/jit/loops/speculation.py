"""Guards before a loop. One that fails restarts the loop in the interpreter.

The failure is recorded at the loop's header under the guard's reason, and the next compilation
makes no guess of that kind there.
"""

from __future__ import annotations

from functools import cached_property

from jitvm.jit.compilation import Compilation
from jitvm.jit.ir.cloning import state_on_edge
from jitvm.jit.ir.graph import Block, Graph, Node, State, origin
from jitvm.jit.loops.induction import Counter
from jitvm.jit.loops.tree import Loop
from jitvm.jit.loops.writer import Writer

_BOLD = ("hoisted guess", "range guess")  # about checks that only some iterations meet
_BUSY, _CALL = 120, 80  # nodes in an iteration, and for a call


class Entrance(Writer):
    """Writes at the end of a loop's preheader."""

    def __init__(self, graph: Graph, compilation: Compilation, loop: Loop) -> None:
        super().__init__(graph, loop.preheader, loop.header.position)
        self.loop, self._compilation = loop, compilation

    def may_guess(self, reason: str) -> bool:
        state = self.loop.header.state
        queries = self._compilation.queries
        if state is None or (reason in _BOLD and self._is_busy):
            return False
        kinds = _BOLD if reason in _BOLD and self.loop.barrier else (reason,)
        return not any(queries.has_failed(state.method, state.bci, kind) for kind in kinds)

    @cached_property
    def _is_busy(self) -> bool:
        """Beside so much other work, a few checks cost less than the risk of a recompilation."""
        loop = self.loop
        work = sum(
            node.block.frequency * (_CALL if node.op.startswith("call") else 1)
            for node in loop.nodes()
        )
        return loop.barrier is not None and work > _BUSY * loop.header.frequency

    @cached_property
    def state(self) -> State:
        return state_on_edge(self.loop.preheader, self.loop.header)

    def length_of(self, array: Node) -> Node:
        """One that is known already, if possible, so that polynomials can cancel it."""
        block: Block | None = self.block
        while block is not None:
            for node in block.nodes:
                if node.op == "array_length" and origin(node.inputs[0]) is origin(array):
                    return node
            block = block.dominator
        return self.emit("array_length", "I", array)

    def is_empty(self, counter: Counter) -> Node:
        return self.not_negative([-counter.gap - 1])

    def require(self, condition: Node, reason: str) -> None:
        if condition.op != "const" or not condition.attr:
            self.block.append(Node("guard", "V", [condition], reason, self.position, self.state))

    def explain(self, done: bool, text: str) -> None:
        self._compilation.explain("loop", self.position, done, text)


def drop_guard(guard: Node) -> None:
    """For one that a guard before the loop has made redundant. Its value stays where it is."""
    if guard.type == "V":
        guard.block.nodes.remove(guard)
    else:
        guard.op, guard.inputs, guard.attr, guard.state = "refine", guard.inputs[1:], None, None


def count_of(number: int, thing: str) -> str:
    return f"{number} {thing}{'s' * (number != 1)}"
