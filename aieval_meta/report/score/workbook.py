"""A scorecard as a workbook: the grid, and a summary sheet."""

from collections.abc import Mapping

from aieval_meta.formats.results.grid_columns import VERDICT
from aieval_meta.formats.results.grid_writing import grid_rows, spill_long_cells
from aieval_meta.formats.tables.workbook_writing import Table, write_workbook
from aieval_meta.model.verdicts import Scorecard
from aieval_meta.report import phrases
from aieval_meta.scoring.recurring import recurring_failures
from aieval_meta.scoring.summary import summarise
from aieval_meta.support.words import count, shorten

_GATE_AS_VERDICT = {"passed": "pass", "failed": "fail", "inconclusive": "error"}


def score_workbook(card: Scorecard, extra: Mapping[str, list[str]]) -> bytes:
    rows = spill_long_cells(grid_rows(card, extra))
    fields = [name.rpartition(": ")[2] for name in rows[0]]
    verdicts = frozenset(index for index, field in enumerate(fields) if field == VERDICT)
    numbers = frozenset(index for index, field in enumerate(fields) if field in ("Test Number", "Score", "Judge Score"))
    grid = Table("Results", rows, verdict_columns=verdicts, number_columns=numbers)
    return write_workbook([grid, Table("Summary", _summary_rows(card), verdict_columns=frozenset({2}))])


def _summary_rows(card: Scorecard) -> list[list[str]]:
    rows = [["Kind", "Name", "Figure", "Details"], ["Gate", card.gate, _GATE_AS_VERDICT[card.gate], card.reason]]
    rows += [["Policy", "", "", phrases.policy_line(card.policy)]]
    rows += [["Run", run.suite, count(len(run.cases), "case"), phrases.run_line(run, card)] for run in card.runs]
    for title, passed, threshold, scale, notes in map(phrases.scorer_row, summarise(card)):
        rows.append(["Scorer", title, passed, f"threshold {threshold}, scale {scale}{f'; {notes}' if notes else ''}"])
    rows += [["Scale", "", "", line] for line in phrases.scale_lines(card)]
    rows += [
        ["Recurring", group.title, count(len(group.cases), "case"), group.advice] for group in recurring_failures(card)
    ]
    rows += [["Warning", "", "", warning] for warning in card.warnings]
    return [[shorten(cell, 2000) for cell in row] for row in rows]
