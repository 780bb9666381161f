"""The kernel: all machine code that the VM needs before it compiles anything.

Its parts are built on first use, each keyed by the sources it depends on, and linked into one image
for a fixed address. A start only reads that image and binds its imports from the C library.
"""

from __future__ import annotations

import ctypes
import marshal

from jitvm.machine import addresses, cache, linker, memory

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# The bytes, the address of each symbol, and the imported symbols.
Linked = tuple[bytes, dict[str, int], list[str]]

_KIT = ("machine", "gc", "kernel")
_INTERPRETER = (
    *("interp/generator", "interp/cells.py", "interp/forms.py", "bytecode", "machine"),
    *("classfile/opcodes.py", "gc/allocation.py", "kernel/classes.py", "kernel/monitors.py"),
    *("kernel/inflation.py", "kernel/thread_layouts.py"),
)
_LINKING = (
    *("interp/linking", "interp/file_index.py", "classfile/access.py", "classfile/pool.py"),
    *("classfile/descriptors.py", "kernel/frame_traits.py", *_INTERPRETER),
)
# Name: the module whose `build()` returns the part, and its sources. The slowest comes first.
PARTS = {
    "collector": (
        "jitvm.gc.collector.build",
        (
            "gc/collector",
            "machine/layouts",
            "machine/addresses.py",
            "machine/struct.py",
            "machine/backend.py",
        ),
    ),
    "interpreter": ("jitvm.interp.generator.build", _INTERPRETER),
    "routines": ("jitvm.kernel.build", _KIT),
    "linking": ("jitvm.interp.linking.build", _LINKING),
}
# What compiled methods may call besides: LLVM turns some operations into these.
LIBRARY_CALLS = ("memcpy", "memmove", "memset", "memcmp", "bcmp", "fmod", "fmodf", "fma", "fmaf")


def part_keys() -> dict[str, str]:
    processor = cache.processor()
    return {
        name: cache.digest(processor, cache.source_digest(*sources).encode())
        for name, (_, sources) in PARTS.items()
    }


def link_parts(blobs: list[linker.Blob]) -> Linked:
    """Symbols that no part defines become imports, reached through thunks at the start."""
    defined = {symbol for _, symbols, _ in blobs for symbol in symbols}
    used = {symbol for _, _, relocations in blobs for _, _, symbol, _ in relocations}
    imports = sorted(used.union(LIBRARY_CALLS) - defined - {""})
    image = bytearray(linker.IMPORT_THUNK * len(imports))
    symbols = {name: addresses.KERNEL + i * linker.IMPORT_SIZE for i, name in enumerate(imports)}
    starts, end = [], addresses.KERNEL + len(image)
    for blob in blobs:
        start = memory.aligned(end, addresses.PAGE)
        starts.append(start)
        symbols |= {name: start + offset for name, offset in blob[1].items()}
        end = start + linker.linked_size(blob)
    for blob, start in zip(blobs, starts, strict=True):
        image += bytes(start - addresses.KERNEL - len(image))
        image += linker.link(blob, start, symbols.__getitem__)
    return bytes(image), symbols, imports


def reserve_address_space() -> None:
    start = addresses.RESERVED_START
    memory.reserve(addresses.RESERVED_END - start, start)
    code_size = addresses.CODE_END - addresses.KERNEL
    memory.protect(addresses.KERNEL, code_size, memory.READ_WRITE_EXECUTE)


class Kernel:
    """The image in memory. `key` changes whenever any of its code does."""

    def __init__(self, linked: Linked, key: str = "") -> None:
        image, self.symbols, imports = linked
        self.key = key
        self._functions: dict[str, Callable[..., int]] = {}
        memory.write(addresses.KERNEL, image)
        libraries = ctypes.CDLL("libm.so.6")  # its search takes in the C library too
        self.unbound = [name for name in imports if not hasattr(libraries, name)]
        for name in set(imports).difference(self.unbound):
            target = (self.symbols[name] + linker.IMPORT_TARGET) >> 3
            memory.U64[target] = memory.address_of(getattr(libraries, name))

    def call(self, symbol: str, *words: int) -> int:
        """Calls a routine that takes and returns 64-bit words, without the GIL."""
        function = self._functions.get(symbol)
        if function is None:
            function = self._functions[symbol] = memory.function_at(
                self.symbols[symbol], len(words)
            )
        return function(*words)


def load_kernel() -> Kernel:
    keys = part_keys()
    key = cache.digest(*(part.encode() for part in keys.values()))
    name = f"kernel/image-{key}"
    stored = cache.load(name)
    if stored is not None:
        return Kernel(marshal.loads(stored), key)
    from jitvm.runtime.kernel_build import build_parts  # slow to import, and rarely needed

    linked = link_parts(build_parts({part: (PARTS[part][0], keys[part]) for part in PARTS}))
    cache.store(name, marshal.dumps(linked))
    return Kernel(linked, key)
