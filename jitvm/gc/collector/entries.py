"""The collector's entry points, and the choice of what kind of collection to run."""

from jitvm.gc.collector import sizing
from jitvm.gc.collector.bridge import BLOCK, compiled, external, store64
from jitvm.gc.collector.checking import check_heap, check_roots, poison
from jitvm.gc.collector.compaction import compact_heap
from jitvm.gc.collector.large import claim_run, release_idle_pages
from jitvm.gc.collector.layout import (
    LARGE_ALLOCATION,
    MAX_AGE,
    METADATA_LIMIT,
    REQUESTED,
    HeapState,
)
from jitvm.gc.collector.marking import mark_heap
from jitvm.gc.collector.roots import list_roots
from jitvm.gc.collector.system import now, release
from jitvm.gc.collector.young import collect_young

_log_pause = external("log_pause")

_YOUNG, _FULL, _CLEARING_SOFT = range(3)
_STRESS_CHECK_PERIOD, _STRESS_FULL_PERIOD = 4, 16
_KEPT_LIST = 256 << 10  # bytes of each list that stay resident


@compiled
def _collect_fully(heap: HeapState, kind: int) -> None:
    free = heap.max_size - min(heap.max_size, sizing.tenured_size(heap))
    heap.soft_lifetime = (free >> 20) * heap.soft_milliseconds
    if kind == _CLEARING_SOFT:
        heap.soft_lifetime = -1
    mark_heap(heap)
    compact_heap(heap)
    release(heap.work + _KEPT_LIST, heap.work + heap.max_size)
    release(heap.discovered + _KEPT_LIST, heap.discovered + heap.max_size)


@compiled
def _pause(heap: HeapState, kind: int, cause: int, large: int) -> None:
    """One collection, after which Eden is empty."""
    start, before = now(), sizing.used_size(heap)
    old_top, survivor_start, survivor_top = heap.old_top, heap.survivor_start, heap.survivor_top
    heap.allocated += heap.eden_top - heap.eden_start + heap.fresh_large_size
    list_roots(heap)
    if heap.stress != 0:
        check_roots(heap)
        if heap.collections % _STRESS_CHECK_PERIOD == 0:
            check_heap(heap)
    if kind == _YOUNG:
        if heap.idle_large_size > heap.young_size:
            release_idle_pages(heap)  # they have lain unused since the last collection
        collect_young(heap)
        sizing.adapt_after_young(heap, heap.old_top - old_top, now() - start, start - heap.last_end)
    else:
        _collect_fully(heap, kind)
        sizing.adapt_after_full(heap, large)
    heap.old_high_water = max(heap.old_high_water, heap.old_top + BLOCK)
    if heap.stress != 0:
        poison(heap.old_top, old_top)
        poison(survivor_start, survivor_top)
        poison(heap.eden_start, heap.eden_top)
    if kind != _YOUNG:
        sizing.give_back(heap, cause == REQUESTED or kind == _CLEARING_SOFT)
    sizing.lay_out_young(heap, large)

    heap.last_end = now()
    heap.collections += 1
    if heap.soft_clock != 0:
        store64(heap.soft_clock, (heap.last_end - heap.started) // 1_000_000)
    pause = heap.last_end - start
    if kind == _YOUNG:
        heap.young_count, heap.young_time = heap.young_count + 1, heap.young_time + pause
    else:
        heap.full_count, heap.full_time = heap.full_count + 1, heap.full_time + pause
    if heap.log != 0:
        _log_pause(kind, cause, before, sizing.used_size(heap), sizing.total_size(heap), pause)


@compiled
def collect_garbage(heap: HeapState, cause: int, size: int) -> int:
    """Collects, ever more thoroughly, until `size` bytes fit. Returns whether they do."""
    if cause > LARGE_ALLOCATION:
        _pause(heap, _CLEARING_SOFT if cause == METADATA_LIMIT else _FULL, cause, 0)
        return 1
    if size > heap.max_size:
        return 0
    large = size if cause == LARGE_ALLOCATION else 0
    heap.small_request = size - large
    first = _FULL if sizing.is_full_due(heap) else _YOUNG
    if heap.stress != 0 and heap.collections % _STRESS_FULL_PERIOD == _STRESS_FULL_PERIOD - 1:
        first = _FULL
    for kind in range(first, _CLEARING_SOFT + 1):
        _pause(heap, kind, cause, large)
        fits = heap.small_request <= heap.eden_end - heap.eden_start
        if kind == _YOUNG and large != 0:
            fits = sizing.admit_large(heap, large, False) != 0
        if fits and sizing.free_size(heap, large) >= heap.reserve:
            return 1
    # The program gets some of the reserve, in which to handle the error.
    sizing.adapt_after_full(heap, 0)
    sizing.lay_out_young(heap, 0)
    heap.reserve = min(heap.reserve, max(0, sizing.free_size(heap, 0)) // 2)
    return 0


@compiled
def allocate_large(heap: HeapState, size: int, has_collected: int) -> int:
    """Zeroed room for a large array, or 0. The caller holds `large_lock`."""
    start = sizing.admit_large(heap, size, has_collected != 0)
    return claim_run(heap, start, size) if start != 0 else 0


@compiled
def start_heap(heap: HeapState) -> None:
    """Follows the settings and the reservations, which Python makes."""
    heap.started = heap.last_end = now()
    heap.useful_age = MAX_AGE
    sizing.adapt_after_full(heap, 0)
    sizing.lay_out_young(heap, 0)


@compiled
def heap_used_size(heap: HeapState) -> int:
    return sizing.used_size(heap)


@compiled
def heap_total_size(heap: HeapState) -> int:
    return sizing.total_size(heap)


ENTRIES = (collect_garbage, allocate_large, start_heap, heap_used_size, heap_total_size)
