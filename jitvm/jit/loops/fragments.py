"""Builds blocks, loops and vectors that are not yet part of the graph, so they can be priced."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from jitvm.jit.ir.graph import Block, Graph, Node, Position
from jitvm.jit.ir.operations import EXACT, lanes_of, vector_type
from jitvm.jit.loops.writer import Writer
from jitvm.jit.lowering.vectors import is_vector_operation

VECTOR = -1  # in place of a lane, in the keys of `values`
_FAILURE_ODDS = 1e-5


class Cycle:
    """A loop of the fragment, or the fragment itself, with the blocks that are in no inner one."""

    def __init__(self, header: Block) -> None:
        self.header, self.own_blocks = header, [header]
        self.children: list[Cycle] = []

    def nodes(self) -> Iterator[Node]:
        for block in self.own_blocks:
            yield from block.nodes
        for child in self.children:
            yield from child.nodes()


class Fragment(Writer):
    def __init__(
        self, graph: Graph, position: Position | None, frequency: float, width: int
    ) -> None:
        super().__init__(graph, Block(frequency), position)
        self.width = width
        self.top = self.cycle = Cycle(self.block)
        self.way_out = Block(0)  # where a failed test leads
        self.values: dict[tuple[Node, int], Node] = {}  # what a subclass has emitted

    def start(self, block: Block) -> None:
        self.block = block
        self.cycle.own_blocks.append(block)

    def branch(self, condition: Node, yes: Block, no: Block, odds: float) -> None:
        if condition.op == "not":
            condition, yes, no, odds = condition.inputs[0], no, yes, 1 - odds
        end = Node("branch", "V", [condition], None, self.position)
        self.block.finish(end, (yes, no), (odds, 1 - odds))

    def leave_unless(self, condition: Node) -> None:
        """A vector must hold in all lanes."""
        if condition.type != "Z":
            condition = self.negate(self.any(self.negate(condition)))
        if ("passed", condition) not in self.shared:
            self.shared["passed", condition] = condition
            passed = Block(self.block.frequency)
            self.branch(condition, passed, self.way_out, 1 - _FAILURE_ODDS)
            self.start(passed)

    def leave_unless_within(self, vectors: Sequence[Node], limit: int) -> None:
        """All their lanes must lie from -limit up to the limit, which is a power of two."""
        bias, mask, zero = (
            self.splat(self.graph.const(vectors[0].type[0], n)) for n in (limit, -2 * limit, 0)
        )
        total = self.combine("or", [self.operate("add", vector, bias) for vector in vectors])
        self.leave_unless(self.compare("eq", self.operate("and", total, mask), zero))

    @contextmanager
    def scope(self) -> Iterator[None]:
        """For code that does not dominate what follows it."""
        shared, values = self.shared.copy(), self.values.copy()
        yield
        self.shared, self.values = shared, values

    @contextmanager
    def only_if(self, condition: Node, odds: float, misses: float | None = None) -> Iterator[None]:
        """With the share of mispredictions, the pass `diverting` may do away with the branch."""
        odds = min(max(odds, 0.001), 0.999)
        inside, after = Block(self.block.frequency * odds), Block(self.block.frequency)
        skipped = Block(after.frequency - inside.frequency) if misses else after
        test = self.block
        self.branch(condition, inside, skipped, odds)
        if misses:
            test.end.attr = misses
            self.start(skipped)
            skipped.goto(after)
        self.start(inside)
        with self.scope():
            yield
        self.block.goto(after)
        self.start(after)

    @contextmanager
    def loop(
        self, starts: Sequence[Node], trips: float, marks: frozenset[str]
    ) -> Iterator[tuple[list[Node], Block]]:
        """Gives the phis, which the caller completes, and the block that follows the loop."""
        outer, header = self.cycle, Block(self.block.frequency * (trips + 1))
        header.position, header.hints = self.position, marks
        after = Block(self.block.frequency)
        self.block.goto(header)
        self.block, self.cycle = header, Cycle(header)
        outer.children.append(self.cycle)
        yield [header.add_phi(start.type, [start]) for start in starts], after
        self.block.goto(header)
        self.cycle = outer
        self.start(after)

    def repeat_if(self, condition: Node, after: Block) -> None:
        entries = after.frequency
        body = Block(max(self.block.frequency - entries, entries * 1e-3))
        self.branch(condition, body, after, body.frequency / (body.frequency + entries))
        self.start(body)

    @contextmanager
    def counting(self, last: Node, trips: float, marks: frozenset[str]) -> Iterator[Node]:
        """From 0 to `last`, which is less than the greatest int."""
        with (
            self.scope(),
            self.loop([self.graph.zero(last.type)], trips, marks) as ((trip,), after),
        ):
            self.repeat_if(self.compare("le", trip, last), after)
            yield trip
            trip.inputs.append(self.operate("add", trip, 1, EXACT))

    # Vectors

    @property
    def has_vectors(self) -> bool:
        return any(map(is_vector_operation, self.top.nodes()))

    def splat(self, value: Node) -> Node:
        return self.emit("splat", vector_type(value.type, self.width), value)

    def pack(self, values: Sequence[Node]) -> Node:
        return self.emit("pack", vector_type(values[0].type, self.width), *values)

    def extract(self, vector: Node, lane: int) -> Node:
        if vector.op in ("splat", "pack"):
            return vector.inputs[lane % len(vector.inputs)]
        return self.emit("extract", vector.type[0], vector, attr=lane)

    def shuffle(self, first: Node, second: Node, lanes: Sequence[int]) -> Node:
        return self.emit("shuffle", first.type, first, second, attr=tuple(lanes))

    def shifted(self, before: Node, vector: Node, distance: int) -> Node:
        """Moves the lanes up, and fills the first ones with the last of `before`."""
        return self.shuffle(before, vector, range(self.width - distance, 2 * self.width - distance))

    def reversed(self, vector: Node) -> Node:
        return self.shuffle(vector, vector, range(self.width - 1, -1, -1))

    def transposed(self, rows: Sequence[Node]) -> list[Node]:
        """From a short vector for each lane, one whole vector for each place in those."""
        size = lanes_of(rows[0].type)
        type_ = vector_type(rows[0].type[0], self.width)
        parts = [self.emit("join", type_, *rows[first::size]) for first in range(size)]
        # Each round interleaves pairs within their short vectors, as one instruction does.
        low = [
            start + place // 2 + place % 2 * self.width
            for start in range(0, self.width, size)
            for place in range(size)
        ]
        halves = low, [lane + size // 2 for lane in low]
        for _ in range(size.bit_length() - 1):
            pairs = zip(parts[: size // 2], parts[size // 2 :], strict=True)
            parts = [self.shuffle(a, b, lanes) for a, b in pairs for lanes in halves]
        return parts

    def any(self, mask: Node) -> Node:
        return self.emit("reduce", "Z", mask, attr="or")
