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
    "p": [PASSES],
    "f": [FAILS],
    "k": [PASSES, row("completeness", 2)],  # only its known failure
    "x": [row("coherence", status="ERROR"), row("completeness", 2)],  # that, and an error
    "e": [row("coherence", status="ERROR")],
    "s": [row("output_latency_milliseconds", 5)],
}
KNOWN = [KnownFailure("Ticket 412", "Hi", scorers=("completeness",))]


def asking(utterance, letter):
    return case(*ROWS[letter], inputs=ResultInputs(utterance))


def reduced(letters, pass_if):
    """A letter for each run. With -, the run lacks the case."""
    runs = []
    for letter in letters:
        cases = [asking("Steady", "p")]
        if letter != "-":
            cases.append(asking("Hi", letter))
        runs.append(score_run(run(*cases), Policy()))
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
        ("ss", "No counted check asked anything of the agent."),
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


def test_each_suite_is_reduced_alone_and_takes_its_name_from_a_run_that_has_one():
    nameless, named = (score_run(run(asking("Hi", "p"), suite=name), Policy()) for name in (None, "Suite"))
    other = score_run(run(asking("Bye", "f"), suite="Other"), Policy())
    of_any_suite = score_run(run(suite=None), Policy())
    suites = reduce_repeats([of_any_suite, nameless, other, named], "all")
    assert (suites[0].suite, suites[0].repeats) == ("Suite", (nameless, named))
    assert suites[1:] == [other, of_any_suite]
