"""Writes tables as a workbook whose cells are text and stay text when someone edits them."""

import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import zip_longest
from operator import itemgetter
from typing import Any, NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

from aieval_meta.formats.tables.sheet import cell_address
from aieval_meta.support.errors import AievalError
from aieval_meta.support.progress import progress

_TEXTS_PART = "xl/sharedStrings.xml"
_NAMESPACE = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
# What XML cannot hold is spelled like _x000D_, and so is the underscore of a text that looks like such a code.
_NEEDS_CODE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]")
_LOOKS_LIKE_CODE = re.compile("_x[0-9A-Fa-f]{4}_")

MAX_CELL_UNITS = 32_767  # of UTF-16
MAX_TITLE = 31
_MAX_ROWS, _MAX_COLUMNS = 1_048_576, 16_384
_NARROWEST, _WIDEST = 12, 60
_CHOICES_SHEET = "(choices)"
_HALF_AN_EMOJI = re.compile("[\ud800-\udfff]")  # which no workbook can hold
_NUMBER = re.compile(r"(?:0|[1-9][0-9]{0,9})(?:\.[0-9]{0,4}[1-9])?")  # one that reads back as it is spelled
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
    """Return the API name, unless it is too long or in use. Adds the title to `taken`."""
    title = name
    if len(name) > MAX_TITLE or name.casefold() in (*taken, "history"):  # Excel keeps History for itself
        title = f"{name[: MAX_TITLE - len(str(position)) - 1]}~{position}"
    taken.add(title.casefold())
    return title


def write_workbook(tables: list[Table]) -> bytes:
    from xlsxwriter import Workbook

    from aieval_meta.formats.tables.workbook_writing import pack_cells  # loads zipfile

    layout = io.BytesIO()
    workbook = Workbook(layout, {"in_memory": True})
    styles = {
        "text": workbook.add_format(_TEXT),
        "number": workbook.add_format({"valign": "top"}),
        "header": workbook.add_format(_TEXT | {"bold": True, "bg_color": "#1F3F66", "font_color": "#FFFFFF"}),
    }
    for verdict, (fill, ink) in _VERDICT_COLOURS.items():
        styles[verdict] = workbook.add_format(_TEXT | {"bg_color": fill, "font_color": ink})
    style_ids = {name: str(style._get_xf_index()) for name, style in styles.items()}
    texts: dict[str, str] = {}  # a workbook holds each text once, and its cells hold the text's number
    rows_by_sheet, offers = [], []
    for table in tables:
        sheet = workbook.add_worksheet(table.title)
        _lay_out(sheet, table, styles["text"])
        rows_by_sheet.append(_rows_xml(table, style_ids, texts))
        offers += [(sheet, column, names) for column, names in table.choices.items()]
    if offers:
        lists = [list(names) for names in zip_longest(*(names for _, _, names in offers), fillvalue="")]
        _offer_choices(workbook.add_worksheet(_CHOICES_SHEET), offers, len(lists))
        rows_by_sheet.append(_rows_xml(Table(_CHOICES_SHEET, lists), dict.fromkeys(styles, style_ids["text"]), texts))
    workbook.close()
    return pack_cells(layout.getvalue(), rows_by_sheet, texts)


def _lay_out(sheet: Any, table: Table, text_style: Any) -> None:
    header = table.rows[0]
    if len(table.rows) > _MAX_ROWS or len(header) > _MAX_COLUMNS:
        raise AievalError(f"{table.title} has more rows or columns than a sheet can hold. Write CSV instead.")
    for column, name in enumerate(header):
        longest_cell = max(map(len, map(itemgetter(column), table.rows)))
        longest = max(len(name) + 4, longest_cell + 2)  # room for the filter's arrow
        sheet.set_column(column, column, min(max(longest, _NARROWEST), _WIDEST), text_style)
    _reserve(sheet, len(table.rows), len(header))
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(table.rows) - 1, len(header) - 1)
    sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})


def _reserve(sheet: Any, rows: int, columns: int) -> None:
    """Two corner cells make XlsxWriter state the sheet's size and provide for texts. Packing replaces them."""
    sheet.write_string(0, 0, "corner")
    sheet.write_string(rows - 1, columns - 1, "corner")


def _rows_xml(table: Table, style_ids: dict[str, str], texts: dict[str, str]) -> Iterator[str]:
    """Adds to `texts` as it goes."""
    letters = [cell_address(0, column)[:-1] for column in range(max(map(len, table.rows), default=0))]
    numbers, verdicts = table.number_columns, table.verdict_columns
    for row, cells in enumerate(progress(table.rows, f"Filling the sheet {table.title}")):
        line, row_style = str(row + 1), style_ids["text"]
        if row == 0:
            row_style = style_ids["header"]
        pieces = [f'<row r="{line}">']
        for column, cell in enumerate(cells):
            if not cell:
                continue
            if column in numbers and row and _NUMBER.fullmatch(cell):
                pieces.append(f'<c r="{letters[column]}{line}" s="{style_ids["number"]}"><v>{cell}</v></c>')
                continue
            style = row_style
            if column in verdicts and row and cell in _VERDICT_COLOURS:
                style = style_ids[cell]
            text_id = texts.get(cell)
            if text_id is None:
                text_id = texts.setdefault(_fitting(cell, table, row, column), str(len(texts)))
            pieces.append(f'<c r="{letters[column]}{line}" s="{style}" t="s"><v>{text_id}</v></c>')
        yield "".join(pieces) + "</row>"


def _fitting(cell: str, table: Table, row: int, column: int) -> str:
    if not cell.isascii():
        cell = _HALF_AN_EMOJI.sub("\ufffd", cell)
    if "_x" in cell and re.search(r"_x[0-9A-Fa-f]{4}(?:_x[0-9A-Fa-f]{4}_|[\x00-\x08\x0b-\x1f\ufffe\uffff])", cell):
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


def _offer_choices(lists: Any, offers: list[tuple[Any, int, Sequence[str]]], longest: int) -> None:
    """The lists stand on a hidden sheet, because one inside the rule may have only 255 characters."""
    lists.hide()
    _reserve(lists, longest, len(offers))
    for place, (sheet, column, names) in enumerate(offers):
        letters = cell_address(0, place)[:-1]
        source = f"='{_CHOICES_SHEET}'!${letters}$1:${letters}${len(names)}"
        # Other names stay allowed: the org may have topics that the project lacks.
        sheet.data_validation(
            1, column, _MAX_ROWS - 1, column, {"validate": "list", "source": source, "show_error": False}
        )


def pack_cells(layout: bytes, rows_by_sheet: list[Iterator[str]], texts: Iterable[str]) -> bytes:
    """Replaces each sheet's rows, which are XML. `texts` is read last, so making the rows may add to it."""
    stream = io.BytesIO()
    rows_by_part = {f"xl/worksheets/sheet{number}.xml": rows for number, rows in enumerate(rows_by_sheet, 1)}
    with ZipFile(io.BytesIO(layout)) as source, ZipFile(stream, "w", ZIP_DEFLATED, compresslevel=2) as packed:
        for name in source.namelist():
            if name in rows_by_part:
                _write_part(packed, name, _sheet_xml(source.read(name).decode("utf-8"), rows_by_part[name]))
            elif name != _TEXTS_PART:
                _write_part(packed, name, [source.read(name).decode("utf-8")])
        _write_part(packed, _TEXTS_PART, _texts_xml(list(texts)))
    return stream.getvalue()


def _write_part(packed: ZipFile, name: str, pieces: Iterable[str]) -> None:
    with io.TextIOWrapper(packed.open(name, "w"), encoding="utf-8", newline="") as part:
        part.writelines(pieces)


def _sheet_xml(layout: str, rows: Iterator[str]) -> Iterator[str]:
    before, after = re.split("<sheetData>.*</sheetData>", layout)
    yield f"{before}<sheetData>"
    yield from rows
    yield f"</sheetData>{after}"


def _texts_xml(texts: list[str]) -> Iterator[str]:
    yield f'<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n<sst xmlns="{_NAMESPACE}">'
    for text in progress(texts, "Packing the workbook"):
        yield f'<si><t xml:space="preserve">{_escaped(text)}</t></si>'
    yield "</sst>"


def _escaped(text: str) -> str:
    if "_x" in text:
        text = _LOOKS_LIKE_CODE.sub(r"_x005F\g<0>", text)
    if not text.isprintable():
        text = _NEEDS_CODE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
