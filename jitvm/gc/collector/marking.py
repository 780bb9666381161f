"""The first half of a full collection: finds what is alive, objects and groups of classes.

The bitmap gets a bit for every word of a live object that may move, and for the first word of a
large array. The work list holds references that are yet to be followed.
"""

from jitvm.gc.collector.bridge import compiled, fill, inlined, load32, load64, prefetch
from jitvm.gc.collector.large import run_of, scan_later, with_large_arrays
from jitvm.gc.collector.layout import QUEUE_LENGTH, HeapState
from jitvm.gc.collector.objects import (
    NARROW,
    draining,
    is_reference,
    load_reference,
    over_slots,
    push,
    referent_slot,
    size_of,
)
from jitvm.gc.collector.references import discover, reference_processor
from jitvm.gc.collector.roots import new_cursor, next_frame, start_walk
from jitvm.machine.addresses import CARD_SHIFT, GLOBALS, REFERENCE_SHIFT, ROOTS
from jitvm.machine.layouts.metadata import INSTANCE, LOADER, MIRROR, REFERENCE_ARRAY, Group, Klass
from jitvm.machine.layouts.objects import Header
from jitvm.machine.layouts.shared import Globals
from jitvm.machine.layouts.threads import Cursor

# Group.marked
_UNMARKED, _MARKED, _SCANNED = range(3)
_BITS = 64


@inlined
def bit_of(address: int) -> int:
    """Its place in the bitmap's word for its card."""
    return (address >> REFERENCE_SHIFT) & (_BITS - 1)


@inlined
def is_marked(heap: HeapState, address: int) -> bool:
    word: int = heap.marks[address >> CARD_SHIFT]
    return (word >> bit_of(address)) & 1 != 0


@inlined
def _mark(heap: HeapState, address: int) -> None:
    if address != 0:
        push(heap, address)


@inlined
def _mark_words(heap: HeapState, address: int, size: int) -> None:
    last = address + size - 1
    card, bits = address >> CARD_SHIFT, -1 << bit_of(address)
    while card < last >> CARD_SHIFT:
        heap.marks[card] |= bits
        card, bits = card + 1, -1
    heap.marks[card] |= bits & ~(-2 << bit_of(last))


@inlined
def _visit(heap: HeapState, slot: int) -> None:
    _mark(heap, load_reference(slot))


_visit_slots = over_slots(_visit)


@inlined
def _mark_group(heap: HeapState, group: Group) -> None:
    if group != 0 and group.marked == _UNMARKED:
        group.marked = _MARKED
        heap.groups_to_scan = 1


@compiled
def _visit_special(heap: HeapState, address: int, klass: Klass) -> None:
    known = Globals(GLOBALS)
    if klass.kind == MIRROR:
        mirrored = Klass(load32(address + known.mirror_klass))
        if mirrored != 0:
            _mark_group(heap, mirrored.group)
    elif klass.kind == LOADER:
        _mark_group(heap, Group(load32(address + known.loader_group)))
    elif is_reference(klass) and not discover(heap, address):
        _visit(heap, referent_slot(address))


@inlined
def _follow(heap: HeapState, address: int) -> None:
    if is_marked(heap, address):
        return
    klass = Header(address).klass
    _mark_group(heap, klass.group)
    if heap.large_bottom <= address < heap.young_start:
        _mark_words(heap, address, 1)
        scan_later(heap, run_of(address))
        return
    _mark_words(heap, address, size_of(address, klass))
    _visit_slots(heap, address, klass)
    if INSTANCE < klass.kind < REFERENCE_ARRAY:
        _visit_special(heap, address, klass)


@inlined
def _prefetch_object(heap: HeapState, address: int) -> None:
    prefetch(address)
    prefetch(heap.marks + (address >> CARD_SHIFT) * 8)


_drain_objects = with_large_arrays(_visit, draining(_prefetch_object, _follow, QUEUE_LENGTH))


@compiled
def _drain(heap: HeapState) -> None:
    """Marks until neither an object nor a group is left to scan."""
    _drain_objects(heap)
    while heap.groups_to_scan != 0:
        heap.groups_to_scan = 0
        group = Globals(GLOBALS).groups
        while group != 0:
            if group.marked == _MARKED:
                group.marked = _SCANNED
                roots = group.roots
                while roots != 0:
                    for index in range(roots.length):
                        _visit(heap, roots.start + index * NARROW)
                    roots = roots.next
                _drain_objects(heap)
            group = group.next


@compiled
def _flag_roots(heap: HeapState, group: Group, flag: int) -> None:
    roots = group.roots
    while roots != 0:
        fill(heap.conditional_roots + (roots.start - ROOTS) // NARROW, flag, roots.length)
        if group.dead != 0:
            fill(roots.start, 0, roots.length * NARROW)
        roots = roots.next


@inlined
def _may_die(heap: HeapState, group: Group) -> bool:
    return bool(heap.unloads_classes != 0 and group.permanent == 0 and group.dead == 0)


@compiled
def _mark_root_space(heap: HeapState) -> None:
    """Marks from every slot but those of groups that may die."""
    group = Globals(GLOBALS).groups
    while group != 0:
        group.marked = _SCANNED
        if _may_die(heap, group):
            group.marked = _UNMARKED
            _flag_roots(heap, group, 1)
        group = group.next
    for index in range((Globals(GLOBALS).roots_top - ROOTS) // NARROW):
        if heap.conditional_roots[index] == 0:
            _visit(heap, ROOTS + index * NARROW)


@compiled
def _mark_running_methods(heap: HeapState) -> None:
    cursor = Cursor(new_cursor())
    thread = Globals(GLOBALS).threads
    while thread != 0:
        start_walk(cursor, thread)
        while next_frame(cursor) != 0:
            _mark_group(heap, cursor.method.holder.group)
        thread = thread.next


@compiled
def _bury_groups(heap: HeapState) -> None:
    group = Globals(GLOBALS).groups
    while group != 0:
        if _may_die(heap, group):
            if group.marked == _UNMARKED:
                group.dead = heap.has_dead_groups = 1
            _flag_roots(heap, group, 0)
        group = group.next


@inlined
def _survivor(heap: HeapState, address: int) -> int:
    return address if is_marked(heap, address) else 0


_process_references = reference_processor(_survivor, _visit, _drain)


@compiled
def mark_heap(heap: HeapState) -> None:
    heap.discovering = 1
    _mark_root_space(heap)
    _mark_running_methods(heap)
    for index in range(heap.root_count):
        _mark(heap, load64(heap.roots[index]))
    _drain(heap)
    _process_references(heap)
    _bury_groups(heap)
