"""A scorecard for a pull request comment or a job summary."""

from collections.abc import Iterator

from aieval_meta.model.verdicts import Scorecard, ScoredCase
from aieval_meta.report import phrases
from aieval_meta.report.markdown import ICONS, document, table, text
from aieval_meta.scoring.recurring import recurring_failures
from aieval_meta.scoring.summary import summarise


def score_markdown(card: Scorecard) -> str:
    return document(_blocks(card), "The HTML report has every case.")


def _blocks(card: Scorecard) -> Iterator[str]:
    yield f"## {ICONS[card.gate]} Agent tests: gate {card.gate}"
    yield card.reason
    runs = sorted(card.runs, key=lambda run: (not run.unfinished, not (run.counts["fail"] or run.counts["error"])))
    yield table(("Suite", "Cases"), ((run.suite, phrases.run_line(run, card)) for run in runs))
    if summaries := summarise(card):
        yield table(phrases.SCORER_HEADER, map(phrases.scorer_row, summaries))
    yield text(f"Policy: {'. '.join([phrases.policy_line(card.policy), *phrases.scale_lines(card)])}.", 2000)
    yield from (f"> Warning: {text(warning, 500)}" for warning in card.warnings[:10])
    if groups := recurring_failures(card)[:5]:
        yield "### Recurring failures"
        yield "\n".join(f"- **{len(group.cases):,} cases:** {text(group.title)}" for group in groups)
    faulty = [(run.suite, case) for run in card.runs for case in run.cases if case.verdict in ("fail", "error")]
    yield from ["### Failures and errors"] if faulty else []
    yield from ("\n".join(_case_lines(suite, case)) for suite, case in faulty)


def _case_lines(suite: str, case: ScoredCase) -> Iterator[str]:
    yield f"{ICONS[case.verdict]} **{case.verdict.capitalize()}:** {text(f'{suite} {phrases.case_name(case)}')}\n"
    if fault := phrases.case_fault(case):
        yield f"- {text(fault)}"
    for check in phrases.noteworthy(case):
        yield f"- {text(phrases.check_line(check))}"
        yield from (f"  - {label}: {text(detail)}" for label, detail in phrases.check_details(check, case))
