"""What every report of a comparison says in the same words. All of it is plain text, for each report to escape."""

from collections import Counter
from typing import get_args

from aieval_meta.history.changes import Change, ComparedCheck
from aieval_meta.history.comparing import Comparison, PassRate
from aieval_meta.model.scorers import LATENCY, title_of
from aieval_meta.report import phrases
from aieval_meta.support.words import count, percent, quoted, shorten

HEADLINES = {"regressed": "Regressed", "inconclusive": "Inconclusive", "passed": "No regression"}
RATE_HEADER = ("Side", "Runs", "Cases passed", "95% interval")
SHIFT_HEADER = ("Mean of", "Baseline", "Candidate", "Shift")
_WORST_FIRST: tuple[Change, ...] = get_args(Change)
_SIGNIFICANCE = 0.05


def tally(comparison: Comparison) -> str:
    counts = Counter(check.change for check in comparison.checks)
    if not counts:
        return "no checks"
    return ", ".join(f"{counts[change]:,} {change}" for change in _WORST_FIRST if counts[change])


def rate_rows(comparison: Comparison) -> list[tuple[str, ...]]:
    return [_rate_row("baseline", comparison.baseline), _rate_row("candidate", comparison.candidate)]


def _rate_row(side: str, rate: PassRate) -> tuple[str, ...]:
    passed = f"{rate.passed:,} of {rate.total:,} ({percent(rate.passed, rate.total)})"
    interval = "-"
    if rate.interval:
        low, high = rate.interval
        interval = f"{low:.0%} to {high:.0%}"
    return side, str(rate.runs), passed, interval


def shift_rows(comparison: Comparison) -> list[tuple[str, ...]]:
    rows: list[tuple[str, ...]] = []
    for shift in comparison.shifts:
        if shift.scorer == LATENCY:
            unit, digits = "ms", ",.0f"
        else:
            unit, digits = "0-5", ",.2f"
        title = f"{title_of(shift.scorer)} ({unit})"
        difference = shift.candidate - shift.baseline
        rows.append((title, f"{shift.baseline:{digits}}", f"{shift.candidate:{digits}}", f"{difference:+{digits}}"))
    return rows


def remarks(comparison: Comparison) -> list[str]:
    if comparison.p_value < _SIGNIFICANCE:
        meaning = "more than noise would explain"
    else:
        meaning = "within what noise would explain"
    lines = [
        f"{count(comparison.worse, 'case')} got worse and {comparison.better:,} better. For the suite, that is "
        f"{meaning} (exact sign test, p = {comparison.p_value:.2g})."
    ]
    if comparison.single_runs:
        lines.append(
            "With one run on a side, a flip cannot be told from noise. Give --baseline and --candidate two or more "
            "runs each."
        )
    lines += comparison.gaps[:20]
    lines.append(f"Policy: {phrases.policy_line(comparison.policy, gate=False)}.")
    return lines


def changes_by_case(comparison: Comparison) -> dict[str, list[ComparedCheck]]:
    """The worst comes first."""
    changed = [check for check in comparison.checks if check.change != "unchanged" or check.expectation_change]
    changed.sort(key=lambda check: _WORST_FIRST.index(check.change))
    by_case: dict[str, list[ComparedCheck]] = {}
    for check in changed:
        name = f"{check.suite} case {check.number}"
        if check.utterance:
            name += f": {shorten(check.utterance, 200)}"
        by_case.setdefault(name, []).append(check)
    return by_case


def check_line(check: ComparedCheck) -> str:
    runs = f"{' '.join(check.baseline)} -> {' '.join(check.candidate)}"
    if check.advisory:
        runs += ", advisory"
    line = f"{check.title} ({runs}): {check.reason}"
    if check.expectation_change:
        old, new = check.expectation_change
        line += f" The expectation changed from {quoted(old or '')} to {quoted(new or '')}."
    return line
