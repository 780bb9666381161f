"""Linux system calls, and a lock built on them, for native code."""

from __future__ import annotations

from jitvm.machine.kit import I32, I64, PTR, VOID, Kit, Operand, Value, external, routine
from jitvm.machine.struct import Field, Struct

_FUTEX, _ARCH_PRCTL = 202, 158
_SCHED_YIELD, _GETTID = 24, 186
_WAIT, _WAKE, _REQUEUE, _WAIT_UNTIL = 128, 129, 131, 137  # the private forms
_TIMED_OUT = -110
_NANOS = 1_000_000_000
WALL_CLOCK, MONOTONIC_CLOCK = 0, 1
_SET_GS = 0x1001
_REGISTERS = ("rax", "rdi", "rsi", "rdx", "r10", "r8", "r9")
EVERYONE = 0x7FFF_FFFF


def system_call(k: Kit, *operands: Operand) -> Value:
    """The number and then the arguments. A failure returns minus its errno."""
    words = [item.bits() if isinstance(item, Value) else k.typed(I64, item) for item in operands]
    inputs = ",".join(f"{{{register}}}" for register in _REGISTERS[: len(words)])
    return k.assembly("syscall", f"={{rax}},{inputs},~{{rcx}},~{{r11}},~{{memory}}", I64, *words)


def futex_wait(k: Kit, word: Value, expected: Operand, timeout: Operand = 0) -> Value:
    """Sleeps while the 32-bit word holds `expected`; `timeout` points to a relative timespec."""
    return system_call(k, _FUTEX, word, _WAIT, expected, timeout)


def futex_wake(k: Kit, word: Value, count: int = EVERYONE) -> None:
    system_call(k, _FUTEX, word, _WAKE, count)


def futex_move(k: Kit, word: Value, target: Value) -> Value:
    """Lets one sleeper on `word` sleep on at `target`. Returns whether there was one."""
    return system_call(k, _FUTEX, word, _REQUEUE, 0, 1, target) > 0


class Timespec(Struct):
    seconds = Field("i64")
    nanos = Field("i64")


def futex_wait_until(k: Kit, word: Value, expected: Operand, deadline: Value) -> Value:
    """Returns whether the deadline, in nanoseconds of the monotonic clock, has passed."""
    time = k.local(Timespec)
    time.seconds, time.nanos = deadline // _NANOS, deadline % _NANOS
    timeout = k.select(deadline != (1 << 63) - 1, time, 0)
    return system_call(k, _FUTEX, word, _WAIT_UNTIL, expected, timeout, 0, -1) == _TIMED_OUT


malloc = external("malloc", PTR, I64)
free = external("free", VOID, PTR)
_clock_gettime = external("clock_gettime", I32, I32, Timespec)


def read_clock(k: Kit, clock: Operand) -> Value:
    """In nanoseconds."""
    time = k.local(Timespec)
    _clock_gettime(k, clock, time)
    nanos: Value = time.seconds * _NANOS + time.nanos
    return nanos


def own_task_id(k: Kit) -> Value:
    return system_call(k, _GETTID).to(I32)


def yield_to_scheduler(k: Kit) -> None:
    system_call(k, _SCHED_YIELD)


def set_current_thread(k: Kit, thread: Value) -> None:
    system_call(k, _ARCH_PRCTL, _SET_GS, thread)


def spin_hint(k: Kit) -> None:
    k.intrinsic("x86.sse2.pause", VOID)


_FREE, _HELD, _CONTENDED = range(3)


@routine(VOID, PTR)
def acquire_lock(k: Kit, word: Value) -> None:
    """Takes a lock in a 32-bit word. The thread's state stays as it is while it waits."""
    with k.if_(k.compare_exchange(word, k.typed(I32, _FREE), _HELD) == _FREE, likely=True):
        k.ret()
    with k.while_(lambda: k.atomic("xchg", word, k.typed(I32, _CONTENDED)) != _FREE):
        futex_wait(k, word, _CONTENDED)


@routine(VOID, PTR)
def release_lock(k: Kit, word: Value) -> None:
    with k.if_(k.atomic("xchg", word, k.typed(I32, _FREE)) == _CONTENDED):
        futex_wake(k, word, 1)


def return_from(k: Kit, frame_pointer: Value) -> None:
    """Returns from the frame with this rbp, dropping all newer ones. No register is restored."""
    k.assembly("movq $0, %rbp; leave; ret", "r,~{memory}", VOID, frame_pointer)
    k.unreachable()
