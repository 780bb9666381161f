"""Shows that the fuzzer works: plants bugs in copies of the optimiser, and must find each.

python -m tests.fuzzing.planted [--cache FOLDER]
"""

import argparse
import shutil
import sys
import tempfile
from dataclasses import replace
from itertools import chain
from pathlib import Path

from tests.fuzzing.differences import COMPILED, Comparison, batches
from tests.support import jdk, vm

# Name: the file under jitvm/jit, the right text, and the wrong one.
BUGS = {
    "a hoisted range check is off by one": (
        "loops/predication.py",
        """large - small - int(relation[-1] == "t")""",
        "large - small",
    ),
    "different references never alias": (
        "simplify/memory.py",
        "base is not other_base and are_distinct(base, other_base)",
        "base is not other_base",
    ),
    "a merge keeps what one path knows of memory": (
        "simplify/memory.py",
        "other.get(at) is held",
        "at in other",
    ),
    "a load is hoisted over a store": (
        "loops/hoisting.py",
        "return not loop.may_change(node)",
        "return True",
    ),
    "a virtual object takes its fields from one path": (
        "passes/escape/merges.py",
        "else self._new_phi(block, _reals(paths, row))",
        """else self._new_phi(block, _reals(paths, row)) if row[0].op != "const" else row[0]""",
    ),
}
_MOST_PROGRAMS = 300


def with_bug(jitvm, folder, file, right, wrong):
    shutil.copytree(vm.REPOSITORY / "jitvm", folder / "jitvm")
    path = folder / "jitvm/jit" / file
    path.write_text(path.read_text().replace(right, wrong))
    return replace(jitvm, env={**jitvm.env, "PYTHONPATH": folder})


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cache", default=jdk.store() / "fuzzing", help="jitvm's cache folder")
    jitvm = vm.jitvm_vm(parser.parse_args().cache)
    vm.warm_up(jitvm)
    missed = 0
    for name, bug in BUGS.items():
        with tempfile.TemporaryDirectory() as folder:
            comparison = Comparison(with_bug(jitvm, Path(folder), *bug), [COMPILED])
            runs = map(comparison.of_seeds, batches(range(_MOST_PROGRAMS), 25))
            found = next(
                (pair for pair in chain.from_iterable(runs) if pair[1].is_difference), None
            )
        missed += found is None
        verdict = f"found by seed {found[0]}, as {found[1].kind}" if found else "MISSED"
        print(f"{name}: {verdict}", flush=True)
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
