"""Writes suites as a CSV file or a workbook, with what the user should know about opening it."""

import re
from collections.abc import Callable
from typing import NamedTuple

from aieval_meta.formats.definitions.table.writing import definition_rows
from aieval_meta.formats.tables.delimited import needs_guard, write_csv, write_upload_csv
from aieval_meta.formats.tables.sheet import cell_address
from aieval_meta.formats.tables.workbook_writing import sheet_title, write_workbook
from aieval_meta.jobs.convert.request import Request
from aieval_meta.jobs.convert.workbook import sheet_of_tests
from aieval_meta.model.definition import Definition
from aieval_meta.support.words import listed

_CHANGED_BY_EXCEL = re.compile(r"0\d+|\d{12,}|\d+[eE]\d+|\d*\.\d*0|\d{1,4}[-/]\d{1,2}(?:[-/]\d{1,4})?")


class NamedSuite(NamedTuple):
    api_name: str
    definition: Definition


def suite_csv(definition: Definition, request: Request, name: str, notes: list[str]) -> bytes:
    rows = definition_rows(definition, request.layout)
    if request.layout == "full":
        if risky := _addresses(rows, _CHANGED_BY_EXCEL.fullmatch):
            notes.append(
                f"{name}: Excel turns {listed(risky)} into numbers or dates on opening a CSV file. To edit there, "
                "convert to .xlsx."
            )
        return write_csv(rows)
    if request.formula_guard and (guarded := _addresses(rows, needs_guard)):
        notes.append(
            f"{name}: {listed(guarded, 50)} got an apostrophe, so that a spreadsheet does not run the text as a "
            "formula. The upload would keep it: to upload the exact text, add --no-formula-guard."
        )
    return write_upload_csv(rows, request.formula_guard)


def _addresses(rows: list[list[str]], matches: Callable[[str], object]) -> list[str]:
    found = []
    for row, cells in enumerate(rows):
        found += [cell_address(row, column) for column, cell in enumerate(cells) if cell and matches(cell)]
    return found


def suites_workbook(suites: list[NamedSuite], request: Request) -> bytes:
    index = request.workspace.project_of(request.source)
    taken: set[str] = set()
    tables = []
    for position, (api_name, definition) in enumerate(suites, 1):
        title = sheet_title(api_name, position, taken)
        if title == api_name:
            rows = definition_rows(definition, request.layout)
        else:
            rows = definition_rows(definition, request.layout, api_name)
        agent = index.agent_of(definition) if index else None
        tables.append(sheet_of_tests(title, rows, agent))
    return write_workbook(tables)
