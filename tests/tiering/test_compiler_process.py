"""The compiler process is never the program's concern."""

import os
import select
import signal
from pathlib import Path

from tests.support.jdk import compile_java
from tests.support.vm import TIMEOUT, finish, read_line

# Each line of input makes one more method hot, for as long as no further input is there.
SOURCE = """
public class Main {
    static int first(int x) { return x * 31 + 1; }
    static int second(int x) { return x * 17 + 2; }
    public static void main(String[] args) throws Exception {
        for (int phase = 0; phase < 2; phase++) {
            while (System.in.available() == 0)
                for (int i = 0; i < 5000; i++) if ((phase == 0 ? first(i) : second(i)) < 0) return;
            System.in.read();
        }
        System.out.println("done " + first(1) + second(1));
    }
}"""


def start(vm):
    flags = ["-XX:+PrintCompilation", "-XX:CompileOnly=Main.[fs]*"]
    return vm.start(*flags, "-cp", compile_java({"Main.java": SOURCE}), "Main")


def compiler_of(process):
    """Waits for the first compilation."""
    assert "compiled    Main.first" in read_line(process)
    tasks = Path(f"/proc/{process.pid}/task").glob("*/children")
    (pid,) = (int(word) for path in tasks for word in path.read_text().split())
    return pid


def test_program_goes_on_when_the_compiler_dies(fresh_vm):
    with start(fresh_vm) as process:
        os.kill(compiler_of(process), signal.SIGKILL)
        process.stdin.write(b"\n")
        assert "the compiler process ended" in read_line(process)
        assert "compiled    Main.second" in read_line(process)
        finish(process, b"\n").expect("done 3219\n")


def test_busy_code_is_compiled_again_thoroughly(fresh_vm):
    source = """
        public class Main {
            static int depth(int n) { return n < 2 ? n : depth(n - 1) + depth(n - 2); }
            public static void main(String[] args) throws Exception {
                int result;
                do result = depth(20); while (System.in.available() == 0);
                System.out.println(result);
            }
        }"""
    flags = ["-XX:+PrintCompilation", "-XX:CompileOnly=Main.depth"]
    with fresh_vm.start(*flags, "-cp", compile_java({"Main.java": source}), "Main") as process:
        for _ in range(2):
            assert "compiled    Main.depth" in read_line(process)
        finish(process, b"\n").expect("6765\n")


def test_a_running_loop_moves_on_to_better_code(fresh_vm):
    source = """
        public class Main {
            static volatile boolean stopped;
            static synchronized boolean spin(int[] cells) {
                long turns = 0, sum = 0;
                double halves = 0;
                do {
                    for (int cell : cells) { sum += cell; halves += 0.5; }
                    turns++;
                } while (!stopped);
                // With these, the method is so large that its loop gets hasty code first.
                PADDING
                return sum == turns * 300 && halves == turns * 50;
            }
            public static void main(String[] args) {
                new Thread(() -> { new java.util.Scanner(System.in).nextLine(); stopped = true; })
                    .start();
                int[] cells = new int[100];
                java.util.Arrays.fill(cells, 3);
                System.out.println(spin(cells) + " " + Thread.holdsLock(Main.class));
            }
        }""".replace("PADDING", "sum += turns; sum -= turns;" * 40)
    flags = ["-XX:+PrintCompilation", "-XX:CompileOnly=Main.spin"]
    with fresh_vm.start(*flags, "-cp", compile_java({"Main.java": source}), "Main") as process:
        lines = sorted(read_line(process).split()[1:] for _ in range(3))
        assert [line[0] for line in lines] == ["compiled", "compiled", "deoptimized"]
        assert lines[2][-1] == "replaced"
        assert len({tuple(line[1:4]) for line in lines}) == 1  # all are of one loop
        assert "true false\n" in finish(process, b"\n").expect().out


def test_exit_does_not_wait_for_the_compiler(fresh_vm):
    with start(fresh_vm) as process:
        pid = compiler_of(process)
        ended = os.pidfd_open(pid)
        os.kill(pid, signal.SIGSTOP)
        finish(process, b"\n\n").expect("done 3219\n")
        assert select.select([ended], [], [], TIMEOUT)[0]
        os.close(ended)


def test_compiler_holds_no_stream_and_dies_with_the_vm(fresh_vm):
    with start(fresh_vm) as process:
        pid = compiler_of(process)
        ended = os.pidfd_open(pid)
        streams = {os.readlink(f"/proc/{process.pid}/fd/{n}") for n in range(3)}
        assert not streams & {os.readlink(path) for path in Path(f"/proc/{pid}/fd").iterdir()}
        process.kill()
        assert select.select([ended], [], [], TIMEOUT)[0]
        os.close(ended)
