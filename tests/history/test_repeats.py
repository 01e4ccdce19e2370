"""--pass-if over attempts that are known failures, missing, skipped or alike."""

from datetime import date

import pytest
from small_runs import case, row, run

from aieval_meta.history.repeats import reduce_repeats
from aieval_meta.model.known import KnownFailure
from aieval_meta.model.policy import Policy
from aieval_meta.model.results import ResultInputs
from aieval_meta.scoring.cases import score_run
from aieval_meta.scoring.known import mark_known

PASSES, FAILS = row("coherence", 5), row("coherence", 2)
ROWS = {
    "p": [PASSES, row("completeness", 5)],
    "f": [FAILS, row("completeness", 5)],
    "l": [PASSES],  # it lacks a check
    "k": [PASSES, row("completeness", 2)],  # only its known failure
    "x": [row("coherence", status="ERROR"), row("completeness", 2)],  # that, and an error
    "e": [row("coherence", status="ERROR")],
    "s": [PASSES, row("completeness", 5)],  # `skipped` takes their verdicts away
}
KNOWN = [KnownFailure("Ticket 412", "Hi", scorers=("completeness",))]


def asking(utterance, letter):
    return case(*ROWS[letter], inputs=ResultInputs(utterance))


def skipped(scored):
    return scored._replace(
        verdict="skipped", reason="Not sent.", checks=[c._replace(verdict="skipped") for c in scored.checks]
    )


def reduced(letters, pass_if):
    """A letter for each run. With -, the run lacks the case."""
    runs = []
    for letter in letters:
        cases = [asking("Steady", "p")]
        if letter != "-":
            cases.append(asking("Hi", letter))
        runs.append(score_run(run(*cases), Policy()))
        if letter == "s":
            runs[-1].cases[1] = skipped(runs[-1].cases[1])
    (suite,) = reduce_repeats(mark_known(runs, KNOWN, date(2026, 1, 1)).runs, pass_if)
    return suite.cases[1]


@pytest.mark.parametrize(
    ("letters", "pass_if", "verdict", "standing"),
    [
        ("kp", "all", "fail", "known"),
        ("kps", "all", "fail", "known"),
        ("kk", "any", "fail", "known"),
        ("kkp", "most", "fail", "known"),
        ("kke", "most", "fail", "known"),
        ("kf", "all", "fail", "fail"),
        ("kf", "any", "fail", "fail"),
        ("ke", "all", "fail", "error"),
        ("k-", "all", "fail", "error"),
        ("xp", "all", "fail", "error"),
        ("xpf", "most", "fail", "error"),
        ("xpfs", "most", "fail", "error"),
        ("xff", "most", "fail", "fail"),
        ("kee", "most", "error", "error"),
        ("p-", "all", "error", "error"),
        ("p--", "most", "error", "error"),
        ("pp-", "most", "pass", "pass"),
        ("pp--", "most", "error", "error"),
        ("ff-", "most", "fail", "fail"),
        ("pl", "all", "error", "error"),
        ("ll", "all", "pass", "pass"),
        ("ppl", "most", "pass", "pass"),
        ("fl", "any", "error", "error"),
        ("ps", "all", "pass", "pass"),
        ("pfss", "most", "fail", "fail"),
        ("ss", "any", "skipped", "skipped"),
    ],
)
def test_how_a_case_counts(letters, pass_if, verdict, standing):
    one = reduced(letters, pass_if)
    assert (one.verdict, one.standing) == (verdict, standing)
    if verdict == "fail" and standing != "fail":
        assert one.known == "Ticket 412"
    else:
        assert one.known is None


@pytest.mark.parametrize(
    ("letters", "reason"),
    [
        ("pp", "Passed 2 of 2 attempts."),
        ("ps", "Passed 1 of 1 attempt."),
        ("p--", "Passed 1 of 3 attempts. Run 2 lacks this case."),
        ("pe", "Passed 1 of 2 attempts. Attempt 2: Could not be judged: Coherence."),
        ("epk", "Passed 1 of 3 attempts. Attempt 3 failed Completeness: 2 of 5 is below the threshold of 3."),
        ("ss", "Not sent."),
        ("pl", "Passed 1 of 2 attempts. Attempt 2: It has no result for Completeness, which another attempt has."),
    ],
)
def test_the_reason_tells_of_an_attempt_that_did_not_pass(letters, reason):
    assert reduced(letters, "all").reason == reason


@pytest.mark.parametrize(("letters", "pass_if", "shown"), [("pf", "all", 1), ("fp", "any", 1), ("p-", "all", 0)])
def test_the_checks_shown_are_of_an_attempt_that_went_as_the_case_did(letters, pass_if, shown):
    one = reduced(letters, pass_if)
    assert one.checks == one.attempts[shown].checks


def test_alike_cases_with_different_verdicts_are_errors():
    twins = score_run(run(asking("Hi", "p"), asking("Hi", "f")), Policy())
    (suite,) = reduce_repeats([twins, twins], "any")
    assert [(each.verdict, each.standing, each.known) for each in suite.cases] == [("error", "error", None)] * 2
    assert "cannot be told which attempts belong together" in suite.cases[0].reason


@pytest.mark.parametrize(
    ("versions", "verdicts"),
    [
        (["v1", "v1", "v2"], ["pass", "fail"]),
        ([None, None, "v2"], ["pass", "fail"]),
        (["v1", "v1", None], ["pass", "fail"]),
        (["v1", "v1", "V1"], ["pass"]),
    ],
)
def test_runs_of_different_agent_versions_are_not_repeats(versions, verdicts):
    runs = [run(asking("Hi", letter), agent_version=version) for letter, version in zip("ppf", versions, strict=True)]
    suites = reduce_repeats([score_run(each, Policy()) for each in runs], "most")
    assert [suite.cases[0].verdict for suite in suites] == verdicts


def test_each_suite_is_reduced_alone_and_takes_its_name_from_a_run_that_has_one():
    nameless, named = (score_run(run(asking("Hi", "p"), suite=name), Policy()) for name in (None, "Suite"))
    other = score_run(run(asking("Bye", "f"), suite="Other"), Policy())
    of_any_suite = score_run(run(suite=None), Policy())
    suites = reduce_repeats([of_any_suite, nameless, other, named], "all")
    assert (suites[0].suite, suites[0].repeats) == ("Suite", (nameless, named))
    assert suites[1:] == [other, of_any_suite]
