"""`jitvm inspect`: runs a program, and shows what the compiler made of it and why."""

from __future__ import annotations

import argparse
import os
from collections.abc import Sequence
from pathlib import Path

from jitvm.jit.pipeline import PASSES
from jitvm.tools.command import ToolParser, output_folder, positive, standard_input, terminal
from jitvm.tools.inspect.listings import GRAPH, STAGES
from jitvm.tools.inspect.methods import Methods
from jitvm.tools.inspect.program import Program
from jitvm.tools.inspect.report import DEFAULT_STAGES, Inspection
from jitvm.tools.running import ToolError, Word, prepare_vm, run_recorded, words_of

_TOP = 10
# Code from the cache comes without the answers that its compilation was given.
_FLAGS = ("-XX:+RecordCompilations", "-XX:-UseCodeCache")


def inspect(
    *arguments: Word,
    method: str | None = None,
    top: int = _TOP,
    all_versions: bool = False,
    source_path: Sequence[Word] = (),
    timeout: float | None = None,
    stdin: str | bytes = b"",
    explain: bool = True,
) -> Inspection:
    """Runs the `java` command line, and explains the `top` hottest methods that match `method`.

    Without `explain` they are only listed. A ToolError says that nothing matches, or that the
    program did not start.
    """
    words = words_of(arguments)
    prepare_vm()
    run = run_recorded(_FLAGS, words, stdin, timeout)
    recording = run.recording
    if recording is None or recording.main_started == recording.ended:
        raise ToolError(f"no main method was recorded: {run.failure()}")
    launched = [Path(word).parent for word in words if word.endswith((".java", ".jar"))]
    given = map(Path, [*source_path, *recording.class_path])
    program = Program(
        recording.class_files, [*given, *launched, recording.jdk_home / "lib/src.zip"]
    )
    methods = Methods(recording, program)
    keys = methods.matching(method) if method else methods.hottest(top)
    chosen = [methods.describe(key) for key in keys[:top]]
    if explain:
        methods.explain(chosen, all_versions=all_versions)
    return Inspection(words, run, chosen, len(keys) - len(chosen), program)


def _stages(text: str) -> list[str]:
    graphs = dict.fromkeys(f"{GRAPH}:{name}" for name in ("build", *(each for each, _ in PASSES)))
    known = [*STAGES, *graphs, "graphs", "all", "none"]
    for name in text.split(","):
        if name not in known:
            raise argparse.ArgumentTypeError(f"no stage {name!r}; there are {', '.join(known)}")
    return text.split(",")


def _run(options: argparse.Namespace, arguments: list[str]) -> int:
    to_files = options.html or options.out
    shows_details = options.stage or (options.method and not to_files)
    inspection = inspect(
        *arguments,
        method=options.method,
        top=options.top,
        all_versions=options.all_versions,
        source_path=options.source_path,
        timeout=options.timeout,
        stdin=standard_input(options),
        explain=bool(shows_details or to_files),
    )
    if options.html:
        options.html.write_text(inspection.to_html(), "utf-8")
    if options.out:
        inspection.write_files(options.out)
    console = terminal()
    if options.show_output:
        console.file.write(inspection.run.stdout + inspection.run.stderr)
    console.print(*inspection.overview())
    if shows_details:
        for line in inspection.details(options.stage or list(DEFAULT_STAGES)):
            console.print(line, soft_wrap=True)
    elif not to_files:
        console.print(
            "\n--method NAME shows one in full, and --html FILE all of them side by side."
        )
    return int(bool(inspection.run.status) and not inspection.run.timed_out)


def main(arguments: list[str]) -> int:
    parser = ToolParser("inspect", "Run a program, and show what the compiler made of it and why.")
    add = parser.add_argument
    add("--method", metavar="PATTERN", help="explain the methods that match, as in 'Foo.bar*'")
    add(
        "--stage",
        type=_stages,
        action="extend",
        metavar="NAMES",
        help=f"what to print, with commas: {', '.join(STAGES)}, graph:PASS, graphs, all, none",
    )
    add("--top", type=positive(int), default=_TOP, metavar="N", help="most methods (default: 10)")
    add("--all-versions", action="store_true", help="every compilation, not only the busiest")
    add(
        "--source-path",
        type=lambda text: text.split(os.pathsep),
        default=[],
        metavar="PATH",
        help="folders and archives with the .java files",
    )
    add("--show-output", action="store_true", help="print what the program printed")
    add("--out", type=output_folder, metavar="DIR", help="write each stage as a file")
    return parser.run(arguments, _run)
