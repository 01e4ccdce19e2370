"""From checks to cases, and from cases to the gate."""

import pytest
from builders import ACTIONS, LATENCY, TOPIC
from small_runs import case, row, run, said, scorecard

from aieval_meta.model.policy import Policy
from aieval_meta.model.results import Judgement
from aieval_meta.scoring.gate import make_scorecard

PASS, FAIL = row(TOPIC, 1, None, "A", "A"), row(TOPIC, 0, None, "A", "B")
ERROR, EMPTY = row("coherence", status="ERROR"), row(ACTIONS, 1, None, "[]", "[]")
CASES = {"p": case(PASS), "f": case(FAIL), "e": case(ERROR), "s": case(EMPTY)}


def run_of(letters, **more):
    return run(*(CASES[letter] for letter in letters), **more)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (case(row("voice", 0, "FAILURE"), PASS, EMPTY), "pass: Every counted check passed."),
        (case(PASS, ERROR, FAIL, status="ERROR"), "fail: Failed: Topic."),
        (case(PASS, ERROR), "error: Could not be judged: Coherence."),
        (case(PASS, ERROR, error_message="Down"), "error: Down"),
        (case(PASS, status="NEW"), "error: The case did not finish: its status is NEW."),
        (case(), "error: The case has no results."),
        (case(row("tone", added_by="judge", judgement=Judgement("m", 5))), "error: The case has no results."),
        (
            case(EMPTY, row(LATENCY, 9), row("voice", 1, "PASS")),
            "skipped: No counted check asked anything of the agent.",
        ),
    ],
)
def test_a_case(given, expected):
    (found,) = scorecard(run(given), advisory={"voice"}).cases()
    assert (said(found), found.result) == (expected, given)


@pytest.mark.parametrize(("suite", "source", "name"), [("S", "a.json", "S"), (None, "x/a.json", "a"), (None, ".", ".")])
def test_a_run_without_a_suite_goes_by_its_file(suite, source, name):
    assert scorecard(run_of("p", suite=suite, source=source)).runs[0].suite == name


@pytest.mark.parametrize(
    ("runs", "minimum", "gate", "reason"),
    [
        ([run_of("ps")], 100, "passed", "1 of 1 case passed (100%); the minimum is 100%."),
        ([run_of("p"), run_of("f")], 50, "passed", "1 of 2 cases passed (50%); the minimum is 50%."),
        ([run_of("pf")], 50.1, "failed", "1 of 2 cases passed (50%); the minimum is 50.1%."),
        ([run_of("pe")], 50, "passed", "1 of 2 cases passed (50%); the minimum is 50%."),
        (
            [run_of("ppef")],
            75,
            "inconclusive",
            "1 case could not be judged. 2 of 4 cases passed (50%); the minimum is 75%.",
        ),
        ([run_of("ppef")], 76, "failed", "2 of 4 cases passed (50%); the minimum is 76%."),
        ([run_of("ess")], 0, "inconclusive", "Nothing was judged: 1 errored and 2 skipped."),
        ([run_of("s")], 100, "inconclusive", "Nothing was judged: 0 errored and 1 skipped."),
        ([run_of(""), run_of("")], 100, "inconclusive", "2 runs did not finish: run.json."),
        (
            [run_of("p", status="NEW")],
            0,
            "inconclusive",
            "1 run did not finish: run.json. 1 of 1 case passed (100%); the minimum is 0%.",
        ),
        (
            [run_of("f", status="NEW")],
            1,
            "failed",
            "1 run did not finish: run.json. 0 of 1 case passed (0%); the minimum is 1%.",
        ),
        ([run_of("p" * 999 + "f")], 99.9, "passed", "999 of 1,000 cases passed (99.9%); the minimum is 99.9%."),
    ],
)
def test_the_gate(runs, minimum, gate, reason):
    card = scorecard(*runs, min_pass_rate=minimum)
    assert (card.gate, card.reason, card.policy.min_pass_rate) == (gate, reason, minimum)


def test_a_suite_without_a_run_is_named_and_warnings_are_kept():
    before = scorecard(run_of("p", pass_percents=((TOPIC, 0),)))
    card = make_scorecard(before.runs, Policy(), ["Note"], ["A", "B"])
    assert card.reason == f"{before.reason} Not covered, because there is no run of it: A, B."
    assert card.warnings == ["Note", *before.warnings]


@pytest.mark.parametrize(
    ("percent", "policy", "warns"),
    [
        (75, {}, False),
        (74.1, {}, False),
        (74, {}, True),
        (76, {}, True),
        (0, {"rescore": True}, False),
        (0, {"action_match": "exact"}, False),
    ],
)
def test_a_run_whose_own_summary_differs(percent, policy, warns):
    card = scorecard(run_of("pppfes", pass_percents=(("coherence", 50), (TOPIC, percent))), **policy)
    warning = f"Suite: Topic works out at 75% from the values, but the run's own summary says {percent}%."
    assert card.warnings == [warning] * warns
