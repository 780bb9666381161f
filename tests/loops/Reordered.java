import java.util.Arrays;

/** Stores that are put off or merged must not change what a place holds when it is read. */
public class Reordered {
    /** The running total is read back through an index that may or may not be its own. */
    static void nestOfTotals(int[] a, int[] totals, int[] picks, int[] out) {
        int sum = 0;
        for (int i = 0; i < a.length; i++) {
            sum += a[i];
            totals[0] = sum;
            out[i] = totals[picks[i]];
        }
    }

    /** Two iterations of the inner loop update each element. */
    static void nestOfHalves(int[] a, int[] out) {
        for (int i = 0; i < a.length; i++) {
            for (int j = 0; j < out.length; j++) out[j >> 1] = out[j >> 1] * 3 + (i ^ j);
        }
    }

    /** Each iteration of the middle loop updates all elements. */
    static void nestOfSweeps(int n, int[] out) {
        for (int i = 0; i < n; i++) {
            for (int k = 0; k < 5; k++) {
                for (int j = 0; j < out.length; j++) out[j] = out[j] * 3 + (i * k ^ j);
            }
        }
    }

    /** The same, where the copies update different elements. */
    static void nestOfWindows(int n, int[] out) {
        for (int i = 0; i < n; i++) {
            for (int k = 0; k < 5; k++) {
                for (int j = 0; j < n; j++) out[j - i + n] = out[j - i + n] * 3 + (i * k ^ j);
            }
        }
    }

    /** Some rows are the same array. */
    static void nestOfRows(int n, int[][] rows) {
        for (int i = 0; i < n; i++) {
            for (int j = 0; j < rows.length; j++) rows[j][0] = rows[j][0] * 3 + (i ^ j);
        }
    }

    public static void main(String[] args) {
        int[] a = new int[40], totals = new int[4], picks = new int[40], out = new int[40];
        int[][] rows = new int[40][1];
        rows[7] = rows[3];
        Arrays.setAll(picks, i -> i % 3);
        int[] hashes = new int[5];
        for (int round = 0; round < 60; round++) {
            a[round % 40] = round;
            nestOfTotals(a, totals, picks, out);
            hashes[0] += Arrays.hashCode(out);
            Arrays.fill(out, round);
            nestOfHalves(a, out);
            hashes[1] += Arrays.hashCode(out);
            Arrays.fill(out, round);
            nestOfSweeps(20, out);
            hashes[2] += Arrays.hashCode(out);
            nestOfRows(20, rows);
            hashes[3] += Arrays.deepHashCode(rows);
            Arrays.fill(out, round);
            nestOfWindows(20, out);
            hashes[4] += Arrays.hashCode(out);
        }
        System.out.println(Arrays.toString(hashes));
    }
}
