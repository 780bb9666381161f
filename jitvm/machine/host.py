"""The memory, processors and files that this process may use, under any container's limits."""

from __future__ import annotations

import os
import resource


def _read(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except OSError:
        return b""


def _group_folders(root: str, controller: str) -> list[str]:
    """Those of the process's control group and its ancestors, whose tightest limit counts."""
    folders = []
    for line in os.fsdecode(_read(f"{root}/proc/self/cgroup")).splitlines():
        _, controllers, group = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            mount = f"{root}/sys/fs/cgroup" + (f"/{controller}" if controllers else "")
            parts = group.rstrip("/").split("/")
            folders += [mount + "/".join(parts[: depth + 1]) for depth in range(len(parts))]
    return folders


def memory_size(root: str = "", *, contained: bool = True) -> int:
    """In bytes."""
    size = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    for folder in _group_folders(root, "memory") if contained else ():
        limit = (_read(f"{folder}/memory.max") or _read(f"{folder}/memory.limit_in_bytes")).strip()
        if limit.isdigit():
            size = min(size, int(limit))
    return size


def processor_count(root: str = "", *, contained: bool = True) -> int:
    count = len(os.sched_getaffinity(0))
    for folder in _group_folders(root, "cpu") if contained else ():
        older = (_read(f"{folder}/cpu.cfs_{name}_us") for name in ("quota", "period"))
        words = (_read(f"{folder}/cpu.max") or b" ".join(older)).split()
        if words and words[0].isdigit():
            count = min(count, -(-int(words[0]) // int(words[1])))
    return count


def raise_file_limit() -> None:
    """Servers count on the hard limit on open files, where the soft one is commonly 1,024."""
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    try:
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    except (OSError, ValueError):
        pass  # a sandbox may forbid it
