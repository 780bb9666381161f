"""Using a class whose initialiser has failed runs no Java code that could fail the same way."""

SOURCE = """
public class Twice {
    static class Wary extends Error {
        public StackTraceElement[] getStackTrace() {
            if (armed) new Broken();
            return super.getStackTrace();
        }
    }
    static class Broken { static { if (true) throw new Wary(); } }
    static boolean armed;
    public static void main(String[] args) {
        try { new Broken(); } catch (Wary first) { armed = true; }
        try { new Broken(); } catch (NoClassDefFoundError second) {
            System.out.println(second.getCause());
            System.out.println(java.util.Arrays.toString(second.getCause().getStackTrace()));
        }
    }
}"""


def test_the_trace_of_the_first_failure_is_not_asked_for_again(same_as_java):
    same_as_java(SOURCE)
