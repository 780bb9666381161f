import java.util.Arrays;

/** Whether an inner loop runs at all depends on the outer loop's iteration before. */
public class Entered {
    static void nestChain(int[] a, int turns) {
        for (int i = 0; i < a.length - 1; i++) {
            int x = i;
            if (a[i] > 2) for (int j = 0; j < turns; j++) x = x * 3 + 1 ^ j;
            a[i + 1] = x & 7;
        }
    }

    static int nestTotal(int[] a, int turns) {
        int t = 1;
        for (int i = 0; i < a.length; i++) {
            int x = a[i];
            if ((t & 4) == 0) for (int j = 0; j < turns; j++) x = x * 3 + 1 ^ j;
            t += x;
        }
        return t;
    }

    public static void main(String[] args) {
        int[] a = new int[64];
        long total = 0;
        for (int round = 0; round < 100; round++) {
            for (int i = 0; i < 64; i++) a[i] = (i * 7 + round) % 11;
            nestChain(a, 9);
            total += nestTotal(a, 9);
            total = total * 31 + Arrays.hashCode(a);
        }
        System.out.println(total);
    }
}
