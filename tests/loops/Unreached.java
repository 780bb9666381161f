import java.util.Arrays;

/** Loops whose lanes must not run what the program never comes to, such as a division by zero. */
public class Unreached {
    /** A lane that has ended holds a divisor of zero. */
    static void nestOfDivisors(long[] a, long[] b, long[] longs, int[] ints) {
        for (int i = 0; i < a.length; i++) {
            long x = a[i], y = b[i];
            while (y != 0) { long rest = x % y; x = y; y = rest; }
            longs[i] = x;
        }
        for (int i = 0; i < a.length; i++) {
            int x = (int) a[i], y = (int) b[i];
            while (y != 0) { int rest = x % y; x = y; y = rest; }
            ints[i] = x;
        }
    }

    /** Only the inner loop's test keeps `m` from being zero. */
    static void nestOfRows(int[][] rows, int[] sums, int k, int m) {
        for (int i = 0; i < sums.length; i++) {
            for (int j = 0; j < m; j++) sums[i] += rows[k / m][j] * i;
        }
    }

    /** The same, where copies of the outer loop are jammed and their invariants then hoisted. */
    static void nestOfChains(double[] x, double[] totals, int k, int m) {
        for (int i = 0; i < totals.length; i++) {
            double total = totals[i];
            for (int j = 0; j < m; j++) total = total * 0.5 + x[j] * (k / m);
            totals[i] = total;
        }
    }

    /** Only the `break` keeps the counter below 20. */
    static int nestWithTwoExits(int[] a, long k, int n) {
        int sum = 0;
        for (int i = 0; i < n; i++) {
            sum += a[i] * a[i];
            if (k / (20 - i) == a[i]) return -1;
            if (i >= 19) break;
            a[i] ^= 1;
        }
        return sum;
    }

    public static void main(String[] args) {
        long[] a = new long[64], b = new long[64], longs = new long[64];
        int[] ints = new int[64], sums = new int[64];
        double[] x = new double[64], totals = new double[40];
        int[][] rows = {ints, ints.clone(), ints.clone()};
        for (int round = 0; round < 60; round++) {
            for (int i = 0; i < a.length; i++) {
                a[i] = 1000003L * i + round;
                b[i] = 977L * i + 5;
            }
            switch (args[0]) {
                case "divisors" -> nestOfDivisors(a, b, longs, ints);
                case "rows" -> {
                    ints[round] = round;
                    nestOfRows(rows, sums, 7, round < 50 ? 40 : 0);
                }
                case "chains" -> {
                    x[round] = round;
                    nestOfChains(x, totals, 99, round < 50 ? 40 : 0);
                }
                default -> {
                    ints[round] = round;
                    int k = round % 5 == 0 ? 12 : 9000, n = round % 3 == 0 ? 19 : 64;
                    for (int i = 0; i < 8; i++) sums[round] += nestWithTwoExits(ints, k, n);
                }
            }
        }
        System.out.println(Arrays.deepToString(new Object[] {longs, ints, sums, totals}));
    }
}
