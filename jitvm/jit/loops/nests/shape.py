"""A loop nest without its branches: a list of steps for each loop, and a mask for each step.

The graph is not changed. The masks and selects that this needs are nodes that no block lists.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from jitvm.jit.ir.graph import Block, Facts, Node, origin
from jitvm.jit.ir.operations import EFFECTS, PURE
from jitvm.jit.loops import hints
from jitvm.jit.loops.accesses import LOADS, STORES, Access
from jitvm.jit.loops.induction import Induction
from jitvm.jit.loops.nests import paths
from jitvm.jit.loops.nests.clamps import MOST_BOUND, Clamp, find_clamps
from jitvm.jit.loops.nests.paths import ALWAYS, Paths
from jitvm.jit.loops.nests.selects import Maker, integer
from jitvm.jit.loops.predication import IN_RANGE
from jitvm.jit.loops.tree import Loop
from jitvm.jit.passes.proofs import is_unproved
from jitvm.jit.simplify.types import narrowed

EXIT, RARE = "exit", "rare"  # the reasons of the guards that stand for branches
_RARE_SHARE = 0.03
_TOUCHING = (*LOADS, *STORES, "guard")
_MAY_FAULT = ("load_element", "store_element", "div", "rem")


class RefusedError(Exception):
    """The message says why, in a Java programmer's words."""


class Nest:
    def __init__(self, loop: Loop, parent: Nest | None) -> None:
        self.loop, self.parent, self.induction = loop, parent, Induction(loop)
        self.steps: list[Node | Nest] = []
        self.is_counted = hints.COUNTED in loop.header.hints and bool(self.induction.counter)
        if parent is not None and any(node.op in _TOUCHING for node in loop.header.nodes):
            self.is_counted = False  # as in `do … while`, they run once more than the counter says
        self.tests_first = len(loop.exits) == 1 and loop.exits[0][0] is loop.header
        self.stays: Node | None = None  # whether an inner loop goes round again
        self.trip = Node("trip", "I", [])  # an atom for the number of its current iteration
        self.trip.block = loop.header

    @property
    def children(self) -> list[Nest]:
        return [step for step in self.steps if isinstance(step, Nest)]

    def nodes(self) -> Iterator[Node]:
        for step in self.steps:
            yield from step.nodes() if isinstance(step, Nest) else (step,)

    def chain(self) -> list[Nest]:
        """From the root down to this one."""
        return [*self.parent.chain(), self] if self.parent else [self]


class Shape:
    """With `skips_rare`, a group that would take a rare branch is left to the ordinary loop.

    With `skips_edges`, so is one in which an index is clamped.
    """

    def __init__(self, loop: Loop, *, skips_rare: bool = False, skips_edges: bool = False) -> None:
        self.root = Nest(loop, None)
        self.nests: list[Nest] = []
        self.nodes: list[Node] = []  # each after its operands, but for the phis of headers
        self.when: dict[Node | Nest, Paths] = {}
        self.masks: dict[Node | Nest, Node] = {}  # of the stores and loops that do not always run
        self.stand_ins: dict[Node, Node] = {}  # for the phis of merges, and for some selects
        self.justifiers: dict[Node, list[Node]] = {}  # the guards that a node may rely on
        self.rare_share = 0.0  # of the iterations that take a branch which is or could be skipped
        self.clamps = find_clamps(self.root.induction) if skips_edges else {}
        self._limits: set[Node] = set()
        self._skips_rare = skips_rare
        self._homes: dict[Block, Nest] = {}
        self._edges: dict[tuple[Block, Block], Paths] = {}
        self._maker = Maker(self.nodes, self._homes)
        # Whether nothing but its counter ends the loop.
        may_leave = skips_rare or any(node.op == "guard" for node in loop.nodes())
        self._is_whole = len(loop.exits) == self.root.is_counted and not may_leave
        if not self.root.is_counted and (loop.children or not self.root.induction.steps):
            raise RefusedError("its number of iterations is not known when it starts")
        self._flatten(self.root)

    def home(self, node: Node) -> Nest:
        return self._homes[node.block]

    def contains(self, node: Node) -> bool:
        return self.root.loop.defines(node)

    def is_limit(self, node: Node) -> bool:
        """Whether it cannot be negative, like an array's length."""
        return node.op == "array_length" or node in self._limits

    def may_fail_at_times(self, guard: Node) -> bool:
        """As one under an `if` does, or one at the edge of a grid."""
        return self.when.get(guard, ALWAYS) != ALWAYS or bool(self.clamps)

    def is_header_phi(self, node: Node) -> bool:
        return node.op == "phi" and node not in self.stand_ins

    def resolve(self, node: Node) -> Node:
        """Past stand-ins and refinements."""
        while (node := origin(node)) in self.stand_ins:
            node = self.stand_ins[node]
        return node

    def operands(self, node: Node) -> list[Node]:
        if node in self.stand_ins:
            return [self.stand_ins[node]]
        return [*node.inputs, self.masks[node]] if node in self.masks else node.inputs

    def prerequisites(self, node: Node) -> list[Node]:
        """All that must be evaluated before it."""
        return [*self.operands(node), *self.justifiers.get(node, ())]

    def _flatten(self, nest: Nest) -> None:
        loop = nest.loop
        self.nests.append(nest)
        self._homes.update(dict.fromkeys(loop.own_blocks, nest))
        self.nodes += loop.header.phis
        inner = {child.header: child for child in loop.children}
        is_plain = nest.tests_first or nest is self.root
        for block in loop.blocks:
            if block not in inner and self._homes.get(block) is not nest:
                continue
            sources = [source for source in block.predecessors if (source, block) in self._edges]
            if block is loop.header:
                when = ALWAYS
            elif not sources:
                continue
            else:
                when = paths.either([self._edges[source, block] for source in sources])
                when = ALWAYS if is_plain and loop.always_runs(block) else when
            if block in inner:
                self._enter(nest, Nest(inner[block], nest), when)
                continue
            for phi in block.phis if block is not loop.header else ():
                self._merge(phi, sources)
            for node in block.nodes:
                self._add(nest, node, when)
            self._follow(nest, block, when)
        if (loop.latch, loop.header) not in self._edges:
            raise RefusedError("it hardly ever repeats")
        if nest is not self.root:
            again = self._edges[loop.latch, loop.header]
            if nest.tests_first:
                (body,) = loop.members.intersection(loop.header.successors)
                again = self._edges[loop.header, body]
            nest.stays = self._maker.condition(again, loop.header)

    def _enter(self, nest: Nest, child: Nest, when: Paths) -> None:
        if not child.loop.exits:
            raise RefusedError("a loop inside it never ends")
        if when != ALWAYS:
            self.masks[child] = self._maker.condition(when, child.loop.preheader)
        nest.steps.append(child)
        self._flatten(child)
        for source, target in child.loop.exits:
            taken = when if child.tests_first else paths.both(when, self._edges[source, target])
            self._edges[source, target] = taken
            if target not in nest.loop.members:
                if nest is not self.root:
                    raise RefusedError("an inner loop jumps out of two loops at once")
                self._leave_if(taken, EXIT, child.loop.preheader)

    def _follow(self, nest: Nest, block: Block, when: Paths) -> None:
        end, counter = block.end, nest.induction.counter
        if end.op == "goto":
            self._edges[block, block.successors[0]] = when
            return
        if end.op != "branch":
            raise RefusedError("it contains a switch or a try block")
        sides = [paths.both(when, paths.only(end.inputs[0], truth)) for truth in (True, False)]
        for side in (0, 1):
            reason = self._reason_to_leave(block, side) if nest is self.root else None
            if reason is not None:
                if not nest.is_counted or not counter or block is not counter.test:
                    self._leave_if(sides[side], reason, block)
                self._edges[block, block.successors[1 - side]] = when
                return
        for target, taken in zip(block.successors, sides, strict=True):
            self._edges[block, target] = taken

    def _reason_to_leave(self, block: Block, side: int) -> str | None:
        loop = self.root.loop
        if block.successors[side] not in loop.members:
            return EXIT
        share = block.frequency * block.odds[side] / loop.header.frequency
        if (
            share > _RARE_SHARE
            or block.odds[side] > 0.4
            or block.successors[1 - side] not in loop.members
        ):
            return None
        self.rare_share += share
        return RARE if self._skips_rare else None

    def _leave_if(self, taken: Paths, reason: str, block: Block) -> None:
        stays = self._maker.make(block, "not", "Z", self._maker.condition(taken, block))
        guard = Node("guard", "V", [stays], reason, block.end.position)
        guard.block = block
        self._add(self.root, guard, ALWAYS)

    def _add(self, nest: Nest, node: Node, when: Paths) -> None:
        op = node.op
        if not EFFECTS[op] & PURE and op not in (*_TOUCHING, "refine"):
            raise RefusedError(_complaint(node))
        if op == "refine" and node.type == "L" and when != ALWAYS:
            self._prove_reference(nest, node, when)
        elif op in _MAY_FAULT and self._may_fault_in_lanes(node):
            if op in ("div", "rem"):
                raise RefusedError("a division in it is safe only because of an `if` around it")
            length = self._maker.make(node.block, "array_length", "I", node.inputs[0])
            self.justifiers[node] = [self._expect(nest, node, when, "ult", node.inputs[1], length)]
        self.when[node] = when
        if op == "refine" and node.attr != IN_RANGE:
            steps = (step for outer in nest.chain() for step in outer.steps)
            self.justifiers[node] = [s for s in steps if isinstance(s, Node) and s.op == "guard"]
        elif node in self.clamps:
            self._unclamp(nest, node, self.clamps[node], when)
        elif op == "select":
            extreme = self._maker.extreme(node.block, *node.inputs)
            if extreme is not None:
                self.stand_ins[node] = extreme
        elif op in STORES and when != ALWAYS:
            node = self._fused(nest, node)
            if self.when[node] != ALWAYS:
                self.masks[node] = self._maker.condition(self.when[node], node.block)
        self.nodes.append(node)
        nest.steps.append(node)

    def _unclamp(self, nest: Nest, node: Node, clamp: Clamp, when: Paths) -> None:
        """Its value stands for it, behind a test that has the form of a range check."""
        make, (value, bound, is_raised) = partial(self._maker.make, node.block), clamp
        tested = make("sub", "I", value, bound) if is_raised or node.op == "max" else value
        limit = integer(MOST_BOUND)
        if node.op != "max":
            end = make("add", "I", bound, integer(int(node.op == "min")))
            # Added to a larger bound, a value could wrap around.
            spare = make("shr", "I", make("sub", "I", limit, end), integer(31))
            limit = make("max", "I", make("or", "I", end, spare), integer(0))
        self._limits.add(limit)
        proof = Node("refine", "I", [tested if is_raised else value])
        proof.block, self.when[proof] = node.block, when
        self.justifiers[proof] = [self._expect(nest, node, when, "ult", tested, limit)]
        self.nodes.append(proof)
        self.stand_ins[node] = proof

    def _may_fault_in_lanes(self, node: Node) -> bool:
        """In those that would not run it."""
        proof = node.inputs[1]
        if proof in self.justifiers and proof.op == "refine" and self.when[proof] != ALWAYS:
            return True
        return node.op == "load_element" and is_unproved(node, self._keeps_range)

    def _keeps_range(self, phi: Node) -> bool:
        """Whether the phi of a loop stays in its known range in all lanes."""
        root = self.root
        return phi.block is not root.loop.header or phi in root.induction.steps or self._is_whole

    def _prove_reference(self, nest: Nest, proof: Node, when: Paths) -> None:
        known, facts = proof.inputs[0].facts, proof.facts
        if narrowed(known, Facts(facts.klass, facts.exact, False)) is not known:
            raise RefusedError("a cast in it is safe only because of an `if` around it")
        if facts.non_null and not known.non_null:
            self._expect(nest, proof, when, "ne", proof.inputs[0], Node("const", "L", []))

    def _expect(self, nest: Nest, at: Node, when: Paths, relation: str, a: Node, b: Node) -> Node:
        """What a branch has made safe must now be safe in the lanes that do not take it, too."""
        condition = Node("compare", "Z", [origin(a), b], relation, at.position)
        guard = Node("guard", "V", [condition], "speculation", at.position)
        condition.block = guard.block = at.block
        self.nodes.append(condition)
        self._add(nest, guard, when)
        return guard

    def _fused(self, nest: Nest, store: Node) -> Node:
        """One store for two that write the same place in the two arms of a branch."""
        place, when = Access(store, self.contains), self.when[store]
        passed: list[Paths] = []
        for step in reversed(nest.steps):
            if isinstance(step, Nest):
                break
            if (
                step.op in LOADS + STORES
                and (other := Access(step, self.contains)).alias == place.alias
            ):
                if other.is_store and other.base is place.base and other.index == place.index:
                    if not all(paths.exclude(self.when[step], p) for p in (when, *passed)):
                        break
                    values = [(self.when[step], step.inputs[-1]), (when, store.inputs[-1])]
                    inputs = [*store.inputs[:-1], self._maker.choice(values, store.block)]
                    fused = Node(store.op, "V", inputs, store.attr, store.position)
                    fused.block, self.when[fused] = (
                        store.block,
                        paths.either([self.when[step], when]),
                    )
                    nest.steps.remove(step)
                    self.nodes.remove(step)
                    return fused
                passed.append(self.when[step])
        return store

    def _merge(self, phi: Node, sources: list[Block]) -> None:
        block = phi.block
        values = [(self._edges[s, block], phi.inputs[block.predecessors.index(s)]) for s in sources]
        self.stand_ins[phi] = self._maker.choice(values, block)
        self.nodes.append(phi)


def _complaint(node: Node) -> str:
    if node.op.startswith("call"):
        callee = node.attr[0] if isinstance(node.attr, tuple) else node.attr
        return f"it calls {callee or 'a method'}, which was not inlined"
    if node.op.startswith("new"):
        return "it allocates, or has thrown an exception"
    if node.op.endswith(("volatile", "lock")):
        return "it locks, or uses a volatile field"
    return f"it contains {node.attr if node.op.startswith('intrinsic') else node.op}"
