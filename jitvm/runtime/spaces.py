"""Allocation in the metaspace, the statics space and the root space.

Each space hands out chunks to groups of classes, and takes them back when a group is unloaded.
All memory that is handed out is zero. The locks here are held only briefly, never across a
safepoint, so a running thread may wait for them.
"""

from __future__ import annotations

from _thread import allocate_lock

from jitvm.machine import addresses, memory
from jitvm.machine.layouts.metadata import Group, RootRange
from jitvm.machine.layouts.shared import Globals
from jitvm.runtime.errors import SpaceExhausted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitvm.runtime.model import JClass
    from jitvm.runtime.refs import Ref

ROOT_SIZE = 4
_SMALLEST_ROOM, _LARGEST_ROOM = 1 << 10, 1 << 17
# How many bytes of class files that can be unloaded may arrive between two full collections, at
# least. A class counts for more than its file, since Python describes it too.
_LEAST_GROWTH, _CLASS_OVERHEAD = 16 << 20, 8 << 10


class Space:
    """A range of addresses, cut into chunks whose sizes are powers of two."""

    def __init__(self, start: int, end: int, smallest: int, largest: int) -> None:
        self.start = self.top = start
        self.used = 0
        self.smallest, self.largest = smallest, largest  # the usual sizes of chunks
        self._end = end
        self._free: dict[int, list[int]] = {}

    def take(self, size: int) -> int:
        free = self._free.get(size)
        if not free and self.top + size > self._end:
            raise SpaceExhausted("Metaspace")
        self.used += size
        if free:
            return free.pop()
        self.top += size
        return self.top - size

    def give_back(self, address: int, size: int) -> None:
        memory.clear(address, size)
        self.used -= size
        self._free.setdefault(size, []).append(address)


class Arena:
    """One group's share of a space. Its chunks double in size."""

    __slots__ = ("space", "chunks", "top", "end", "_doublings")

    def __init__(self, space: Space) -> None:
        self.space = space
        self.chunks: list[tuple[int, int]] = []
        self.top = self.end = self._doublings = 0

    def take_chunk(self, least: int) -> tuple[int, int]:
        """Its address and its size."""
        size = 1 << (least - 1).bit_length()
        self.chunks.append((self.space.take(size), size))
        return self.chunks[-1]

    def allocate(self, size: int) -> int:
        if self.top + size > self.end or not self.end:
            space = self.space
            start, chunk = self.take_chunk(
                max(size, min(space.smallest << self._doublings, space.largest))
            )
            self._doublings += chunk < space.largest
            self.top, self.end = start, start + chunk
        self.top += size
        return self.top - size


class Spaces:
    def __init__(self, max_metaspace: int) -> None:
        end = addresses.METASPACE_END
        self.metadata = Space(addresses.METASPACE, end, 1 << 10, 1 << 18)
        self.statics = Space(addresses.STATICS, addresses.STATICS_END, 64, 1 << 12)
        self.roots = Space(addresses.ROOTS, addresses.ROOTS_END, 64, 1 << 12)
        self.groups: dict[int, ClassGroup] = {}
        self.lock = allocate_lock()
        Globals(addresses.GLOBALS).roots_top = self.roots.top
        # The limit is tested only when a class is defined, so it leaves room for loaded ones.
        largest = (end - addresses.METASPACE) * 3 // 4
        self.limit = min(max_metaspace or largest, largest)
        self.files_size = 0  # of the class files, which Python holds
        self.mortal_size = 0
        self._mortal_limit = _LEAST_GROWTH

    def has_room(self, size: int) -> bool:
        return self.metadata.used + self.files_size + size <= self.limit

    def is_crowded(self, size: int) -> bool:
        """Whether to unload classes before defining one whose file has this size."""
        return self.mortal_size > self._mortal_limit or not self.has_room(size)

    def restart_growth(self) -> None:
        self._mortal_limit = self.mortal_size + max(_LEAST_GROWTH, self.mortal_size)

    def release(self, dead: list[ClassGroup]) -> None:
        """Frees dead groups, once nothing refers to their metadata."""
        with self.lock:
            for group in dead:
                del self.groups[group.native]
            shared = Globals(addresses.GLOBALS)
            while shared.groups not in self.groups:
                shared.groups = shared.groups.next
            for alive in self.groups.values():
                while alive.native.next and alive.native.next not in self.groups:
                    alive.native.next = alive.native.next.next
            for group in dead:
                group.give_back()


class ClassGroup:
    """Classes that are unloaded together, and the memory that is freed with them."""

    __slots__ = (
        "native", "classes", "receiver_cells", "_spaces", "_metadata", "_statics", "_roots",
        "_kept", "_free_roots", "_files_size", "_mortal_size", "_room_size",
    )  # fmt: skip

    def __init__(self, spaces: Spaces, *, permanent: bool) -> None:
        """A collection finds a group dead unless an object leads to it: see `Group`."""
        self.classes: list[JClass] = []
        self.receiver_cells: list[int] = []  # the only profiles that can name a class that dies
        self._files_size = self._mortal_size = self._room_size = 0
        self._spaces = spaces
        self._metadata = Arena(spaces.metadata)
        self._statics = Arena(spaces.statics)
        self._roots = Arena(spaces.roots)
        self._kept: set[int] = set()
        self._free_roots: list[int] = []
        self.native = Group(self.allocate(Group.SIZE))
        self.native.permanent = permanent
        with spaces.lock:
            shared = Globals(addresses.GLOBALS)
            self.native.next = shared.groups
            shared.groups = self.native
            spaces.groups[self.native] = self

    def allocate(self, size: int) -> int:
        """Metadata, aligned to 8 bytes."""
        size, arena = (size + 7) & -8, self._metadata
        with self._spaces.lock:
            start = arena.top
            if 0 < size <= arena.end - start:
                arena.top = start + size
                return start
            return arena.allocate(size)

    def store(self, data: bytes | memoryview) -> int:
        address = self.allocate(len(data))
        memory.U8[address : address + len(data)] = data
        return address

    def allocate_room(self, least: int) -> tuple[int, int]:
        """Metadata for the kernel to fill with cells, and its size. The sizes double."""
        self._room_size = min(max(2 * self._room_size, _SMALLEST_ROOM), _LARGEST_ROOM)
        size = max(least, self._room_size)
        with self._spaces.lock:
            return self._metadata.take_chunk(size)

    def allocate_statics(self, size: int) -> int:
        with self._spaces.lock:
            return self._statics.allocate((size + 7) & -8)

    def allocate_roots(self, count: int = 1) -> int:
        """Consecutive slots of the root space, which are strong while this group is alive."""
        with self._spaces.lock:
            roots = self._roots
            start = roots.top
            if 0 < ROOT_SIZE * count <= roots.end - start:
                roots.top = start + ROOT_SIZE * count
                return start
            record = RootRange(self._metadata.allocate(memory.aligned(RootRange.SIZE, 8)))
            address = roots.allocate(ROOT_SIZE * count)
            record.start, record.length = address, (roots.end - address) // ROOT_SIZE
            record.next = self.native.roots
            self.native.roots = record
            Globals(addresses.GLOBALS).roots_top = self._spaces.roots.top
            return address

    def hold(self, ref: Ref) -> int:
        """A new root slot that refers to the object."""
        try:
            slot = self._free_roots.pop()
        except IndexError:
            slot = self.allocate_roots()
        ref.store_at(slot)
        return slot

    @property
    def is_alive(self) -> bool:
        return self._spaces.groups.get(self.native) is self and not self.native.dead

    def release_root(self, slot: int) -> None:
        """Takes back a slot that `hold` gave."""
        if self.is_alive:
            memory.U32[slot >> 2] = 0
            self._free_roots.append(slot)

    def depend_on(self, other: ClassGroup, keeper: Ref) -> None:
        """Keeps another group alive as long as this one, through an object that leads to it."""
        if other is not self and not other.native.permanent and other.native not in self._kept:
            self._kept.add(other.native)
            self.hold(keeper)

    def leave_chunks(self) -> None:
        """Allocates nothing more in the current chunks, which a snapshot has filled."""
        for arena in (self._metadata, self._statics, self._roots):
            arena.top = arena.end = 0

    def charge(self, file_size: int, *, is_mortal: bool) -> None:
        """Counts a class file that is kept for as long as the group."""
        mortal_size = (file_size + _CLASS_OVERHEAD) * is_mortal
        with self._spaces.lock:
            self._files_size += file_size
            self._spaces.files_size += file_size
            self._mortal_size += mortal_size
            self._spaces.mortal_size += mortal_size

    def give_back(self) -> None:
        self.classes.clear()
        self._spaces.files_size -= self._files_size
        self._spaces.mortal_size -= self._mortal_size
        for arena in (self._metadata, self._statics, self._roots):
            for address, size in arena.chunks:
                arena.space.give_back(address, size)
