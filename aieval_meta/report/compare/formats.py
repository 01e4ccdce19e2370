"""A comparison of runs as text, JSON and Markdown."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import get_args

from aieval_meta.history.comparing import Change, ComparedCheck, Comparison, PassRate
from aieval_meta.model.scorers import LATENCY, title_of
from aieval_meta.report import markdown, phrases
from aieval_meta.report.terminal import aligned, paint, safe
from aieval_meta.support.words import count, percent, quoted, shorten

_CHANGES: tuple[Change, ...] = get_args(Change)
_HEADLINES = {"regressed": "Regressed", "inconclusive": "Inconclusive", "passed": "No regression"}
_RATE_HEADER = ("Side", "Runs", "Cases passed", "95% interval")
_SHIFT_HEADER = ("Mean of", "Baseline", "Candidate", "Shift")
_SIGNIFICANCE = 0.05


def _tally(comparison: Comparison) -> str:
    counts = Counter(check.change for check in comparison.checks)
    return ", ".join(f"{counts[change]:,} {change}" for change in _CHANGES if counts[change]) or "no checks"


def _rates(comparison: Comparison) -> list[tuple[str, ...]]:
    def row(side: str, rate: PassRate) -> tuple[str, ...]:
        interval = "{:.0%} to {:.0%}".format(*rate.interval) if rate.interval else "-"
        return side, str(rate.runs), f"{rate.passed:,} of {rate.total:,} ({percent(rate.passed, rate.total)})", interval

    return [row("baseline", comparison.baseline), row("candidate", comparison.candidate)]


def _shifts(comparison: Comparison) -> Iterator[tuple[str, ...]]:
    for scorer, before, after, _ in comparison.shifts:
        digits, unit = (0, "ms") if scorer == LATENCY else (2, "0-5")
        yield (
            f"{title_of(scorer)} ({unit})",
            f"{before:,.{digits}f}",
            f"{after:,.{digits}f}",
            f"{after - before:+,.{digits}f}",
        )


def _remarks(comparison: Comparison) -> Iterator[str]:
    reading = (
        "more than noise would explain" if comparison.p_value < _SIGNIFICANCE else "within what noise would explain"
    )
    yield (
        f"{count(comparison.worse, 'case')} got worse and {comparison.better:,} better. For the suite, that is "
        f"{reading} (exact sign test, p = {comparison.p_value:.2g})."
    )
    if comparison.single_runs:
        yield (
            "With one run on a side, a flip cannot be told from noise. Give --baseline and --candidate two or more "
            "runs each."
        )
    yield from comparison.gaps[:20]
    yield f"Policy: {phrases.policy_line(comparison.policy, gate=False)}."


def _changed(comparison: Comparison) -> dict[str, list[ComparedCheck]]:
    """By case, the gravest first."""
    by_case: dict[str, list[ComparedCheck]] = {}
    for check in sorted(comparison.checks, key=lambda check: _CHANGES.index(check.change)):
        if check.change != "unchanged" or check.expectation_change:
            name = f"{check.suite} case {check.number}" + (
                f": {shorten(check.utterance, 200)}" if check.utterance else ""
            )
            by_case.setdefault(name, []).append(check)
    return by_case


def _story(check: ComparedCheck) -> str:
    runs = f"{' '.join(check.baseline)} -> {' '.join(check.candidate)}{', advisory' if check.advisory else ''}"
    edit = " to ".join(quoted(each or "") for each in check.expectation_change or ())
    return f"{check.title} ({runs}): {check.reason}" + (f" The expectation changed from {edit}." if edit else "")


def comparison_text(comparison: Comparison, colour: bool) -> str:
    lines = [f"{paint(_HEADLINES[comparison.outcome], comparison.outcome, colour)}: {_tally(comparison)}.", ""]
    lines += aligned([_RATE_HEADER, *_rates(comparison)])
    lines += ["", *aligned([_SHIFT_HEADER, *_shifts(comparison)])] if comparison.shifts else []
    lines += ["", *map(safe, _remarks(comparison))]
    for name, checks in _changed(comparison).items():
        lines += ["", paint(safe(name), "heading", colour)]
        lines += [f"  {paint(each.change.upper(), each.change, colour)} {safe(_story(each))}" for each in checks]
    return "\n".join([*lines, ""])


def comparison_markdown(comparison: Comparison) -> str:
    def blocks() -> Iterator[str]:
        yield f"## {markdown.ICONS[comparison.outcome]} {_HEADLINES[comparison.outcome]}: {_tally(comparison)}"
        yield markdown.table(_RATE_HEADER, _rates(comparison))
        yield from [markdown.table(_SHIFT_HEADER, _shifts(comparison))] if comparison.shifts else []
        yield from (markdown.text(remark, 1000) for remark in _remarks(comparison))
        for name, checks in _changed(comparison).items():
            items = (f"- **{check.change}** {markdown.text(_story(check), 500)}" for check in checks)
            yield "\n".join([f"{markdown.text(name)}\n", *items])

    return markdown.document(blocks(), "--format json has every check.")


def comparison_json(comparison: Comparison) -> str:
    keys = ("suite", "utterance", "scorer", "change", "baseline", "candidate", "reason", "advisory")
    report = {
        "version": 1,
        "outcome": comparison.outcome,
        "baseline": comparison.baseline._asdict(),
        "candidate": comparison.candidate._asdict(),
        "paired_test": {"worse": comparison.worse, "better": comparison.better, "p_value": comparison.p_value},
        "shifts": [shift._asdict() for shift in comparison.shifts],
        "remarks": list(_remarks(comparison)),
        "checks": [
            {key: getattr(check, key) for key in keys} | {"expectation_changed": check.expectation_change is not None}
            for check in comparison.checks
        ],
    }
    return json.dumps(report, indent=2) + "\n"
