"""Emits a store for a group of lanes: as a vector, under a mask, or lane by lane."""

from __future__ import annotations

from typing import TYPE_CHECKING

from jitvm.jit.ir.graph import Node

if TYPE_CHECKING:
    from jitvm.jit.loops.nests.widening import Widener


def store_all_lanes(w: Widener, store: Node) -> None:
    lanes, mask = w.lanes, w.shape.masks.get(store)
    stride = lanes.constant_stride(lanes.accesses[store])
    if stride not in (1, -1) or not lanes.in_vectors or store.attr == "L":
        for lane in range(w.width - 1 if stride == 0 and not mask else 0, w.width):
            store_lane(w, store, lane)
        return
    order = (lambda vector: vector) if stride == 1 else w.reversed
    inputs = [*w.address(store, stride == 1), order(w.vector(store.inputs[2]))]
    if mask is None:
        w.copy(store, "V", inputs)
    elif mask not in lanes.varying:
        with w.only_if(w.lane(mask, 0), _odds(w, store)):
            w.copy(store, "V", inputs)
    else:
        chosen = order(w.vector(mask))
        # A masked store is slow, so the common case of all lanes, or of none, avoids it.
        odds = _odds(w, store)
        if odds > 0.5:
            is_mixed, usual = w.any(w.negate(chosen)), odds**w.width
            with w.only_if(w.negate(is_mixed), usual):
                w.copy(store, "V", inputs)
        else:
            is_mixed, usual = w.any(chosen), (1 - odds) ** w.width
        with w.only_if(is_mixed, 1 - usual):
            w.copy(store, "V", [*inputs, chosen])


def _odds(w: Widener, store: Node) -> float:
    return min(1, store.block.frequency / w.shape.home(store).loop.header.frequency)


def store_lane(w: Widener, store: Node, lane: int) -> None:
    inputs, mask = [w.lane(v, lane) for v in store.inputs], w.shape.masks.get(store)
    if mask is None:
        w.copy(store, "V", inputs)
    else:
        test = store.block.predecessors[0].end
        misses = test.attr if test.op == "branch" else None
        with w.only_if(w.lane(mask, lane), _odds(w, store), misses):
            w.copy(store, "V", inputs)
