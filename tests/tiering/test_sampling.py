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
