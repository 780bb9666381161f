"""Transformed nests leave the same bits, and throw at the same point, as the interpreter."""

from pathlib import Path

import pytest

from tests.loops.kernels import KERNELS
from tests.loops.nests import program_of, random_nests

EAGER = ("-Xbatch", "-XX:CompileThreshold=12", "-XX:CompileOnly=*.nest*", "-XX:-UseCodeCache")


def assert_same_as_interpreter(run_java, nests, *flags):
    source = program_of(nests)
    expected = run_java(source, "-Xint").expect().out.splitlines()
    compiled = run_java(source, *EAGER, *flags, env={"JITVM_DEBUG": "1"}).expect()
    assert not compiled.err
    assert any("Exception" in line for line in expected)
    for wanted, found in zip(expected, compiled.out.splitlines(), strict=True):
        assert found == wanted, nests[int(wanted.split()[0].removeprefix("nest"))]


@pytest.mark.parametrize("seed", [1, 2])
def test_random_nests_with_every_legal_transformation(run_java, seed):
    assert_same_as_interpreter(run_java, random_nests(seed, 15), "-XX:DisablePass=nest_costs")


def test_well_known_nests(run_java):
    assert_same_as_interpreter(run_java, list(KERNELS.values()))


def test_a_racing_thread_cannot_get_past_the_checks(run_java):
    source = (Path(__file__).parent / "Races.java").read_text()
    assert run_java(source, *EAGER).expect().out == "safe\n"


def test_rounding_and_extremes_at_the_edges(same_as_java):
    same_as_java((Path(__file__).parent / "Edges.java").read_text(), *EAGER)


@pytest.mark.parametrize("case", ["divisors", "rows", "chains", "exits"])
def test_no_lane_divides_by_a_zero_that_the_program_avoids(same_as_java, case):
    source = (Path(__file__).parent / "Unreached.java").read_text()
    flags = "-XX:CompileThreshold=200", "-XX:DisablePass=nest_costs"
    same_as_java(source, *EAGER, *flags, args=[case])


@pytest.mark.parametrize("name", ["Moved", "Entered", "Reordered", "Uneven"])
def test_nothing_runs_ahead_of_what_it_depends_on(same_as_java, run_java, name):
    source = (Path(__file__).parent / f"{name}.java").read_text()
    flags = *EAGER, "-XX:CompileThreshold=200", "-XX:DisablePass=nest_costs"
    same_as_java(source, *flags)
    assert "refused" not in run_java(source, *flags, "-XX:+PrintCompilation").expect().out
