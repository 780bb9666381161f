"""When a method's samples make it worth compiling."""

from itertools import count

import pytest

from jitvm.runtime.tiering.records import Task


@pytest.mark.parametrize(("seconds_apart", "needed"), [(0.001, 3), (5, 3), (30, 200)])
def test_a_method_that_is_rarely_sampled_waits_until_compiling_pays(seconds_apart, needed):
    task = Task(None, None)
    assert next(n for n in count(1) if task.count_sample(n * seconds_apart)) == needed


def test_a_cold_method_that_turns_hot_does_not_wait():
    task = Task(None, None)
    assert not any(task.count_sample(minute * 60) for minute in range(10))
    assert not task.count_sample(1000)
    assert task.count_sample(1000.001)


def test_a_method_is_compiled_at_the_first_call_after_its_loop_was(tiered):
    source = """
    public class Main {
        static long work(int turns) {
            long sum = 0;
            for (int i = 0; i < turns; i++) sum = sum * 31 + i;
            return sum;
        }
        public static void main(String[] args) { work(4_000_000); work(10); }
    }
    """
    compiled = tiered(source, "-XX:CompileThreshold=0").of("compiled")
    assert [name.partition(" @")[:2] for name in compiled] == [
        ("Main.work", " @"),
        ("Main.work", ""),
    ]
