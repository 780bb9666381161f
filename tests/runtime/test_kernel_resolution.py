"""The kernel's resolution gives what Python's gives, or nothing.

As a script this is jitvm, which at its exit compares the two for every instruction of every
class, whether it has run or not.
"""

import json
import os
import sys
import threading
from collections import Counter
from dataclasses import replace

from jitvm.bytecode.analysis import notable_instructions
from jitvm.cli.main import main
from jitvm.natives import launch
from jitvm.runtime import resolution
from jitvm.runtime.answers import resolved

PROGRAM = """
import java.util.*;

public class Nest {
    private static class Inner extends ArrayList<String> {
        private int hidden = 1;
        @Override public int size() { return super.size() + modCount; }
    }
    public static void main(String[] args) {
        Inner inner = new Inner();
        List<String> list = inner;
        list.add(String.valueOf(inner.hidden + inner.size()));
    }
}
"""


def _outcomes(t, method):
    for instruction in notable_instructions(method.member.code.bytecode):
        name, index = instruction.mnemonic, (*instruction.operands, 0)[0]
        if name.startswith("invoke"):
            call = resolved.call_of(method, instruction, ahead=True)
            how = name.removeprefix("invoke")
            real = call and resolution.resolve_call(t, method, index, how, instruction.bci)
            yield call and all(getattr(real, s) == getattr(call, s) for s in call.__slots__)
        elif name.startswith(("get", "put")):
            field = resolved.field_of(method, instruction, ahead=True)
            yield field and field is resolution.resolve_field(t, method, index, name)
        elif name in ("new", "checkcast", "anewarray"):
            named = resolved.class_at(method.holder, index, ahead=True)
            yield named and named is resolution._class_at(t, method.holder, index)


def _report(vm, status):
    (t,) = (t for t in list(vm.threads.values()) if t.task_id == threading.get_native_id())
    counts = Counter(
        f"{cls.loader.role} {outcome}"
        for cls in list(vm.classes.values())
        for method in cls.methods
        if method.member.code
        for outcome in _outcomes(t, method)
    )
    print(json.dumps(counts), flush=True)
    os._exit(status)


def test_it_agrees_with_python(jitvm):
    driver = replace(jitvm, command=(sys.executable, "-P", __file__))
    counts = Counter(json.loads(driver.run_source(PROGRAM, "-Xint", "-Xshare:off").expect().out))
    assert counts["boot False"] == counts["app False"] == counts["app None"] == 0
    assert counts["boot True"] > 10_000
    assert counts["app True"] >= 10


if __name__ == "__main__":
    launch.halt = _report
    main()
