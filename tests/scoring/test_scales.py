"""Whether a run's scores are on 0-1 or on 0-5, and what follows from it."""

import pytest
from builders import RESPONSE
from small_runs import case, check, row, run, said, scorecard

COHERENCE, COMPLETENESS, CONCISENESS = "coherence", "completeness", "conciseness"
ONE = row(COHERENCE, 1)
UNKNOWN = (None, "nothing in the run shows it", True)
DOCUMENTED = ("0-5", "that is its documented scale", False)
AMBIGUOUS = "error: A score of 1 is the best on 0-1 and a failure on 0-5, and nothing in the run shows it."
FLAG = " Set --scale 0-1 or --scale 0-5."


@pytest.mark.parametrize(
    ("rows", "option", "expected"),
    [
        ([row(COHERENCE, 0.5), row(COHERENCE, 1.01)], "auto", ("0-5", "a score is above 1", True)),
        ([row(COHERENCE, 1, "FAILURE"), row(COHERENCE, 0.5)], "auto", ("0-1", "a score lies between 0 and 1", True)),
        ([row(COHERENCE, 1, "PASS"), row(CONCISENESS, 4)], "auto", ("0-1", "the platform passed a score of 1", True)),
        ([row(COHERENCE, 1, "FAILURE")], "auto", ("0-5", "the platform failed a score of 1", True)),
        ([ONE, row(CONCISENESS, 4)], "auto", ("0-5", "conciseness is", True)),
        ([ONE, row(CONCISENESS, 1, "PASS"), row(COMPLETENESS, 0.5)], "auto", ("0-1", "completeness is", True)),
        (
            [ONE, row(CONCISENESS, 4), row(COMPLETENESS, 0.5)],
            "auto",
            (None, "the other quality scorers disagree", True),
        ),
        ([ONE, row(RESPONSE, 4), row(COHERENCE, 0, "FAILURE")], "auto", UNKNOWN),
        ([ONE, row(COHERENCE, 4, status="ERROR"), row(COHERENCE, "high")], "auto", UNKNOWN),
        ([row(COHERENCE, 4)], "0-1", ("0-1", "it was set by --scale", False)),
        ([row(RESPONSE, 1, "PASS")], "0-5", ("0-1", "no score is above 1, and the platform passed one", True)),
        ([row(RESPONSE, 1, "PASS"), row(RESPONSE, 2)], "auto", DOCUMENTED),
        ([row(RESPONSE, 1, "FAILURE")], "0-1", DOCUMENTED),
    ],
)
def test_which_scale(rows, option, expected):
    assert scorecard(run(*map(case, rows)), scale=option).runs[0].scales[rows[0].scorer] == expected


@pytest.mark.parametrize(
    ("rows", "policy", "expected", "scale"),
    [
        ([row(COHERENCE, 0.6)], {}, "pass: 0.6 of 1 meets the threshold of 0.6.", "0-1"),
        ([row(COHERENCE, 0.59)], {}, "fail: 0.59 of 1 is below the threshold of 0.6.", "0-1"),
        ([row(CONCISENESS, 0.9)], {}, "fail: 0.9 of 1 is below the threshold of 1.", "0-1"),
        (
            [row(COHERENCE, 0.84)],
            {"thresholds": {COHERENCE: 4.2}},
            "pass: 0.84 of 1 meets the threshold of 0.84.",
            "0-1",
        ),
        ([ONE], {}, AMBIGUOUS + FLAG, None),
        ([row(COHERENCE, 0)], {}, "fail: 0 of 5 is below the threshold of 3.", None),
        ([row(COHERENCE, 3, "FAILURE")], {"scale": "0-5"}, "pass: 3 of 5 meets the threshold of 3.", "0-5"),
        (
            [row(COHERENCE, 2, "FAILURE")],
            {"thresholds": {COHERENCE: 2}},
            "pass: 2 of 5 meets the threshold of 2.",
            "0-5",
        ),
        (
            [row(COHERENCE, 3, "FAILURE")],
            {"thresholds": {COHERENCE: 4}},
            "fail: 3 of 5 is below the threshold of 4.",
            "0-5",
        ),
        (
            [row(COHERENCE, 3, "FAILURE")],
            {},
            f"error: The scale looks like 0-5, but the platform failed this score of 3.{FLAG}",
            "0-5",
        ),
        (
            [row(RESPONSE, 1, "FAILURE"), row(RESPONSE, 1, "PASS")],
            {},
            "error: The scale looks like 0-1, but the platform failed this score of 1.",
            "0-1",
        ),
    ],
)
def test_a_score_on_its_scale(rows, policy, expected, scale):
    found = check(*rows, **policy)
    assert (said(found), found.scale) == (expected, scale)


def test_rows_that_differ_only_a_little_get_their_own_verdicts():
    rows = row(COHERENCE, 0.8), row(COHERENCE, 0.8, "FAILURE"), row(CONCISENESS, 0.8), row(COHERENCE, 0.2)
    verdicts = [each.verdict for each in scorecard(run(*map(case, rows * 2))).cases()]
    assert verdicts == ["pass", "error", "fail", "fail"] * 2
