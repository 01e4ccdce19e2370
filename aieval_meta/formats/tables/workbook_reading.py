"""Reads a workbook's cells as the text that was typed, and says where the spreadsheet has changed it."""

import io
import re
import zlib
from decimal import Decimal
from functools import lru_cache
from zipfile import BadZipFile

from lxml import etree
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from aieval_meta.formats.tables.sheet import Change, Sheet, TableError
from aieval_meta.formats.tables.workbook_cells import OddCell, OddCells, scan_workbook
from aieval_meta.support.words import shorten

_EXACT_DIGITS = 15
_DAMAGE = (BadZipFile, CalamineError, etree.XMLSyntaxError, zlib.error, LookupError, ValueError, EOFError, RuntimeError)


def read_workbook(data: bytes) -> list[Sheet]:
    try:
        odd_cells = scan_workbook(data)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = []
        for about in workbook.sheets_metadata:
            if about.typ == SheetTypeEnum.WorkSheet:
                stored = workbook.get_sheet_by_name(about.name)
                values = stored.to_python(skip_empty_area=False)
                sheet = _as_text([list(cells) for cells in values], odd_cells[about.name])
                _fill_merged(sheet, stored.merged_cell_ranges or [])
                sheet.title, sheet.hidden = about.name, about.visible != SheetVisibleEnum.Visible
                sheets.append(sheet)
    except _DAMAGE:
        hint = "It may be damaged, locked with a password, or an .xls or .ods file. Save it again as .xlsx."
        raise TableError("This is not a readable .xlsx workbook.", hint) from None
    return sheets


def _fill_merged(sheet: Sheet, ranges: list[tuple[tuple[int, int], tuple[int, int]]]) -> None:
    """A cell merged down a column holds for each of its rows. One merged across is a title."""
    for (top, left), (bottom, right) in ranges:
        if left == right and top < len(sheet.rows) and left < len(sheet.rows[top]):
            for cells in sheet.rows[top + 1 : bottom + 1]:
                if left < len(cells) and any(cells):
                    cells[left] = cells[left] or sheet.rows[top][left]


def _as_text(values: list[list[object]], odd_cells: OddCells) -> Sheet:
    sheet = Sheet([list(map(str, cells)) for cells in values])
    for (row, column), odd in odd_cells.items():
        stored: object = ""
        if row < len(values) and column < len(values[row]):
            stored = values[row][column]
        text, change = _typed(stored, odd)
        sheet.rows += [[] for _ in range(row + 1 - len(sheet.rows))]
        sheet.rows[row] += [""] * (column + 1 - len(sheet.rows[row]))
        sheet.rows[row][column] = text
        if change:
            sheet.changes[row, column] = change
    return sheet


@lru_cache(maxsize=4096, typed=True)  # scores repeat; typed, because True equals 1
def _typed(value: object, odd: OddCell) -> tuple[str, Change | None]:
    if odd.error:
        return odd.error, Change(f"The cell holds the error value {odd.error}.", lost=True)
    text, change = _constant(value, odd.number_format)
    if odd.formula is None or (change and change.lost):
        return text, change
    formula = "The cell holds a formula"
    if odd.formula:
        formula = f"The cell holds the formula ={shorten(odd.formula)}"
    if not text:
        return text, Change(f"{formula}, with no stored result.")
    return text, Change(f"{formula}, and is read as its result.", is_number=isinstance(value, int | float))


def _constant(value: object, number_format: str) -> tuple[str, Change | None]:
    if isinstance(value, str):
        return value, None
    if isinstance(value, bool):
        text = str(value).lower()
        return text, Change(f"The cell is a logical value, and is read as {text}, in lower case.")
    if not isinstance(value, int | float):
        return str(value), Change(f"The cell is a date or time ({value}), so its spelling is gone.", lost=True)
    number = Decimal(f"{value:.{_EXACT_DIGITS}g}")
    text = f"{number:f}"
    if abs(value) >= 10**_EXACT_DIGITS:
        return text, Change(f"The cell is a number, of which only {_EXACT_DIGITS} digits were kept.", lost=True)
    if re.fullmatch("00+", number_format) and text.isdigit():
        return text.zfill(len(number_format)), None
    if shown := re.fullmatch(r"(#,##)?0(?:\.(0+))?(%?)", number_format):
        # Excel picks these formats when someone types 50% or 1,000.
        thousands, decimals, percent = shown.groups("")
        if percent:
            number *= 100
        places = max(len(decimals), len(f"{number.normalize():f}".partition(".")[2]))
        if thousands:
            return f"{number:,.{places}f}{percent}", None
        if decimals or percent:
            return f"{number:.{places}f}{percent}", None
    message = f"The cell is a number, and is read as {text}. Leading zeros, a + or a currency sign would be gone."
    return text, Change(message, is_number=True)
