"""How the values of a nest differ between the lanes, and between the iterations of inner loops."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from jitvm.jit.ir.graph import Node
from jitvm.jit.ir.operations import EFFECTS, PURE, alias_of
from jitvm.jit.loops.accesses import LOADS, STORES, Access
from jitvm.jit.loops.induction import stride_of
from jitvm.jit.loops.nests.paths import ALWAYS
from jitvm.jit.loops.nests.shape import Nest, RefusedError, Shape
from jitvm.jit.loops.polynomials import Poly, expand

Reach = frozenset[Nest] | None
_STEEPEST = 2


class Lanes:
    """`in_vectors` is false for unroll-and-jam."""

    def __init__(self, shape: Shape, *, in_vectors: bool) -> None:
        self.shape, self.root, self.in_vectors = shape, shape.root, in_vectors
        self.steps = self.root.induction.steps
        self.live = self.find_live()
        self.order = [node for node in self.root.nodes() if node in self.live]
        self.accesses = {n: self._access(n) for n in self.order if n.op in LOADS + STORES}
        self.written = {access.alias for access in self.accesses.values() if access.is_store}
        self.equalised: set[Node] = set()  # lengths of rows, checked to be the same in all lanes
        self.diverging: set[Nest] = set()  # the loops whose lanes end at different times
        self.slopes: dict[Nest, int] = {}  # how many more trips a lane makes than the one before
        self.varying: set[Node] = set()
        self._reaches: dict[Node, Reach] = {}
        self._ends: dict[Access, list[tuple[Poly, Poly]]] = {}
        self._strides: dict[Poly, Poly | None] = {}
        self._find_varying()

    def find_live(self, ignored: Collection[Node] = ()) -> set[Node]:
        shape = self.shape
        work = [n for n in self.root.nodes() if n.op in (*STORES, "guard") and n not in ignored]
        work += self.root.loop.header.phis
        work += [nest.stays for nest in shape.nests if nest.stays]
        work += [shape.masks[nest] for nest in shape.nests if nest in shape.masks]
        live: set[Node] = set()
        while work:
            node = work.pop()
            if node not in live and shape.contains(node):
                live.add(node)
                work += shape.operands(node)
        return live

    def is_steady(self, phi: Node) -> bool:
        """It changes only on paths that are left to the ordinary loop."""
        return self.shape.resolve(phi.inputs[1]) is phi

    def _find_varying(self) -> None:
        shape, inner = self.shape, self.shape.nests[1:]
        self.diverging = {nest for nest in inner if not nest.tests_first or nest in shape.masks}
        while True:
            self.varying = set()
            seeds = [phi for phi in self.root.loop.header.phis if not self.is_steady(phi)]
            seeds += [phi for nest in self.diverging for phi in nest.loop.header.phis]
            seeds += [phi for nest in inner if self.has_tails(nest) for phi in self.totals(nest)]
            self.spread(seeds)
            settled = self.diverging.union(self.slopes)
            uneven = next((n for n in inner if n not in settled and n.stays in self.varying), None)
            if uneven is None:
                break
            if lengths := self._row_lengths(uneven):
                self.equalised.update(lengths)
            elif (slope := self._slope(uneven)) is not None:
                self.slopes[uneven] = slope
            else:
                self.diverging.add(uneven)
        for nest in self.diverging:
            is_pure = all(self._is_harmless(node, nest) for node in nest.nodes())
            if not nest.is_counted and self._may_leave_after(nest):
                # A lane that the program never comes to could loop for ever.
                raise RefusedError("it may be left after an inner loop that need not end")
            has_references = any(phi.type == "L" for phi in nest.loop.header.phis)
            if nest.children or has_references or not is_pure or not self.in_vectors:
                raise RefusedError(
                    "a loop inside it runs differently long from one time to the next"
                )

    def has_tails(self, nest: Nest) -> bool:
        return bool(self.slopes.get(nest))

    def totals(self, nest: Nest) -> list[Node]:
        """Its phis, but for the counters."""
        phis = nest.loop.header.phis
        return [phi for phi in phis if phi in self.live and phi not in nest.induction.steps]

    def _slope(self, nest: Nest) -> int | None:
        """None unless `ragged` can run the loop."""
        stride = self.stride(self.last_trip(nest)) if nest.is_counted else None
        if stride is None or stride.constant is None or abs(stride.constant) > _STEEPEST:
            return None
        if not stride:
            return 0
        if nest.children or any(node.op in (*STORES, "guard") for node in nest.nodes()):
            return None
        if not any(node.op in LOADS for node in nest.nodes()):
            return None  # it can diverge, which needs no tails
        users = (node for node in self.live if not nest.loop.defines(node))
        used = {value for node in users for value in self.shape.operands(node)}
        is_closed = set(filter(nest.loop.defines, used)).issubset(self.totals(nest))
        return stride.constant if is_closed else None

    def _is_harmless(self, node: Node, nest: Nest) -> bool:
        """Whether lanes that have left the loop may go on running it."""
        if node.op != "guard":
            # An object's header may be read only because the loop has tested the reference.
            return bool(EFFECTS[node.op] & PURE) or (node.op == "refine" and node.type != "L")
        is_in_body = nest.tests_first and node.block is not nest.loop.header
        return is_in_body and node.attr == "unreached" and self.shape.when[node] == ALWAYS

    def _may_leave_after(self, nest: Nest) -> bool:
        steps = self.root.steps
        later = steps[steps.index(nest.chain()[1]) + (nest.parent is self.root) :]
        nodes = (n for step in later for n in (step.nodes() if isinstance(step, Nest) else (step,)))
        return any(node.op == "guard" for node in nodes)

    def _row_lengths(self, nest: Nest) -> list[Node]:
        counter = nest.induction.counter
        atoms = [] if counter is None else self.linear_poly(counter.gap).atoms()
        return [a for a in atoms if a.op == "array_length" and a in self.varying]

    def spread(self, seeds: Iterable[Node]) -> None:
        """Marks these as varying, with all that follows from them."""
        varying, shape = self.varying, self.shape
        varying.update(seeds)
        self._ends, self._strides = {}, {}
        size = -1
        while size != len(varying):
            size = len(varying)
            for node in shape.nodes:
                if node not in varying and node not in self.equalised:
                    operands = shape.operands(node)
                    if node.op == "guard" and node.type != "V":
                        operands = operands[1:]
                    if not varying.isdisjoint(operands):
                        varying.add(node)

    # Indexes

    def _access(self, node: Node) -> Access:
        access = Access(node, self.shape.contains)
        access.index = self.linear_poly(access.index)
        return access

    def linear(self, value: Node) -> Poly:
        """In 32 bits, with each inner loop's variables in terms of that loop's `trip`."""
        return self.linear_poly(Poly.of(value))

    def linear_poly(self, poly: Poly) -> Poly:
        shape, values = self.shape, {}
        for atom in poly.atoms():
            if atom.op in ("quotient", "trip") or not shape.contains(atom):
                continue
            nest = shape.home(atom)
            if nest is not self.root and nest.tests_first and atom in nest.induction.steps:
                step = self.linear_poly(nest.induction.steps[atom])
                values[atom] = self.linear(atom.inputs[0]) + step * nest.trip
            elif atom in shape.clamps and atom in shape.stand_ins:
                values[atom] = self.linear(shape.stand_ins[atom])
            elif (opened := expand(atom, shape.contains, "I")) != Poly.of(atom):
                values[atom] = self.linear_poly(opened)
        return poly.substitute(values).wrapped("I")

    def varies(self, atom: Node) -> bool:
        if atom.op == "trip":
            return self.shape.home(atom) in self.diverging
        if atom.op == "quotient":
            return any(map(self.varies, self.parts(atom)))
        return atom in self.varying

    def stride(self, poly: Poly) -> Poly | None:
        """From one lane to the next."""
        if poly not in self._strides:
            found = stride_of(poly, self.steps, self.varies)
            self._strides[poly] = found and found.wrapped("I")
        return self._strides[poly]

    def constant_stride(self, access: Access) -> int | None:
        """None if the lanes are in different objects, too."""
        stride = None if access.base in self.varying else self.stride(access.index)
        return None if stride is None else stride.constant

    def joint_ends(self, access: Access) -> list[tuple[Poly, Poly]]:
        """Like `ends`, for the trips that all lanes make together. Lane 0 is the shortest."""
        ends = self.ends(access)
        return [(corner, ends[0][1]) for corner, _ in ends]

    def ends(self, access: Access) -> list[tuple[Poly, Poly]]:
        """The corners of its index over the inner loops, with their strides. Empty if unknown."""
        if access not in self._ends:
            inner = self.shape.home(access.node).chain()[:0:-1]
            corners = (access.is_element and self.corners(access.index, inner)) or []
            reach = self.reach_of_all(atom for corner in corners for atom in corner.atoms())
            pairs = [(c, stride) for c in corners if (stride := self.stride(c)) is not None]
            is_known = reach is not None and reach <= {self.root} and len(pairs) == len(corners)
            self._ends[access] = pairs if is_known else []
        return self._ends[access]

    def last_trip(self, nest: Nest) -> Poly:
        assert nest.induction.counter is not None
        return self.linear_poly(nest.induction.counter.last)

    def corners(self, poly: Poly, nests: Iterable[Nest]) -> list[Poly] | None:
        """Its values in the first and last iterations of inner loops, given the innermost first."""
        found = [poly]
        for nest in nests:
            trip = nest.trip
            if any(trip in p.atoms() for p in found):
                is_linear = all(m.count(trip) < 2 for p in found for m in p.terms)
                if not nest.is_counted or not is_linear:
                    return None
                ends = Poly({}), self.last_trip(nest)
                found = list(dict.fromkeys(p.substitute({trip: e}) for p in found for e in ends))
        return found

    # What can be computed ahead

    def reach(self, node: Node) -> Reach:
        """The loops on whose counters a value depends. None if it needs more than that."""
        if node.op == "quotient":
            return self.reach_of_all(self.parts(node))
        if node.op == "trip":
            return frozenset((self.shape.home(node),))
        if not self.shape.contains(node):
            return frozenset()
        if node not in self._reaches:
            self._reaches[node] = self._reach(node)
        return self._reaches[node]

    def _reach(self, node: Node) -> Reach:
        shape, nest = self.shape, self.shape.home(node)
        if node.op in LOADS and alias_of(node) in self.written:
            return None
        is_counter = node in nest.induction.steps and nest.is_counted and nest not in self.diverging
        if shape.is_header_phi(node) and not is_counter:
            return None
        found = self.reach_of_all(self.parts(node))
        return found if found is not None and found.issubset(nest.chain()) else None

    def parts(self, node: Node) -> list[Node]:
        """What a value that has a reach is computed from."""
        if node.op == "quotient":
            return [atom for poly in node.attr for atom in poly.atoms()]
        if node.op == "trip" or not self.shape.contains(node):
            return []
        if not self.shape.is_header_phi(node):
            return self.shape.prerequisites(node)
        nest = self.shape.home(node)
        return [node.inputs[0], *nest.induction.steps[node].atoms(), nest.trip]

    def reach_of_all(self, nodes: Iterable[Node]) -> Reach:
        total: frozenset[Nest] = frozenset()
        for node in nodes:
            found = self.reach(node)
            if found is None:
                return None
            total |= found
        return total
