"""Looking at other threads' stacks, which can be walked only while the world is stopped."""

from __future__ import annotations

import os
import time
from contextlib import contextmanager

from jitvm.classfile.access import ACC_SYNCHRONIZED
from jitvm.classfile.instructions import decode
from jitvm.classfile.opcodes import MNEMONICS
from jitvm.kernel import thread_layouts as statuses
from jitvm.kernel.thread_layouts import CONTENDED
from jitvm.machine import addresses
from jitvm.machine.layouts.metadata import HIDDEN_FRAME
from jitvm.machine.memory import U64
from jitvm.runtime.java_threads import JavaThreads
from jitvm.runtime.refs import Ref
from jitvm.runtime.traces import fill_element, line_of, walk_cursors

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from jitvm.machine.layouts.threads import Cursor
    from jitvm.runtime.model import JMethod
    from jitvm.runtime.thread import JThread
    from jitvm.runtime.vm import VM

_ELEMENT = "java/lang/StackTraceElement"
_OWNABLE = "java/util/concurrent/locks/AbstractOwnableSynchronizer"
_OWNER = "exclusiveOwnerThread"
_ENTER = MNEMONICS.index("monitorenter")
_STATES = {
    statuses.RUNNABLE: "RUNNABLE",
    statuses.SLEEPING: "TIMED_WAITING (sleeping)",
    statuses.ENTERING: "BLOCKED (on object monitor)",
    statuses.WAITING: "WAITING (on object monitor)",
    statuses.TIMED_WAITING: "TIMED_WAITING (on object monitor)",
    statuses.PARKED: "WAITING (parking)",
    statuses.TIMED_PARKED: "TIMED_WAITING (parking)",
    statuses.TERMINATED: "TERMINATED",
}


def describe_frame(method: JMethod, bci: int) -> str:
    holder, line = method.holder, line_of(method, bci)
    source = holder.file.source_file or "Unknown Source"
    place = f"{source}:{line}" if line >= 0 else source if method.member.code else "Native Method"
    return f"{holder.external_name}.{method.name}({place})"


@contextmanager
def stopped_world(vm: VM) -> Iterator[None]:
    """Inside, the thread must not allocate, call Java or block."""
    vm.kernel.call("stop_world")
    try:
        yield
    finally:
        vm.kernel.call("resume_world")


def _locked_in(t: JThread, method: JMethod, cursor: Cursor) -> list[int]:
    """A frame does not list its locks, but it must refer to each in order to unlock it."""
    frame, site = cursor.frame, cursor.site
    bytecode = method.member.code.bytecode if method.member.code else b""
    has_blocks = _ENTER in bytecode and any(each.opcode == _ENTER for each in decode(bytecode))
    if frame:
        words = [frame.lock, *(U64[frame.locals >> 3 : frame >> 3] if has_blocks else ())]
    elif has_blocks or method.flags & ACC_SYNCHRONIZED:
        words = [U64[(cursor.base + offset) >> 3] for offset in site.roots[: site.root_count]]
    else:
        return []
    objects = (word for word in words if addresses.HEAP <= word < addresses.HEAP_END)
    return [address for address in objects if t.vm.kernel.call("lock_owner", address) == t.id]


class ThreadSnapshot:
    """A live thread at one moment. It is taken while the world is stopped."""

    def __init__(self, t: JThread, thread: Ref, depth: int) -> None:
        vm, sleeper = t.vm, t.vm.service(JavaThreads).sleeper(t)
        self.t, self.thread = t, thread
        self.frames: list[tuple[JMethod, int]] = []
        self.synchronizers: list[Ref] = []  # those that it owns, if they were asked for
        held: dict[int, int] = {}
        for cursor in walk_cursors(vm, t.native.frame, t.native.anchor):
            if len(self.frames) == depth:
                break
            method = vm.method_at(cursor.method)
            if not method.native.traits & HIDDEN_FRAME:
                held |= dict.fromkeys(_locked_in(t, method, cursor), len(self.frames))
                self.frames.append((method, cursor.bci))
        # The objects that it has locked, each with the index of the oldest frame that may have.
        self.monitors = [(Ref(vm, address), index) for address, index in held.items()]
        # These keep the frames' classes from being unloaded.
        self._loaders = [method.holder.loader.ref for method, _ in self.frames]
        self.status: int = thread["holder"]["threadStatus"]
        self.blocked_count, self.waited_count = sleeper.blocked_count, sleeper.waited_count
        self.blocker: Ref | None = None
        self.owner: Ref | None = None  # the Thread that holds the blocker
        if monitor := sleeper.monitor:
            self.blocker = vm.ref(monitor.object)
            alive = vm.service(JavaThreads).alive.copy()
            owner = monitor.lock & ~CONTENDED
            self.owner = next((alive[other] for other in alive if other.id == owner), None)
        elif self.status in (statuses.PARKED, statuses.TIMED_PARKED):
            self.blocker = blocker = thread["parkBlocker"]
            if blocker and any(cls.name == _OWNABLE for cls in blocker.cls.ancestry()):
                self.owner = blocker[_OWNER]

    def stack_trace(self, t: JThread) -> Ref:
        cls = t.initialized(_ELEMENT)
        elements = [t.allocate(cls) for _ in self.frames]
        for element, (method, bci) in zip(elements, self.frames, strict=True):
            fill_element(t, element, method, bci)
        return t.array_of(cls, elements)


def take_snapshots(
    t: JThread,
    threads: Sequence[Ref] | None = None,
    depth: int | None = None,
    *,
    synchronizers: bool = False,
) -> list[ThreadSnapshot]:
    """Of those of these threads that are alive, or else of all. A negative depth is no limit."""
    if depth is None:
        depth = t.vm.options.trace_depth or -1
    with stopped_world(t.vm):
        owned = _owned_synchronizers(t) if synchronizers else []
        wanted = None if threads is None else {thread.address for thread in threads}
        snapshots = [
            ThreadSnapshot(other, thread, depth)
            for other, thread in t.vm.service(JavaThreads).alive.copy().items()
            if wanted is None or thread.address in wanted
        ]
        for each in snapshots:
            each.synchronizers = [lock for lock in owned if each.thread.same(lock[_OWNER])]
        return snapshots


def _owned_synchronizers(t: JThread) -> list[Ref]:
    cls, start = t.vm.loaded_library_class(_OWNABLE), t.native.sp
    if cls:
        t.vm.kernel.call("push_instances_with", cls.klass, cls.field(_OWNER).offset)
    found = [Ref(t.vm, address) for address in U64[start >> 3 : t.native.sp >> 3]]
    t.native.sp = start
    return found


def stack_traces(t: JThread, threads: Sequence[Ref]) -> list[Ref | None]:
    """A StackTraceElement[] for each thread, or None if it is not alive."""
    traces = {each.thread["tid"]: each.stack_trace(t) for each in take_snapshots(t, threads)}
    return [traces.get(thread["tid"]) for thread in threads]


def find_deadlocks(snapshots: list[ThreadSnapshot], *, monitors_only: bool) -> list[ThreadSnapshot]:
    """The threads that lie on a cycle, each waiting for a lock that the next one holds."""
    stuck = [statuses.ENTERING] + (
        [] if monitors_only else [statuses.PARKED, statuses.TIMED_PARKED]
    )
    awaited = {s.thread["tid"]: s.owner["tid"] for s in snapshots if s.owner and s.status in stuck}

    def is_on_cycle(start: int) -> bool:
        current, seen = start, set()
        while current in awaited and current not in seen:
            seen.add(current)
            current = awaited[current]
        return bool(seen) and current == start

    return [each for each in snapshots if is_on_cycle(each.thread["tid"])]


def _describe_thread(snapshot: ThreadSnapshot) -> Iterator[str]:
    thread = snapshot.thread
    daemon = " daemon" if thread["holder"]["daemon"] else ""
    yield f'"{thread["name"].text()}" #{thread["tid"]}{daemon} prio={thread["holder"]["priority"]}'
    yield f"   java.lang.Thread.State: {_STATES[snapshot.status]}"
    for index, frame in enumerate(snapshot.frames):
        yield f"\tat {describe_frame(*frame)}"
        if index == 0 and snapshot.blocker:
            verb = "waiting to lock" if snapshot.status == statuses.ENTERING else "waiting on"
            owner = f', owned by "{snapshot.owner["name"].text()}"' if snapshot.owner else ""
            yield f"\t- {verb} {_describe_lock(snapshot.blocker)}{owner}"
        yield from (f"\t- locked {_describe_lock(o)}" for o, i in snapshot.monitors if i == index)
    yield ""


def _describe_lock(lock: Ref) -> str:
    return f"<{lock.address:#018x}> (a {lock.cls.external_name})"


def print_thread_dump(t: JThread) -> None:
    """What SIGQUIT asks for, in HotSpot's format."""
    snapshots = take_snapshots(t)
    lines = [time.strftime("%Y-%m-%d %H:%M:%S"), "Full thread dump jitvm:", ""]
    lines += [line for snapshot in snapshots for line in _describe_thread(snapshot)]
    if deadlocked := find_deadlocks(snapshots, monitors_only=False):
        names = ", ".join(f'"{each.thread["name"].text()}"' for each in deadlocked)
        lines += [f"Found a Java-level deadlock among {names}", ""]
    text = "\n".join([*lines, ""]).encode(errors="replace")
    with t.blocked(), open(os.dup(1), "wb") as output:
        output.write(text)
