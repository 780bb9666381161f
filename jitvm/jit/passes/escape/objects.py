"""The objects that are tracked along a path, and the changes that a walk has planned.

An object's identity is the node that allocates it, or the phi that merges several.
"""

from __future__ import annotations

from collections.abc import Iterable

from jitvm.classfile.descriptors import kind_of
from jitvm.jit import handlers
from jitvm.jit.compilation import Compilation
from jitvm.jit.ir.analysis import order_blocks
from jitvm.jit.ir.cloning import Cloner
from jitvm.jit.ir.graph import Block, Facts, Graph, Node, Shape, State
from jitvm.jit.queries import Queries

ALLOCATIONS = frozenset(("new", "new_array", "box"))


def has_handler(allocation: Node) -> bool:
    """Whether a handler waits for its OutOfMemoryError. Then it may vanish, but not move."""
    return allocation.block.end.op == "try" and allocation.block.nodes[-1] is allocation


class Virtual:
    """What an object holds while it is not allocated. It never changes, so paths share it."""

    __slots__ = ("is_published", "locks", "source", "values")

    def __init__(self, source: Node, values: list[Node], locks: int, is_published: bool) -> None:
        self.source, self.values = source, values  # `source` is an allocation of such an object
        self.locks, self.is_published = locks, is_published

    def is_like(self, other: Virtual) -> bool:
        same_class = self.source.op == other.source.op and self.facts.klass is other.facts.klass
        return same_class and (len(self.values), self.locks) == (len(other.values), other.locks)

    @property
    def facts(self) -> Facts:
        facts: Facts = self.source.facts
        return facts


class Lessons:
    """The guesses that earlier walks have disproved."""

    def __init__(self) -> None:
        self.kept: set[Node] = set()  # allocations and loop phis that stay as they are
        self.escaping: set[tuple[Block, Node]] = set()  # objects that escape within a loop
        self.changing: set[tuple[Block, Node, int]] = set()  # fields that a loop changes

    def __len__(self) -> int:
        return len(self.kept) + len(self.escaping) + len(self.changing)


class Plan:
    def __init__(self, graph: Graph, queries: Queries, lessons: Lessons) -> None:
        self.graph, self.queries, self.lessons = graph, queries, lessons
        self.originals: dict[Node, tuple[Node, list[Node]]] = {}  # of copies of constant arrays
        self.identities: dict[Node, Node] = {}  # of the values that are tracked objects
        self.replacements: dict[Node, Node] = {}
        self.nodes: dict[Block, list[Node]] = {}
        self.phis: dict[Block, list[Node]] = {}
        self.inputs: dict[Node, list[Node]] = {}
        self.states: dict[Node | Block, State] = {}
        self.unwatched: list[Block] = []  # whose `try` has lost what it followed
        self.allocations: dict[Node, list[Block]] = {}  # where each that was removed is made now
        self.may_reveal_more = False

    def value(self, node: Node) -> Node:
        """An identity, if the node is a tracked object."""
        return self.identities.get(node) or self.replacements.get(node, node)

    def original_of(self, virtual: Virtual) -> Node | None:
        """The constant array that this one is an untouched copy of."""
        original, values = self.originals.get(virtual.source, (None, None))
        return original if values == virtual.values else None

    def apply(self) -> None:
        for node, replacement in self.replacements.items():
            node.replaced = replacement
        for node, inputs in self.inputs.items():
            node.inputs = inputs
            if node.op == "guard" and len(inputs) == 1:
                node.type = "V"
        for owner, state in self.states.items():
            owner.state = state
        for block in self.graph.blocks:
            block.phis, block.nodes = self.phis[block], self.nodes[block]
            for node in (*block.phis, *block.nodes):
                node.block = block
        for block in self.unwatched:
            block.keep_successor(block.successors[0])
        order_blocks(self.graph)
        self.graph.resolve()

    def explain(self, compilation: Compilation) -> None:
        for source, blocks in self.allocations.items():
            share = sum(block.frequency for block in blocks) / (source.block.frequency or 1)
            text = f"{source.facts.klass} is never allocated"
            if blocks:
                text = f"{source.facts.klass} escapes, in {min(share, 1):.0%} of cases"
            compilation.explain("allocation", source.position, share < 0.99, text)


class Path:
    """The tracked objects at the end of the nodes so far. One that has escaped is a Node."""

    def __init__(self, plan: Plan, block: Block, objects: dict[Node, Virtual | Node]) -> None:
        self.plan, self.block, self.objects = plan, block, objects
        self.nodes = plan.nodes[block] = []
        self.latest: set[Node] = set()  # the last node that has an effect, on each way here

    def must_not_throw(self) -> bool:
        """Whether an OutOfMemoryError from here would have to run a handler or to unlock."""
        return any(
            node.op == "lock" or handlers.is_watched(self.plan.queries, node.position, True)
            for node in self.latest
        )

    def virtual(self, value: Node) -> Virtual | None:
        held = self.objects.get(value)
        return held if isinstance(held, Virtual) else None

    def reachable(self, values: Iterable[Node]) -> dict[Node, None]:
        """The tracked objects among the values, and all that those hold."""
        found: dict[Node, None] = {}
        work = list(values)
        for value in work:
            if value in self.objects and value not in found:
                found[value] = None
                if virtual := self.virtual(value):
                    work += virtual.values
        return found

    def real(self, value: Node) -> Node:
        """A value for code that knows nothing of virtual objects. It may be allocated here."""
        held = self.objects.get(value, value)
        return held if isinstance(held, Node) else self._allocate(value, held)

    def _allocate(self, identity: Node, virtual: Virtual) -> Node:
        graph, source = self.plan.graph, virtual.source
        self.plan.allocations[source].append(self.block)
        if has_handler(source) or self.must_not_throw():
            self.plan.lessons.kept.add(source)

        # A box is made first, since its branch would cost the stores into its holder their cards.
        for value in virtual.values:
            if (inner := self.virtual(value)) and inner.source.op == "box":
                self.real(value)

        def emit(op: str, type_: str, inputs: list[Node], attr: object = None) -> Node:
            self.nodes.append(Node(op, type_, inputs, attr, source.position))
            return self.nodes[-1]

        lengths = [graph.const("I", len(virtual.values))] if source.op == "new_array" else []
        made = emit(
            source.op, "L", virtual.values[:] if source.op == "box" else lengths, source.attr
        )
        made.facts, self.objects[identity] = source.facts, made
        values = [] if source.op == "box" else [self.real(value) for value in virtual.values]
        if original := self.plan.original_of(virtual):
            start, values = graph.zero("I"), []
            emit("array_copy", "V", [original, start, made, start, *lengths], "L")
        for index, value in enumerate(values):
            if value is graph.zero(value.type):
                continue
            if lengths:
                place = [made, graph.const("I", index)]
                emit("store_element", "V", [*place, value], source.attr.element_type)
            else:
                emit("store_field", "V", [made, value], source.attr.fields[index])
        if virtual.is_published:
            emit("publish", "V", [made])
        for _ in range(virtual.locks):
            emit("lock", "V", [made])
        return made

    def describe(self, owner: Node | Block) -> None:
        """Puts the tracked objects into a frame state."""
        state, identities = owner.state, self.plan.identities
        if state is not None and self.objects and any(v in identities for v in state.nodes()):
            self.plan.states[owner] = _Describer(self).state(state)


class _Describer(Cloner):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path

    def value(self, node: Node) -> Node:
        node = self.path.plan.value(node)
        held = self.path.objects.get(node)
        if held is None or node in self.values:
            return super().value(node)
        if isinstance(held, Node):
            return held
        graph, source, klass = self.path.plan.graph, held.source, held.facts.klass
        assert klass is not None
        values, shape = held.values, Shape(klass, (), held.locks)
        if source.op == "box":
            shape.fields, shape.box = (source.attr.field,), source.attr
        elif source.op == "new":
            pairs = zip(klass.fields, values, strict=True)
            set_ = {f: value for f, value in pairs if value is not graph.zero(kind_of(f.type))}
            values, shape.fields = list(set_.values()), tuple(set_)
        described = self.values[node] = Node("virtual", "L", [], shape)
        described.inputs = [self.value(value) for value in values]
        return described
