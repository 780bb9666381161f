import java.util.Arrays;

/** Lanes must not rely on their rows being equally long before they have tested that. */
public class Uneven {
    /** The check of `x[at]` runs ahead, and needs `plane[row]` of each lane. */
    static void nestOfPlanes(int[][][] cube, int row, double[] x, double[] out) {
        for (int i = 0; i < cube.length; i++) {
            int[][] plane = cube[i];
            int at = plane[row][0];
            double sum = 0;
            for (int j = 0; j < plane.length; j++) sum += x[j] * i;
            out[i] = sum;
            out[i + cube.length] = x[at];
        }
    }

    public static void main(String[] args) {
        int[][][] cube = new int[32][40][1];
        double[] x = new double[40], out = new double[64];
        Arrays.setAll(x, i -> i + 1);
        for (int round = 0; round < 60; round++) nestOfPlanes(cube, 20, x, out);
        cube[1] = new int[0][];
        long[] neighbour = new long[64]; // lies where the missing rows would
        Arrays.fill(neighbour, 0xF000_0000_F000_0000L);
        try {
            nestOfPlanes(cube, 20, x, out);
        } catch (ArrayIndexOutOfBoundsException e) {
            System.out.println(e.getMessage());
        }
        System.out.println(Arrays.toString(out) + neighbour[0]);
    }
}
