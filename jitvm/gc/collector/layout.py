"""The heap's state, shared by the collectors, the allocation routines and Python.

From low addresses to high, the heap's range holds

    old generation ->      <- large arrays | survivor | survivor | Eden

The old generation and the large arrays grow towards each other, and the gap between them is always
wide enough for everything young. So a promotion or a compaction never runs out of room.
"""

from __future__ import annotations

from jitvm.machine.struct import STORAGE, Array, Field, Pointer, Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# An array of this many bytes, header included, gets pages of its own.
LARGE_SIZE = 32 << 10
LARGE_ALIGNMENT = 64  # of its elements
MAX_AGE = 15
QUEUE_LENGTH = 16

# The words of Thread.collector. The first two describe the allocation buffer, or are zero.
BUFFER_END, BUFFER_SIZE, IS_THROWING = range(3)

# Why a collection runs. Those after LARGE_ALLOCATION ask for a full one.
ALLOCATION, LARGE_ALLOCATION, REQUESTED, METADATA, METADATA_LIMIT = range(5)


class Table(Field):
    """The address of an array that lies elsewhere. It is set as an address and read as items."""

    def __init__(self, item: str) -> None:
        super().__init__("ptr")
        self.item = item

    def __get__(self, address: Struct | None, owner: type) -> Any:
        if address is None:
            return self
        size, view = STORAGE[self.item]
        return view[super().__get__(address, owner) // size :]


# Run.state
FRESH, REACHED, TENURED = range(3)


class Run(Struct):
    """The start of a large array's first page.

    The array is FRESH until the next collection. Till then it belongs to the young generation, so
    stores into it need no cards, and a young collection frees it unless it is REACHED.
    """

    next = Pointer("Run", "ptr")
    next_to_scan = Pointer("Run", "ptr")
    size = Field("i64")
    array = Field("ptr")
    state = Field("i64")


class HeapState(Struct):
    # Threads claim pieces of Eden by compare-and-swap. All else changes with the world stopped,
    # or, for large arrays, under `large_lock`.
    eden_top = Field("ptr")
    eden_end = Field("ptr")
    eden_start = Field("ptr")
    buffer_size = Field("i64")
    large_lock = Field("u32")

    # Settings.
    max_size = Field("i64")
    initial_size = Field("i64")
    min_young_size = Field("i64")
    max_young_size = Field("i64")
    survivor_ratio = Field("i64")
    max_tenuring_threshold = Field("i64")
    soft_milliseconds = Field("i64")  # of a soft reference's life, for each free megabyte
    ignores_requests = Field("u8")  # of System.gc()
    finalizes = Field("u8")
    unloads_classes = Field("u8")
    stress = Field("u8")
    log = Field("u8")

    # The spaces. One survivor space is empty between collections.
    old_top = Field("ptr")
    large_bottom = Field("ptr")
    young_start = Field("ptr")
    eden_base = Field("ptr")
    end = Field("ptr")
    survivor_start = Field("ptr")
    survivor_top = Field("ptr")
    survivor_end = Field("ptr")
    spare_survivor = Field("ptr")
    survivor_size = Field("i64")

    # Large arrays.
    fresh_runs = Pointer("Run", "ptr")
    tenured_runs = Pointer("Run", "ptr")
    fresh_large_size = Field("i64")
    large_size = Field("i64")  # the fresh ones included
    idle_large_size = Field("i64")  # of free pages that are still resident
    large_rover = Field("ptr")  # the search for free pages goes down from here
    large_count = Field("i64")
    pages = Table("u8")  # by page

    # Sizing.
    young_size = Field("i64")  # what the young generation gets if the heap has room
    tenured_limit = Field("i64")  # old and large objects beyond this bring on a full collection
    reserve = Field("i64")  # with less free than this, the heap is exhausted; half is never used
    small_request = Field("i64")  # the size that Eden last had no room for
    tenuring_threshold = Field("i64")
    bytes_by_age = Array("i64", MAX_AGE + 1)
    earlier_bytes = Array("i64", MAX_AGE + 1)  # the same, one young collection before
    useful_age = Field("i64")
    cost = Field("i64")  # a running average of young pauses, in thousandths of all time
    copied_size = Field("i64")  # by the last young collection
    live_size = Field("i64")  # after the last full one
    fulls_in_a_row = Field("i64")
    old_high_water = Field("ptr")

    # By card: the object that covers its first byte, as a narrow reference.
    covering = Table("u32")
    # By card, in a full collection: a bit for each live word, and where the first of them goes.
    marks = Table("i64")
    destinations = Table("u32")
    dense_end = Field("ptr")  # no object below this moves
    # By slot of the root space, in a full collection: whether a group that may die owns it.
    conditional_roots = Table("u8")
    # Lists that a collection builds.
    work = Table("ptr")
    work_count = Field("i64")
    queue = Array("ptr", QUEUE_LENGTH)
    runs_to_scan = Pointer("Run", "ptr")
    roots = Table("ptr")
    root_count = Field("i64")
    discovered = Table("u32")
    discovered_count = Field("i64")
    card = Field("i64")  # the one being scanned
    distance = Field("i64")  # from the object being copied to its copy
    discovering = Field("u8")
    groups_to_scan = Field("u8")

    # References.
    pending_references = Field("ref")
    soft_clock = Field("ptr")  # the address of SoftReference.clock, once that class is linked
    soft_lifetime = Field("i64")  # in milliseconds since the last use; negative to clear all
    handler_signal = Field("u32", shared=True)  # changes when the Reference Handler has work
    has_dead_groups = Field("u32", shared=True)
    spare_error = Field("ptr")  # a handle to the OutOfMemoryError that needs no memory

    # Statistics. Times are nanoseconds of the monotonic clock.
    started = Field("i64")
    collections = Field("i64")
    young_count = Field("i64")
    young_time = Field("i64")
    full_count = Field("i64")
    full_time = Field("i64")
    last_end = Field("i64")
    allocated = Field("i64")  # bytes, up to the last collection
