"""Appends nodes to the current block, unless a simpler or an earlier value can stand for them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from jitvm.classfile.descriptors import kind_of
from jitvm.jit.compilation import Compilation
from jitvm.jit.ir.graph import NOT_NULL, Block, Facts, Graph, Node, Position, origin
from jitvm.jit.ir.operations import BARRIER, EFFECTS, FLOATING, PURE
from jitvm.jit.ir.symbols import ClassRef
from jitvm.jit.protocol import MUTABLE, STABLE
from jitvm.jit.simplify import algebra, classes
from jitvm.jit.simplify.knowledge import Knowledge
from jitvm.jit.simplify.memory import Alias, Memory, Place, common
from jitvm.jit.simplify.numbers import RANGES
from jitvm.jit.simplify.types import is_null, narrowed

_RULES = algebra.RULES | classes.RULES
_OFTEN_FREE = ("publish", "compare", "class_of", "array_length", "refine")  # part of their user
_ALLOCATION_SIZE = 5  # with its slow path and its stores, which are not counted
_NARROW = ("B", "C", "S")


def written_alias(node: Node) -> Alias:
    attr: Alias = node.attr
    return "B" if attr == "Z" else attr


class Simplifier:
    def __init__(self, graph: Graph, compilation: Compilation) -> None:
        self.graph, self.compilation, self.queries = graph, compilation, compilation.queries
        self.known = Knowledge()
        self.block = graph.entry
        self.memory = Memory({})
        self.position: Position | None = None  # of the nodes that are made here
        self.size = 0
        self._handlers = {
            "load_field": self._load,
            "load_element": self._load,
            "store_field": self._store,
            "store_element": self._store,
            "array_copy": self._copy,
            "new": self._new,
            "refine": self._refine,
            "mirror": self._value,
        }

    def open(self, block: Block, sources: Sequence[tuple[Block, Memory]]) -> None:
        """Starts a block, given its forward predecessors with their memory."""
        self.block = block
        self.known.open(block, [source for source, _ in sources])
        self.memory = common([memory for _, memory in sources]) if sources else Memory({})

    def append(self, node: Node) -> Node:
        self.size += node.op not in _OFTEN_FREE
        return self.block.append(node)

    def add(self, node: Node) -> Node:
        """Returns the node, appended, or a value that stands for it. It must not be a guard."""
        effects = EFFECTS[node.op]
        if effects & PURE:
            return self._value(node)
        handler = self._handlers.get(node.op)
        if handler is not None:
            return handler(node)
        if effects & BARRIER:
            self.memory.forget_all()
        return self.append(node)

    def emit(self, op: str, type_: str, inputs: list[Node], attr: Any = None) -> Node:
        return self.add(Node(op, type_, inputs, attr, self.position))

    def operate(self, op: str, a: Node, b: Node) -> Node:
        return self.emit(op, a.type, [a, b])

    def convert(self, value: Node, target: str) -> Node:
        return self.emit("convert", kind_of(target), [value], target)

    def compare(self, relation: str, a: Node, b: Node) -> Node:
        return self.emit("compare", "Z", [a, b], relation)

    def negate(self, condition: Node) -> Node:
        return self.emit("not", "Z", [condition])

    def is_not_null(self, value: Node) -> Node:
        return self.compare("ne", value, self.graph.zero("L"))

    def as_int(self, condition: Node) -> Node:
        return self.emit("select", "I", [condition, self.graph.const("I", 1), self.graph.zero("I")])

    def class_of(self, value: Node) -> Node:
        return self.emit("class_of", "P", [self.known.best(value)])

    def instance_of(self, value: Node, klass: ClassRef) -> Node:
        return self.emit("instance_of", "Z", [value], klass)

    def _value(self, node: Node) -> Node:
        rule = _RULES.get(node.op)
        if rule is not None and len(node.type) == 1:
            found = rule(self, node)
            if found is not None:
                return found
        key = (node.op, node.type, node.attr, *map(origin, node.inputs))
        found = self.known.find(key)
        if found is not None:
            return found
        self.known.remember(key, node)
        return self.append(node)

    # Checks

    def passed_check(self, condition: Node, value: Node | None, facts: Facts | None) -> Node | bool:
        """What stands for a guard that is known to pass. Else False, or True if it may pass."""
        known = self.known
        known.consulted = 0
        decided = known.decide(condition)
        if not decided:
            return decided is None
        if value is None:
            return condition
        if value.type == "L":
            best = known.best(value)
            if known.consulted or (facts and narrowed(best.facts, facts) is not best.facts):
                return self.pin(best, facts)
            return best
        earlier = known.find(("guard", condition, origin(value)))
        if earlier is not None or not known.consulted:
            return earlier or value
        return self._pin_early(value, known.deepest_consulted())

    def add_guard(self, guard: Node, facts: Facts | None) -> Node:
        """For one that `passed_check` has left open."""
        condition, value = guard.inputs[0], guard.inputs[-1]
        if guard.type == "L":
            value = guard.inputs[1] = self.known.best(value)
            guard.facts = narrowed(value.facts, facts) if facts else value.facts
            self.known.add_refinement(guard)
        elif guard.type != "V":
            guard.facts = value.facts
            self.known.remember(("guard", condition, origin(value)), guard)
        self.append(guard)
        self.assume(condition, True)
        return guard

    def pin(self, value: Node, facts: Facts | None = None) -> Node:
        """The value, in a form whose users cannot be moved above this point."""
        node = Node("refine", value.type, [self.known.best(value)], None, self.position)
        node.facts = node.inputs[0].facts
        if value.type == "L":
            node.facts = narrowed(node.facts, facts) if facts else node.facts
            self.known.add_refinement(node)
        self.block.append(node)
        return node

    def _pin_early(self, value: Node, block: Block) -> Node:
        """As early as its check is known to pass, so that loads can still leave loops."""
        if not EFFECTS[value.op] & FLOATING and self.known.is_below(value.block, block):
            block = value.block
        if block is self.block or block.end.op == "try":
            return self.pin(value)
        node = Node("refine", value.type, [value], None, self.position)
        node.facts = value.facts
        return block.append(node)

    def _refine(self, node: Node) -> Node:
        (value,) = node.inputs
        if node.type != "L":
            node.facts = value.facts
            return self.append(node)
        best = self.known.best(value)
        facts = narrowed(best.facts, node.facts)
        is_here = best.op == "refine" and best.block is self.block and self.block.nodes[-1] is best
        if is_null(best) or (
            facts is best.facts and (is_here or (best.facts.exact and facts.non_null))
        ):
            return best
        node.inputs, node.facts = [best], facts
        self.known.add_refinement(node)
        return self.append(node)

    def assume(self, condition: Node, truth: bool) -> None:
        op = condition.op
        self.known.learn(condition, truth)
        if op == "not":
            self.assume(condition.inputs[0], not truth)
        elif op == ("and" if truth else "or"):
            for part in condition.inputs:
                self.assume(part, truth)
        elif op == "instance_of" and truth:
            self._learn_facts(condition.inputs[0], Facts(condition.attr, False, True))
        elif op == "compare" and condition.inputs[0].type in ("L", "P"):
            a, b = condition.inputs
            if truth == (condition.attr == "ne"):
                if is_null(b):
                    self._learn_facts(a, NOT_NULL)
            elif a.op == "class_of" and b.op == "symbol":
                self._learn_facts(a.inputs[0], Facts(b.attr, True, True))
            elif a.op == b.op == "load_field" and a.attr is b.attr and a.block is self.block:
                self._prefer(a, b)

    def _prefer(self, load: Node, same: Node) -> None:
        """Later loads of the field get an equal value that was read before."""
        place = _place(load.inputs)
        if self.memory.read(load.attr, place) is load:
            self.memory.note(load.attr, place, same)

    def _learn_facts(self, value: Node, facts: Facts) -> None:
        best = self.known.best(value)
        if narrowed(best.facts, facts) is not best.facts:
            self.pin(best, facts)

    # Memory

    def _load(self, node: Node) -> Node:
        if len(node.type) > 1:
            return self.append(node)
        alias, place = written_alias(node), _place(node.inputs)
        found = self.memory.read(alias, place) or self._fold_load(node, *place)
        if found is not None:
            return found
        type_ = node.attr if node.op == "load_element" else node.attr.type
        if type_ in _NARROW:
            node.facts = RANGES[type_]
        elif type_ == "L" and node.op == "load_element":
            array = self.known.best(node.inputs[0]).facts.klass
            if array is not None and array.component is not None:
                node.facts = Facts(array.component, False, False)
        self.memory.note(alias, place, node)
        return self.append(node)

    def _fold_load(self, node: Node, base: Node | None, index: Node | None) -> Node | None:
        if base is not None and base.op == "box" and node.attr is base.attr.field:
            return base.inputs[0]
        if base is not None and base.op != "object":
            return None
        if index is None:
            if node.attr.trust == MUTABLE:
                return None
            answer = self.queries.read_field(base.attr if base else None, node.attr)
            stable = node.attr.key[2].count("[") if node.attr.trust == STABLE else 0
        elif base is not None and base.attr.stable_depth and index.op == "const":
            answer = self.queries.read_element(base.attr, index.attr)
            stable = base.attr.stable_depth - 1
        else:
            return None
        if not answer:
            return None
        (value,) = answer
        if node.type != "L" or value is None:
            return self.graph.const(node.type, value)
        value.stable_depth = max(value.stable_depth, stable)
        return self.graph.object(value)

    def _store(self, node: Node) -> Node:
        alias, place, value = written_alias(node), _place(node.inputs[:-1]), node.inputs[-1]
        if len(value.type) > 1:
            return self._copy(node)
        if value.type == "I":
            type_ = alias if isinstance(alias, str) else alias.type
            value = self.convert(value, type_) if type_ in _NARROW else value
        # Writing back what was read could undo another thread's store, so only constants count.
        if value.op == "const" and self.memory.read(alias, place) is value:
            return value
        self.memory.write(alias, place, self.known.best(value))
        self.size -= place[0] is not None and place[0].op == "new"
        return self.append(node)

    def _copy(self, node: Node) -> Node:
        self.memory.forget([written_alias(node)])
        return self.append(node)

    def _new(self, node: Node) -> Node:
        node.facts = Facts(node.attr, True, True)
        self.size += _ALLOCATION_SIZE
        for field in node.attr.fields:
            # A fixed field outlives calls, one of which may be the constructor.
            if not field.is_fixed:
                self.memory.note(field, (node, None), self.graph.zero(kind_of(field.type)))
        return self.append(node)


def _place(inputs: list[Node]) -> Place:
    if not inputs:
        return None, None
    return origin(inputs[0]), origin(inputs[1]) if len(inputs) > 1 else None
