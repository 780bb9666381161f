"""Fetches the children of a tree's node while its key is still being compared.

A search waits for a node, then for the key that the node refers to, and only then knows which child
to wait for. With all children prefetched, the last two waits overlap.
"""

from __future__ import annotations

from collections import defaultdict

from jitvm.jit.compilation import Compilation
from jitvm.jit.ir.graph import Graph, Node, origin

_LEAST_SHARE = 0.2  # of the visits to a node that go on to a given child
_MOST_CHILDREN = 3
_FOLLOWING = ("load_field", "class_of", "instance_of", "array_length", "call")


def prefetch_children(graph: Graph, compilation: Compilation) -> None:
    loads: defaultdict[Node, list[Node]] = defaultdict(list)  # of references, by their holder
    followed: set[Node] = set()
    for block in graph.blocks:
        for node in block.nodes:
            if node.op.startswith(_FOLLOWING):
                followed.update(map(origin, node.inputs))
            if node.op == "load_field" and node.type == "L" and node.inputs:
                loads[origin(node.inputs[0])].append(node)
    for holder, (key, *others) in loads.items():
        if holder.op != "new" and key in followed and not _is_link(key):
            links = _links_after(key, others)
            if 2 <= len(links) <= _MOST_CHILDREN:
                _prefetch(key, links)
                names = " and ".join(link.attr.name for link in links)
                text = f"{names} are prefetched while {key.attr.name} is read"
                compilation.explain("memory", key.position, True, text)


def _is_link(load: Node) -> bool:
    """Whether the field is declared to hold objects like its holder."""
    klass, holder = load.facts.klass, load.attr.holder
    return klass is not None and klass.name != "java/lang/Object" and holder.is_subtype_of(klass)


def _links_after(key: Node, loads: list[Node]) -> list[Node]:
    """A load of each field that often leads on. The key's holder is known to have these fields."""
    links = [
        load
        for load in loads
        if key.block.dominates(load.block)
        and key.attr.holder.is_subtype_of(load.attr.holder)
        and _is_link(load)
    ]
    shares: defaultdict[object, float] = defaultdict(float)
    for link in links:
        shares[link.attr] += link.block.frequency / (key.block.frequency or float("inf"))
    often = {link.attr: link for link in links if shares[link.attr] >= _LEAST_SHARE}
    return list(often.values())


def _prefetch(key: Node, links: list[Node]) -> None:
    block, holder, added = key.block, key.inputs[0], []
    for link in links:
        child = Node("load_field", "L", [holder], link.attr, key.position)
        added += [child, Node("prefetch", "V", [child, holder], None, key.position)]
    block.insert_after(key, *added)
