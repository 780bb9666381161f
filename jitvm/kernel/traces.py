"""Records the Java stack for a Throwable, and finds the caller of a method.

A backtrace is a long[] with an entry for each frame (see frame_traits.py). If some of its methods
can be unloaded, it is an Object[] of that array and then of mirrors that keep them alive.
"""

from __future__ import annotations

from jitvm.gc.allocation import allocate_array
from jitvm.kernel import classes
from jitvm.kernel.frame_traits import BCI_MASK, BUILDS_THROWABLE, FORWARDS_CALL, UNDER_HIDDEN_FRAME
from jitvm.machine import objects, stacks, system
from jitvm.machine.kit import I1, I32, I64, PTR, REF, Kit, Value, View, routine
from jitvm.machine.layouts.metadata import HIDDEN_FRAME, Klass, Method
from jitvm.machine.layouts.objects import ELEMENTS
from jitvm.machine.safepoints import Held

_USUAL_DEPTH = 1024  # so many entries are gathered on the stack


def _holder(entries: Value, index: Value) -> View:
    entry = entries.k.load(I64, entries + index * 8)
    holder: View = entry.unsigned_shift(32).view(Method).holder
    return holder


@routine(I64, Klass, PTR, I64)
def record_frames(k: Kit, thrown: View, entries: Value, room: Value) -> Value:
    """Counts the frames of a trace, and stores those that fit.

    It leaves out hidden frames, and those that construct an exception of this class.
    """
    depth, flags = k.variable(0), k.variable(0)
    is_building = k.variable(1, I1)
    with stacks.each_frame(k, k.thread.self) as (cursor, loop):
        method = cursor.method
        with k.if_(is_building.value & (method.traits & BUILDS_THROWABLE != 0)):
            with k.if_(classes.is_subtype(k, thrown, method.holder)):
                loop.repeat()
        is_building.value = 0
        with k.if_(method.traits & HIDDEN_FRAME != 0):
            flags.value = UNDER_HIDDEN_FRAME
            loop.repeat()
        entry = method.bits() << 32 | flags.value | (cursor.bci & BCI_MASK).unsigned(I64)
        with k.if_(depth.value < room, likely=True):
            k.store(entries + depth.value * 8, entry)
        flags.value = 0
        depth.value += 1
        loop.exit_if(depth.value == k.globals.trace_depth)
    return depth.value


@routine(REF, REF, PTR, I64, safepoint=True)
def keep_classes(k: Kit, frames: Value, entries: Value, depth: Value) -> Value:
    """The backtrace for these frames, or null if there is no room."""
    count = k.variable(0)
    with k.range(0, depth) as index:  # gathers, at the front, an entry for each run of one group
        group = _holder(entries, index).group
        last = _holder(entries, k.select(count.value == 0, index, count.value - 1)).group
        with k.if_((group.permanent == 0) & ((count.value == 0) | (group != last))):
            k.store(entries + count.value * 8, k.load(I64, entries + index * 8))
            count.value += 1
    with k.if_(count.value == 0):
        k.ret(frames)
    held_frames = Held(k, frames)
    held = Held(k, allocate_array(k, k.globals.object_array_class, count.value + 1))
    with k.range(0, count.value) as index, k.if_(k.thread.pending == 0):
        mirror = classes.mirror_of(k, _holder(entries, index))
        objects.store_value("L", objects.element_address(held.value, "L", index + 1), mirror)
    backtrace, frames = held.value, held_frames.release()
    with k.if_(k.thread.pending != 0):
        k.ret(k.null)
    objects.store_value("L", backtrace + ELEMENTS, frames)
    return backtrace


@routine(REF, REF, safepoint=True, attributes="noinline")
def fill_in_trace(k: Kit, throwable: Value) -> Value:
    """Returns the Throwable. If the heap has no room for a trace, it gets none."""
    with k.if_(k.globals.trace_depth == 0):
        k.ret(throwable)
    usual, thrown = k.allocate(f"[{_USUAL_DEPTH} x i64]"), objects.class_of(throwable)
    depth = record_frames(k, thrown, usual, _USUAL_DEPTH)
    larger = k.variable(0, PTR)
    with k.if_(depth > _USUAL_DEPTH, likely=False):
        larger.value = system.malloc(k, depth * 8)
        with k.if_(larger.value == 0):
            k.ret(throwable)
        record_frames(k, thrown, larger.value, depth)
    entries = k.select(larger.value != 0, larger.value, usual)
    held = Held(k, throwable)
    backtrace = k.variable(allocate_array(k, k.globals.long_array_class, depth))
    with k.if_(backtrace.value != 0):
        k.copy(backtrace.value.to(I64).to(PTR) + ELEMENTS, entries, depth * 8)
        backtrace.value = keep_classes(k, backtrace.value, entries, depth)
    with k.if_(larger.value != 0, likely=False):
        system.free(k, larger.value)
    k.thread.pending = 0
    throwable = held.release()
    objects.store_value(
        "L", objects.known_field(k, throwable, "throwable_backtrace"), backtrace.value
    )
    kept = k.select(backtrace.value != 0, depth.to(I32), 0)
    objects.store_value("I", objects.known_field(k, throwable, "throwable_depth"), kept)
    return throwable


@routine(REF, safepoint=True, attributes="noinline")
def caller_class(k: Kit) -> Value:
    """The class that called the newest Java method, or null."""
    is_newest = k.variable(1, I1)
    with stacks.each_frame(k, k.thread.self) as (cursor, _):
        with k.if_(~is_newest.value & (cursor.method.traits & FORWARDS_CALL == 0)):
            k.ret(classes.mirror_of(k, cursor.method.holder))
        is_newest.value = 0
    return k.null
