"""Reads classes from a JDK's `lib/modules`, a file in the jimage format.

The file is a header, a perfect hash table in two arrays (redirects, then offsets of locations),
the locations, their strings, and then the resources. A resource is named
`/module/parent/base.extension`; the resource `/packages/a.b` lists the modules that have that
package. Opening reads only the header. The table maps any name to some location, so a look-up
ends by comparing names.
"""

from __future__ import annotations

import mmap
import struct
from zlib import crc32

from jitvm.machine import memory
from jitvm.runtime.jdk import JdkError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_HEADER = struct.Struct("<7I")
_MAGIC = 0xCAFEDADA
_VERSION = 0x0001_0000
_HASH_MULTIPLIER = 0x01000193
_PACKAGE_ENTRY = struct.Struct("<2I")  # whether the package is empty there; the module's name

# The attributes of a location. The first four are offsets of strings.
_MODULE, _PARENT, _BASE, _EXTENSION, _OFFSET, _COMPRESSED_SIZE, _SIZE = range(1, 8)


class Image:
    """One mapped image. Any thread may use it. Every fault in the file raises JdkError."""

    __slots__ = (
        "path", "_data", "_redirects", "_offsets", "_locations", "_strings", "_resources",
        "_package_modules",
    )  # fmt: skip

    def __init__(self, path: str) -> None:
        self.path = path
        try:
            with open(path, "rb", buffering=0) as file:
                self._data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            magic, version, _, _, slots, locations_size, strings_size = _HEADER.unpack_from(
                self._data
            )
        except OSError as error:
            raise JdkError(f"cannot read the class library {path}: {error.strerror}") from None
        except (ValueError, struct.error):
            raise self._damaged("it has no header") from None
        if (magic, version) != (_MAGIC, _VERSION):
            raise self._damaged("it is not a jimage file of version 1.0")
        offsets = _HEADER.size + 4 * slots
        self._locations: int = offsets + 4 * slots
        self._strings: int = self._locations + locations_size
        self._resources: int = self._strings + strings_size
        if not slots or self._resources > len(self._data):
            raise self._damaged("its index is cut off")
        view = memoryview(self._data)
        self._redirects = view[_HEADER.size : offsets].cast("i")
        self._offsets = view[offsets : self._locations].cast("I")
        self._package_modules: dict[str, str | None] = {}

    def identity(self) -> bytes:
        """Tells builds of the library apart: each resource's place, and the version's class."""
        version = self.find_class("java/lang/VersionProps")
        index = memoryview(self._data)[: self._strings]
        return b"%d %d %b" % (len(self._data), crc32(index), version[1] if version else b"")

    def find_class(self, name: str) -> tuple[str, bytes] | None:
        """The module and the bytes of the class with this internal name (`java/lang/Object`)."""
        found = self.locate_class(name)
        return found and (found[0], self._data[found[1]])

    def locate_class(self, name: str) -> tuple[str, slice] | None:
        """Its module, and where its bytes lie in the file."""
        package, _, base = name.rpartition("/")
        module = self.module_of(package)
        if module is None:
            return None
        place = self._locate(f"/{module}/{package}/{base}.class")
        return place and (module, place)

    def map_at(self, address: int) -> None:
        """Maps the file a second time, for native code."""
        with open(self.path, "rb", buffering=0) as file:
            memory.reserve(len(self._data), address, mmap.PROT_READ)
            memory.map_file(address, len(self._data), file.fileno(), 0, mmap.PROT_READ)

    def module_of(self, package: str) -> str | None:
        """The module that holds this package, which is written with slashes (`java/lang`)."""
        if package not in self._package_modules:
            self._package_modules[package] = self._look_up_module(package)
        return self._package_modules[package]

    def class_names(self, module: str | None = None) -> Iterator[str]:
        """The internal names of one module's classes, or of all, in no particular order."""
        for offset in self._offsets:
            location = self._location(offset)
            if not location[_PARENT] or self._string(location[_EXTENSION]) != b"class":
                continue
            owner, _, name = self._name(location).decode()[1:].partition("/")
            if owner == module or (module is None and owner not in ("modules", "packages")):
                yield name.removesuffix(".class")

    def _look_up_module(self, package: str) -> str | None:
        if not package or "." in package:
            return None
        place = self._locate("/packages/" + package.replace("/", "."))
        entries = self._data[place] if place else b""
        if len(entries) % _PACKAGE_ENTRY.size:
            raise self._damaged(f"the entry of package {package} is malformed")
        for is_empty, module in _PACKAGE_ENTRY.iter_unpack(entries):
            if not is_empty:
                return self._string(module).decode(errors="replace")
        return None

    def _locate(self, resource: str) -> slice | None:
        name = resource.encode(errors="surrogatepass")
        slots = len(self._redirects)
        redirect = self._redirects[_hash(name, _HASH_MULTIPLIER) % slots]
        if not redirect:
            return None
        slot = _hash(name, redirect) % slots if redirect > 0 else -1 - redirect
        if slot >= slots:
            raise self._damaged("its hash table points outside itself")
        location = self._location(self._offsets[slot])
        if self._name(location) != name:
            return None
        if location[_COMPRESSED_SIZE]:
            raise JdkError(
                f"the class library {self.path} is compressed, which jitvm does not support: "
                "use a JDK that was linked without `jlink --compress`, or unset JAVA_HOME"
            )
        start = self._resources + location[_OFFSET]
        if start + location[_SIZE] > len(self._data):
            raise self._damaged(f"{resource} is cut off")
        return slice(start, start + location[_SIZE])

    def _location(self, offset: int) -> list[int]:
        """Each attribute is a byte `kind << 3 | length - 1`, then a big-endian value."""
        data = self._data
        at = self._locations + offset
        location = [0] * (_SIZE + 1)
        try:
            while (tag := data[at]) > 7:
                end = at + (tag & 7) + 2
                location[tag >> 3] = int.from_bytes(data[at + 1 : end])
                at = end
        except IndexError:
            raise self._damaged("a location is malformed") from None
        return location

    def _name(self, location: list[int]) -> bytes:
        name = self._string(location[_BASE])
        if location[_PARENT]:
            name = b"%b/%b" % (self._string(location[_PARENT]), name)
        if location[_MODULE]:
            name = b"/%b/%b" % (self._string(location[_MODULE]), name)
        if location[_EXTENSION]:
            name = b"%b.%b" % (name, self._string(location[_EXTENSION]))
        return name

    def _string(self, offset: int) -> bytes:
        start = self._strings + offset
        end = self._data.find(b"\0", start, self._resources) if start < self._resources else -1
        if end < 0:
            raise self._damaged("a name lies outside its string table")
        return self._data[start:end]

    def _damaged(self, reason: str) -> JdkError:
        return JdkError(f"the class library {self.path} is damaged: {reason}")


def _hash(name: bytes, seed: int) -> int:
    for byte in name:
        seed = (seed * _HASH_MULTIPLIER & 0x7FFFFFFF) ^ byte
    return seed
