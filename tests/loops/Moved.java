import java.util.Arrays;

/** What may fault must stay below the test that makes it safe, even where it has no check left. */
public class Moved {
    static final int FAR = 2_000_000_000;
    static final long[] TABLE = new long[16];
    static final int[][] ROWS = new int[16][3];

    /** The inner loop is unrolled, and only its counter knew that `first` is positive. */
    static double nestDivides(double[] x, int k, int first, int end) {
        double sum = 0;
        for (int i = 0; i < x.length; i++) {
            if (first > 0) for (int j = first; j < end; j++) sum += x[i] * (k / j);
            sum += i;
        }
        return sum;
    }

    /** The same for an index. */
    static long nestLoads(int[] a, int first) {
        long sum = 0;
        for (int i = 0; i < a.length; i++) {
            if (first >= 0 && first < 16) {
                int at = first;
                for (int j = 0; j < 3; j++, at = at * 5 + 1 & 15) sum += TABLE[at] * a[i];
            }
            sum += i;
        }
        return sum;
    }

    /** Lanes that skip the inner loop leave it with an index that it never has. */
    static void nestSkipped(int[] a, long[] out, int turns) {
        for (int i = 0; i < a.length; i++) {
            int at = a[i];
            if (at >= 0 && at < 16) {
                for (int j = 0; j < turns; j++) at = at * 5 + 1 & 15;
                out[i] = TABLE[at];
            }
        }
    }

    /** The same, where the check is replaced by one before the loop. */
    static void nestClamped(int[] a, long[] table, long[] out, int turns) {
        for (int i = 0; i < a.length; i++) {
            int at = a[i];
            if (at >= 0) {
                for (int j = 0; j < turns; j++) at = at * 5 + 1 & 255;
                out[i] += table[Math.min(at, table.length - 1)];
            }
        }
    }

    /** A lane whose inner loop is empty may have no row. */
    static void nestOfLengths(int[][] rows, int[] turns, int[] out) {
        for (int i = 0; i < out.length; i++) {
            int[] row = rows[i];
            int x = i, n = turns[i];
            for (int j = 0; j < n; j++) {
                if (row == null) break;
                x = x * 3 + row.length;
            }
            out[i] = x;
        }
    }

    /** Only the `break` keeps a count that some iterations raise below 16. */
    static int nestCounts(int[] a) {
        int sum = 0, count = 0, i = 0;
        while (i < a.length) {
            sum += ROWS[count].length;
            if (a[i++] == 0) continue;
            if (count >= 15) break;
            count++;
        }
        return sum;
    }

    /** The class of `target` is known before the test that makes it an array's. */
    static int nestStores(Object target, Object value, int n) {
        int others = 0;
        if (target == null || value == null || target instanceof String) return -1;
        for (int i = 0; i < n; i++) {
            if (target instanceof Object[] array) array[i & 1] = value;
            else others++;
        }
        return others;
    }

    /** A box that is never allocated is compared with the cache's. */
    static int nestOfBoxes(int x, Integer other, int n) {
        int same = 0;
        for (int i = 0; i < n; i++) {
            if (x + 128 >= 0 && x + 128 < 256 && Integer.valueOf(x) == other) same += i;
            same++;
        }
        return same;
    }

    /** The distance between the two elements wraps around before the counter's limit. */
    static void nestOfMany(int[] a, int at, long most) {
        int j = 0;
        for (long turn = 0; turn < most; turn++) {
            a[at] += 3;
            if (j >= 12) break;
            if ((j & 7) == 5) a[j] = 100;
            j++;
        }
    }

    /** Where the store has once failed, a branch checks it, and the load becomes `value`. */
    static int nestForwards(String[] words, Object value, boolean isWord) {
        Object[] objects = words;
        int sum = 0;
        for (int i = 0; i < 20; i++) {
            if (isWord) {
                objects[0] = value;
                sum += words[0].length();
            }
            sum += i;
        }
        return sum;
    }

    /** The objects are checked when their fields are packed, where `model` may be null. */
    static double nestOfKinds(Moved[] all, Moved model) {
        double sum = 0;
        for (int i = 0; i < all.length; i++) {
            for (int j = 0; j < i; j++) {
                Moved one = all[j];
                if (model != null && one.getClass() != model.getClass()) return -1;
                sum += one.weight * i;
            }
        }
        return sum;
    }

    /** Each way into the loop has checked the same object, which is never allocated. */
    static int nestOfOneObject(int[] a, int n) {
        Moved[] holder = {new Moved()};
        fence = n;
        Moved first = holder[0], moved = first;
        int sum = 0;
        for (int i = 0; i < n; i++) {
            sum += moved.place + first.place + a[i];
            moved = first;
        }
        return sum;
    }

    static volatile int fence;
    int place;
    double weight = 1;

    /** Once the field is in a register, its test looks like the one that counts the loop. */
    int nestOfTwoCounters(int[] a, int end, int step, int n) {
        int sum = 0;
        for (int i = 0; place < end && i < n; i++) {
            place += step;
            sum += a[i];
        }
        return sum;
    }

    public static void main(String[] args) {
        int[] a = new int[64], turns = new int[64], ints = new int[64];
        long[] out = new long[64];
        double[] x = new double[64];
        int[][] rows = new int[64][2];
        Object[] targets = {new String[2], new Object[2], new CharSequence[2], 5, 6L, "", 2.0};
        Arrays.setAll(TABLE, i -> i * i);
        Arrays.setAll(x, i -> i);
        Arrays.setAll(turns, i -> i == 9 ? 0 : 5 + i % 7);
        rows[9] = null;
        Moved moved = new Moved();
        Moved[] all = new Moved[40];
        Arrays.setAll(all, i -> new Moved());
        long total = 0;
        try {
            nestForwards(new String[1], 1, true);
        } catch (ArrayStoreException e) {
            total++;
        }
        for (int round = 0; round < 400; round++) {
            boolean isOdd = round % 3 == 2;
            for (int i = 0; i < a.length; i++) a[i] = (i * 7 + round) % 19;
            total += nestDivides(x, round, isOdd ? 0 : 2, 5);
            total += nestLoads(a, isOdd ? -FAR : round & 15);
            total += nestStores(targets[round % 7], "text", 20);
            total += nestOfBoxes(isOdd ? -FAR : round % 2, 1, 20);
            total += nestForwards(new String[1], isOdd ? (Object) (-FAR + round) : "text", !isOdd);
            total += nestOfKinds(all, isOdd ? null : moved) + nestOfOneObject(a, 20);
            moved.place = round < 300 ? 0 : Integer.MIN_VALUE + 20;
            total += moved.nestOfTwoCounters(a, 1000, round < 300 ? 1 : -1, 60);
            a[round & 63] = isOdd ? -FAR : FAR;
            nestSkipped(a, out, 9);
            nestClamped(a, TABLE, out, 9);
            nestOfLengths(rows, turns, ints);
            nestOfMany(ints, 5, Long.MAX_VALUE);
            for (int i = 0; i < a.length; i++) a[i] = i < 30 + round % 8 ? i % 9 / 8 : 1;
            total = total * 31 + nestCounts(a) + Arrays.hashCode(ints) + Arrays.hashCode(out);
        }
        System.out.println(total);
    }
}
