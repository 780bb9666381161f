"""The `jitvm` command: parses the command line and hands over to the VM or a subcommand.

Imports inside functions here are for start-up time: a run pays only for what it uses.
"""

from __future__ import annotations

import os
import sys

from jitvm.cli.command_line import CommandLine
from jitvm.cli.environment import undo_locale_coercion
from jitvm.cli.messages import STDERR, STDOUT, Stop, failed_initialization, say
from jitvm.machine import cache
from jitvm.runtime.jdk import InitializationError, JdkError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

#: First word: the module whose `main(arguments) -> int` does the work.
SUBCOMMANDS = {
    "cache": "jitvm.tools.cache",
    "compare": "jitvm.tools.compare",
    "inspect": "jitvm.tools.inspect",
}

_INTERRUPTED = 130


def main() -> NoReturn:
    arguments = sys.argv[1:]
    try:
        _check_platform()
        _check_cache_limit()
        undo_locale_coercion()
        if arguments and arguments[0] in SUBCOMMANDS:
            sys.exit(_run_subcommand(arguments[0], arguments[1:]))
        _run_java(arguments)
    except Stop as stop:
        for stream, text in ((STDOUT, stop.stdout), (STDERR, stop.stderr)):
            if text:
                say(stream, text)
        sys.exit(stop.status)
    except InitializationError as error:
        say(STDOUT, failed_initialization(str(error)).stdout)
        sys.exit(1)
    except JdkError as error:
        say(STDERR, f"Error: {error}")
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)


def _check_platform() -> None:
    machine = os.uname().machine if hasattr(os, "uname") else "unknown"
    bits = sys.maxsize.bit_length() + 1
    if (sys.platform, machine, bits) != ("linux", "x86_64", 64):
        raise Stop(
            "Error: jitvm runs only on Linux x86-64, under a 64-bit Python. "
            f"This is a {bits}-bit Python on {sys.platform} ({machine})."
        )


def _check_cache_limit() -> None:
    try:
        cache.limit()
    except ValueError:
        given = os.environ[cache.LIMIT_VARIABLE]
        raise Stop(
            f"Error: {cache.LIMIT_VARIABLE} must be a number of megabytes, not {given}"
        ) from None


def _run_subcommand(name: str, arguments: list[str]) -> int:
    import importlib

    # The output may be closed, or have an encoding that lacks the letters of a name.
    output = STDOUT if sys.stdout else os.devnull
    sys.stdout = open(output, "w", errors="backslashreplace", closefd=not sys.stdout)  # noqa: SIM115
    sys.stderr = sys.stderr or open(os.devnull, "w")  # noqa: SIM115
    try:
        status = int(importlib.import_module(SUBCOMMANDS[name]).main(arguments))
        sys.stdout.flush()
    except OSError as error:
        # Python would try again, as it exits, to write what the output has refused.
        os.dup2(os.open(os.devnull, os.O_WRONLY), STDOUT)
        place = f"{error.filename}: " if error.filename else ""
        is_quiet = isinstance(error, BrokenPipeError)
        raise Stop("" if is_quiet else f"Error: {place}{error.strerror}") from None
    return status


def _run_java(arguments: list[str]) -> NoReturn:
    command_line = CommandLine(arguments, os.environ)
    try:
        os.getcwd()
    except OSError:
        raise failed_initialization("Could not determine current working directory.") from None
    if command_line.runs_source:
        from jitvm.cli.source_cache import use_compiled_source

        use_compiled_source(command_line.options, command_line.source_version)

    from jitvm.natives.launch import run

    run(command_line.options)
