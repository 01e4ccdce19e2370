"""Runs that name no suite: when they are repeats, and when that cannot be told."""

import pytest
from small_runs import case, row, run, scorecard

from aieval_meta.history.comparing import compare_runs
from aieval_meta.history.repeats import reduce_repeats
from aieval_meta.model.results import ResultInputs

ROWS = {"+": row("coherence", 5), "-": row("coherence", 2), "!": row("coherence", status="ERROR")}
DOUBT = (
    "These runs differ in their cases, and not all name their suite, so it cannot be told whether they are repeats. "
    "Add --definition."
)


def ran(text, **more):
    """For example, "A+ B-" is a run in which A passed and B failed."""
    cases = [case(ROWS[word[1]], inputs=ResultInputs(word[0])) for word in text.split()]
    return run(*cases, **{"suite": None} | more)


def reduced(*runs, pass_if="any"):
    return [each for suite in reduce_repeats(scorecard(*runs).runs, pass_if) for each in suite.cases]


@pytest.mark.parametrize(
    ("first", "second", "verdict"),
    [
        ("A- B+", "A+ B+", "pass"),
        ("A- B+", "A+ B+ C+", "pass"),
        ("A- B+", "A+ C+", "error"),
        ("A! B+", "A+ C+", "error"),
        ("A+ B+", "A+ C+", "pass"),
        ("A- B+", "A- C+", "fail"),
    ],
)
def test_a_pass_in_what_may_be_another_suite_makes_up_for_nothing(first, second, verdict):
    shared, *_ = reduced(ran(first), ran(second))
    assert (shared.verdict, shared.standing) == (verdict, verdict)
    assert shared.reason.endswith(DOUBT) == (verdict == "error")


def test_a_name_on_every_run_settles_it():
    assert reduced(ran("A- B+", suite="Suite"), ran("A+ C+", suite="Suite"))[0].verdict == "pass"
    assert reduced(ran("A- B+", suite="Suite"), ran("A+ C+"))[0].verdict == "error"


def test_a_case_that_one_of_them_lacks_gives_the_doubt_too():
    _, lacking, _ = reduced(ran("A+ B+"), ran("A+ C+"), pass_if="all")
    assert lacking.reason == f"Passed 1 of 2 attempts. Run 2 lacks this case. {DOUBT}"


@pytest.mark.parametrize(
    ("agents", "verdicts"),
    [(("Shop",), ["pass"]), (("Shop", "Desk"), ["pass"]), ((), ["pass"]), (("Desk",), ["fail", "pass"])],
)
def test_runs_of_different_agents_are_no_repeats(agents, verdicts):
    cases = reduced(ran("A-", agents=("Shop",)), ran("A+", agents=agents))
    assert [each.verdict for each in cases] == verdicts


def test_another_agent_does_not_make_a_regression_look_flaky():
    before = scorecard(ran("A+", agents=("Shop",)), ran("A+", agents=("Desk",)))
    after = scorecard(ran("A-", agents=("Shop",)), ran("A+", agents=("Desk",), source="new.json"))
    assert [check.change for check in compare_runs(before, after).checks] == ["regressed", "unchanged"]


def test_two_agents_can_be_compared_with_each_other():
    comparison = compare_runs(scorecard(ran("A+", agents=("Shop",))), scorecard(ran("A-", agents=("Desk",))))
    assert [check.change for check in comparison.checks] == ["regressed"]


@pytest.mark.parametrize(
    ("last", "change", "outcome"), [("B+", "unchanged", "passed"), ("B-", "regressed", "regressed")]
)
def test_two_agents_can_be_compared_over_several_suites(last, change, outcome):
    before = scorecard(ran("A+", agents=("Shop",)), ran("B+", agents=("Shop",)))
    after = scorecard(ran("A+", agents=("Desk",)), ran(last, agents=("Desk",)))
    comparison = compare_runs(before, after)
    assert ([check.change for check in comparison.checks], comparison.outcome) == (["unchanged", change], outcome)


def test_two_new_agents_are_not_taken_for_repeats_of_one():
    before = scorecard(ran("A+", agents=("Shop",)))
    after = scorecard(ran("A-", agents=("Desk",)), ran("A+", agents=("Phone",)))
    assert compare_runs(before, after).outcome == "inconclusive"


def test_compare_names_candidate_runs_that_may_be_of_several_suites():
    before = scorecard(ran("A+ B+ C+ D+"))
    several = scorecard(ran("A- B+", source="one.json"), ran("A+ C+", source="two.json"))
    assert compare_runs(before, several).gaps == [
        "The runs in one.json, two.json are taken as repeats of one suite, though their cases differ and not all name "
        "their suite. If they are of several suites, compare each suite alone."
    ]
    repeats = scorecard(ran("A- B+", source="one.json"), ran("A+ B+", source="two.json"))
    assert compare_runs(before, repeats).gaps == []
