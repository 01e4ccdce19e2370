"""A scorecard as TAP version 13: a test point for each case."""

import json
from collections.abc import Iterator

from aieval_meta.model.verdicts import Scorecard, ScoredCase
from aieval_meta.report import phrases
from aieval_meta.report.terminal import safe


def score_tap(card: Scorecard) -> str:
    points: list[tuple[bool, str, list[str]]] = []
    for run in card.runs:
        for case in run.cases:
            skip = f" # SKIP {case.reason}" if case.verdict == "skipped" else ""
            description = _description(f"{run.suite} {phrases.case_name(case)}") + skip
            points.append((case.verdict in ("pass", "skipped"), description, list(_diagnostics(case))))
        if run.unfinished:
            points.append(
                (False, _description(f"{run.suite} did not finish"), [f"message: {_scalar(' '.join(run.unfinished))}"])
            )
    if card.gate != "passed" and all(ok for ok, _, _ in points):
        points.append((False, "nothing was judged", [f"message: {_scalar(card.reason)}"]))
    lines = [
        "TAP version 13",
        f"1..{len(points)}",
        f"# Gate {card.gate}: {card.reason}",
        safe(f"# Policy: {phrases.policy_line(card.policy)}"),
    ]
    for number, (ok, description, diagnostics) in enumerate(points, 1):
        lines.append(f"{'ok' if ok else 'not ok'} {number} - {description}")
        lines += [f"  {line}" for line in ("---", *diagnostics, "...")] if diagnostics else []
    return "\n".join([*lines, ""])


def _description(text: str) -> str:
    """Not every parser honours an escaped #, and "# TODO" in an utterance would excuse a failure."""
    return safe(text.replace("#", "\N{FULLWIDTH NUMBER SIGN}"))


def _scalar(text: str) -> str:
    """A JSON string is a YAML string, as long as it has no surrogate escapes."""
    return json.dumps(
        "\n".join(map(safe, text.splitlines())).replace("\uffff", "").replace("\ufffe", ""), ensure_ascii=False
    )


def _diagnostics(case: ScoredCase) -> Iterator[str]:
    checks = [*phrases.noteworthy(case), *(check for check in case.checks if check.judge and check.verdict == "pass")]
    if not checks and case.verdict != "error":
        return
    yield f"message: {_scalar(phrases.case_fault(case) or case.reason)}"
    yield f"verdict: {case.verdict}"
    yield from ["checks:"] if checks else []
    for check in checks:
        yield f"  - check: {_scalar(phrases.check_line(check))}"
        yield from (
            f"    {label.replace(' ', '_')}: {_scalar(text)}" for label, text in phrases.check_details(check, case)
        )
