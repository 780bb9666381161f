"""Control flow that javac does not write, and entries into running loops."""

import struct

import pytest

from jitvm.classfile.opcodes import OPCODE
from jitvm.jit.builder import build_graph
from jitvm.jit.compilation import Compilation, NotCompilableError
from jitvm.jit.ir.analysis import loop_body
from jitvm.jit.ir.verifier import verify
from jitvm.jit.queries import Queries


def assemble(text):
    """Words are mnemonics, `label:`, `>label` for a branch's target, or one-byte operands."""
    code, labels, branches = bytearray(), {}, []
    for word in text.split():
        if word.endswith(":"):
            labels[word[:-1]] = len(code)
        elif word[0] == ">":
            branches.append((len(code), word[1:]))
            code += bytes(2)
        else:
            code.append(OPCODE[word] if word in OPCODE else int(word) & 0xFF)
    for at, label in branches:
        struct.pack_into(">h", code, at, labels[label] - at + 1)
    return bytes(code), labels


def build(text, entry=None, stack="", profile=None):
    """The graph of a static method that takes two ints and returns one."""
    bytecode, labels = assemble(text)
    flags = dict.fromkeys(("always_inlined", "never_inlined", "shared_glue"), False)
    body = {"bytecode": bytecode, "handlers": (), "caught_names": {}, "max_locals": 4, **flags}
    answers = {
        "body": body,
        "profile": profile or {},
        "sites": {},
        "stack_kinds": stack,
        "class": {"component": None, "supertypes": [], "fields": [], "is_interface": False},
    }
    queries = Queries(lambda questions: [answers[question[0]] for question in questions])
    method = queries.method((("app:T#", "m", "(II)I"), 0x8, len(bytecode)))
    graph = build_graph(Compilation(queries), method, labels.get(entry))
    verify(graph)
    return graph


def loops(graph):
    return [loop_body(block) for block in graph.blocks if block.is_loop_header]


NEST = """
outer: iload_0 ifle >done iload_1 istore_2
inner: iload_2 ifle >next iinc 2 -1 goto >inner
next:  iinc 0 -1 goto >outer
done:  iload_1 ireturn
"""


def test_a_loop_with_two_entries_becomes_one_with_one():
    graph = build("iload_0 ifeq >b a: iinc 1 -1 b: iinc 1 -2 iload_1 ifgt >a iload_1 ireturn")
    assert len(loops(graph)) == 1


def test_a_nest_that_is_entered_in_its_inner_loop_keeps_its_shape():
    rest_of_inner, outer, inner = loops(build(NEST, "inner"))
    assert set(inner) < set(outer)
    assert not set(rest_of_inner) & set(outer)


@pytest.mark.parametrize(("invocations", "is_reached"), [(1, False), (2, True)])
def test_what_follows_a_loop_that_ended_in_compiled_code_is_not_cold(invocations, is_reached):
    text = "a: iload_0 ifle >b iinc 0 -1 goto >a b: iload_1 ireturn"
    profile = {"invocations": invocations, "branches": {1: (0, 50_000, 0), 7: (50_000, 0, 0)}}
    (last,) = (block for block in build(text, profile=profile).blocks if block.end.op == "return")
    assert (last.frequency > 0.5) == is_reached


def test_only_live_locals_are_read_from_a_running_frame():
    read = {node.attr for node in build(NEST, "outer").entry.nodes if node.op == "osr_local"}
    assert read == {0, 1}


def test_a_loop_inside_an_expression_takes_the_operands_along():
    graph = build("iload_1 a: iinc 0 -1 iload_0 ifgt >a ireturn", "a", stack="I")
    assert [node.attr for node in graph.entry.nodes if node.op == "osr_operand"] == [0]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("jsr >s iload_0 ireturn s: astore_2 ret 2", "jsr"),
        ("nop " * 8000 + "iload_0 ireturn", "more than 8000 bytes"),
    ],
    ids=["subroutine", "huge"],
)
def test_a_refusal_gives_its_reason(text, reason):
    with pytest.raises(NotCompilableError, match=reason):
        build(text)
