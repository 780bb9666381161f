"""Hoisting, predication, carrying and polls, each on small loops."""

import pytest

from tests.support.graphs import compile_methods

MEMBERS = """
static class Box { int scale = 3, total; int[] data = new int[64]; volatile int seen; }
static final Box BOX = new Box();
static final int[] INTS = new int[4096];
static int invariant(Box box, int n) {
    int s = 0; for (int i = 0; i < n; i++) s += box.scale * i; return s;
}
static int fenced(Box box, int n) {
    int s = 0; for (int i = 0; i < n; i++) s += box.scale + box.seen; return s;
}
static void flat(int[] a, int rows, int columns) {
    for (int i = 0; i < rows; i++) for (int j = 0; j < columns; j++) a[i * columns + j] = j;
}
static void shifted(int[] a, int n) {
    for (int i = 0; i < n; i++) a[i >> -29] = i;
}
static void strided(int[] a, int from, int n, int step) {
    for (int i = from; i < n; i += step) a[i >>> 2] = i;
}
static void wide(int[] a, long n) { for (long i = n; i > 0; i -= 3) a[(int) i] = 1; }
static void tiled(int[] a, int n) {
    for (int t = 0; t < n; t += 16) for (int i = t; i < Math.min(t + 16, n); i++) a[i] = t;
}
static void indirect(int[] a, int[] at) {
    for (int i = 0; i < at.length; i++) a[at[i] & 3 | at[i]] = 0;
}
static void protectedByTest(int[] a, int n) { for (int i = 0; i < n; i++) if (i > 0) a[i] = 0; }
static void recurrence(int[] a, int n) { for (int i = 1; i < n; i++) a[i] = a[i - 1] * 3 + i; }
static void rivals(int[] a, int[] b, int n) {
    for (int i = 1; i < n; i++) { a[i] = a[i - 1] * 3; b[i] = i; }
}
static int endless(int x) { while (x != 1) x = x % 2 == 0 ? x / 2 : 3 * x + 1; return x; }
static long lengthy(int n) { long s = 1; for (int i = 0; i < n; i++) s = s * s + i; return s; }
"""
EXERCISE = """
shifted(INTS, 40);
invariant(BOX, 40); fenced(BOX, 40); flat(INTS, 9, 9); strided(INTS, 1, 300, 7); wide(INTS, 90);
tiled(INTS, 100); indirect(INTS, BOX.data); protectedByTest(INTS, 20); recurrence(INTS, 40);
rivals(INTS, BOX.data.clone(), 40); endless(27); if (i == 0) lengthy(3_000_000);
"""


@pytest.fixture(scope="module")
def compiled(jitvm):
    return compile_methods(jitvm, MEMBERS, EXERCISE)


def test_a_load_and_its_null_check_leave_the_loop(compiled):
    assert compiled["invariant"].explains("moved 1 load and 1 check")


def test_no_load_passes_a_volatile_one(compiled):
    assert compiled["fenced"].explains("moved 0 loads")


@pytest.mark.parametrize("name", ["flat", "strided", "wide", "tiled"])
def test_range_checks_are_replaced(compiled, name):
    assert compiled[name]["hoisting"]["guard:index"] == 1
    assert compiled[name]["predication"]["guard:index"] == 0


@pytest.mark.parametrize("name", ["flat", "tiled"])
def test_a_nest_is_tested_once(compiled, name):
    after = compiled[name]["predication"]
    assert (after["guard:nest range"], after["guard:range"]) == (1, 0)


@pytest.mark.parametrize("name", ["indirect", "protectedByTest"])
def test_a_check_stays_if_its_index_is_unknown_or_tested(compiled, name):
    assert compiled[name]["predication"]["guard:index"] == 1
    assert compiled[name].explains("kept 1 range check")


def test_an_index_may_be_shifted_by_a_negative_distance(compiled):
    assert compiled["shifted"]["polls"]["store_element"] >= 1


def test_a_stored_element_is_carried(compiled):
    assert compiled["recurrence"].explains("keeps 1 stored value")
    assert compiled["recurrence"]["carrying"]["guard:distinct"] == 0
    assert compiled["rivals"]["carrying"]["guard:distinct"] == 1


@pytest.mark.parametrize(("name", "polls"), [("flat", 0), ("endless", 1), ("lengthy", 1)])
def test_polls(compiled, name, polls):
    assert compiled[name]["polls"]["poll"] == polls


def test_a_long_loop_polls_between_strips(compiled):
    assert compiled["lengthy"].explains("between long strips")
