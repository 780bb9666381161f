"""A division may run where its divisor is zero, and must then give some number."""

from types import SimpleNamespace

import pytest

from jitvm.jit.ir.graph import Graph, Node
from jitvm.jit.loops.writer import Writer
from jitvm.jit.lowering.function import lower
from jitvm.machine.backend import Backend


@pytest.mark.parametrize("op", ["div", "rem"])
@pytest.mark.parametrize("type_", ["I", "I8"])
def test_llvm_finds_nothing_undefined_in_a_division_by_zero(op, type_):
    graph = Graph(SimpleNamespace(kinds="", return_type="I"))
    w, operands = Writer(graph, graph.entry, None), [graph.const("I", 7), graph.zero("I")]
    if type_ == "I":
        result = w.operate(op, *operands)
    else:
        vector = w.operate(op, *(w.emit("splat", type_, operand) for operand in operands))
        result = w.emit("extract", "I", vector, attr=0)
    graph.entry.finish(Node("return", "V", [result]))
    backend = Backend(2)
    module = backend.parse(lower(graph).text)
    backend.optimize(module, 2)
    (returned,) = (line.split()[-1] for line in str(module).splitlines() if "ret i32" in line)
    assert returned.lstrip("-").isdigit()
