"""Unpredictable branches around stores, and those of searches, go away; no result changes."""

import pytest

from tests.support.graphs import compile_methods

MEMBERS = """
static final class Tree { int key; long hits; Tree left, right; Object tag; }
static final Random dice = new Random(3);
static Object last;
static int[] numbers(int count) { return dice.ints(count, 0, 100).toArray(); }
static Tree tree(int low, int high) {
    if (low > high) return null;
    Tree tree = new Tree();
    tree.key = low + high >>> 1;
    tree.left = tree(low, tree.key - 1);
    tree.right = tree(tree.key + 1, high);
    return tree;
}
static final Tree ROOT = tree(0, 254);
static int filter(int[] from, int[] to) {
    int count = 0;
    for (int x : from) if (x < 50) to[count++] = x;
    return count;
}
static int partition(int[] a) {
    int i = 0;
    for (int j = 0; j < a.length; j++) if (a[j] < 50) { int t = a[i]; a[i++] = a[j]; a[j] = t; }
    return i;
}
static void merge(int x, int y, byte[] to, int i) {
    if (x < y) to[i] = (byte) (x * 7); else to[i + 1] = (byte) y;
}
static void mark(int x, Tree tree, Object tag) {
    if (x < 50) { tree.tag = tag; tree.hits += x; } else { last = tag; tree.hits--; }
}
static int reread(int x, int[] a, int i, int j) {
    if (x < 50) { a[i] = x; x = a[j] + 1; }
    return x;
}
static int chase(int x, int[] a, int i, int j) {
    if (x < 50) { a[i] = x & 1; x = a[a[j]]; }
    return x;
}
static void visit(boolean[] seen, int[] next) { if (!seen[next[0]]) seen[next[0]] = true; }
static void sweep(int[] a) {
    for (int j = 1; j < a.length; j++) {
        if (a[j - 1] > a[j]) { int t = a[j]; a[j] = a[j - 1]; a[j - 1] = t; }
    }
}
static Tree search(int key) {
    for (Tree tree = ROOT; tree != null; ) {
        if (key < tree.key) tree = tree.left;
        else if (key > tree.key) tree = tree.right;
        else return tree;
    }
    return null;
}
static long all(int i, boolean tame) {
    int[] a = numbers(20), to = new int[tame ? 20 : 10], small = {1, 0, tame ? 2 : 7};
    byte[] bytes = new byte[3];
    long sum = 0;
    try {
        merge(a[0], a[1], bytes, tame ? i & 1 : i % 3);
        sum += reread(a[2], small, i & 1, i >> 1 & 1);
        small[0] = small[1] = 1;
        sum += chase(a[3], small, i % 3, i / 3 % 3);
        visit(new boolean[] {true, false}, new int[] {a[5] & 1});
        int[] many = numbers(70);
        for (int j = 0; j < many.length; j++) many[j] += 20 * j;
        sweep(many);
        sum += Arrays.hashCode(many);
        mark(a[4], ROOT, new int[] {i});
        sum += search(dice.nextInt(tame ? 255 : 300)).key + filter(a, to) + partition(a);
    } catch (RuntimeException e) {
        sum += e.getClass().getName().length();
    }
    for (Object tag : new Object[] {last, ROOT.tag}) if (tag instanceof int[] one) sum += one[0];
    return sum + ROOT.hits + Arrays.deepHashCode(new Object[] {a, to, small, bytes});
}
"""


@pytest.fixture(scope="module")
def compiled(jitvm):
    return compile_methods(jitvm, MEMBERS, "all(i, true);")


@pytest.mark.parametrize(
    ("name", "elements", "fields"),
    [("filter", 1, 0), ("partition", 2, 0), ("mark", 0, 4), ("reread", 1, 0), ("merge", 0, 0)],
)
def test_stores_are_diverted_or_shared(compiled, name, elements, fields):
    before, after = compiled[name]["strips"], compiled[name]["diverting"]
    assert after["branch"] < before["branch"]
    assert (after["store_element_if"], after["store_field_if"]) == (elements, fields)


@pytest.mark.parametrize("name", ["chase", "visit"])
def test_a_check_after_a_store_or_a_slow_test_keeps_the_branch(compiled, name):
    assert compiled[name]["diverting"]["branch"] == 1


def test_no_lane_of_a_vectorised_loop_branches_around_its_store(compiled):
    stage = compiled["sweep"]["diverting"]
    assert stage["store_element_if"] > 0
    assert stage["branch"] < 8


def test_a_search_selects_its_next_node(compiled):
    assert compiled["search"].explains("rare third case")
    assert compiled["search"]["branches"]["select"] == 1


@pytest.mark.parametrize("flags", [(), ("-XX:+Stress",)])
def test_results_stay_the_same_when_early_checks_fail(same_as_java, flags):
    source = f"""
    import java.util.*;
    public class Main {{
        {MEMBERS}
        public static void main(String[] args) {{
            long sum = 0;
            for (int i = 0; i < 1500; i++) sum = sum * 31 + all(i, i < 1000);
            System.out.println(sum);
        }}
    }}
    """
    same_as_java(source, "-Xbatch", "-XX:CompileThreshold=300", "-XX:CompileOnly=Main.*", *flags)
