"""A scorecard for the terminal."""

from collections.abc import Iterator

from aieval_meta.model.verdicts import Scorecard, ScoredCase
from aieval_meta.report import phrases
from aieval_meta.report.terminal import aligned, paint, safe
from aieval_meta.scoring.recurring import recurring_failures
from aieval_meta.scoring.summary import summarise
from aieval_meta.support.words import count, shorten

_MOST_GROUPS = 5
_MOST_CASES = 200
_TEXT_WIDTH = 400


def score_text(card: Scorecard, colour: bool = False) -> str:
    gate = f"{paint(f'Gate {card.gate.upper()}', card.gate, colour)}: {card.reason}"
    lines = [gate, safe(f"Policy: {phrases.policy_line(card.policy)}"), ""]
    lines += aligned([(run.suite, phrases.run_line(run, card)) for run in card.runs])
    if summaries := summarise(card):
        header, *rows = aligned([phrases.SCORER_HEADER, *map(phrases.scorer_row, summaries)])
        lines += ["", paint(header, "heading", colour), *rows]
    lines += [paint(safe(f"  {line}"), "faint", colour) for line in phrases.scale_lines(card)]
    if groups := recurring_failures(card)[:_MOST_GROUPS]:
        lines += ["", paint("Recurring failures", "heading", colour)]
        lines += aligned([(count(len(group.cases), "case"), group.title) for group in groups])
    shown = [
        (run.suite, case)
        for run in card.runs
        for case in run.cases
        if case.verdict in ("fail", "error") or phrases.noteworthy(case)
    ]
    shown.sort(key=lambda item: item[1].verdict not in ("fail", "error"))
    details = [line for suite, case in shown[:_MOST_CASES] for line in _case_lines(suite, case, colour)]
    if len(shown) > _MOST_CASES:
        details += ["", f"{len(shown) - _MOST_CASES:,} more cases are not shown. -o report.html has them all."]
    # After a long list, the end of a CI log is what people see.
    return "\n".join([*lines, *details, *(["", gate] if len(details) > 30 else []), ""])


def _case_lines(suite: str, case: ScoredCase, colour: bool) -> Iterator[str]:
    yield ""
    yield (
        f"{paint(case.verdict.upper(), case.verdict, colour)} {safe(f'{suite} {phrases.case_name(case, _TEXT_WIDTH)}')}"
    )
    fault = phrases.case_fault(case)
    if fault:
        yield safe(f"  Case: {shorten(fault, _TEXT_WIDTH)}{f' ({case.location})' if case.location else ''}")
    for check in phrases.noteworthy(case):
        if fault and check.verdict == "error" and (check.row.added_by or check.row.error_message == fault):
            continue  # the case's line has said it
        yield safe(f"  {phrases.check_line(check)}")
        yield from (
            safe(f"    {label + ':':<11} {shorten(text, _TEXT_WIDTH)}")
            for label, text in phrases.check_details(check, case)
        )
