"""Compares verdicts on randomly damaged class files with HotSpot's.

    python -m tests.classfile.fuzz [--count N] [--seed N] [--vm COMMAND] [JAR ...]

The files to damage come from the conformance programs, the verifier's test cases and any jars.
Without --vm the verdicts are those of `jitvm.classfile` alone, with no VM around it.
"""

import argparse
import random
import shlex
import sys
from pathlib import Path

from jitvm.classfile.instructions import decode
from jitvm.classfile.opcodes import LENGTHS
from jitvm.classfile.reader import ClassFile
from tests.classfile.verdicts import ACCEPTED, Library, error_class, read_jars, vm_verdicts
from tests.classfile.verifier_cases import CASES
from tests.support.jars import class_files
from tests.support.jdk import compile_java, jdk_home
from tests.support.vm import Vm, hotspot_vm

REQUIRED_AGREEMENT = 0.995
LARGEST_ORIGINAL = 20_000

_CONFORMANCE = Path(__file__).parents[1] / "conformance"


def conformance_classes():
    return class_files(compile_java(sorted(_CONFORMANCE.glob("core/*.java"))))


def _change(rng, data, at):
    data[at] = rng.choice(
        (
            rng.randrange(256),
            data[at] ^ 1 << rng.randrange(8),
            (data[at] + rng.choice((1, -1))) % 256,
            0,
        )
    )


def _anywhere(rng, data, file):
    _change(rng, data, rng.randrange(len(data)))


def _after_pool(rng, data, file):
    _change(rng, data, rng.randrange(file.pool.end, len(data)))


def _pool_entry(rng, data, file):
    _change(rng, data, rng.choice(file.pool.offsets) + rng.randrange(5))


def _flags(rng, data, file):
    places = [file.pool.end] + [
        member.attributes_at - 6 for member in (*file.fields, *file.methods)
    ]
    data[rng.choice(places) + rng.randrange(2)] ^= 1 << rng.randrange(8)


def _version(rng, data, file):
    data[7] = rng.randrange(44, 71)


def _some_method(rng, file):
    methods = [method for method in file.methods if method.code]
    return rng.choices(methods, [len(m.code.bytecode) for m in methods])[0] if methods else None


def _code_byte(rng, data, file):
    if method := _some_method(rng, file):
        _change(rng, data, rng.randrange(method.locate("Code")[0], method.code.attributes_at))


def _opcode(rng, data, file):
    """Replaces an opcode by one of the same length, so that the damage is to types alone."""
    if method := _some_method(rng, file):
        instruction = rng.choice(decode(method.code.bytecode))
        alike = [opcode for opcode, length in enumerate(LENGTHS) if length == instruction.length]
        near = [opcode for opcode in alike if abs(opcode - instruction.opcode) <= 5]
        data[method.locate("Code")[0] + 8 + instruction.bci] = rng.choice(
            rng.choice((alike, near)) or [0]
        )


def _stack_map(rng, data, file):
    if method := _some_method(rng, file):
        start, length = method.code.locate("StackMapTable")
        if length:
            _change(rng, data, start + rng.randrange(length))


_DAMAGE = (_anywhere, _after_pool, _pool_entry, _flags, _version, _code_byte, _opcode, _stack_map)
_WEIGHTS = (3, 3, 2, 1, 1, 4, 5, 2)


def damage(rng, original):
    file = ClassFile(original)
    data = bytearray(original)
    if file.major > 50 and not file.bootstrap_methods and rng.random() < 0.3:
        data[7] = rng.choice((46, 49, 50))  # so that inference gets its share
    while True:
        for change in rng.choices(_DAMAGE, _WEIGHTS, k=rng.choice((1, 1, 1, 2, 3))):
            change(rng, data, file)
        if data != original:
            return bytes(data[: rng.randrange(len(data))] if rng.random() < 0.01 else data)


def damaged_classes(entries, count, seed):
    rng = random.Random(seed)
    compiled = [data for _, data in sorted(entries.items()) if len(data) <= LARGEST_ORIGINAL]
    assembled = [data for _, data, refusal in CASES if refusal is None]
    return [
        damage(rng, rng.choice(assembled if rng.random() < 0.15 else compiled))
        for _ in range(count)
    ]


def disagreements(ours, theirs):
    """The numbers of the cases that only one side accepts."""
    pairs = enumerate(zip(ours, theirs, strict=True))
    return [number for number, (a, b) in pairs if (a == ACCEPTED) != (b == ACCEPTED)]


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("jars", nargs="*", type=Path)
    parser.add_argument("--count", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--vm", help="a java-like command whose verdicts are to be judged")
    parser.add_argument("--save", type=Path, help="a folder for the files on which they disagree")
    parser.add_argument("--errors", action="store_true", help="also list differing error classes")
    options = parser.parse_args()

    entries = conformance_classes() | read_jars(options.jars)
    classes = damaged_classes(entries, options.count, options.seed)
    theirs = vm_verdicts(hotspot_vm(), classes, entries)
    if options.vm:
        vm = Vm(tuple(shlex.split(options.vm)), {"JAVA_HOME": jdk_home()})
        ours = vm_verdicts(vm, classes, entries)
    else:
        ours = list(map(Library(entries).verdict, classes))

    different = disagreements(ours, theirs)
    other_error = [n for n in range(len(classes)) if error_class(ours[n]) != error_class(theirs[n])]
    for number in other_error if options.errors else different:
        print(
            f"case {number}\n  ours:    {ours[number][:300]!a}\n  HotSpot: {theirs[number][:300]!a}"
        )
        if options.save:
            options.save.mkdir(parents=True, exist_ok=True)
            (options.save / f"{number}.class").write_bytes(classes[number])
    same_error = 1 - len(other_error) / len(classes)
    agreement = 1 - len(different) / len(classes)
    print(f"{len(classes)} files, of which HotSpot accepts {theirs.count(ACCEPTED)}")
    print(f"same verdict: {agreement:.2%}; same error class: {same_error:.2%}")
    return 0 if agreement >= REQUIRED_AGREEMENT else 1


if __name__ == "__main__":
    sys.exit(main())
