"""Copies the fields of an array of objects to arrays of their own, around a nest that reuses them.

The inner loop then reads consecutive elements, and can be vectorised. If it also writes fields, the
objects must be distinct, the nest must have no guard left, and the values that have changed are
copied back after it. The references are copied too, since another thread may replace them in the
array after they have been checked.
"""

from __future__ import annotations

from jitvm.classfile.descriptors import kind_of
from jitvm.jit.compilation import Compilation
from jitvm.jit.ir.analysis import order_blocks
from jitvm.jit.ir.cloning import Cloner
from jitvm.jit.ir.graph import Block, Graph, Node, origin
from jitvm.jit.ir.operations import EFFECTS, PURE
from jitvm.jit.ir.symbols import FieldRef
from jitvm.jit.loops import hints
from jitvm.jit.loops.fragments import Fragment
from jitvm.jit.loops.induction import Induction
from jitvm.jit.loops.nests.shape import RefusedError, Shape
from jitvm.jit.loops.polynomials import Poly
from jitvm.jit.loops.predication import IN_RANGE
from jitvm.jit.loops.scratch import Scratch
from jitvm.jit.loops.speculation import Entrance, count_of, drop_guard
from jitvm.jit.loops.tree import Loop, find_loops

_REASON = "packing"
_LEAST_TRIPS, _MOST_FIELDS, _MOST_OBJECTS = 10, 12, 1 << 16
_RAW_BITS = {
    "D": ("J", "java/lang/Double.doubleToRawLongBits(D)J"),
    "F": ("I", "java/lang/Float.floatToRawIntBits(F)I"),
}


def pack_fields(graph: Graph, compilation: Compilation) -> None:
    for header in [loop.header for loop in find_loops(graph) if _has_shape(loop)]:
        loop = next(loop for loop in find_loops(graph) if loop.header is header)
        entrance = Entrance(graph, compilation, loop)
        moving = _moving_element(loop)
        if moving is not None and entrance.may_guess(_REASON):
            try:
                packer = _Packer(entrance, moving)
            except RefusedError as refusal:
                entrance.explain(False, f"fields not copied to arrays: {refusal}")
            else:
                packer.rewrite(Scratch(compilation.queries))


def _has_shape(loop: Loop) -> bool:
    if len(loop.children) != 1 or loop.barrier is not None or "[L" in loop.stores:
        return False
    (inner,) = loop.children
    return not inner.children and min(loop.trips, inner.trips) >= _LEAST_TRIPS


def _moving_element(loop: Loop) -> Node | None:
    """The load of the object whose numbers the inner loop works on."""
    (inner,) = loop.children
    for node in inner.nodes():
        if node.op == "load_field" and node.type in "FD" and node.inputs:
            element = origin(node.inputs[0])
            if _is_element_of(element, None) and inner.defines(element):
                return None if loop.defines(element.inputs[0]) else element
    return None


def _is_element_of(node: Node, array: Node | None) -> bool:
    if node.op != "load_element" or node.type != "L":
        return False
    return array is None or origin(node.inputs[0]) is origin(array)


def _is_cast_by_branch(value: Node) -> bool:
    while value.op in ("guard", "refine"):
        facts, known = value.facts, value.inputs[-1].facts
        if value.op == "refine" and facts.klass is not known.klass:
            return True
        value = value.inputs[-1]
    return False


class _Packer:
    def __init__(self, entrance: Entrance, moving: Node) -> None:
        self.entrance, self.loop, self.array = entrance, entrance.loop, moving.inputs[0]
        loop, (inner,) = self.loop, self.loop.children
        Shape(inner)  # refuses what could not be vectorised afterwards
        self.inductions = [Induction(inner), Induction(loop)]
        elements = [node for node in loop.nodes() if _is_element_of(node, self.array)]
        accesses = [n for n in loop.nodes() if n.op in ("load_field", "store_field") and n.inputs]
        own = [node for node in accesses if origin(node.inputs[0]) in elements]
        stores = (node for node in own if node.op == "store_field")
        self.writes = any(inner.defines(origin(store.inputs[0])) for store in stores)
        self.elements = [node for node in elements if self.writes or inner.defines(node)]
        self.accesses = [node for node in own if origin(node.inputs[0]) in self.elements]
        self.fields: list[FieldRef] = list(dict.fromkeys(node.attr for node in self.accesses))
        self.written = [field for field in self.fields if field.alias in loop.stores]
        self.checks = [n for n in loop.nodes() if n.op == "guard" and self._subject(n) is not None]
        self.ends = list(dict.fromkeys(map(self._greatest_index, self.elements)))
        if len(self.fields) > _MOST_FIELDS or any(f.type not in "IJFD" for f in self.fields):
            raise RefusedError("it uses too many fields, or some that are not plain numbers")
        if any(n.attr in self.written and n not in self.accesses for n in accesses):
            raise RefusedError("it also reaches a field that it writes in another way")
        if self.writes and (len(loop.exits) > 1 or any(map(self._may_leave, loop.nodes()))):
            raise RefusedError("it may be left early")
        if any(_is_cast_by_branch(node.inputs[0]) for node in self.accesses):
            raise RefusedError("its objects are of different classes")
        counter = self.inductions[0].counter
        assert counter is not None
        if not inner.stores and self.inductions[1].is_invariant(counter.gap):
            raise RefusedError("the outer loop can be vectorised instead")

    def _may_leave(self, node: Node) -> bool:
        is_plain = node.op.startswith(("load_", "store_", "refine")) or EFFECTS[node.op] & PURE
        return not is_plain and node not in self.checks

    def _subject(self, guard: Node) -> Node | None:
        """The element that a guard tests, if it tests nothing else that changes."""
        found, work = set(), [guard.inputs[0]]
        while work:
            node = origin(value := work.pop())
            if node in self.elements:
                found.add(node)
            elif value.type == "L" and self.loop.defines(value):
                return None  # it may be safe to look at only where the loop does
            elif self.loop.defines(node):
                if not EFFECTS[node.op] & PURE:
                    return None
                work += node.inputs
        return found.pop() if len(found) == 1 else None

    def _greatest_index(self, element: Node) -> Poly:
        inductions = [each for each in self.inductions if each.loop.defines(element)]
        index = inductions[0].expand(element.inputs[1], "I")
        if element.inputs[1].attr != IN_RANGE and index - index.offset != Poly.of(
            next(index.atoms(), 0)
        ):
            raise RefusedError("its index might wrap around")
        for induction in inductions:
            stride, counter = induction.stride(index), induction.counter
            is_counted = hints.COUNTED in induction.loop.header.hints
            if stride is None or stride.constant not in (-1, 0, 1) or not counter or not is_counted:
                raise RefusedError("it does not take the objects one after the other")
            if not counter.counts(element.block):
                raise RefusedError("it takes an object before it tests its counter")
            index = induction.at(index, counter.last if stride.offset > 0 else Poly({}))
        if any(atom.op == "quotient" for atom in index.atoms()) or index.fits("J"):
            raise RefusedError("it does not take the objects one after the other")
        return index

    def rewrite(self, scratch: Scratch) -> None:
        entrance, loop = self.entrance, self.loop
        count = self._count()
        before = Fragment(entrance.graph, entrance.position, loop.preheader.frequency, 1)
        # A field that is written keeps its first values in the second half of its array.
        twice = before.operate("add", count, count)
        arrays = {
            field: self._allocate(
                before, scratch, field.type, twice if field in self.written else count
            )
            for field in self.fields
        }
        objects = self._allocate(before, scratch, "L", count)
        self._copy_in(before, objects, arrays, count)
        if self.writes:
            self._require(before, before.emit("are_distinct", "Z", objects, count, attr="L"))
        _splice(before, loop.preheader, loop.header)
        for node in self.accesses:
            index = origin(node.inputs[0]).inputs[1]
            node.inputs[:1] = arrays[node.attr], index
            node.op, node.attr = node.op.replace("field", "element"), node.attr.type
        for element in self.elements:
            element.inputs[0] = objects
        for guard in self.checks:
            drop_guard(guard)
        if self.writes:
            after = Fragment(entrance.graph, entrance.position, loop.preheader.frequency, 1)
            self._copy_back(after, objects, arrays, count)
            _splice(after, *loop.exits[0])
            for inner in loop.descendants():
                inner.header.state = None  # the interpreter would find stale fields
        order_blocks(entrance.graph)
        entrance.explain(True, f"works on copies of {count_of(len(arrays), 'field')} in arrays")

    def _count(self) -> Node:
        entrance = self.entrance
        count = entrance.graph.zero("J")
        for end in self.ends:
            count = entrance.operate("max", entrance.polynomial(end + 1, "J"), count)
        length = entrance.convert(entrance.length_of(self.array), "J")
        count = entrance.convert(entrance.operate("min", count, length), "I")
        entrance.require(entrance.compare("le", count, _MOST_OBJECTS), _REASON)
        return count

    def _allocate(self, w: Fragment, scratch: Scratch, element: str, length: Node) -> Node:
        array, exhausted = scratch.allocate(w, element, length)
        exhausted.finish(Node("deoptimize", "V", [], _REASON, w.position, self.entrance.state))
        return array

    def _copy_in(
        self, w: Fragment, objects: Node, arrays: dict[FieldRef, Node], count: Node
    ) -> None:
        with w.counting(w.operate("sub", count, 1), self.loop.trips, hints.AUXILIARY) as index:
            element = w.emit("load_element", "L", self.array, index, attr="L")
            element.facts = self.elements[0].facts
            self._require(w, w.compare("ne", element, w.graph.zero("L")))
            cloner = Cloner(dict.fromkeys(self.elements, element))
            for guard in self.checks:
                self._require(w, self._clone(w, cloner, guard.inputs[0]))
            checked = w.emit("refine", "L", element)
            w.emit("store_element", "V", objects, index, checked, attr="L")
            for field, array in arrays.items():
                value = w.emit("load_field", kind_of(field.type), checked, attr=field)
                w.emit("store_element", "V", array, index, value, attr=field.type)
                if field in self.written:
                    place = w.operate("add", index, count)
                    w.emit("store_element", "V", array, place, value, attr=field.type)

    def _require(self, w: Fragment, condition: Node) -> None:
        w.block.append(Node("guard", "V", [condition], _REASON, w.position, self.entrance.state))

    def _clone(self, w: Fragment, cloner: Cloner, value: Node) -> Node:
        node = origin(value)
        if node in cloner.values or not self.loop.defines(node):
            found = cloner.value(node)
            return found if node is value or node.type != "L" else w.emit("refine", "L", found)
        inputs = [self._clone(w, cloner, operand) for operand in node.inputs]
        return w.emit(node.op, node.type, *inputs, attr=node.attr)

    def _copy_back(
        self, w: Fragment, objects: Node, arrays: dict[FieldRef, Node], count: Node
    ) -> None:
        """A field that has not changed is left alone, for another thread may own it."""
        with w.counting(w.operate("sub", count, 1), self.loop.trips, hints.AUXILIARY) as index:
            element = w.emit("load_element", "L", objects, index, attr="L")
            for field in self.written:
                values = [
                    w.emit("load_element", field.type, arrays[field], place, attr=field.type)
                    for place in (index, w.operate("add", index, count))
                ]
                type_, cast = _RAW_BITS.get(field.type, ("", ""))
                new, old = (w.emit("intrinsic", type_, v, attr=cast) if cast else v for v in values)
                with w.only_if(w.compare("ne", new, old), 0.9):
                    w.emit("store_field", "V", element, values[0], attr=field)


def _splice(fragment: Fragment, source: Block, target: Block) -> None:
    first, last = fragment.top.header, fragment.block
    source.successors[source.successors.index(target)] = first
    first.predecessors = [source]
    last.goto(target)
    target.predecessors = [last if b is source else b for b in target.predecessors[:-1]]
