"""Writes tables as a workbook whose cells are text and stay text when someone edits them."""

import io
import re
from collections.abc import Mapping, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

from aieval_meta.formats.tables.sheet import cell_address
from aieval_meta.support.errors import AievalError
from aieval_meta.support.progress import progress

MAX_CELL_UNITS = 32_767  # of UTF-16
MAX_TITLE = 31
_MAX_ROWS, _MAX_COLUMNS = 1_048_576, 16_384
_NARROWEST, _WIDEST = 12, 60
_CHOICES_SHEET = "(choices)"
_HALF_AN_EMOJI = re.compile("[\ud800-\udfff]")  # which no workbook can hold
_TEXT = {"num_format": "@", "text_wrap": True, "valign": "top"}
_VERDICT_COLOURS = {
    "pass": ("#C6EFCE", "#0B4F1C"),
    "fail": ("#FFC7CE", "#8A0010"),
    "error": ("#FFEB9C", "#6B4A00"),
    "skipped": ("#E7E6E6", "#444444"),
    "measured": ("#DDEBF7", "#1F3F66"),
}


class Table(NamedTuple):
    title: str
    rows: list[list[str]]  # the header first
    choices: Mapping[int, Sequence[str]] = {}  # by column: what its drop-down list offers
    verdict_columns: frozenset[int] = frozenset()
    number_columns: frozenset[int] = frozenset()  # so that they sort as numbers


def sheet_title(name: str, position: int, taken: set[str]) -> str:
    """The API name, unless it is too long or in use. Adds the title to `taken`."""
    title = name
    if len(name) > MAX_TITLE or name.casefold() in (*taken, "history"):  # Excel keeps History for itself
        title = f"{name[: MAX_TITLE - len(str(position)) - 1]}~{position}"
    taken.add(title.casefold())
    return title


def write_workbook(tables: list[Table]) -> bytes:
    from xlsxwriter import Workbook

    stream = io.BytesIO()
    workbook = Workbook(stream, {"in_memory": True})
    styles = {
        "text": workbook.add_format(_TEXT),
        "number": workbook.add_format({"valign": "top"}),
        "header": workbook.add_format(_TEXT | {"bold": True, "bg_color": "#1F3F66", "font_color": "#FFFFFF"}),
    }
    for verdict, (fill, ink) in _VERDICT_COLOURS.items():
        styles[verdict] = workbook.add_format(_TEXT | {"bg_color": fill, "font_color": ink})
    sheets = [workbook.add_worksheet(table.title) for table in tables]
    for sheet, table in zip(sheets, tables, strict=True):
        _fill(sheet, table, styles)
    offers = []
    for sheet, table in zip(sheets, tables, strict=True):
        offers += [(sheet, column, names) for column, names in table.choices.items()]
    if offers:
        _offer_choices(workbook.add_worksheet(_CHOICES_SHEET), offers)
    for step in progress([workbook.close], "Packing the workbook"):  # one long step, with no count of its own
        step()
    return stream.getvalue()


def _fill(sheet: Any, table: Table, styles: dict[str, Any]) -> None:
    header = table.rows[0]
    if len(table.rows) > _MAX_ROWS or len(header) > _MAX_COLUMNS:
        raise AievalError(f"{table.title} has more rows or columns than a sheet can hold. Write CSV instead.")
    for column, name in enumerate(header):
        longest_cell = max(map(len, map(itemgetter(column), table.rows)))
        longest = max(len(name) + 4, longest_cell + 2)  # room for the filter's arrow
        sheet.set_column(column, column, min(max(longest, _NARROWEST), _WIDEST), styles["text"])
    for row, cells in enumerate(progress(table.rows, f"Filling the sheet {table.title}")):
        for column, cell in enumerate(cells):
            if row and column in table.number_columns and re.fullmatch(r"(?:0|[1-9]\d{0,9})(?:\.\d{0,4}[1-9])?", cell):
                sheet.write_number(row, column, float(cell), styles["number"])
            elif cell:
                style = styles["text"]
                if row == 0:
                    style = styles["header"]
                elif column in table.verdict_columns and cell in _VERDICT_COLOURS:
                    style = styles[cell]
                sheet.write_string(row, column, _fitting(cell, table, row, column), style)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(table.rows) - 1, len(header) - 1)
    sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})


def _fitting(cell: str, table: Table, row: int, column: int) -> str:
    if not cell.isascii():
        cell = _HALF_AN_EMOJI.sub("\ufffd", cell)
    if "_x" in cell and re.search(r"_x[0-9A-Fa-f]{4}(?:_x[0-9A-Fa-f]{4}_|[\x00-\x08\x0b-\x1f])", cell):
        # A workbook spells characters as _x000D_, and two such codes that overlap are read back wrong.
        raise AievalError(
            f"The text for {table.title}!{cell_address(row, column)} would be changed. Write CSV instead."
        )
    if len(cell) > MAX_CELL_UNITS // 2 and len(cell.encode("utf-16-le")) // 2 > MAX_CELL_UNITS:
        raise AievalError(
            f"The {table.rows[0][column]} for {table.title}!{cell_address(row, column)} is longer than the "
            f"{MAX_CELL_UNITS:,} characters that a cell holds. Shorten it, or write CSV instead."
        )
    return cell


def _offer_choices(lists: Any, offers: list[tuple[Any, int, Sequence[str]]]) -> None:
    """The lists stand on a hidden sheet, because one inside the rule may have only 255 characters."""
    lists.hide()
    for place, (sheet, column, names) in enumerate(offers):
        for row, name in enumerate(names):
            lists.write_string(row, place, name)
        letters = cell_address(0, place)[:-1]
        source = f"='{_CHOICES_SHEET}'!${letters}$1:${letters}${len(names)}"
        # Other names stay allowed: the org may have topics that the project lacks.
        sheet.data_validation(
            1, column, _MAX_ROWS - 1, column, {"validate": "list", "source": source, "show_error": False}
        )
