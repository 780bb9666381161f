"""A control-flow graph in SSA form, with ordered nodes in its blocks.

Between passes these hold:
- `blocks` lists the reachable blocks in reverse postorder, with `index` and `dominator` set
  (`analysis.order_blocks`). The entry comes first and has no predecessor.
- The graph is reducible, and at most one edge leads from one block to another.
- A phi's inputs are in the order of `predecessors`, and `odds` in that of `successors`.
- No input has been replaced (`Graph.resolve`). Nodes keep no lists of their users.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from jitvm.jit.ir.symbols import Box, ClassRef, FieldRef, MethodRef, ObjectRef


class Position:
    """An instruction, and the calls through which its method was inlined."""

    __slots__ = ("bci", "caller", "method")

    def __init__(self, method: MethodRef, bci: int, caller: Position | None) -> None:
        self.method, self.bci, self.caller = method, bci, caller

    def scopes(self) -> Iterator[Position]:
        """The innermost first."""
        position: Position | None = self
        while position is not None:
            yield position
            position = position.caller

    def __repr__(self) -> str:
        return f"{self.method}@{self.bci}"


class Facts:
    """What is known of a reference. It never changes, so nodes may share it."""

    __slots__ = ("exact", "klass", "non_null")

    def __init__(self, klass: ClassRef | None, exact: bool, non_null: bool) -> None:
        self.klass, self.exact, self.non_null = klass, exact, non_null


ANY = Facts(None, False, False)
NOT_NULL = Facts(None, False, True)


class Node:
    """`facts` is a Facts for a reference, and for an integer its least and greatest value or None.

    The `block` of a FLOATING node is not set.
    """

    __slots__ = ("attr", "block", "facts", "inputs", "op", "position", "replaced", "state", "type")
    block: Block

    def __init__(
        self,
        op: str,
        type_: str,
        inputs: list[Node],
        attr: Any = None,
        position: Position | None = None,
        state: State | None = None,
    ) -> None:
        self.op, self.type, self.inputs, self.attr = op, type_, inputs, attr
        self.position, self.state = position, state
        self.facts: Any = ANY if type_ == "L" else None
        self.replaced: Node | None = None  # set it, then call Graph.resolve before the pass ends

    def __repr__(self) -> str:
        return f"<{self.op} {self.type} {'' if self.attr is None else self.attr}>"


def current(node: Node) -> Node:
    """What stands for the node, after any replacements."""
    while node.replaced is not None:
        node = node.replaced
    return node


def origin(node: Node) -> Node:
    """The same value, without the guards and refinements that it has passed."""
    while True:
        if node.replaced is not None:
            node = node.replaced
        elif node.op == "guard" or node.op == "refine":
            node = node.inputs[-1]
        else:
            return node


class Shape:
    """An object that was never allocated, as a `virtual` node describes it.

    The node's inputs are the values of `fields`, or all the elements of an array. Within one chain
    of states, one node is one object. Deoptimisation allocates it and locks it `locks` times.
    """

    __slots__ = ("box", "fields", "klass", "locks")

    def __init__(self, klass: ClassRef, fields: tuple[FieldRef, ...], locks: int) -> None:
        self.klass, self.fields, self.locks = klass, fields, locks
        self.box: Box | None = None  # if it came from `valueOf`, and so may be a cached one

    def __repr__(self) -> str:
        return f"{self.klass}{' locked' * self.locks}"


class State:
    """An interpreter frame just before an instruction. Nodes may share one.

    `values` has one entry for each slot: `local_count` locals, the operand stack, and last the
    object that a synchronized method has locked. A dead slot holds None, as do the second slot of a
    long or a double and the lock of any other method. A `caller` is in the middle of its call
    instruction, with the arguments popped.

    A failure is recorded under the innermost state's method and bci, and the node's reason.
    """

    __slots__ = ("bci", "caller", "local_count", "method", "values")

    def __init__(
        self,
        method: MethodRef,
        bci: int,
        values: list[Node | None],
        local_count: int,
        caller: State | None,
    ) -> None:
        self.method, self.bci, self.caller = method, bci, caller
        self.values, self.local_count = values, local_count

    @property
    def locals(self) -> list[Node | None]:
        return self.values[: self.local_count]

    @property
    def stack(self) -> list[Node | None]:
        return self.values[self.local_count : -1]

    @property
    def lock(self) -> Node | None:
        return self.values[-1]

    def frames(self) -> Iterator[State]:
        """The innermost first."""
        state: State | None = self
        while state is not None:
            yield state
            state = state.caller

    def nodes(self) -> list[Node]:
        """Each distinct value of all frames, with virtual objects and all that they hold."""
        found = dict.fromkeys(v for frame in self.frames() for v in frame.values if v is not None)
        listed = list(found)
        for node in listed:
            if node.op == "virtual":
                fresh = [value for value in dict.fromkeys(node.inputs) if value not in found]
                found.update(dict.fromkeys(fresh))
                listed += fresh
        return listed


class Block:
    """Its phis, then its nodes, then its `end`, which is neither among them.

    `frequency` is how often it runs for each entry to the method. A loop's header has a `state`, in
    terms of its phis, that restarts the iteration; `cloning.state_on_edge` gives it for a guard
    before the loop. `position` is where such a loop begins.
    """

    __slots__ = (
        "counted_at",
        "depth",
        "dominator",
        "end",
        "frequency",
        "hints",
        "index",
        "nodes",
        "odds",
        "phis",
        "position",
        "predecessors",
        "state",
        "successors",
    )
    end: Node

    def __init__(self, frequency: float = 1.0) -> None:
        self.phis: list[Node] = []
        self.nodes: list[Node] = []
        self.predecessors: list[Block] = []
        self.successors: list[Block] = []
        self.odds: list[float] = []
        self.frequency = frequency
        self.state: State | None = None
        self.position: Position | None = None
        self.hints: frozenset[str] = frozenset()  # of a loop's header; see `loops.hints`
        self.counted_at: Position | None = None  # the test to which the hint COUNTED refers
        self.dominator: Block | None = None
        self.index = -1
        self.depth = 0  # in the tree of dominators

    def append(self, node: Node) -> Node:
        node.block = self
        self.nodes.append(node)
        return node

    def insert(self, place: int, *nodes: Node) -> None:
        for node in nodes:
            node.block = self
        self.nodes[place:place] = nodes

    def insert_before(self, later: Node, *nodes: Node) -> None:
        self.insert(self.nodes.index(later), *nodes)

    def insert_after(self, earlier: Node, *nodes: Node) -> None:
        self.insert(self.nodes.index(earlier) + 1, *nodes)

    def add_phi(self, type_: str, inputs: list[Node]) -> Node:
        phi = Node("phi", type_, inputs)
        phi.block = self
        self.phis.append(phi)
        return phi

    def finish(
        self, end: Node, successors: Sequence[Block] = (), odds: Sequence[float] = ()
    ) -> None:
        """Ends a block that has no successors yet. The caller extends the successors' phis."""
        end.block, self.end = self, end
        self.successors = list(successors)
        self.odds = list(odds) or [1 / len(successors) for _ in successors]
        for successor in successors:
            successor.predecessors.append(self)

    def goto(self, target: Block) -> None:
        self.finish(Node("goto", "V", []), (target,), (1.0,))

    def take_over(self, other: Block, nodes: list[Node]) -> None:
        """Appends these nodes of another block, and takes its end and its successors."""
        for node in (*nodes, other.end):
            node.block = self
        self.nodes += nodes
        self.end, self.odds = other.end, other.odds
        self.successors, other.successors = other.successors, []
        for successor in self.successors:
            successor.predecessors[successor.predecessors.index(other)] = self

    def remove_predecessor(self, predecessor: Block) -> None:
        index = self.predecessors.index(predecessor)
        del self.predecessors[index]
        for phi in self.phis:
            del phi.inputs[index]

    def keep_successor(self, kept: Block) -> None:
        """Turns the end into a goto."""
        for successor in self.successors:
            if successor is not kept:
                successor.remove_predecessor(self)
        self.end = Node("goto", "V", [])
        self.end.block, self.successors, self.odds = self, [kept], [1.0]

    @property
    def is_loop_header(self) -> bool:
        sources = self.predecessors
        return len(sources) > 1 and max([source.index for source in sources]) >= self.index

    def dominates(self, other: Block) -> bool:
        while other.depth > self.depth:
            assert other.dominator is not None
            other = other.dominator
        return other is self

    def __repr__(self) -> str:
        return f"b{self.index}"


class Graph:
    """A method, or with an `osr_bci` the rest of a running one, whose argument is its Frame."""

    def __init__(self, method: MethodRef, osr_bci: int | None = None) -> None:
        self.method, self.osr_bci = method, osr_bci
        self.entry = Block()
        self.blocks = [self.entry]
        self._constants: dict[Any, Node] = {}

    def const(self, type_: str, value: float | None) -> Node:
        """An integer is signed and in its type's range; a float of type F is already rounded."""
        key = (type_, float(value or 0).hex() if type_ in ("F", "D") and value else repr(value))
        node = self._constants.get(key)
        if node is None:
            node = self._constants[key] = Node("const", type_, [], value)
            if type_ == "I" or type_ == "J":
                node.facts = (value, value)
        return node

    def zero(self, kind: str) -> Node:
        return self.const(kind, None if kind == "L" else 0.0 if kind in ("F", "D") else 0)

    def symbol(self, target: ClassRef | MethodRef) -> Node:
        node = self._constants.get(target)
        if node is None:
            node = self._constants[target] = Node("symbol", "P", [], target)
        return node

    def object(self, target: ObjectRef) -> Node:
        node = self._constants.get(target)
        if node is None:
            node = self._constants[target] = Node("object", "L", [], target)
            node.facts = Facts(target.klass, True, True)
        return node

    def nodes(self) -> Iterator[Node]:
        for block in self.blocks:
            yield from block.phis
            yield from block.nodes
            yield block.end

    def size(self) -> int:
        return sum(len(block.phis) + len(block.nodes) + 1 for block in self.blocks)

    def split_edge(self, source: Block, target: Block) -> Block:
        """Puts an empty block on an edge. The blocks must be ordered again afterwards."""
        index = source.successors.index(target)
        middle = Block(source.frequency * source.odds[index])
        middle.end = Node("goto", "V", [])
        middle.end.block = middle
        middle.predecessors, middle.successors, middle.odds = [source], [target], [1.0]
        source.successors[index] = middle
        target.predecessors[target.predecessors.index(source)] = middle
        self.blocks.append(middle)
        return middle

    def split_after(self, node: Node) -> Block:
        """Moves all after the node into a new block, and leaves the old one without an end."""
        block, rest = node.block, Block(node.block.frequency)
        cut = block.nodes.index(node) + 1
        rest.take_over(block, block.nodes[cut:])
        del block.nodes[cut:]
        self.blocks.append(rest)
        return rest

    def resolve(self) -> None:
        """Drops the nodes that were replaced, and makes their users use the replacements."""
        seen: set[State | Node] = set()
        for block in self.blocks:
            block.phis = [phi for phi in block.phis if phi.replaced is None]
            block.nodes = [node for node in block.nodes if node.replaced is None]
            for node in (*block.phis, *block.nodes, block.end):
                for value in node.inputs:
                    if value.replaced is not None:
                        node.inputs = [current(value) for value in node.inputs]
                        break
                if node.state is not None:
                    _resolve_state(node.state, seen)
            if block.state is not None:
                _resolve_state(block.state, seen)


def _resolve_state(state: State | None, seen: set[State | Node]) -> None:
    while state is not None and state not in seen:
        seen.add(state)
        _resolve_values(state.values, seen)
        state = state.caller


def _resolve_values(values: list[Any], seen: set[State | Node]) -> None:
    for index, value in enumerate(values):
        if value is not None:
            if value.replaced is not None:
                value = values[index] = current(value)
            if value.op == "virtual" and value not in seen:
                seen.add(value)
                _resolve_values(value.inputs, seen)
