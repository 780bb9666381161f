"""How a native structure is declared once, for Python, numba and emitted IR alike.

A subclass of Struct lists its fields in memory order. In Python an instance is the structure's
address, with the fields as attributes: `Klass(address).depth`. The class attribute describes the
field: `Klass.depth.offset`. The kit and the numba bridge read `Klass.FIELDS`.
"""

from __future__ import annotations

import struct

from jitvm.machine import memory

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, ClassVar, Self, overload

    _Descriptor = object
else:
    _Descriptor = property

# Storage type: size, and Python's view. "ptr32" is an address below 4 GiB; "ref" is a full
# reference, which the collector must know of.
STORAGE = {
    "u8": (1, memory.U8),
    "u16": (2, memory.U16),
    "i32": (4, memory.I32),
    "u32": (4, memory.U32),
    "i64": (8, memory.I64),
    "ptr32": (4, memory.U32),
    "ptr": (8, memory.U64),
    "ref": (8, memory.U64),
}
LAYOUTS: dict[str, type[Struct]] = {}


class Field(_Descriptor):
    """An integer or an untyped address. A shared field is accessed atomically."""

    count: int | None = None
    target: str | None = None

    def __init__(self, storage: str, *, shared: bool = False) -> None:
        self.storage = storage
        self.shared = shared
        self.size, self._view = STORAGE[storage]
        self._shift = self.size.bit_length() - 1
        self.offset = 0
        self.name = ""

    def place(self, name: str, offset: int) -> None:
        """As a property over closures, it is twice as fast as with methods of its own."""
        self.name, self.offset = name, offset
        view, shift = self._view, self._shift

        def write(address: int, value: int) -> None:
            view[(address + offset) >> shift] = value

        property.__init__(self, self._reader(view, offset, shift), write)  # type: ignore[arg-type]

    def _reader(self, view: Any, offset: int, shift: int) -> Callable[[int], Any]:
        return lambda address: view[(address + offset) >> shift]

    if TYPE_CHECKING:

        @overload
        def __get__(self, address: None, owner: type) -> Self: ...
        @overload
        def __get__(self, address: Struct, owner: type) -> int: ...
        def __get__(self, address: Struct | None, owner: type) -> Any: ...
        def __set__(self, address: Struct, value: int) -> None: ...


class Pointer(Field):
    """The address of another structure, named by its class."""

    target: str

    def __init__(self, target: str, storage: str = "ptr32", *, shared: bool = False) -> None:
        super().__init__(storage, shared=shared)
        self.target = target

    def _reader(self, view: Any, offset: int, shift: int) -> Callable[[int], Any]:
        target = self.target
        return lambda address: LAYOUTS[target](view[(address + offset) >> shift])

    if TYPE_CHECKING:

        def __get__(self, address: Struct | None, owner: type) -> Any: ...


class Array(Field):
    """Items that lie inside the structure. A count of 0 means that they run on past its end."""

    count: int

    def __init__(self, storage: str, count: int = 0, *, shared: bool = False) -> None:
        super().__init__(storage, shared=shared)
        self.count = count

    def _reader(self, view: Any, offset: int, shift: int) -> Callable[[int], Any]:
        count = self.count

        def read(address: int) -> Any:
            start = (address + offset) >> shift
            return view[start : start + count if count else None]

        return read

    if TYPE_CHECKING:

        def __get__(self, address: Struct | None, owner: type) -> Any: ...


class Struct(int):
    """The base of all layouts. A subclass of a layout adds fields after those it inherits."""

    __slots__ = ()
    FIELDS: ClassVar[dict[str, Field]] = {}
    SIZE: ClassVar[int] = 0

    def __init_subclass__(cls) -> None:
        cls.FIELDS = dict(cls.FIELDS)
        end, alignment = cls.SIZE, 1
        for name, field in vars(cls).items():
            if isinstance(field, Field):
                field.place(f"{cls.__name__}.{name}", memory.aligned(end, field.size))
                end = field.offset + field.size * (1 if field.count is None else field.count)
                alignment = max(alignment, field.size)
                cls.FIELDS[name] = field
        cls.SIZE = memory.aligned(end, alignment)
        LAYOUTS[cls.__name__] = cls

    @classmethod
    def packer(cls, *names: str) -> struct.Struct:
        """Packs a whole structure from these fields, in memory order; the others are zero."""
        format_, end = "<", 0
        for field in map(cls.FIELDS.__getitem__, names):
            format_ += f"{field.offset - end}x{STORAGE[field.storage][1].format}"
            end = field.offset + field.size
        return struct.Struct(f"{format_}{cls.SIZE - end}x")

    def __repr__(self) -> str:
        return f"{type(self).__name__}({int(self):#x})"
