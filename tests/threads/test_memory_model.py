"""Litmus tests: outcomes that the Java memory model forbids never appear in compiled code."""

import pytest

# Two threads meet before each batch, and run their halves over the same fresh cells.
HARNESS = """
public class Litmus {
    static final class Box {
        final int value;
        final int[] array;
        Box() { value = 1; array = new int[] { 1 }; }
    }
    static final class Cell { int data, a, b; volatile int x, y; Box box; }
    static void left(Cell[] cells) { for (Cell c : cells) { %s } }
    static void right(Cell[] cells) { for (Cell c : cells) { %s } }
    static final java.util.concurrent.atomic.AtomicInteger arrived =
        new java.util.concurrent.atomic.AtomicInteger();
    static void meet(int count) {
        arrived.incrementAndGet();
        for (int i = 0; arrived.get() < 2 * count; i++) if (i > 2000) Thread.yield();
    }
    static volatile Cell[] batch;
    static final int ROUNDS = 1500;
    public static void main(String[] args) throws Exception {
        Thread other = new Thread() {
            public void run() {
                for (int r = 0; r < ROUNDS; r++) { meet(2 * r + 1); right(batch); meet(2 * r + 2); }
            }
        };
        other.start();
        int forbidden = 0;
        for (int r = 0; r < ROUNDS; r++) {
            Cell[] cells = new Cell[500];
            for (int i = 0; i < cells.length; i++) cells[i] = new Cell();
            batch = cells;
            meet(2 * r + 1);
            left(cells);
            meet(2 * r + 2);
            for (Cell c : cells) if (%s) forbidden++;
        }
        System.out.println(forbidden);
    }
}
"""

CASES = {
    "message passing": (
        "c.data = 1; c.x = 1;",
        "int early = c.data; c.a = c.x; c.b = c.data | early;",
        "c.a == 1 && c.b == 0",
    ),
    "store buffering": ("c.x = 1; c.a = c.y;", "c.y = 1; c.b = c.x;", "c.a == 0 && c.b == 0"),
    "store buffering with fences": (
        "c.a = 1; java.lang.invoke.VarHandle.fullFence(); if (c.b == 0) c.x = 1;",
        "c.b = 1; java.lang.invoke.VarHandle.fullFence(); if (c.a == 0) c.y = 1;",
        "c.x == 1 && c.y == 1",
    ),
    "final fields": (
        "c.box = new Box();",
        "Box box = c.box; c.a = box == null ? 2 : box.value + box.array[0];",
        "c.a != 2",
    ),
    "monitors": ("synchronized (c) { c.data++; }", "synchronized (c) { c.data++; }", "c.data != 2"),
}


@pytest.mark.parametrize("case", CASES)
def test_the_forbidden_outcome_never_appears(run_java, case):
    run_java(HARNESS % CASES[case], "-Xbatch", "-XX:CompileThreshold=1000").expect("0\n")


def test_a_compiled_loop_sees_that_a_switch_point_was_invalidated(run_java):
    source = """
    import java.lang.invoke.*;
    public class Main {
        static final SwitchPoint POINT = new SwitchPoint();
        static final MethodHandle IS_VALID = POINT.guardWithTest(
            MethodHandles.constant(boolean.class, true),
            MethodHandles.constant(boolean.class, false));
        static void spin(long most) throws Throwable {
            for (long turn = 0; (boolean) IS_VALID.invokeExact() && turn != most; ) turn++;
        }
        public static void main(String[] args) throws Throwable {
            for (int i = 0; i < 600; i++) spin(100);
            new Thread() {
                public void run() {
                    java.util.concurrent.locks.LockSupport.parkNanos(200_000_000);
                    SwitchPoint.invalidateAll(new SwitchPoint[] {POINT});
                }
            }.start();
            spin(-1);
            System.out.println("seen");
        }
    }
    """
    flags = "-Xbatch", "-XX:CompileThreshold=1000", "-XX:CompileOnly=Main.spin"
    run_java(source, *flags).expect("seen\n")
