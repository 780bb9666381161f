"""Runs a Java command line in a child process, and measures it."""

from __future__ import annotations

import os
import select
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from jitvm.machine import cache
from jitvm.tools.recording import Recording

Word: TypeAlias = "str | os.PathLike[str]"

_SECONDS_TO_STOP = 5  # for shutdown hooks and the recording, after a timeout
_LAST_LINES = 20


class ToolError(Exception):
    """The tool cannot do what was asked. The message is for the user."""


@dataclass(frozen=True)
class Run:
    """What one process did. Times are in seconds, and a signal's status is its negative."""

    status: int
    stdout: str
    stderr: str
    seconds: float
    user_seconds: float
    system_seconds: float
    peak_memory: int  # in bytes
    timed_out: bool = False
    recording: Recording | None = field(default=None, repr=False)

    def failure(self) -> str:
        """How it ended, with its last words."""
        how = f"exit status {self.status}" if self.status >= 0 else f"signal {-self.status}"
        how = "the timeout" if self.timed_out else how
        words = (self.stderr or self.stdout).splitlines()[-_LAST_LINES:]
        return "\n".join([f"the program ended with {how}", *(f"  {line}" for line in words)])

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        ending = "timed out" if self.timed_out else f"exit status {self.status}"
        return {"text/plain": f"{self.stdout}{self.stderr}[{ending} after {self.seconds:.2f} s]"}


def words_of(arguments: Sequence[Word]) -> list[str]:
    if not arguments:
        raise ToolError("give a program to run, as you would to java")
    return [os.fspath(word) for word in arguments]


def jitvm_command() -> list[str]:
    """This very package, started with no more work than the `jitvm` command does."""
    root = os.path.dirname(cache.PACKAGE)
    start = f"import sys; sys.path.append({root!r}); from jitvm.cli.main import main; main()"
    return [sys.executable, "-P", "-c", start]


def run(*arguments: Word, stdin: str | bytes = b"", timeout: float | None = None) -> Run:
    """Runs jitvm with the arguments that `java` would take, and captures its output."""
    return run_command([*jitvm_command(), *words_of(arguments)], stdin, timeout)


def prepare_vm() -> None:
    """A first start builds the VM's own code, which is no part of a program's time or timeout."""
    if (started := run("-version")).status:
        raise ToolError(f"jitvm does not start: {started.failure()}")


def run_recorded(
    flags: Sequence[str], arguments: Sequence[str], stdin: str | bytes, timeout: float | None
) -> Run:
    with tempfile.TemporaryDirectory(prefix="jitvm-") as folder:
        path = Path(folder, "recording")
        command = [*jitvm_command(), f"-XX:RecordFile={path}", *flags, *arguments]
        return run_command(command, stdin, timeout, path)


def _has_ended(process: int, timeout: float | None) -> bool:
    """`select.select` would refuse the high descriptors of a caller with many files open."""
    watch = select.poll()
    watch.register(process, select.POLLIN)
    return bool(watch.poll(None if timeout is None else 1000 * timeout))


def run_command(
    command: Sequence[str], stdin: str | bytes, timeout: float | None, recorded: Path | None = None
) -> Run:
    """The streams are files, so that no reader competes with the program for a processor."""
    with (
        tempfile.TemporaryFile() as source,
        tempfile.TemporaryFile() as out,
        tempfile.TemporaryFile() as err,
    ):
        source.write(stdin.encode() if isinstance(stdin, str) else stdin)
        source.seek(0)
        started = time.monotonic()
        try:
            process = subprocess.Popen(command, stdin=source, stdout=out, stderr=err)
        except OSError as error:
            raise ToolError(f"cannot run {shlex.quote(command[0])}: {error.strerror}") from None
        handle = os.pidfd_open(process.pid)
        try:
            timed_out = not _has_ended(handle, timeout)
            seconds = time.monotonic() - started
            if timed_out:
                signal.pidfd_send_signal(handle, signal.SIGTERM)
                _has_ended(handle, _SECONDS_TO_STOP)
        finally:
            with suppress(ProcessLookupError):
                signal.pidfd_send_signal(handle, signal.SIGKILL)
            os.close(handle)
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        texts = [
            stream.read().decode(sys.getfilesystemencoding(), "replace") for stream in (out, err)
        ]
    recording = Recording.load(recorded, started) if recorded else None
    if recording and not timed_out:  # writing the recording is no part of the program's time
        seconds -= recording.writing_seconds
    return Run(
        process.returncode,
        texts[0],
        texts[1],
        seconds,
        usage.ru_utime,
        usage.ru_stime,
        usage.ru_maxrss << 10,
        timed_out,
        recording,
    )
