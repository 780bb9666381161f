"""A polynomial is congruent to the Java expression that it came from, and its tests are exact."""

from hypothesis import given, settings
from hypothesis import strategies as st

from jitvm.jit.ir.graph import Graph, Node
from jitvm.jit.loops.polynomials import Poly, expand
from jitvm.jit.loops.writer import Writer
from jitvm.jit.simplify import numbers

EDGES = st.sampled_from([0, 1, -1, 2, 31, 1 << 16, (1 << 31) - 1, -(1 << 31), 46341])
INTS = EDGES | st.integers(-(1 << 31), (1 << 31) - 1)
TREES = st.recursive(
    st.sampled_from("abc") | EDGES,
    lambda inner: st.tuples(st.sampled_from(["add", "sub", "mul", "shl", "xor"]), inner, inner),
    max_leaves=8,
)
seeded = settings(derandomize=True, deadline=None, max_examples=300)


def built(tree, values):
    graph = Graph(None)
    writer = Writer(graph, graph.entry, None)
    names = {
        n: graph.entry.append(Node("parameter", "I", [], v))
        for n, v in zip("abc", values, strict=True)
    }

    def node(part):
        if isinstance(part, tuple):
            return writer.operate(part[0], node(part[1]), node(part[2]))
        return names.get(part) or graph.const("I", part)

    return writer, node(tree)


def value_of(node):
    if node.op in ("const", "parameter"):
        return node.attr
    values = list(map(value_of, node.inputs))
    if node.op == "convert":
        return numbers.wrap(node.type, values[0])
    if node.op == "compare":
        return numbers.holds(node.attr, node.inputs[0].type, *values)
    return all(values) if node.type == "Z" else numbers.evaluate(node.op, node.type, *values)


def exact(poly):
    return poly.substitute({atom: Poly.of(value_of(atom)) for atom in poly.atoms()}).constant


@seeded
@given(TREES, st.tuples(INTS, INTS, INTS))
def test_expanding_and_writing_keep_the_value(tree, values):
    writer, node = built(tree, values)
    poly = expand(node, lambda _: True)
    assert (
        numbers.wrap("I", exact(poly)) == value_of(node) == value_of(writer.polynomial(poly, "I"))
    )
    low, high = poly.bounds()
    assert low <= exact(poly) <= high


@seeded
@given(TREES, st.tuples(INTS, INTS, INTS))
def test_overflow_never_makes_a_negative_polynomial_pass(tree, values):
    writer, node = built(tree, values)
    poly = expand(node, lambda _: True)
    passes = value_of(writer.not_negative([poly]))
    assert exact(poly) >= 0 or not passes
    assert passes or exact(poly) < 0 or poly.fits("J")


def test_substituting_keeps_a_term_that_an_earlier_one_has_turned_into():
    a, b = (Node("parameter", "I", [], index) for index in range(2))
    swapped = (Poly.of(a) * 2 + Poly.of(b) * 3).substitute({a: Poly.of(b), b: Poly.of(a)})
    assert swapped == Poly.of(b) * 2 + Poly.of(a) * 3
