"""A quick slice of the differential fuzzer."""

import pytest

from tests.fuzzing import planted, programs
from tests.fuzzing.differences import (
    EFFORTS,
    ILL_MADE,
    INTERPRETED,
    UNEXERCISED,
    Comparison,
    Finding,
    summarize,
)
from tests.support.vm import REPOSITORY


@pytest.mark.parametrize("effort", range(3), ids=["hasty", "usual", "thorough"])
def test_both_tiers_agree_with_hotspot(jitvm, effort):
    comparison = Comparison(jitvm, [EFFORTS[effort], INTERPRETED])
    assert list(comparison.of_seeds(range(effort, 12, 3))) == []


def test_a_program_for_which_llvm_divides_in_128_bits(jitvm):
    assert list(Comparison(jitvm, EFFORTS[:1]).of_seeds([23])) == []


def test_a_program_without_a_result_is_reported_and_the_others_still_run(jitvm):
    candidates = [["throw new Error();"], ["if (n > 0) throw new Error();"], ["t++;"]]
    wrong = Comparison(jitvm, [("-version",)]).findings(candidates)
    assert [(found.index, found.kind) for found in wrong] == [
        (0, ILL_MADE),
        (1, ILL_MADE),
        (2, "a crash"),
    ]


def test_an_endless_program_is_a_fault_of_the_generator(jitvm):
    (found,) = Comparison(jitvm, patience=0.5).findings([["while (n > 0) t++;"]])
    assert (found.kind, found.detail) == (ILL_MADE, "it does not end on HotSpot")


@pytest.mark.parametrize(
    ("kind", "count", "has_failed"),
    [(UNEXERCISED, 4, False), (UNEXERCISED, 5, True), (ILL_MADE, 1, True), ("a hang", 1, True)],
)
def test_unexercised_programs_fail_a_run_only_if_they_are_common(kind, count, has_failed):
    text, verdict = summarize([(seed, Finding(0, (), kind)) for seed in range(count)], range(200))
    assert verdict == has_failed
    assert text.startswith("1 of 200" if kind == "a hang" else "0 of 200")


@pytest.mark.parametrize("name", planted.BUGS)
def test_a_planted_bug_still_has_its_place(name):
    file, right, _ = planted.BUGS[name]
    assert (REPOSITORY / "jitvm/jit" / file).read_text().count(right) == 1


def test_a_seed_always_gives_the_same_program():
    assert programs.generate(7) == programs.generate(7) != programs.generate(8)


def test_each_reduction_deletes_one_statement():
    program = ["a;", ("{", ["b;", "c;"], "}")]
    assert list(programs.reductions(program)) == [
        [program[1]],
        ["a;"],
        ["a;", ("{", ["c;"], "}")],
        ["a;", ("{", ["b;"], "}")],
    ]
