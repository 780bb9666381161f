"""Tracked objects where paths meet.

An object stays virtual if it is so on every path, and fields that differ get phis. A phi of like
objects becomes one virtual object, provided that nothing else refers to any of them.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from jitvm.jit.ir.graph import Block, Node
from jitvm.jit.passes.escape.objects import Path, Plan, Virtual, has_handler


class _OpenLoop:
    def __init__(self) -> None:
        self.objects: dict[Node, Virtual] = {}  # at the header, by identity
        self.field_phis: dict[tuple[Node, int], Node] = {}
        self.virtual_phis: list[Node] = []
        self.plain_phis: list[Node] = []


class Merger:
    def __init__(self, plan: Plan, live: dict[Block, dict[Node, None]]) -> None:
        self.plan, self.live = plan, live
        self.paths: dict[Block, Path] = {}
        self.loops: dict[Block, _OpenLoop] = {}
        self._nested: dict[tuple[Node, ...], Node] = {}

    def enter(self, block: Block) -> Path:
        self.plan.phis[block] = []
        sources = [self.paths[b] for b in block.predecessors if b.index < block.index]
        if block.is_loop_header:
            (source,) = sources
            objects = self._enter_loop(block, source)
        elif len(sources) == 1 and not block.phis:
            objects = sources[0].objects.copy()
        else:
            objects = self._merge(block, sources) if sources else {}
        path = Path(self.plan, block, objects)
        path.latest = {node for source in sources for node in source.latest}
        return path

    def leave(self, block: Block, path: Path) -> None:
        self.paths[block] = path
        for successor in block.successors:
            if successor.index <= block.index:
                self._close_loop(successor, path)

    def _roots(self, block: Block) -> list[Node]:
        identities = self.plan.identities
        return [identities[value] for value in self.live[block] if value in identities]

    def _new_phi(self, block: Block, inputs: list[Node]) -> Node:
        self.plan.phis[block].append(Node("phi", inputs[0].type, inputs))
        return self.plan.phis[block][-1]

    # Forward edges

    def _merge(self, block: Block, paths: list[Path]) -> dict[Node, Virtual | Node]:
        plan = self.plan
        columns = {phi: [plan.value(value) for value in phi.inputs] for phi in block.phis}
        roots = self._roots(block)
        for phi, column in list(columns.items()):
            if column[0] in paths[0].objects and _is_uniform(column):
                roots.append(plan.identities.setdefault(phi, column[0]))
                del columns[phi]
        while True:
            allocated = sum(len(path.nodes) for path in paths)
            groups = self._settle(roots, columns, paths)
            if allocated == sum(len(path.nodes) for path in paths):
                break
        for phi, column in columns.items():
            if phi in groups:
                plan.identities[phi] = phi
            else:
                plan.phis[block].append(phi)
                plan.inputs[phi] = _reals(paths, column)
        return {key: self._merged(block, paths, groups, column) for key, column in groups.items()}

    def _settle(
        self, roots: list[Node], columns: dict[Node, list[Node]], paths: list[Path]
    ) -> dict[Node, list[Node]]:
        """Allocates what cannot stay virtual. Returns each identity below, with those it merges."""
        references = []
        for index, path in enumerate(paths):
            named = roots + [column[index] for column in columns.values()]
            reached = filter(None, map(path.virtual, path.reachable(named)))
            references.append(Counter(named + [v for virtual in reached for v in virtual.values]))
        groups: dict[Node, list[Node]] = {}
        work = [*columns.items(), *((root, [root] * len(paths)) for root in roots)]
        for key, column in work:
            if key in groups:
                continue
            virtuals, is_one_object = _virtuals(paths, column), _is_uniform(column)
            is_shared = any(count[v] > 1 for count, v in zip(references, column, strict=True))
            if virtuals is None or (is_shared and not is_one_object):
                _reals(paths, column)
                if key is column[0] and is_one_object:
                    groups[key] = column
                continue
            groups[key] = column
            for values in zip(*(virtual.values for virtual in virtuals), strict=True):
                if any(value in path.objects for path, value in zip(paths, values, strict=True)):
                    work.append((self._identity(values), list(values)))
        return groups

    def _identity(self, values: tuple[Node, ...]) -> Node:
        """Of the object that a field holds below, if it holds these above."""
        if _is_uniform(values):
            return values[0]
        return self._nested.setdefault(values, Node("phi", values[0].type, []))

    def _merged(
        self, block: Block, paths: list[Path], groups: dict[Node, list[Node]], column: list[Node]
    ) -> Virtual | Node:
        virtuals = _virtuals(paths, column)
        if virtuals is None:
            reals = _reals(paths, column)
            if _is_uniform(reals):
                return reals[0]
            phi = self._new_phi(block, reals)
            phi.facts = reals[0].facts
            return phi
        values = [
            key
            if (key := self._identity(row)) in groups or key is row[0]
            else self._new_phi(block, _reals(paths, row))
            for row in zip(*(virtual.values for virtual in virtuals), strict=True)
        ]
        first, is_published = virtuals[0], any(virtual.is_published for virtual in virtuals)
        return Virtual(first.source, values, first.locks, is_published)

    # Loops

    def _enter_loop(self, header: Block, path: Path) -> dict[Node, Virtual | Node]:
        plan, lessons = self.plan, self.plan.lessons
        loop = self.loops[header] = _OpenLoop()
        roots, edge = self._roots(header), header.predecessors.index(path.block)
        starts = {phi: plan.value(phi.inputs[edge]) for phi in header.phis}
        shared, listed = path.reachable(roots), list(starts.values())
        for phi, start in starts.items():
            if phi in lessons.kept or start in shared or listed.count(start) > 1:
                path.real(start)
            elif virtual := path.virtual(start):
                _reals([path] * len(virtual.values), virtual.values)
        for identity in shared:
            if (header, identity) in lessons.escaping:
                path.real(identity)
            elif virtual := path.virtual(identity):
                for slot, value in enumerate(virtual.values):
                    if (header, identity, slot) in lessons.changing:
                        path.real(value)
        objects = {identity: path.objects[identity] for identity in shared}
        for phi, start in starts.items():
            if path.virtual(start):
                loop.virtual_phis.append(plan.identities.setdefault(phi, phi))
                objects[phi] = path.objects[start]
            else:
                loop.plain_phis.append(phi)
                plan.phis[header].append(phi)
                plan.inputs[phi] = [path.real(start)] * len(phi.inputs)
        for identity, held in objects.items():
            if isinstance(held, Virtual):
                values = held.values[:]
                for slot, value in enumerate(values):
                    if identity in starts or (header, identity, slot) in lessons.changing:
                        values[slot] = self._new_phi(
                            header, [path.real(value)] * len(header.predecessors)
                        )
                        loop.field_phis[identity, slot] = values[slot]
                loop.objects[identity] = Virtual(held.source, values, held.locks, held.is_published)
        return objects | loop.objects

    def _close_loop(self, header: Block, path: Path) -> None:
        plan, lessons, loop = self.plan, self.plan.lessons, self.loops[header]
        edge = header.predecessors.index(path.block)
        for phi in loop.plain_phis:
            plan.inputs[phi][edge] = path.real(plan.value(phi.inputs[edge]))
        next_ = {phi: plan.value(phi.inputs[edge]) for phi in loop.virtual_phis}
        for (identity, slot), phi in loop.field_phis.items():
            virtual = path.virtual(next_.get(identity, identity))
            if virtual is not None and virtual.is_like(loop.objects[identity]):
                phi.inputs[edge] = path.real(virtual.values[slot])
        shared, listed = path.reachable(self._roots(header)), list(next_.values())
        for identity, before in loop.objects.items():
            value = next_.get(identity, identity)
            after = path.virtual(value)
            if identity in next_:
                is_alone = value not in shared and listed.count(value) == 1
                if not (after and is_alone and after.is_like(before)) or has_handler(after.source):
                    lessons.kept.add(identity)
            elif after is None or not after.is_like(before):
                lessons.escaping.add((header, identity))
            else:
                for slot, (old, new) in enumerate(zip(before.values, after.values, strict=True)):
                    if old is not new:
                        lessons.changing.add((header, identity, slot))


def _is_uniform(values: Sequence[Node]) -> bool:
    return values.count(values[0]) == len(values)


def _reals(paths: list[Path], values: Sequence[Node]) -> list[Node]:
    return [path.real(value) for path, value in zip(paths, values, strict=True)]


def _virtuals(paths: list[Path], values: list[Node]) -> list[Virtual] | None:
    """None unless the values are like objects, and virtual on every path."""
    found = [v for path, value in zip(paths, values, strict=True) if (v := path.virtual(value))]
    if len(found) < len(paths) or not all(virtual.is_like(found[0]) for virtual in found):
        return None
    sources = {virtual.source for virtual in found}
    return None if len(sources) > 1 and any(map(has_handler, sources)) else found
