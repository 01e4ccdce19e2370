"""Tells a table of tests from one of results, and from any other table."""

from pathlib import Path

from aieval_meta.formats.definitions.table.reading import holds_tests
from aieval_meta.formats.forms import form_by_name
from aieval_meta.formats.results.table.kinds import holds_results
from aieval_meta.formats.tables.sheet import ColumnMap


def is_test_table(path: Path, data: bytes, encoding: str | None, column_map: ColumnMap | None = None) -> bool:
    is_workbook = form_by_name(path) == "workbook"
    return holds_tests(data, is_workbook, encoding, column_map) and not holds_results(
        data, is_workbook, encoding, column_map
    )
