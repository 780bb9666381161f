"""Options that change what a program sees do so as on HotSpot."""

import signal

import pytest

from tests.support.jdk import INLINE_CONCAT, compile_java
from tests.support.vm import Vm, finish, read_line

OBSERVER = """
import java.lang.ref.*;
import java.nio.file.*;
public class Observer {
    static volatile boolean finalized;
    static Object kept;
    static int depth(int n) { return n > 0 ? depth(n - 1) : new Error().getStackTrace().length; }
    static class Mortal { protected void finalize() { finalized = true; } }
    static class Loader extends ClassLoader {
        Class<?> define() throws Exception {
            byte[] b = Observer.class.getResourceAsStream("Observer$Mortal.class").readAllBytes();
            return defineClass(null, b, 0, b.length);
        }
    }
    static boolean dies(Reference<?> reference) throws Exception {
        for (int i = 0; i < 3; i++) { Thread.sleep(2); System.gc(); }
        return reference.refersTo(null);
    }
    static Object observe(String what) throws Exception {
        switch (what) {
            case "depth": return depth(2) + " " + depth(1500);
            case "null": try { return kept.toString(); } catch (Exception e) { return e; }
            case "processors": return Runtime.getRuntime().availableProcessors();
            case "boxes": return Integer.valueOf(900) == Integer.valueOf(900);
            case "weak": return dies(new WeakReference<>(new Object()));
            case "soft": return dies(new SoftReference<>(new Object()));
            case "class": return dies(new WeakReference<>(new Loader().define()));
            case "finalizer":
                return dies(new PhantomReference<>(new Mortal(), null)) + " " + finalized;
            case "memory":
                try { return new long[1 << 26]; } catch (OutOfMemoryError e) { return e; }
            case "files":
                for (String line : Files.readAllLines(Path.of("/proc/self/limits")))
                    if (line.contains("open files")) return line;
            default: return java.util.Arrays.toString(System.getProperty(what).toCharArray())
                .chars().sum();
        }
    }
    public static void main(String[] args) throws Exception {
        for (String what : args) System.out.println(what + ": " + observe(what));
    }
}"""


@pytest.fixture(scope="module")
def observer():
    return "-cp", compile_java({"Observer.java": OBSERVER}, INLINE_CONCAT), "Observer"


@pytest.mark.parametrize(
    ("flags", "observed"),
    [
        ("-XX:-StackTraceInThrowable -XX:+DisableExplicitGC", "depth null weak"),
        ("-XX:MaxJavaStackTraceDepth=3 -XX:ActiveProcessorCount=37", "depth processors"),
        ("-XX:MaxJavaStackTraceDepth=0 -XX:AutoBoxCacheMax=1000 -Xnoclassgc", "depth boxes class"),
        ("-XX:MaxJavaStackTraceDepth=1200 --finalization=disabled", "depth finalizer"),
        ("-XX:SoftRefLRUPolicyMSPerMB=0 -XX:+UseSerialGC", "depth boxes weak soft class"),
        ("-Xmx32m -XX:OnOutOfMemoryError=true;pwd", "memory memory"),
        ("-Djava.vm.specification.version=3 -Da=\udcffé", "java.vm.specification.version a"),
    ],
)
def test_same_observations(jitvm, hotspot, observer, flags, observed):
    line = *flags.split(), *observer, *observed.split()
    jitvm.run(*line).expect(hotspot.run(*line).expect().out)


def test_properties_are_decoded_as_the_locale_says(jitvm, hotspot, observer):
    line, env = ("-Da=é", *observer, "a"), {"LC_ALL": "C"}
    jitvm.run(*line, env=env).expect(hotspot.run(*line, env=env).expect().out)


@pytest.mark.parametrize("flag", ["-Xmixed", "-XX:-MaxFDLimit"])
def test_limit_on_open_files(jitvm, hotspot, observer, flag):
    def limits(vm):
        lowered = Vm(("sh", "-c", 'ulimit -Sn 200; exec "$@"', "sh", *vm.command), vm.env)
        return lowered.run(flag, *observer, "files").expect().out

    assert limits(jitvm) == limits(hotspot)


def test_crash_on_out_of_memory(jitvm, observer):
    result = jitvm.run("-Xmx32m", "-XX:+CrashOnOutOfMemoryError", *observer, "memory")
    result.expect("Aborting due to java.lang.OutOfMemoryError: Java heap space\n", 134)


def test_reduced_signal_usage_runs_no_hook(jitvm, programs):
    with jitvm.start("-Xrs", "-cp", programs, "Spin") as process:
        assert read_line(process) == "ready\n"
        process.send_signal(signal.SIGTERM)
        finish(process).expect("", -signal.SIGTERM)


@pytest.mark.parametrize(
    "line", ["--list-modules", "-d java.sql", "--describe-module=gone", "--dry-run Foo"]
)
def test_questions_in_place_of_a_run(java, hotspot, tmp_path, line):
    words = "--limit-modules", "java.sql", *line.split()
    mine, expected = java(*words), hotspot.run(*words, cwd=tmp_path)
    assert sorted(mine.out.splitlines()) == sorted(expected.out.splitlines())
    assert (mine.status, mine.err) == (expected.status, expected.err)


def test_settings_are_shown_before_the_run(java):
    result = java("-Da=b", "-XshowSettings:properties", "Foo").expect("foo\n")
    assert "    a = b\n" in result.err
