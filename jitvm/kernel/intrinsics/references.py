"""java.lang.ref, and what Runtime says and does about memory."""

from __future__ import annotations

from jitvm.gc import allocation, collection
from jitvm.gc.collector.layout import REQUESTED, HeapState
from jitvm.kernel.intrinsic import Effect, intrinsic
from jitvm.machine import objects
from jitvm.machine.kit import I32, I64, Kit, Value, external

_REFERENCE, _PHANTOM = "java/lang/ref/Reference", "java/lang/ref/PhantomReference"
_used_size = external("heap_used_size", I64, HeapState)
_total_size = external("heap_total_size", I64, HeapState)


def _referent_slot(k: Kit, reference: Value) -> Value:
    return objects.known_field(k, reference, "reference_referent")


def _referent(k: Kit, reference: Value) -> Value:
    """A collection may clear it, so a loop must read it each time."""
    return objects.load_value("L", _referent_slot(k, reference), order="monotonic")


@intrinsic(
    f"{_REFERENCE}.get()Ljava/lang/Object;",
    f"{_REFERENCE}.get0()Ljava/lang/Object;",
    effect=Effect.WRITES,
    static=False,
)
def get(k: Kit, reference: Value) -> Value:
    return _referent(k, reference)


@intrinsic(
    f"{_REFERENCE}.refersTo0(Ljava/lang/Object;)Z",
    f"{_PHANTOM}.refersTo0(Ljava/lang/Object;)Z",
    effect=Effect.WRITES,
    static=False,
)
def refers_to(k: Kit, reference: Value, candidate: Value) -> Value:
    return (_referent(k, reference) == candidate).to(I32)


@intrinsic(f"{_REFERENCE}.clear0()V", f"{_PHANTOM}.clear0()V", effect=Effect.WRITES, static=False)
def clear(k: Kit, reference: Value) -> None:
    k.store(_referent_slot(k, reference), k.typed(I32, 0), order="monotonic")


@intrinsic(f"{_REFERENCE}.waitForReferencePendingList()V", effect=Effect.CALLS)
def wait_for_pending(k: Kit) -> None:
    collection.await_pending_references(k)


@intrinsic(f"{_REFERENCE}.hasReferencePendingList()Z", effect=Effect.WRITES)
def has_pending(k: Kit) -> Value:
    pending: Value = collection.heap(k).pending_references
    return (pending != 0).to(I32)


@intrinsic(f"{_REFERENCE}.getAndClearReferencePendingList()L{_REFERENCE};", effect=Effect.WRITES)
def take_pending(k: Kit) -> Value:
    heap = collection.heap(k)
    pending: Value = heap.pending_references
    heap.pending_references = 0
    return pending


@intrinsic("java/lang/Runtime.gc()V", effect=Effect.CALLS, static=False)
def gc(k: Kit, _runtime: Value) -> None:
    with k.if_(collection.heap(k).ignores_requests == 0):
        collection.collect_fully(k, REQUESTED)


@intrinsic("java/lang/Runtime.maxMemory()J", effect=Effect.READS, static=False)
def max_memory(k: Kit, _runtime: Value) -> Value:
    size: Value = collection.heap(k).max_size
    return size


@intrinsic("java/lang/Runtime.totalMemory()J", effect=Effect.WRITES, static=False)
def total_memory(k: Kit, _runtime: Value) -> Value:
    return _total_size(k, collection.heap(k))


@intrinsic("java/lang/Runtime.freeMemory()J", effect=Effect.WRITES, static=False)
def free_memory(k: Kit, _runtime: Value) -> Value:
    heap = collection.heap(k)
    return _total_size(k, heap) - _used_size(k, heap) + allocation.unused_buffer(k)


@intrinsic("java/lang/ref/Finalizer.isFinalizationEnabled()Z", effect=Effect.READS)
def is_finalization_enabled(k: Kit) -> Value:
    finalizes: Value = collection.heap(k).finalizes
    return (finalizes != 0).to(I32)


@intrinsic("java/lang/ref/Finalizer.reportComplete(Ljava/lang/Object;)V", effect=Effect.PURE)
def report_finalized(_k: Kit, _finalized: Value) -> None:
    """It only feeds the flight recorder's statistics, which jitvm does not keep."""
