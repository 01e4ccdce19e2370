"""What every report of a score says in the same words. All of it is plain text, for each report to escape."""

from collections.abc import Iterator
from datetime import datetime

from aieval_meta.model.scorers import BY_NAME
from aieval_meta.model.verdicts import Check, Policy, Scorecard, ScoredCase, ScoredRun, Verdict
from aieval_meta.scoring.summary import ScorerSummary, median, percentile_95
from aieval_meta.support.words import listed, plain_number, shorten

_CASE_WORDS: dict[Verdict, str] = {"pass": "passed", "fail": "failed", "error": "errored", "skipped": "skipped"}
_CHECK_WORDS = {"error": "errored", "skipped": "skipped", "vacuous": "vacuous", "measured": "measured"}
SCORER_HEADER = ("Scorer", "Passed", "Threshold", "Scale", "Notes")


def policy_line(policy: Policy, gate: bool = True) -> str:
    thresholds = listed((f"{name}={plain_number(value)}" for name, value in policy.thresholds.items()), 30)
    parts = [
        f"minimum pass rate {plain_number(policy.min_pass_rate)}%" if gate else "",
        f"thresholds {thresholds}" if thresholds else "documented thresholds",
        f"action match {policy.action_match}",
        f"scale {policy.scale}",
        f"advisory {listed(sorted(policy.advisory), 30)}" if policy.advisory else "",
        "rescored from the definition" if policy.rescore else "",
    ]
    return "; ".join(filter(None, parts))


def run_line(run: ScoredRun, card: Scorecard) -> str:
    counts = run.counts
    cases = ", ".join(f"{number:,} {word}" for verdict, word in _CASE_WORDS.items() if (number := counts.get(verdict)))
    broken = f"DID NOT FINISH. {' '.join(run.unfinished)}" if run.unfinished else ""
    source = f" ({run.run.source})" if len(card.runs) > 1 else ""
    return "; ".join(filter(None, (cases, broken))) + source


def scale_lines(card: Scorecard) -> list[str]:
    """One line for each choice that was made, with the scorers that it holds for."""
    scorers: dict[str, dict[str, None]] = {}
    for run in card.runs:
        for name, choice in run.scales.items():
            if choice.inferred:
                said = f"on {choice.scale}, because {choice.why}" if choice.scale else f"scale unknown: {choice.why}"
                scorers.setdefault(said, {})[name] = None
    return [f"{listed(names)}: {said}" for said, names in scorers.items()]


def scorer_row(summary: ScorerSummary) -> tuple[str, str, str, str, str]:
    counts, scores = summary.counts, summary.scores
    notes = (
        [f"median {median(scores):,.0f} ms, 95th percentile {percentile_95(scores):,.0f} ms"]
        if summary.is_latency and scores
        else []
    )
    notes += [
        f"{counts[key]:,} {word}"
        for key, word in _CHECK_WORDS.items()
        if counts[key] and not (summary.is_latency and key == "measured")
    ]
    notes += [f"{summary.disagreements:,} unlike the platform"] if summary.disagreements else []
    notes += [f"judged by {summary.judge}"] if summary.judge else []
    notes += ["advisory"] if summary.advisory else []
    adherence = summary.scorer in BY_NAME and BY_NAME[summary.scorer].kind == "adherence"
    threshold = "HIGH" if adherence else "-" if summary.threshold is None else plain_number(summary.threshold)
    passed = f"{counts['pass']:,} of {summary.judged:,}" if summary.judged else "-"
    return summary.title, passed, threshold, summary.scale or "-", ", ".join(notes)


def case_name(case: ScoredCase, width: int = 120) -> str:
    return f"case {case.number}: {shorten(case.utterance, width)}" if case.utterance else f"case {case.number}"


def check_line(check: Check) -> str:
    marks = ["advisory"] if check.advisory else []
    marks += [f"{check.verdict} here, but the platform said {check.platform_verdict}"] if check.disagrees else []
    return f"{check.title}: {check.reason}" + (f" ({'; '.join(marks)})" if marks else "")


def check_details(check: Check, case: ScoredCase) -> Iterator[tuple[str, str]]:
    judged_by_reply = check.scale in ("0-1", "0-5") and check.verdict == "fail"
    details = {
        "expected": check.expected,
        "actual": check.actual or (case.result.reply if judged_by_reply else None),
        "error": check.row.error_message,
        "reasoning": check.reasoning,
        "defined at": check.location and str(check.location),
    }
    return ((label, text) for label, text in details.items() if text)


def noteworthy(case: ScoredCase) -> list[Check]:
    return [check for check in case.checks if check.verdict in ("fail", "error") or check.disagrees]


def case_fault(case: ScoredCase) -> str | None:
    """What is wrong with the case itself, apart from its checks."""
    result = case.result
    if result.errored:
        return result.why_errored
    return None if case.checks else case.reason


def seconds(start: str | None, end: str | None) -> float | None:
    try:
        return max((datetime.fromisoformat(end or "") - datetime.fromisoformat(start or "")).total_seconds(), 0)
    except (ValueError, TypeError):
        return None
