"""Python's access to raw memory: typed views of the whole address space, and mapping.

A view is indexed by address divided by its item size, so accesses through it must be aligned.
"""

from __future__ import annotations

import ctypes
import os

_SPACE = memoryview((ctypes.c_char * (1 << 47)).from_address(0)).cast("B")
U8, I8 = _SPACE, _SPACE.cast("b")
U16, I16 = _SPACE.cast("H"), _SPACE.cast("h")
U32, I32 = _SPACE.cast("I"), _SPACE.cast("i")
U64, I64 = _SPACE.cast("Q"), _SPACE.cast("q")
F32, F64 = _SPACE.cast("f"), _SPACE.cast("d")

READ_WRITE, READ_WRITE_EXECUTE = 3, 7
_PRIVATE, _FIXED, _ANONYMOUS, _NO_RESERVE, _NO_REPLACE = 0x2, 0x10, 0x20, 0x4000, 0x100000
_HUGE_PAGES = 14

_WORD = ctypes.c_int64
_PROTOTYPES: dict[int, Callable[[int], Callable[..., int]]] = {}
LIBC = ctypes.CDLL(None, use_errno=True)
_mmap = LIBC.mmap
_mmap.argtypes, _mmap.restype = [_WORD] * 6, _WORD

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def function_at(address: int, arity: int) -> Callable[..., int]:
    """Native code that takes and returns 64-bit words. A call releases the GIL."""
    if arity not in _PROTOTYPES:
        _PROTOTYPES[arity] = ctypes.CFUNCTYPE(_WORD, *[_WORD] * arity)
    return _PROTOTYPES[arity](address)


def address_of(function: object) -> int:
    """The address of a ctypes function or callback."""
    return U64[ctypes.addressof(function) >> 3]  # type: ignore[arg-type]


def address_of_bytes(data: memoryview) -> int:
    """ctypes itself gives only that of a writable buffer."""
    address, size = _WORD(), _WORD()
    ctypes.pythonapi.PyObject_AsReadBuffer(
        ctypes.py_object(data), *map(ctypes.byref, (address, size))
    )
    return address.value


def _mapped(address: int, size: int, protection: int, flags: int, file: int, offset: int) -> int:
    result: int = _mmap(address, size, protection, _PRIVATE | flags, file, offset)
    if result == -1:
        code = ctypes.get_errno()
        raise OSError(code, f"cannot map {size} bytes at {address:#x}: {os.strerror(code)}")
    return result


def reserve(size: int, address: int = 0, protection: int = READ_WRITE) -> int:
    """Zeroed memory that costs nothing until it is touched, at `address` if one is given."""
    flags = _ANONYMOUS | _NO_RESERVE | (_NO_REPLACE if address else 0)
    return _mapped(address, size, protection, flags, -1, 0)


def map_file(address: int, size: int, file: int, offset: int, protection: int) -> None:
    """Lays a private copy of part of a file over reserved memory."""
    _mapped(address, size, protection, _FIXED, file, offset)


def protect(address: int, size: int, protection: int) -> None:
    if LIBC.mprotect(_WORD(address), _WORD(size), protection):
        code = ctypes.get_errno()
        raise OSError(code, f"cannot protect memory at {address:#x}: {os.strerror(code)}")


def prefer_huge_pages(address: int, size: int) -> None:
    LIBC.madvise(_WORD(address), _WORD(size), _HUGE_PAGES)


def release(address: int, size: int) -> None:
    LIBC.munmap(_WORD(address), _WORD(size))


def write(address: int, data: bytes | bytearray | memoryview) -> None:
    U8[address : address + len(data)] = data


def read(address: int, size: int) -> bytes:
    return bytes(U8[address : address + size])


def clear(address: int, size: int) -> None:
    ctypes.memset(address, 0, size)


def c_string(address: int) -> bytes:
    return ctypes.string_at(address)


def aligned(value: int, alignment: int) -> int:
    return (value + alignment - 1) & -alignment
