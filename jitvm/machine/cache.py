"""The cache folder, and files in it that are whole or absent.

A file ends with a checksum of its contents, and appears under its name by a rename. A file that
cannot be written is dropped silently, since the cache only ever saves time.
"""

from __future__ import annotations

import mmap
import os
import time
from _blake2 import blake2b  # hashlib would load OpenSSL at each start
from zlib import crc32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

PACKAGE = os.path.dirname(os.path.dirname(__file__))
_CHECKSUM = 4
LIMIT_VARIABLE = "JITVM_CACHE_LIMIT"
_DEFAULT_MEGABYTES = 1024
_TRIMS_PER_LIMIT = 32  # how often the size is measured while as much as the limit is written
_BLOCK = 4096
_SECONDS_BETWEEN_TOUCHES = 3600
_source_digests: dict[str, bytes] = {}  # by path, since the keys of several files share sources


def folder() -> str:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return os.path.abspath(os.environ.get("JITVM_CACHE_DIR") or os.path.join(home, "jitvm"))


def limit() -> int:
    """In bytes. Raises ValueError if the environment gives no number of megabytes."""
    megabytes = int(os.environ.get(LIMIT_VARIABLE) or _DEFAULT_MEGABYTES)
    if megabytes <= 0:
        raise ValueError(megabytes)
    return megabytes << 20


def digest(*pieces: bytes) -> str:
    state = blake2b(digest_size=12)
    for piece in pieces:
        state.update(len(piece).to_bytes(8, "little"))
        state.update(piece)
    return state.hexdigest()


def source_digest(*paths: str) -> str:
    """A digest of these source files and folders, named from the package's root."""
    return digest(*(_tree_digest(f"{PACKAGE}/{path}") for path in paths))


def _tree_digest(path: str) -> bytes:
    if path not in _source_digests:
        if path.endswith(".py"):
            with open(path, "rb", buffering=0) as file:
                contents = file.read()
        else:
            names = (name for name in os.listdir(path) if name.endswith(".py") or name.isalnum())
            contents = b"".join(_tree_digest(f"{path}/{name}") for name in sorted(names))
        _source_digests[path] = blake2b(contents, digest_size=12).digest()
    return _source_digests[path]


def processor() -> bytes:
    """What machine code depends on: the first processor's model and features."""
    with open("/proc/cpuinfo", "rb", buffering=0) as file:
        lines = file.read(8192).partition(b"\n\n")[0].split(b"\n")
    return b"".join(line for line in lines if line.startswith((b"vendor", b"model", b"flags")))


def is_private(status: os.stat_result) -> bool:
    return status.st_uid == os.geteuid() and not status.st_mode & 0o022


def note_use(entry: int | str, status: os.stat_result) -> None:
    """Puts an entry last in the order of eviction."""
    if time.time() - status.st_mtime > _SECONDS_BETWEEN_TOUCHES:
        try:
            os.utime(entry)
        except OSError:
            pass  # a cache that cannot be written does not grow either


def note_growth(size: int) -> None:
    """Trims the folder now and then. Drawing lots needs no count that processes would share."""
    if int.from_bytes(os.urandom(7), "little") % limit() < (size + _BLOCK) * _TRIMS_PER_LIMIT:
        from jitvm.machine.cache_size import trim  # slow to import, and rarely needed

        trim(folder(), limit())


def open_mapped(
    name: str, crc: Callable[[memoryview], int] = crc32
) -> tuple[int, memoryview] | None:
    """An open cache file and its contents; None if it is missing, damaged or not this user's alone.

    Files are replaced whole and never changed, so a mapping stays as it was checked.
    """
    file = -1
    try:
        file = os.open(f"{folder()}/{name}", os.O_RDONLY)
        if is_private(status := os.fstat(file)):
            note_use(file, status)
            data = memoryview(
                mmap.mmap(file, 0, mmap.MAP_PRIVATE | mmap.MAP_POPULATE, mmap.PROT_READ)
            )
            contents, checksum = data[:-_CHECKSUM], data[-_CHECKSUM:]
            if checksum == crc(contents).to_bytes(_CHECKSUM, "little"):
                return file, contents
    except (OSError, ValueError):  # an empty file cannot be mapped
        pass
    if file >= 0:
        os.close(file)
    return None


def load(name: str) -> memoryview | None:
    """The contents of a cache file, as `open_mapped` finds them."""
    opened = open_mapped(name)
    if opened is None:
        return None
    os.close(opened[0])
    return memoryview(bytes(opened[1]))  # a mapping would hold a descriptor open


def store(name: str, contents: bytes) -> None:
    path = f"{folder()}/{name}"
    note_growth(len(contents))
    partial = f"{path}.{os.urandom(6).hex()}.partial"
    try:
        for depth in range(name.count("/") + 1):  # makedirs gives its mode only to the last
            os.makedirs("/".join([folder(), *name.split("/")[:depth]]), 0o700, exist_ok=True)
        with open(os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(contents)
            file.write(crc32(contents).to_bytes(_CHECKSUM, "little"))
        os.rename(partial, path)
    except OSError:
        if os.path.exists(partial):
            os.unlink(partial)
