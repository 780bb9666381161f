import java.util.Arrays;
import java.util.Objects;

/**
 * Runs the generated programs that its arguments name, and prints a checksum for each.
 *
 * <p>Calls come in phases. The first has tame inputs, so that the compiler speculates. Later ones
 * break its assumptions, and repeat for long enough that recompiled code meets them too.
 */
public final class Driver {
    private static final int PHASES = 4, CALLS = 260;
    private static final int[] EDGES = {0, 1, -1, 2, 31, 32, 64, 255, Integer.MAX_VALUE, Integer.MIN_VALUE};
    private static final double[] REAL_EDGES = {0.0, -0.0, Double.NaN, 1 / 0.0, -1 / 0.0, 1e300, 4.9e-324, 3e9};

    private static final long[] LONG_EDGES = {0, -1, 1L << 31, 1L << 32, (1L << 53) + 1, Long.MAX_VALUE, Long.MIN_VALUE};
    private static final String[] WORDS = {"the usual text", "", "k3", "caf\u00e9 au lait", "\u03b1\u03b2\u03b3 and more"};

    private long state, hash;
    private int phase;

    public static void main(String[] names) throws Exception {
        for (String name : names) {
            Driver driver = new Driver();
            Program program = (Program) Class.forName(name).getDeclaredConstructor().newInstance();
            for (; driver.phase < PHASES; driver.phase++) {
                for (int call = 0; call < CALLS; call++) driver.call(program);
            }
            System.out.println(name + " " + driver.hash);
        }
    }

    private int next(int bound) {
        state = state * 6364136223846793005L + 1442695040888963407L;
        return (int) ((state >>> 33) % bound);
    }

    private boolean odd() {
        return phase > 0 && next(phase == 1 ? 200 : 24) == 0;
    }

    private int number() {
        return odd() ? EDGES[next(EDGES.length)] : 1 + next(12);
    }

    private long wide() {
        return odd() ? LONG_EDGES[next(LONG_EDGES.length)] : number() * 0x1_0000_0001L;
    }

    private double real() {
        return odd() && odd() ? REAL_EDGES[next(REAL_EDGES.length)] : next(2000) / 7.0 - 100;
    }

    private int length(int usual) {
        return odd() ? next(usual + 1) : usual;
    }

    private int[] ints(int size) {
        int[] values = new int[length(size)];
        for (int i = 0; i < values.length; i++) values[i] = odd() && odd() ? number() : next(size);
        return values;
    }

    private double[] reals(int size) {
        double[] values = new double[length(size)];
        for (int i = 0; i < values.length; i++) values[i] = real();
        return values;
    }

    private double[][] matrix(int size) {
        double[][] rows = new double[length(size)][];
        boolean regular = !odd();
        for (int i = 0; i < rows.length; i++) {
            int tame = phase;
            if (regular) phase = 0;
            rows[i] = odd() ? (next(2) == 0 ? null : rows[next(i + 1)]) : reals(size);
            phase = tame;
        }
        return rows;
    }

    private Program.Shape shape() {
        int kind = next(phase == 0 ? 2 : phase + 2);
        if (kind == 4) return odd() ? null : new Program.Late();
        return kind == 0 ? new Program.Adder() : kind == 1 ? new Program.Mixer() : kind == 2 ? new Program.Picky() : x -> x * 3;
    }

    private void call(Program program) {
        int n = 1 + next(next(4) == 0 ? 21 : 9), size = 2 * n + 14;
        int[] xs = ints(size), ys = odd() ? xs : odd() ? null : ints(size);
        double[] us = reals(size), vs = odd() ? us : reals(size);
        double[][] m = matrix(n + 3), w = odd() ? m : matrix(n + 3);
        if (odd() && m.length > 0 && w.length > 0) w[next(w.length)] = m[next(m.length)];
        if (odd() && m.length > 0) m[next(m.length)] = us;
        byte[] bs = new byte[length(size)];
        Program.Box[] boxes = new Program.Box[length(n + 3)];
        for (int i = 0; i < boxes.length; i++) {
            boxes[i] = odd() && odd() ? boxes[next(i + 1)] : new Program.Box(number(), real());
        }
        Program.Box p = new Program.Box(number(), real()), q = odd() ? p : odd() ? null : new Program.Box(number(), real());
        Program.escaped = null;
        program.kept = null;
        program.depth = 0;
        program.axes = odd() ? next(6) : 3;
        Arrays.fill(program.table, 0);
        if (program.usesCrowd) program.fillCrowd(odd() ? next(program.crowd.length) : -1);
        program.text = WORDS[odd() ? next(WORDS.length) : 0];
        try {
            add(program.run(odd() ? n - next(2 * n) : n, number(), number(), wide(), real(),
                    xs, ys, us, vs, bs, m, w, boxes, p, q, shape()));
        } catch (RuntimeException e) {
            add(e.getClass().getName().hashCode());
            if (e instanceof IndexOutOfBoundsException) add(e.getMessage().hashCode());
        }
        add(Arrays.deepHashCode(new Object[] {xs, ys, us, vs, bs, m, w, boxes, p, q, Program.escaped}));
        add(program.count);
        add(Arrays.hashCode(program.table));
        if (program.usesCrowd) add(Arrays.hashCode(program.crowd));
        add(program.text.hashCode());
        add(Objects.hashCode(program.kept));
        add(Thread.holdsLock(p) ? 1 : 0);
    }

    private void add(long value) {
        hash = (hash + value) * 0x9E3779B97F4A7C15L;
        hash ^= hash >>> 29;
    }
}

abstract class Program {
    static Box escaped;
    int count;
    String text;
    Object kept;

    // For the idioms.
    static final long[] CONSTANTS = new long[16];
    static final int[][] ROWS = new int[16][], RAGGED = new int[16][];
    static {
        Arrays.setAll(CONSTANTS, i -> i * i);
        Arrays.setAll(ROWS, int[]::new);
        Arrays.setAll(RAGGED, i -> i % 5 == 4 ? null : ROWS[i]);
    }
    final int[] table = new int[16];
    final Box[] crowd = new Box[14];
    final Tree tree = Tree.of(0, 15);
    int depth, axes, dice;
    boolean usesCrowd;
    private volatile int touched;

    Program() { fillCrowd(-1); }

    /** One place holds its own box, another's, or null. */
    void fillCrowd(int other) {
        for (int i = 0; i < crowd.length; i++) crowd[i] = new Box(i, i / 3.0);
        if (other >= 0) crowd[5] = other == 5 ? null : crowd[other];
    }

    final int roll() { return (dice = dice * 1103515245 + 12345) >>> 16; }

    /** Makes compiled code read all fields again, and at times changes a final one. */
    final void touch(int x) {
        touched = x;
        if (x == 64) replaceTable();
    }

    private void replaceTable() {
        try {
            var field = Program.class.getDeclaredField("table");
            field.setAccessible(true);
            field.set(this, Arrays.copyOf(table, 31 - table.length));
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    record Tree(Box key, Tree left, Tree right) {
        static Tree of(int low, int high) {
            int middle = (low + high) / 2;
            return low == high ? null : new Tree(new Box(middle, low), of(low, middle), of(middle + 1, high));
        }
    }

    abstract long run(int n, int a, int b, long c, double d, int[] xs, int[] ys, double[] us, double[] vs, byte[] bs,
            double[][] m, double[][] w, Box[] boxes, Box p, Box q, Shape s);

    static final class Box {
        int i;
        double x, y;
        final int first;
        Box next;

        Box(int i, double x) {
            this.i = first = i;
            this.x = x;
        }

        Box plus(Box other) { return new Box(i + other.i, x + other.x); }
        synchronized int bump() { return ++i; }
        int hash(int depth) {
            int own = i * 31 + first + Double.hashCode(x) * 7 + Double.hashCode(y);
            return next == null || depth == 0 ? own : own * 13 + next.hash(depth - 1);
        }
        @Override public int hashCode() { return hash(3); }
    }

    record Pair(int left, long right) {
        Pair turned() { return new Pair((int) right, left); }
        @Override public int hashCode() { return left * 31 + Long.hashCode(right); }
    }

    interface Shape { int apply(int x); }
    static class Adder implements Shape { public int apply(int x) { return x + 1; } }
    static final class Mixer extends Adder { @Override public int apply(int x) { return super.apply(x) ^ 5; } }
    static final class Picky implements Shape {
        public int apply(int x) {
            if (x % 7 == 3) throw new IllegalStateException();
            return x >> 1;
        }
    }
    static final class Late extends Adder {
        static final int OFFSET = Integer.parseInt("2");
        @Override public int apply(int x) { return x - OFFSET; }
    }
}
