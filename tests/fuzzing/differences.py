"""Runs generated programs on HotSpot, the interpreter and the JIT, and shrinks any that differs.

python -m tests.fuzzing.differences [--first SEED] [--count N] [--jobs N] [--flags FLAGS]

A program also differs if jitvm crashes or hangs in it, or the compiler refuses one of its methods.
Two other findings are counted apart: a program that was right but tested little, and one that has
no result on HotSpot either. The batches take turns at the compiler's modes.
"""

import argparse
import re
import shlex
import sys
import tempfile
from collections import Counter, deque
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from tests.fuzzing import programs
from tests.support import jdk, vm

# Only the generated code is compiled: the driver and the library are not what is being tested.
COMPILED = ("-Xbatch", "-XX:CompileThreshold=100", "-XX:CompileOnly=P[0-9]*", "-XX:-UseCodeCache")
EFFORTS = [(*COMPILED, f"-XX:BatchEffort={effort}") for effort in (1, 2, 3)]
MODES = [*EFFORTS, (*EFFORTS[-1], "-XX:DisablePass=nest_costs")]
INTERPRETED = ("-Xint",)
UNEXERCISED = "it was right, but not compiled and deoptimised"
ILL_MADE = "a fault of the generator"

_ORACLE = ("-XX:TieredStopAtLevel=1",)
_BATCH = 50  # programs that share the start of javac and of each VM
_LONGEST_SILENCE = 120  # seconds
_MOST_UNEXERCISED = 0.02  # of the programs
_EVENT = re.compile(r" *\d+ (?P<kind>[a-z]+) +P\d+\.(?P<method>[^:]+): ")


class Finding(NamedTuple):
    index: int
    mode: tuple
    kind: str
    detail: str = ""

    @property
    def is_difference(self):
        return self.kind not in (UNEXERCISED, ILL_MADE)


def _judge_next(process, expected, is_compiled):
    """Reads what one program prints. Returns the kind and detail of what is wrong, or None."""
    events = Counter()
    try:
        while event := _EVENT.match(line := vm.read_line(process, _LONGEST_SILENCE)):
            if event["kind"] == "refused":
                return "a method was refused", line
            events[event["kind"]] += event["method"] == "run"
    except TimeoutError:
        return "a hang", ""
    if not line:
        return "a crash", vm.finish(process).err
    if line != expected:
        return "a wrong result", f"{line.strip()}, not {expected}"
    if is_compiled and not (events["compiled"] and events["deoptimized"]):
        return UNEXERCISED, str(dict(events))
    return None


def _compile(folder, candidates):
    """Yields a finding for each program that javac rejects. Returns the classes and the others."""
    names = {index: f"P{index}" for index in range(len(candidates))}
    while True:
        sources = {f"{n}.java": programs.source(n, candidates[i]) for i, n in names.items()}
        sources["Driver.java"] = Path(__file__).with_name("Driver.java").read_text()
        try:
            return jdk.run_javac(folder, sources), list(names)
        except AssertionError as failure:
            errors = dict(re.findall(r"P(\d+)\.java:(\d+: error.*)", str(failure)))
            if not errors:
                raise
        for index, error in errors.items():
            del names[int(index)]
            yield Finding(int(index), (), ILL_MADE, f"javac says, of line {error}")


def _driver(classes, indexes):
    return "-cp", classes, "Driver", *(f"P{index}" for index in indexes)


class Comparison:
    def __init__(self, jitvm, modes=(COMPILED, INTERPRETED), patience=_LONGEST_SILENCE):
        """`patience` is how many seconds HotSpot gets for one program."""
        self._jitvm, self._modes, self._patience = jitvm, modes, patience

    def findings(self, candidates):
        with tempfile.TemporaryDirectory() as folder:
            classes, indexes = yield from _compile(Path(folder), candidates)
            expected = yield from self._ask_oracle(classes, indexes)
            for mode in self._modes:
                remaining = dict(expected)
                while remaining:
                    yield from self._run(mode, classes, remaining)

    def _ask_oracle(self, classes, indexes):
        """Yields a finding for each program that has no result. Returns the results by index."""
        expected, remaining = {}, deque(indexes)
        while remaining:
            with vm.hotspot_vm().start(*_ORACLE, *_driver(classes, remaining)) as process:
                try:
                    while remaining and (line := vm.read_line(process, self._patience)):
                        expected[remaining.popleft()] = line
                    problem = vm.finish(process).err[:1000]
                except TimeoutError:
                    problem = "it does not end on HotSpot"
            if remaining:
                yield Finding(remaining.popleft(), _ORACLE, ILL_MADE, problem)
        return expected

    def _run(self, mode, classes, remaining):
        """Takes programs out of `remaining`, up to the first that differs."""
        command = *mode, "-XX:+PrintCompilation", *_driver(classes, remaining)
        with self._jitvm.start(*command) as process:
            for index in list(remaining):
                if found := _judge_next(process, remaining.pop(index), mode != INTERPRETED):
                    yield (finding := Finding(index, mode, *found))
                    if finding.is_difference:
                        return
            end = vm.finish(process)
        if end.status or end.err:
            yield Finding(index, mode, "a crash", end.err)

    def shrink(self, program, difference):
        alone = Comparison(self._jitvm, [difference.mode])
        remaining = programs.reductions(program)
        while candidates := list(islice(remaining, 8)):
            alike = (d for d in alone.findings(candidates) if d.kind == difference.kind)
            if found := next(alike, None):
                program = candidates[found.index]
                remaining = programs.reductions(program)
        return program

    def of_seeds(self, seeds):
        """Yields each finding, after its program's seed."""
        for found in self.findings([programs.generate(seed) for seed in seeds]):
            yield seeds[found.index], found


def summarize(findings, seeds):
    """From pairs of a seed and a finding: the run's last lines, and whether it has failed."""
    differing = {seed for seed, found in findings if found.is_difference}
    unexercised, ill_made = (
        {seed for seed, found in findings if found.kind == kind} for kind in (UNEXERCISED, ILL_MADE)
    )
    text = (
        f"{len(differing)} of {len(seeds)} programs differ (seeds from {seeds[0]})\n"
        f"{len(unexercised)} were right, but not compiled and deoptimised\n"
        f"{len(ill_made)} were faults of the generator"
    )
    is_common = len(unexercised) > max(1, _MOST_UNEXERCISED * len(seeds))
    return text, bool(differing or ill_made or is_common)


def batches(seeds, size):
    return [seeds[start : start + size] for start in range(0, len(seeds), size)]


def _options():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--jobs", type=int, default=1, help="how many VMs run at once")
    parser.add_argument("--flags", default="", help="more flags for the compiled run")
    parser.add_argument("--cache", default=jdk.store() / "fuzzing", help="jitvm's cache folder")
    parser.add_argument("--no-shrink", action="store_true")
    return parser.parse_args()


def main():
    options = _options()
    jitvm = vm.jitvm_vm(options.cache)
    vm.warm_up(jitvm)
    flags = shlex.split(options.flags)
    comparisons = [Comparison(jitvm, [(*mode, *flags), INTERPRETED]) for mode in MODES]
    seeds, findings = range(options.first, options.first + options.count), []
    with tqdm(total=len(seeds), unit="program", smoothing=0) as bar:

        def run(comparison, batch):
            for seed, found in comparison.of_seeds(batch):
                findings.append((seed, found))
                mode = shlex.join(found.mode)
                bar.write(f"seed {seed} with {mode}: {found.kind}\n{found.detail}".strip())
                sys.stdout.flush()
            bar.update(len(batch))

        with ThreadPoolExecutor(options.jobs) as pool:
            list(pool.map(run, cycle(comparisons), batches(seeds, _BATCH)))
    differing = {seed: found for seed, found in findings if found.is_difference}
    for seed, found in () if options.no_shrink else differing.items():
        small = Comparison(jitvm).shrink(programs.generate(seed), found)
        print(f"// seed {seed}, shrunk\n{programs.source('P0', small)}", flush=True)
    text, has_failed = summarize(findings, seeds)
    print(text)
    return has_failed


if __name__ == "__main__":
    sys.exit(main())
