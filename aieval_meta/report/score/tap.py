"""A scorecard as TAP version 13: a test point for each case."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from aieval_meta.model.verdicts import Scorecard, ScoredCase
from aieval_meta.report import phrases
from aieval_meta.report.terminal import safe
from aieval_meta.report.tested import tested_lines


class _Point(NamedTuple):
    ok: bool
    description: str
    diagnostics: list[str]  # lines of YAML
    todo: bool = False  # not ok, but a harness does not count it as a failure


def score_tap(card: Scorecard) -> str:
    points = _points(card)
    lines = [
        "TAP version 13",
        f"1..{len(points)}",
        safe(f"# Gate {card.gate}: {card.reason}"),
        safe(f"# Policy: {phrases.policy_line(card.policy)}"),
    ]
    for line in tested_lines(card.runs) + phrases.saved_lines(card):
        lines.append(safe(f"# {' '.join(line.split())}"))
    for number, point in enumerate(points, 1):
        if point.ok:
            lines.append(f"ok {number} - {point.description}")
        else:
            lines.append(f"not ok {number} - {point.description}")
        if point.diagnostics:
            lines += [f"  {line}" for line in ("---", *point.diagnostics, "...")]
    return "\n".join([*lines, ""])


def _points(card: Scorecard) -> list[_Point]:
    points = []
    for run in card.runs:
        for case in run.cases:
            description = _description(f"{run.suite} {phrases.case_name(case)}")
            if case.verdict == "skipped":
                description += f" # SKIP {case.reason}"
            known = case.shown_as == "known"
            if known:
                description += f" # TODO {_description(phrases.known_line(case))}"
            points.append(_Point(case.verdict in ("pass", "skipped"), description, list(_diagnostics(case)), known))
        if run.unfinished:
            points.append(_failing_point(f"{run.suite} did not finish", " ".join(run.unfinished)))
    if card.gate != "passed" and all(point.ok or point.todo for point in points):
        description = "nothing was judged"
        if card.counts["pass"]:
            description = f"the gate is {card.gate}"
        points.append(_failing_point(description, card.reason))
    return points


def _failing_point(description: str, message: str) -> _Point:
    return _Point(False, _description(description), [f"message: {_scalar(message)}"])


def _description(text: str) -> str:
    """Make a description safe: "# TODO" would excuse a failure, and not every parser honours an escaped #."""
    return safe(text.replace("#", "\N{FULLWIDTH NUMBER SIGN}"))


def _scalar(text: str) -> str:
    """Quote text for YAML, as a JSON string without surrogate escapes."""
    printable = "\n".join(map(safe, text.splitlines()))
    printable = printable.replace("\uffff", "").replace("\ufffe", "")
    return json.dumps(printable, ensure_ascii=False)


def _diagnostics(case: ScoredCase) -> Iterator[str]:
    checks = phrases.checks_to_show(case) + phrases.passed_by_own_judge(case)
    notes = phrases.case_notes(case)
    if not checks and not notes and case.verdict != "error":
        return
    yield f"message: {_scalar(phrases.case_fault(case) or case.reason)}"
    yield f"verdict: {case.verdict}"
    if notes:
        yield "notes:"
    for note in notes:
        yield f"  - {_scalar(note)}"
    if checks:
        yield "checks:"
    for check in checks:
        yield f"  - check: {_scalar(phrases.check_line(check))}"
        for label, text in phrases.check_details(check, case):
            yield f"    {label.replace(' ', '_')}: {_scalar(text)}"
