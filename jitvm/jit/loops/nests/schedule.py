"""The order in which a group of lanes runs its steps, and what must hold for that to be right.

A group runs its checks, then the steps for all lanes at once, then the stores that had to wait for
a guard or a scan, and last the serial steps, lane after lane. Those may start with the tail of an
inner loop that needs what the lanes before have stored, as in a triangular system.
"""

from __future__ import annotations

from itertools import combinations_with_replacement

from jitvm.jit.ir.graph import Node
from jitvm.jit.loops.accesses import STORES, Access
from jitvm.jit.loops.nests import scans
from jitvm.jit.loops.nests.dependences import ConflictError, Separation, Tester
from jitvm.jit.loops.nests.lanes import Lanes
from jitvm.jit.loops.nests.recurrences import Cycles, Recurrence, Reduction
from jitvm.jit.loops.nests.shape import Nest, RefusedError, Shape

_MOST_SEPARATIONS = 48
_MOST_TAILS = 8


class Schedule:
    """Raises RefusedError."""

    def __init__(self, shape: Shape, width: int, *, in_vectors: bool) -> None:
        self.shape, self.root, self.width = shape, shape.root, width
        self.lanes = Lanes(shape, in_vectors=in_vectors)
        self.serial: set[Node] = set()
        self.recurrences: list[Recurrence] = []
        self.relayed: dict[Node, Node] = {}  # see `_find_relays`
        self.separations: list[Separation] = []
        self.delays_stores = False
        self.trailing: Nest | None = None  # the loop whose tails are serial
        if width > _MOST_TAILS and any(self.lanes.slopes.values()):
            raise RefusedError("a loop inside it runs differently long from one time to the next")
        self._classify_phis()
        if not in_vectors:
            self._find_relays()
        while conflicts := self._test_dependences():
            inner = [home for home in map(shape.home, conflicts) if home is not self.root]
            self._serialize(self._trail(inner[0]) if inner else conflicts)

    @property
    def sunk(self) -> list[Node]:
        """The stores that are done once, after the last group."""
        return [s for r in self.recurrences if isinstance(r, Reduction) for s in r.stores]

    def _classify_phis(self) -> None:
        cycles, serial = Cycles(self.lanes), []
        if any(self.shape.home(node) is not self.root for node in cycles.sources):
            raise RefusedError("a loop inside it continues from the result of the iteration before")
        for group in cycles.groups():
            found: Recurrence | None = None
            if self.lanes.in_vectors:
                found = cycles.reduction(group)
                if found is None and not self.root.children:
                    found = cycles.delay(group)
                    if found is None and self.width == scans.LANES:
                        found = scans.find_scan(cycles, group)
            self.recurrences += [found] if found else []
            serial += [] if found else group
        for store, access in self.lanes.accesses.items():
            if (
                store not in self.sunk
                and store in self.shape.masks
                and self.lanes.constant_stride(access) == 0
            ):
                if self.shape.home(store) is not self.root:
                    raise RefusedError("all its iterations may write the same place")
                serial.append(store)
        self._serialize(serial)

    def _serialize(self, seeds: list[Node]) -> None:
        """Whatever needs a serial value is serial too."""
        serial, shape, lanes = self.serial, self.shape, self.lanes
        serial.update(seeds)
        size = 0
        while size != len(serial):
            size = len(serial)
            for node in shape.nodes:
                is_computed = node in lanes.live and node not in lanes.steps
                if is_computed and not serial.isdisjoint(shape.prerequisites(node)):
                    serial.add(node)
            for recurrence in self.recurrences:
                # A lane has only its own part of a total, which is nothing to store.
                if isinstance(recurrence, Reduction) and not serial.isdisjoint(recurrence.stores):
                    serial.update(recurrence.phis)
        is_inside = any(node.op == "guard" or shape.home(node) is not self.root for node in serial)
        if is_inside or any(shape.masks.get(nest) in serial for nest in shape.nests):
            raise RefusedError("each iteration needs a result of the one before")
        self.recurrences = [r for r in self.recurrences if serial.isdisjoint(r.phis)]
        lanes.spread(serial)

    def _trail(self, nest: Nest) -> list[Node]:
        """Makes the tails of this loop serial. Returns the steps that must then be serial too."""
        lanes, steps = self.lanes, self.root.steps
        is_alone = self.shape.nests == [self.root, nest] and not self.trailing and not self.sunk
        earlier = steps[: steps.index(nest)] if is_alone else []
        has_stored = any(isinstance(step, Node) and step.op in STORES for step in earlier)
        if not is_alone or has_stored or lanes.slopes.get(nest, 0) <= 0:
            raise RefusedError("one iteration may use what another writes")
        self.trailing = nest
        return [
            node
            for node in lanes.live
            if not nest.loop.defines(node)
            if node.op in STORES or any(map(nest.loop.defines, self.shape.operands(node)))
        ]

    def _find_relays(self) -> None:
        """Where all copies update one element, each hands it to the next in a register."""
        lanes = self.lanes
        for nest in self.root.children:
            places: dict[tuple[object, ...], list[Node]] = {}
            for step in nest.steps if not nest.children and nest not in lanes.slopes else ():
                access = lanes.accesses.get(step) if isinstance(step, Node) else None
                if access and lanes.constant_stride(access) == 0 and _moves_on(access, nest):
                    places.setdefault((access.alias, access.base, access.index), []).append(
                        access.node
                    )
            for load, store in (nodes for nodes in places.values() if len(nodes) == 2):
                is_update = load.op == "load_element" and store.op == "store_element"
                is_update = is_update and load.block is not nest.loop.header
                if is_update and store not in self.shape.masks and store.attr in "IJFD":
                    self.relayed[load] = store
        lanes.spread(self.relayed)
        if any(n.stays in lanes.varying and n not in lanes.slopes for n in self.shape.nests):
            raise RefusedError("one iteration may use what another writes")

    def late_guards(self) -> list[Node]:
        """Those that come after a store, so that the group could not be left there any more."""
        late: list[Node] = []
        has_stored = False
        for step in self.root.steps:
            nodes = list(step.nodes()) if isinstance(step, Nest) else [step]
            waits = isinstance(step, Node) and (self.delays_stores or step in self.serial)
            has_stored |= not waits and any(node.op in STORES for node in nodes)
            is_inner = isinstance(step, Nest) and not self.lanes.in_vectors
            late += [node for node in nodes if node.op == "guard" and (has_stored or is_inner)]
        return late

    def _test_dependences(self) -> list[Node]:
        """Returns the accesses that cannot overtake each other."""
        lanes = self.lanes
        self.delays_stores = False
        self.delays_stores = any(not isinstance(r, Reduction) for r in self.recurrences) or (
            not self.root.children and any(lanes.reach(g) is None for g in self.late_guards())
        )
        tester = Tester(lanes, self.width, self.trailing)
        conflicts: list[Node] = []
        for first, second in combinations_with_replacement(lanes.accesses.values(), 2):
            if (first.is_store or second.is_store) and not first.is_apart_from(second):
                try:
                    self._test(tester, first, second)
                except ConflictError as conflict:
                    conflicts += conflict.nodes
        self.separations = list(tester.separations)
        if not conflicts and len(self.separations) > _MOST_SEPARATIONS:
            raise RefusedError("too many of its arrays might be the same")
        return conflicts

    def _phase(self, access: Access) -> int:
        return 2 if access.node in self.serial else int(access.is_store and self.delays_stores)

    def _test(self, tester: Tester, first: Access, second: Access) -> None:
        """`first` comes first in the loop's body."""
        shape, lanes, nodes = self.shape, self.lanes, (first.node, second.node)
        chains = [shape.home(node).chain() for node in nodes]
        moved = [node in self.sunk or self._is_relay(node) for node in nodes]
        if self.serial.issuperset(nodes):
            return
        if any(moved):
            if not all(moved) or not first.is_same_place(second):
                tester.keep_order(first, second, 0)
                tester.keep_order(second, first, 0)
        elif chains[0][1:2] and chains[0][1:2] == chains[1][1:2]:
            nest = chains[0][-1]
            is_innermost = nest is chains[1][-1] and not nest.children
            # In each turn of a loop between the two, the inner one may come to the same places.
            is_jammed = not lanes.in_vectors and is_innermost and nest.parent is self.root
            for early, late in ((first, second), (second, first)):
                if is_jammed and all(map(self._runs_by_lane, nodes)):
                    tester.keep_jammed_order(early, late, nest)
                else:
                    tester.keep_order(early, late, 1)
        elif self._phase(first) > self._phase(second):
            tester.keep_order(second, first, 0)
        elif first is not second and not self._overwrites(first, second):
            if len(chains[0] + chains[1]) == 2 and self._is_scattered(first, second):
                raise ConflictError(first, second)
            tester.keep_order(first, second, 1)

    def _runs_by_lane(self, node: Node) -> bool:
        return node in self.lanes.varying and node.block is not self.shape.home(node).loop.header

    def _is_relay(self, node: Node) -> bool:
        return node in self.relayed or node in self.relayed.values()

    def _overwrites(self, first: Access, second: Access) -> bool:
        """Only the last lane's second store matters."""
        is_fixed = self.lanes.constant_stride(second) == 0 and second.node not in self.shape.masks
        return is_fixed and first.is_store and second.is_store and first.is_same_place(second)

    def _is_scattered(self, first: Access, second: Access) -> bool:
        """Comparing every object with every other would cost more than going lane after lane."""
        varying = self.lanes.varying
        return self.lanes.in_vectors and first.base in varying and second.base in varying


def _moves_on(access: Access, nest: Nest) -> bool:
    """Whether no two iterations of an inner loop come to the same element."""
    others = (atom for atom in access.index.atoms() if atom is not nest.trip)
    return bool(access.index.factor_of(nest.trip)) and not any(map(nest.loop.defines, others))
