"""Which allocations share a test for room, and which searches prefetch."""

from types import SimpleNamespace

import pytest

from jitvm.jit.ir.graph import Graph, Node
from jitvm.jit.passes.rooms import share_rooms
from tests.support.graphs import compile_methods

MEMBERS = """
static final class Node {
    Node left, right;
    Integer key;
    int weight;
    Node(Node left, Integer key, Node right) {
        this.left = left; this.key = key; this.right = right;
    }
}
static Node tree(int low, int high) {
    int middle = (low + high) / 2;
    return low > high ? null : new Node(tree(low, middle - 1), middle, tree(middle + 1, high));
}
static final Node ROOT = tree(0, 500);
static Object sink;
static Object three() { return new Object[] {new Node(null, null, null), new int[3]}; }
static Object apart(int n) { return new Object[] {new int[n], new int[n]}; }
static Object caught() {
    try { return new Object[] {new Object()}; } catch (OutOfMemoryError e) { return null; }
}
static Node searched(Node node, int key) {
    while (node != null && node.key != key) node = key < node.key ? node.left : node.right;
    return node;
}
static Node weighed(Node node, int weight) {
    while (node.left != null && node.right != null)
        node = (weight >>= 1) % 2 == 0 ? node.left : node.right;
    return node;
}
static int leftmost(Node node) {
    int sum = 0;
    for (; node != null; node = node.left) sum += node.key;
    return sum;
}
"""
EXERCISE = "three(); apart(i); caught(); searched(ROOT, i); weighed(ROOT, i); leftmost(ROOT);"

SHARING = """
public class Sharing {
    record Pair(Object first, long[] second) {}
    static Pair make(int i, Object first) {
        return new Pair(new Pair(first, new long[] {i}), i < 0 ? null : new long[] {i, -i, 3});
    }
    public static void main(String[] args) {
        Pair kept = null;
        long sum = 0;
        for (int i = 0; i < 30_000; i++)
            kept = make(i == 29_000 ? -1 : i, i % 500 == 499 ? null : kept);
        for (; kept != null; kept = (Pair) kept.first)
            sum += kept.second == null ? 1 : kept.second[0];
        System.out.println(sum);
    }
}
"""


@pytest.fixture(scope="module")
def compiled(jitvm):
    return compile_methods(jitvm, MEMBERS, EXERCISE)


def test_neighbouring_allocations_share_one_room(compiled):
    ops = compiled["three"]["rooms"]
    assert (ops["room"], ops["new_in_room"], ops["new"], ops["new_array"]) == (1, 3, 0, 0)
    assert compiled["three"].explains("3 objects are allocated as one piece")


def test_all_headers_in_a_room_are_written_before_any_object_is_published():
    graph, klass = Graph(None), SimpleNamespace(instance_size=16)
    for _ in range(2):
        new = graph.entry.append(Node("new", "L", [], klass))
        graph.entry.append(Node("store_field", "V", [new]))
    graph.entry.finish(Node("return", "V", []))
    share_rooms(graph, SimpleNamespace(explain=lambda *_: None))
    ops = [node.op for node in graph.entry.nodes]
    assert ops == ["room", "new_in_room", "new_in_room", "store_field", "store_field"]


@pytest.mark.parametrize("name", ["apart", "caught"])
def test_no_room_spans_a_safepoint_or_hides_an_error(compiled, name):
    assert compiled[name]["rooms"]["room"] == 0


def test_objects_that_shared_a_room_survive_collections_and_exits(same_as_java):
    flags = "-XX:+Stress", "-Xbatch", "-XX:CompileThreshold=100", "-XX:CompileOnly=Sharing.*"
    same_as_java(SHARING, *flags)


def test_a_search_by_a_boxed_key_prefetches_both_children(compiled):
    assert compiled["searched"]["prefetching"]["prefetch"] == 2
    assert compiled["searched"].explains("are prefetched while key is read")


@pytest.mark.parametrize("name", ["weighed", "leftmost"])
def test_nothing_is_prefetched_without_both_a_key_and_a_choice(compiled, name):
    assert compiled[name]["prefetching"]["prefetch"] == 0
