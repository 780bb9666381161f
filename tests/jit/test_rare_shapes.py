"""Failed checks, loops inside expressions and short copies, as compiled code runs them."""

from tests.support.graphs import compile_methods

COMPILED = ("-Xbatch", "-XX:CompileThreshold=100", "-XX:CompileOnly=Main.*")


def test_no_exception_is_made_for_a_caller_that_ignores_it(jitvm):
    members = """
    static int at(int[] a, int i) { return a[i]; }
    static synchronized int lockedAt(int[] a, int i) { return a[i]; }
    static int ignoring(int[] a, int i) {
        try { return at(a, i); }
        catch (ArithmeticException e) { return -2; }
        catch (RuntimeException e) { return -1; }
    }
    static int reading(int[] a, int i) {
        try { return at(a, i); } catch (RuntimeException e) { return e.getMessage().length(); }
    }
    static int unlocking(int[] a, int i) {
        try { return lockedAt(a, i); } catch (RuntimeException e) { return -1; }
    }
    """
    calls = "int[] a = new int[3]; ignoring(a, i & 3); reading(a, i & 3); unlocking(a, i & 3);"
    compiled = compile_methods(jitvm, members, calls)
    made = [compiled[n]["build"]["new_exception"] for n in ("ignoring", "reading", "unlocking")]
    assert made[0] == 0
    assert min(made[1:]) > 0


def test_exceptions_of_checks_have_their_messages_and_traces(same_as_java):
    source = """
    public class Main {
        static int divide(int[] a, int i) { return 100 / a[i]; }
        static int quiet(int[] a, int i) {
            try { return divide(a, i); } catch (ArithmeticException e) { return -i; }
        }
        public static void main(String[] args) {
            var seen = new java.util.TreeMap<String, Integer>();
            int[] indexes = {0, 1, 2, -1, Integer.MIN_VALUE, Integer.MAX_VALUE};
            for (int i = 0; i < 3000; i++) {
                String text;
                try {
                    text = "" + quiet(i % 7 == 0 ? null : new int[] {5, 0}, indexes[i % 6]);
                } catch (RuntimeException e) {
                    text = e + java.util.Arrays.toString(e.getStackTrace()) + e.getCause();
                }
                seen.merge(text, 1, Integer::sum);
            }
            seen.entrySet().forEach(System.out::println);
        }
    }
    """
    same_as_java(source, *COMPILED, java_flags=["-Xint"])


def test_a_loop_inside_an_expression_is_entered_while_it_runs(run_java):
    source = """
    public class Main {
        record All(String text, long big, float small, double real, int[] array, int sum) {}
        public static void main(String[] args) {
            int n = args.length;
            var all = new All("a" + n, -3L << 40 + n, 1.5f + n, 0.1 + n, new int[2], switch (n) {
                default -> {
                    int sum = 0;
                    for (int i = 0; i < 50000; i++) sum += i == 40000 ? "ab".length() : 1;
                    yield sum;
                }
            });
            System.out.println("=" + all.text + all.big + all.small + all.real + all.array.length);
            System.out.println("=" + all.sum);
        }
    }
    """
    out = run_java(source, *COMPILED, "-XX:+PrintCompilation").expect()
    assert "=a0-32985348833281.50.12\n=50001\n" in out.out
    assert "compiled    Main.main @" in out.out + out.err


def test_short_copies_of_each_size_touch_only_their_range(same_as_java):
    source = """
    import java.util.Arrays;
    public class Main {
        static long copies(byte[] bytes, char[] chars, int from, int to, int count) {
            byte[] fewBytes = new byte[count + to];
            System.arraycopy(bytes, from, fewBytes, 0, count);
            char[] fewChars = new char[count + to];
            System.arraycopy(chars, from, fewChars, 0, count);
            System.arraycopy(bytes, from, bytes, to, count);
            System.arraycopy(chars, from, chars, to, count);
            return Arrays.hashCode(fewBytes) + 3L * Arrays.hashCode(fewChars)
                + 5L * Arrays.hashCode(bytes) + 7L * Arrays.hashCode(chars)
                + 11L * new String(fewBytes, 0).hashCode();
        }
        public static void main(String[] args) {
            var random = new java.util.Random(1);
            long sum = 0;
            for (int i = 0; i < 4000; i++) {
                byte[] bytes = new byte[24];
                random.nextBytes(bytes);
                char[] chars = new char[24];
                for (int j = 0; j < 24; j++) chars[j] = (char) random.nextInt();
                sum = sum * 31 + copies(bytes, chars, i % 5, i / 5 % 5, i / 25 % 20);
            }
            System.out.println(sum);
        }
    }
    """
    same_as_java(source, *COMPILED)


def test_a_handle_that_is_no_constant_selects_by_its_receiver(same_as_java):
    source = """
    import java.lang.invoke.*;
    public class Main {
        interface Named { default int id() { return 1; } private int own() { return 2; } }
        static abstract class Base implements Named { public int size() { return 3; } }
        static class Plain extends Base { final int last() { return 4; } }
        static class Odd extends Plain {
            public int id() { return 5; }
            public int size() { return 6; }
        }
        public static void main(String[] args) throws Throwable {
            var type = MethodType.methodType(int.class);
            Class<?>[] holders = {Named.class, Named.class, Base.class, Base.class, Plain.class};
            String[] names = {"id", "own", "id", "size", "last"};
            Plain[] receivers = {new Plain(), new Odd(), null};
            long sum = 0;
            for (int round = 0; round < 15; round++) {
                for (int i = 0; i < names.length; i++) {
                    var handle = MethodHandles.lookup().findVirtual(holders[i], names[i], type);
                    for (int j = 0; j < 30; j++) {
                        try { sum = sum * 31 + (int) handle.invoke(receivers[j % 3]); }
                        catch (NullPointerException e) { sum++; }
                    }
                }
            }
            System.out.println(sum);
        }
    }
    """
    same_as_java(source, *COMPILED[:2], "-XX:CompileOnly=java.lang.invoke.*.invoke[VIS]*")


def test_a_key_that_is_only_looked_up_is_not_boxed(jitvm):
    members = "static int find(HashMap<Long, int[]> map, long key) { return map.get(key)[0]; }"
    calls = "find(new HashMap<>(Map.of(i * 9L, new int[1])), i * 9L);"
    after = compile_methods(jitvm, members, calls)["find"]["escape"]
    assert after["box"] + after["new"] == 0


def test_a_box_that_is_never_allocated_is_the_same_only_as_a_cached_one(same_as_java):
    source = """
    public class Main {
        static int same(int i, int j, Object other) {
            Integer a = i, b = j;
            Object wide = (long) i, letter = (char) j;
            return (a == other ? 1 : 0) + (a != b ? 2 : 0) + (wide == other ? 4 : 0)
                + (letter == other ? 8 : 0) + (wide == a ? 16 : 0);
        }
        public static void main(String[] args) {
            long sum = 0;
            for (int n = 0; n < 9000; n++) {
                int i = n * 7 % 263 - 131;
                Object[] others = {i, (long) i, (char) i, null, -128, -128L, (char) 0};
                sum = sum * 31 + same(i, n % 3 == 0 ? i + 256 : i, others[n % 7]);
            }
            System.out.println(sum);
        }
    }
    """
    same_as_java(source, *COMPILED, java_flags=["-Xint"])


def test_filling_new_objects_does_not_keep_a_load_in_its_loop(jitvm):
    members = """
    static class Link { int value; Link next; }
    static Link repeat(Link model, int count) {
        Link last = null;
        for (int i = 0; i < count; i++) {
            Link link = new Link();
            link.value = model.value + i;
            link.next = last;
            last = link;
        }
        return last;
    }
    static void overwrite(Link model, Link[] links) {
        for (Link link : links) link.value = model.value + 1;
    }
    """
    calls = "overwrite(repeat(new Link(), 9), new Link[] {new Link(), new Link(), new Link()});"
    compiled = compile_methods(jitvm, members, calls)
    assert compiled["repeat"].explains("moved 1 load")
    assert not compiled["overwrite"].explains("moved 1 load")


def test_flooring_by_a_power_of_two_needs_no_division(jitvm, same_as_java):
    members = """
    static long powers(int i, long j) {
        return Math.floorMod(i, 64) + 3L * Math.floorDiv(i, 8) + 5L * Math.floorMod(j, 1 << 30)
            + 7 * Math.floorDiv(j, 1L << 40) + Math.floorMod(j, 1L << 62) + Math.floorDiv(j, 1)
            + Math.floorMod((char) i, 1 << 16);
    }
    static long others(int i) { return Math.floorMod(i, -64) + Math.floorDiv(i, 1 << 31); }
    """
    built = compile_methods(jitvm, members, "powers(i - 250, -i);")["powers"]["build"]
    assert built["div"] == built["rem"] == built["call"] == 0
    source = f"""
    public class Main {{
        {members}
        public static void main(String[] args) {{
            long sum = 0;
            for (long i = 0, x = Long.MIN_VALUE; i < 2000; i++, x = x * 6364136223846793005L + 1)
                sum = sum * 31 + powers((int) (x >> 32), x) + others((int) (x >> 32));
            System.out.println(sum);
        }}
    }}
    """
    same_as_java(source, *COMPILED)
