"""Reads this product's own result table back."""

import re
from collections.abc import Iterator
from functools import lru_cache

from aieval_meta.formats.results.errors import ShapeError
from aieval_meta.formats.results.json.api_reading import run_from_json
from aieval_meta.formats.results.scored_under import FORMAT_VERSION, read_scored_under, read_selection, read_tested
from aieval_meta.formats.results.table import columns
from aieval_meta.formats.results.table.columns import score_in_cell, suite_from_parts
from aieval_meta.formats.results.values import Fields, json_or_text, merge_other_fields
from aieval_meta.formats.tables.sheet import Sheet
from aieval_meta.model.results import Run
from aieval_meta.model.scorers import LATENCY, scorer_name
from aieval_meta.support.progress import progress
from aieval_meta.support.words import squash

_HEADER_BY_KEY = {squash(header): header for header in columns.HEADERS}
_CHECK_HEADER_BY_KEY = {squash(header): header for header in (*columns.CHECK_COLUMNS, *columns.CHECK_VIEW)}
Column = tuple[str, str]  # the check that it belongs to, or "", and its header


@lru_cache(maxsize=4096)
def parse_grid_header(header: str) -> tuple[Column, int] | None:
    """The column, and which piece of its text this is."""
    name, piece = header.strip(), 1
    if continued := re.fullmatch(r"(?is)(.*) \(continued ([0-9]{1,5})\)", name):
        name, piece = continued[1], int(continued[2])
    check, colon, field = name.rpartition(":")
    if colon and check and squash(field) in _CHECK_HEADER_BY_KEY:
        return (check.strip(), _CHECK_HEADER_BY_KEY[squash(field)]), piece
    if squash(name) in _HEADER_BY_KEY:
        return ("", _HEADER_BY_KEY[squash(name)]), piece
    return None


def is_grid(header: list[str]) -> bool:
    found = {parsed[0] for parsed in map(parse_grid_header, header) if parsed}
    return ("", columns.CASE_COUNT) in found or any(check and field == "Name" for check, field in found)


def read_grid(sheet: Sheet, header: int) -> Iterator[Run]:
    parsed = [(found, index) for index, name in enumerate(sheet.rows[header]) if (found := parse_grid_header(name))]
    if len(dict(parsed)) < len(parsed):
        raise ShapeError("a column is in the table twice. Delete one of the two.")
    layout = [(column, index) for (column, _), index in sorted(parsed, key=lambda item: item[0][1])]
    layout = [(column, index) for column, index in layout if column != ("", columns.FINGERPRINT)]
    by_run: dict[str, list[tuple[int, dict[Column, str]]]] = {}
    for row, cells in progress(sheet.body(header), "Reading the grid", len(sheet.rows)):
        values: dict[Column, str] = {}
        for column, index in layout:
            if cell := cells[index]:
                values[column] = values.get(column, "") + cell
        if values:
            by_run.setdefault(values.get(("", columns.RUN_ORDINAL), "").strip(), []).append((row, values))
    runs = [_run(by_run[ordinal]) for ordinal in sorted(by_run, key=lambda text: (len(text), text))]
    totals = [int(total[1]) for ordinal in by_run if (total := re.fullmatch(r"\d+ of ([0-9]{1,9})", ordinal))]
    if runs and max(totals, default=0) > len(runs):
        runs[0] = runs[0].with_missing_work(f"The table has {len(runs)} of its {max(totals)} runs.")
    yield from runs or [Run()]


def _value(key: str, cell: str) -> object:
    if key in columns.HOLDING_JSON:
        return json_or_text(cell)
    return cell


def _count(values: dict[Column, str], header: str) -> float:
    """What is not a count can be met by no number of rows."""
    number = score_in_cell(values.get(("", header), ""))
    if isinstance(number, float):
        return number
    return float("inf")


def _check_version(cell: str) -> None:
    version = score_in_cell(cell)
    if isinstance(version, float) and version > FORMAT_VERSION:
        raise ShapeError(
            f"this table has format version {version:g}, and this release reads up to {FORMAT_VERSION}. "
            "Upgrade aieval-meta."
        )


def _run(rows: list[tuple[int, dict[Column, str]]]) -> Run:
    raw: Fields = {}
    for header, key in columns.RUN_COLUMNS.items():
        given = {values["", header] for _, values in rows if ("", header) in values}
        if len(given) > 1:
            raise ShapeError(f"the rows of one run differ in {header}. Keep each run in a table of its own.")
        if given:
            raw[key] = _value(key, given.pop())
    _check_version(raw.pop("formatVersion", "1"))
    saved = read_scored_under(raw.pop("scoredUnder", None))
    tested = read_tested(raw.pop("tested", None))
    selection = read_selection(raw.pop("selection", None))
    parts = [values["", columns.SUITE_PART] for _, values in rows if ("", columns.SUITE_PART) in values]
    held_a_suite = raw.pop("suiteParts", None) or parts
    cases, cut = [], 0
    for row, values in rows:
        if _count(values, columns.CASE_COUNT) == 0:
            continue  # a run without cases still needs a row
        try:
            cases.append(_case(values))
        except ShapeError as error:
            raise ShapeError(f"in row {row + 1}, {error}") from None
        cut += len(cases[-1]["testResults"]) < _count(values, columns.CHECK_COUNT)
    run = run_from_json(merge_other_fields(raw) | {"testCases": cases})
    run = run._replace(saved=saved, test_cases=tuple(sorted(run.test_cases, key=lambda case: case.test_number)))
    run = run._replace(tested=tested, selection=selection, suite_xml=suite_from_parts(parts))
    if held_a_suite and run.suite_xml is None:
        run = run.with_missing_work(f"Cells of its {columns.SUITE_PART} column are missing or were changed.")
    if len(run.test_cases) < max(_count(values, columns.CASE_COUNT) for _, values in rows):
        run = run.with_missing_work(f"Rows of its table are missing, or the {columns.CASE_COUNT} is.")
    elif len({(*values, *values.values()) for _, values in rows}) < len(rows):
        run = run.with_missing_work("A row is in its table twice, and may have replaced another.")
    if cut:
        run = run.with_missing_work(f"Checks of its table are missing, or the {columns.CHECK_COUNT} is.")
    return run


@lru_cache(maxsize=1024)
def _scorer(check: str) -> str:
    return scorer_name(check.partition(" #")[0])


def _case(values: dict[Column, str]) -> Fields:
    parts: dict[str, Fields] = {"": {}, "inputs": {}, "generatedData": {}}
    checks: dict[str, Fields] = {}
    for (check, header), cell in values.items():
        if check:
            key = columns.CHECK_COLUMNS.get(header)
            if key is None:
                continue
            row = checks.get(check)
            if row is None:
                row = checks[check] = {"name": _scorer(check)}
            if key == "score":
                row[key] = score_in_cell(cell, _scorer(check) == LATENCY)
            elif key in columns.HOLDING_JSON:
                row[key] = json_or_text(cell)
            else:
                row[key] = cell
        elif header in columns.CASE_COLUMNS:
            part, key = columns.CASE_COLUMNS[header]
            parts[part][key] = _value(key, cell)
    case = merge_other_fields(parts.pop(""))
    nested = {name: merge_other_fields(part) for name, part in parts.items()}
    return case | nested | {"testResults": list(map(merge_other_fields, checks.values()))}
