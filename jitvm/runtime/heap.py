"""Maps and sizes the heap, and gives Python its figures.

gc/collector/layout.py describes the spaces. Everything is reserved here, once, and costs nothing
until it is touched.
"""

from __future__ import annotations

import os

from jitvm.gc.collector.layout import REQUESTED, HeapState
from jitvm.machine import addresses, host, memory
from jitvm.machine.addresses import CARD_SHIFT, HEAP, HEAP_END, PAGE
from jitvm.runtime.jdk import InitializationError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitvm.runtime.kernel_image import Kernel
    from jitvm.runtime.options import Options

_MB = 1 << 20
_HUGE_PAGE = 2 * _MB
LARGEST_HEAP = 27 << 30
_SMALLEST_HEAP = 2 * _MB
_SMALL_MACHINE_HEAP = 128 * _MB  # a machine too small for this gets half of its memory
_INITIAL_HEAP, _INITIAL_SHARE = 128 * _MB, 64
_SMALLEST_YOUNG, _FIRST_YOUNG, _LARGEST_YOUNG = 256 << 10, 20 * _MB, 1 << 30
_LARGE_HEAP = 128 * _MB
_MOST_ROOTS = 1 << 30
_LONGEST_SOFT_LIFE = 1 << 40  # for each megabyte, so that the product fits a word


def _maximum_size(options: Options, ram: int) -> int:
    size = options.max_heap
    if not size:
        size = max(int(ram * options.max_ram_percentage / 100), min(ram // 2, _SMALL_MACHINE_HEAP))
        size = max(min(size, LARGEST_HEAP), options.initial_heap, _SMALLEST_HEAP)
    if size > LARGEST_HEAP:
        raise _no_room(size, f"jitvm's largest heap is {LARGEST_HEAP >> 30} GB")
    return memory.aligned(size, _HUGE_PAGE)


def _no_room(size: int, reason: str) -> InitializationError:
    return InitializationError(
        f"Could not reserve enough space for {size >> 10}KB object heap\n{reason}"
    )


class Heap:
    """`state` has the settings, and the counts and times of collections."""

    def __init__(self, options: Options, kernel: Kernel) -> None:
        self._kernel = kernel
        self.state = state = HeapState(kernel.symbols["heap"])
        ram = options.max_ram or host.memory_size(contained=options.heeds_containers)
        state.max_size = self.max_size = maximum = _maximum_size(options, ram)
        initial = options.initial_heap or min(ram // _INITIAL_SHARE, _INITIAL_HEAP)
        state.initial_size = min(initial, maximum)
        if options.young_size:
            young = min(max(options.young_size, _SMALLEST_YOUNG), maximum - _SMALLEST_YOUNG)
            state.min_young_size = state.max_young_size = young
        else:
            state.max_young_size = min(maximum // 3, _LARGEST_YOUNG)
            state.min_young_size = min(state.max_young_size, _FIRST_YOUNG)
        state.young_size = state.min_young_size
        state.survivor_ratio = min(options.survivor_ratio, maximum)
        state.tenuring_threshold = state.max_tenuring_threshold = options.max_tenuring_threshold
        state.soft_milliseconds = min(options.soft_milliseconds, _LONGEST_SOFT_LIFE)
        state.ignores_requests, state.finalizes = options.ignores_gc_requests, options.finalizes
        state.unloads_classes = options.unloads_classes
        state.stress, state.log = options.stress, options.log_gc
        try:
            self._reserve_spaces()
            self._reserve_tables()
        except OSError as error:
            raise _no_room(maximum, os.strerror(error.errno or 0)) from None
        kernel.call("start_heap", state)
        if options.log_gc:
            kernel.call("log_start")

    def _reserve_spaces(self) -> None:
        state = self.state
        # A copy may write a little past its end, so each young space has some slack.
        survivor = state.max_young_size // (state.survivor_ratio + 2)
        survivor = memory.aligned(survivor + PAGE, _HUGE_PAGE)
        eden = memory.aligned(state.max_young_size + PAGE, _HUGE_PAGE)
        # Large arrays leave holes, which cost address space but no memory.
        end = min(HEAP_END, HEAP + 4 * self.max_size + 2 * survivor + eden)
        if end - eden - 2 * survivor < HEAP + state.max_young_size:
            raise _no_room(self.max_size, "The young generation is too large")
        memory.reserve(end - HEAP, HEAP)
        memory.prefer_huge_pages(HEAP, end - HEAP)
        state.end = end - PAGE
        state.eden_base = end - eden
        state.spare_survivor = end - eden - survivor
        state.survivor_start = state.survivor_top = state.young_start = end - eden - 2 * survivor
        state.large_bottom = state.large_rover = state.young_start
        state.old_top = state.old_high_water = HEAP

    def _reserve_tables(self) -> None:
        state = self.state
        cards = (state.end + PAGE) >> CARD_SHIFT
        state.pages = memory.reserve(state.end // PAGE + 1)
        state.covering = memory.reserve(4 * cards)
        state.destinations = self._reserve_by_card(4, cards)
        state.marks = self._reserve_by_card(8, cards)
        state.conditional_roots = memory.reserve((addresses.ROOTS_END - addresses.ROOTS) // 4)
        state.work = memory.reserve(2 * self.max_size + _MOST_ROOTS)
        state.discovered = memory.reserve(self.max_size)
        state.roots = memory.reserve(_MOST_ROOTS)

    def _reserve_by_card(self, item_size: int, cards: int) -> int:
        """A full collection reads these tables at random, so a large heap's get huge pages."""
        table = memory.reserve(item_size * cards)
        if self.max_size > _LARGE_HEAP:
            start = table + item_size * (HEAP + _LARGE_HEAP >> CARD_SHIFT)
            memory.prefer_huge_pages(start, item_size * (self.max_size - _LARGE_HEAP >> CARD_SHIFT))
        return table

    def old_generation(self) -> tuple[bytes, bytes]:
        """After a full collection: all objects but large arrays, and their table of cards."""
        size = self.state.old_top - HEAP
        return memory.read(HEAP, size), bytes(self._covering(size))

    def adopt(self, objects: memoryview, covering: memoryview) -> None:
        """Starts an empty heap off with what `old_generation` gave."""
        memory.write(HEAP, objects)
        self._covering(len(objects))[:] = covering
        self.state.old_top = self.state.old_high_water = HEAP + len(objects)

    def _covering(self, size: int) -> memoryview:
        cards: memoryview = self.state.covering[
            HEAP >> CARD_SHIFT : (HEAP + size >> CARD_SHIFT) + 1
        ]
        return cards.cast("B")

    def collect(self, cause: int = REQUESTED) -> None:
        """Runs a full collection on this thread, and unloads the classes that died."""
        self._kernel.call("collect_fully", cause)

    def used_size(self) -> int:
        """In bytes, with what the threads' allocation buffers have left."""
        return self._kernel.call("heap_used_size", self.state)

    def total_size(self) -> int:
        """How many bytes the heap may hold before it grows."""
        return self._kernel.call("heap_total_size", self.state)
