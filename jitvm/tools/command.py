"""What the tools' command lines share: their own options come first, and then java's."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from rich.console import Console

from jitvm.tools.running import ToolError

_LONGEST_LINE = 200


class ToolParser(argparse.ArgumentParser):
    def __init__(self, name: str, description: str) -> None:
        self._takes_value: dict[str, bool] = {}
        super().__init__(
            prog=f"jitvm {name}",
            usage="%(prog)s [options] [java options] <class | -jar file | File.java> [args...]",
            description=description,
            allow_abbrev=False,
        )
        add = self.add_argument
        add("--timeout", type=positive(float), metavar="SECONDS", help="stop a run after this long")
        add("--input", type=Path, metavar="FILE", help="the program's standard input")
        add("--html", type=output_file, metavar="FILE", help="write a page that works offline")

    def add_argument(self, *names: Any, **settings: Any) -> argparse.Action:
        action = super().add_argument(*names, **settings)
        self._takes_value |= dict.fromkeys(action.option_strings, action.nargs != 0)
        return action

    def split(self, arguments: list[str]) -> tuple[argparse.Namespace, list[str]]:
        """Java's command line starts at `--`, or at the first word that is no option of ours."""
        end = 0
        while end < len(arguments) and arguments[end].partition("=")[0] in self._takes_value:
            end += 2 if self._takes_value.get(arguments[end]) else 1
        options, rest = self.parse_args(arguments[:end]), arguments[end:]
        if not (rest := rest[1:] if rest[:1] == ["--"] else rest):
            self.error("give a program to run, as you would to java")
        return options, rest

    def run(
        self, arguments: list[str], body: Callable[[argparse.Namespace, list[str]], int]
    ) -> int:
        try:
            return body(*self.split(arguments))
        except ToolError as error:
            print(f"Error: {error}", file=sys.stderr)
            return 1


def positive(kind: Callable[[str], float]) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not 0 < (value := kind(text)) < 1e6:
            raise argparse.ArgumentTypeError(f"{text} is not between 0 and a million")
        return value

    return number


def output_file(text: str) -> Path:
    """Checked now, so that no measurement is lost to a mistyped path."""
    path = Path(text)
    if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise argparse.ArgumentTypeError(f"cannot write a file at {text}")
    return path


def output_folder(text: str) -> Path:
    """Checked now too. It is made, with its parents, only when there is something to write."""
    path = Path(text)
    nearest = next(each for each in (path, *path.absolute().parents) if each.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise argparse.ArgumentTypeError(f"cannot write a folder at {text}")
    return path


def standard_input(options: argparse.Namespace) -> bytes:
    data: bytes = options.input.read_bytes() if options.input else b""
    return data


def terminal(file: IO[str] | None = None) -> Console:
    """It takes no text for markup. Anywhere but on a screen, it has room for long lines."""
    width = None if file is None and sys.stdout.isatty() else _LONGEST_LINE
    return Console(file=file, width=width, markup=False, emoji=False, highlight=False)
