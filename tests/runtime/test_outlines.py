"""The kernel finds the parts of a class file where Python's reader does, whatever the damage.

As a script this starts a VM, which runs no Java code, and compares the two.
"""

import json
import os
import random
import sys
from collections import Counter
from dataclasses import replace

from jitvm.classfile.errors import ClassFileError
from jitvm.classfile.reader import ClassFile
from jitvm.runtime.options import Options
from jitvm.runtime.outlines import OutlinedFile
from jitvm.runtime.vm import VM

CLASSES = ("java/lang/Long", "java/util/Optional", "java/lang/Runnable", "java/time/Month")


def _places(read, data):
    try:
        file = read(data)
        members = [(m.name, m.descriptor, m.attributes_at) for m in (*file.fields, *file.methods)]
    except ClassFileError as error:
        return error.message
    return file.pool.offsets, members, file.attributes_at, file.end


def _damaged(rng, data):
    if rng.random() < 0.2:
        return data[: rng.randrange(len(data))]
    at = rng.randrange(len(data))
    return data[:at] + bytes([rng.choice((0, 1, 255, rng.randrange(256)))]) + data[at + 1 :]


def _compare():
    vm, rng, counts = VM(Options()), random.Random(1), Counter()
    for name in CLASSES:
        whole = vm.image.find_class(name)[1]
        for data in (whole, b"", *(_damaged(rng, whole) for _ in range(300))):
            expected = _places(ClassFile, data)
            found = _places(lambda data: OutlinedFile(vm.linking, data, None, 0).file, data)
            verdict = "refused" if isinstance(expected, str) else "read"
            counts[verdict if found == expected else "differ"] += 1
    print(json.dumps(counts), flush=True)
    os._exit(0)


def test_it_agrees_with_the_reader(jitvm):
    driver = replace(jitvm, command=(sys.executable, "-P", __file__))
    counts = json.loads(driver.run().expect().out)
    assert counts.keys() == {"read", "refused"}
    assert min(counts.values()) > 200


if __name__ == "__main__":
    _compare()
