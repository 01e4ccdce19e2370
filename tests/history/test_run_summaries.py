"""What a trend keeps of each run, and what it says about their times."""

from datetime import UTC, date, datetime

import pytest
from small_runs import case, row, run

from aieval_meta.history.run_summaries import Summaries
from aieval_meta.history.trend import make_trend
from aieval_meta.model.policy import Policy
from aieval_meta.model.scorers import LATENCY, TOPIC
from aieval_meta.scoring.cases import score_run

GOOD = row("coherence", 4, "PASS")
BAD = row("coherence", 2, "FAILURE")
BROKEN = row("completeness", status="ERROR")


def summary(one_run):
    summaries = Summaries()
    summaries.add(score_run(one_run, Policy()))
    return summaries.runs[0]


def test_an_attempt_keeps_its_faults():
    assert summary(run(case(GOOD))).attempts[0][:4] == (0, 1, "pass", None)
    for rows, verdict, failed, has_error in [
        ([BAD], "fail", ("coherence",), False),
        ([BAD, BROKEN], "fail", ("coherence",), True),
        ([BROKEN], "error", (), True),
    ]:
        one_run = run(case(*rows))
        checks = score_run(one_run, Policy()).cases[0].checks
        reason = " ".join(f"{check.title}: {check.reason}" for check in checks)
        (attempt,) = summary(one_run).attempts
        assert (attempt.verdict, attempt.reason, attempt.has_error) == (verdict, reason, has_error)
        assert tuple(check.scorer for check in attempt.brief.checks if check.verdict == "fail") == failed


@pytest.mark.parametrize(
    ("one_row", "means"),
    [
        (GOOD, {("coherence", "0-5"): 4}),
        (BROKEN, {}),
        (row(LATENCY, 1200), {(LATENCY, "ms"): 1200}),
        (row(TOPIC, 1, "PASS", "A", "A"), {(TOPIC, "% passed"): 100}),
        (row(TOPIC, 0, "FAILURE", "A", "B"), {(TOPIC, "% passed"): 0}),
    ],
)
def test_each_mean_has_its_unit(one_row, means):
    assert summary(run(case(one_row))).means == means


def test_a_trend_says_where_its_times_come_from():
    runs = [
        run(case(GOOD), source="a.json"),
        run(case(GOOD, start_time="2026-01-02T03:00:00+01:00"), source="b.json"),
        run(case(GOOD), source="c.json", start_time="2026-01-01T02:00:00", agent_version="v2"),
    ]
    trend = make_trend([summary(each) for each in runs], Policy(), (), date(2026, 2, 1), ["Note", "Note"])
    assert [(each.suite, each.source, each.start, each.agent_version, each.details) for each in trend.runs] == [
        ("Suite", "c.json", datetime(2026, 1, 1, 2, tzinfo=UTC), "v2", b""),
        ("Suite", "b.json", datetime(2026, 1, 2, 2, tzinfo=UTC), None, b""),
        ("Suite", "a.json", None, None, b""),
    ]
    assert (trend.warnings, trend.policy) == (["Note"], Policy())
    assert trend.remarks == [
        "No start time could be read in a.json. Such runs are placed last, in the order of their file names. "
        "If they ran in another order, the states of their cases may be wrong.",
        "Placed by the time of the first case, since the run has none of its own: b.json.",
        "Times without a zone are taken as UTC: c.json.",
    ]
