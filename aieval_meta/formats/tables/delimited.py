"""CSV and its relatives, as spreadsheets save them and people type them."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice

from aieval_meta.formats.tables.sheet import HEADER_SEARCH_ROWS, IsHeader, Sheet, TableError, find_header
from aieval_meta.model.findings import Place
from aieval_meta.support.limits import MAX_FILE_BYTES
from aieval_meta.support.text import protect, restore

_ROWS_AT_A_TIME = 100
_SEPARATORS = ",;\t|"
# An apostrophe keeps such a cell from being run as a formula. Text that already starts so gets one more.
_FORMULA_START = re.compile(r"'*+(?:[\t\r]|\s*+[=+\-@])")


def read_delimited(text: str, is_header: IsHeader) -> Sheet:
    csv.field_size_limit(MAX_FILE_BYTES)
    # Editors and git change line ends inside cells too, so a carriage return that is meant is written as _x000D_.
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if fenced := re.fullmatch(r"(?s)```\w*(\n.*\n)```\s*", text):  # copied from a chat or a wiki
        text = fenced[1]
    declared = re.match(r'(?i)"?sep=([^\w"\n])"?[,;\t]*\n', text)
    separators, body, first_line = _SEPARATORS, text, 1
    if declared:
        separators, body, first_line = declared[1], text[declared.end() :], 2

    def header_under(separator: str) -> tuple[int, list[str]]:
        rows = list(islice(csv.reader(_lines(body), delimiter=separator), HEADER_SEARCH_ROWS))
        if not rows:
            return 0, []
        row, known = find_header(rows, is_header)
        return known, rows[row]

    separator = max(separators, key=lambda each: header_under(each)[0])
    header = header_under(separator)[1]
    spaced = len(header) > 1 and all(name.startswith(" ") for name in header[1:])
    reader = csv.reader(_lines(body), delimiter=separator, skipinitialspace=spaced, strict=True)
    sheet = Sheet([])
    line = first_line
    try:
        for cells in reader:
            sheet.rows.append(list(map(_as_meant, cells)))
            sheet.lines.append(line)
            line = reader.line_num + first_line
    except csv.Error:
        place = Place(line, 1, text.split("\n", line)[line - 1][:2000])
        hint = 'Close the quote. Inside a quoted cell, write a quote twice: "say ""yes""".'
        raise TableError("A quoted cell in this row does not end where its quote closes.", hint, place) from None
    sheet.lacks_last_line_break = not text.endswith("\n")
    return sheet


def _lines(text: str) -> Iterator[str]:
    """StringIO would copy the text at four bytes a character."""
    for line in re.finditer(r".+\n?|\n", text):
        yield line[0]


@lru_cache(maxsize=1024)  # most cells of a large table are repeats, which then share their memory too
def _as_meant(cell: str) -> str:
    """Undoes `_for_spreadsheet`."""
    cell = restore(cell)
    if cell.startswith("'") and needs_guard(cell):
        return cell[1:]
    return cell


def needs_guard(cell: str) -> bool:
    return _FORMULA_START.match(cell) is not None


def write_csv(rows: Iterable[list[str]]) -> bytes:
    return b"".join(stream_csv(rows))


def stream_csv(rows: Iterable[list[str]]) -> Iterator[bytes]:
    """Yield CSV for spreadsheets: the byte order mark tells Excel that this is UTF-8."""
    yield codecs.BOM_UTF8
    waiting = (map(_for_spreadsheet, cells) for cells in rows)
    while text := _joined(islice(waiting, _ROWS_AT_A_TIME)):
        yield text.encode("utf-8")


@lru_cache(maxsize=1024)
def _for_spreadsheet(cell: str) -> str:
    return protect(_guarded(cell)).replace("\r", "_x000D_")


def write_upload_csv(rows: Iterable[list[str]], guard: bool) -> bytes:
    """Write CSV for the platform, which takes every character as it stands."""
    if guard:
        rows = [list(map(_guarded, cells)) for cells in rows]
    return _joined(rows).encode("utf-8")


def _guarded(cell: str) -> str:
    if needs_guard(cell):
        return f"'{cell}"
    return cell


def _joined(rows: Iterable[Iterable[str]]) -> str:
    stream = io.StringIO()
    csv.writer(stream).writerows(rows)
    return stream.getvalue()
