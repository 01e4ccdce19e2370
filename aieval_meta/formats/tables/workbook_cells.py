"""What calamine does not tell of a workbook: its unpacked size, error values, formulas and number formats."""

import io
import posixpath
import re
from functools import lru_cache
from typing import NamedTuple
from zipfile import ZipFile

from lxml import etree

from aieval_meta.formats.tables.sheet import TableError
from aieval_meta.formats.xml.parsing import Element, read_prolog
from aieval_meta.support.limits import MAX_UNPACKED_WORKBOOK_BYTES, MAX_WORKBOOK_CELLS, MEBIBYTE

_BUILT_IN_FORMATS = {"1": "0", "2": "0.00", "3": "#,##0", "4": "#,##0.00", "9": "0%", "10": "0.00%", "11": "0.00E+00"}


class OddCell(NamedTuple):
    """A cell that is not plain text."""

    number_format: str
    formula: str | None
    error: str | None


OddCells = dict[tuple[int, int], OddCell]


def scan_workbook(data: bytes) -> dict[str, OddCells]:
    """By sheet title. It runs before calamine, which would allocate whatever the file claims."""
    with ZipFile(io.BytesIO(data)) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_WORKBOOK_BYTES:
            limit = MAX_UNPACKED_WORKBOOK_BYTES // MEBIBYTE
            raise TableError(f"The workbook unpacks to over the limit of {limit} MiB.", "Split it into smaller ones.")
        for name in archive.namelist():
            with archive.open(name) as part:
                if name.endswith((".xml", ".rels")) and read_prolog(part.read(65536)).doctype_line:
                    raise TableError("The workbook has a DOCTYPE in it.", "Save it again from a spreadsheet program.")
                while part.read(MEBIBYTE):  # to the checksum, which fails if the declared size was too small
                    pass
        links = _parse(archive, "xl/_rels/workbook.xml.rels")
        targets = {link.get("Id"): posixpath.join("/xl", link.get("Target", "")) for link in links}
        formats = _number_formats(archive)
        by_title, room = {}, MAX_WORKBOOK_CELLS
        for sheet in _parse(archive, "xl/workbook.xml").iterfind("{*}sheets/{*}sheet"):
            link = [str(value) for key, value in sheet.attrib.items() if str(key).endswith("}id")].pop()
            part_name = posixpath.normpath(targets[link]).lstrip("/")
            by_title[sheet.get("name", "")], room = _scan_sheet(archive, part_name, formats, room)
        return by_title


def _parse(archive: ZipFile, name: str) -> Element:
    return etree.fromstring(archive.read(name), etree.XMLParser(resolve_entities=False, remove_comments=True))


def _number_formats(archive: ZipFile) -> dict[str, str]:
    """By style index."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = _parse(archive, "xl/styles.xml")
    custom = {each.get("numFmtId", ""): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/{*}numFmt")}
    codes = _BUILT_IN_FORMATS | custom
    cell_styles = enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
    return {str(index): codes.get(style.get("numFmtId", ""), "") for index, style in cell_styles}


def _scan_sheet(archive: ZipFile, name: str, formats: dict[str, str], room: int) -> tuple[OddCells, int]:
    """Also how many more cells the workbook has room for."""
    odd: OddCells = {}
    row = last_row = last_column = -1
    with archive.open(name) as part:
        for _, element in etree.iterparse(part, tag="{*}row", resolve_entities=False):
            row = int(element.get("r", row + 2)) - 1
            column, line = -1, str(row + 1)
            for cell in element:
                if address := cell.get(b"r"):
                    letters = address.removesuffix(line)
                    if letters != address and letters.isalpha():  # the usual case, which needs no parsing
                        cell_row, column = row, _column(letters)
                    else:
                        cell_row, column = _position(address)
                else:
                    cell_row, column = row, column + 1
                if not len(cell):
                    continue
                if cell_row > last_row or column > last_column:
                    last_row, last_column = max(last_row, cell_row), max(last_column, column)
                if (kind := cell.get(b"t")) not in ("s", "inlineStr"):
                    error = None
                    if kind == "e":
                        error = cell.findtext("{*}v")
                    odd[cell_row, column] = OddCell(
                        number_format=formats.get(cell.get("s"), ""), formula=cell.findtext("{*}f"), error=error
                    )
            element.clear()
            if (last_row + 1) * (last_column + 1) > room:
                hint = "Delete the stray cells far to the right or below."
                raise TableError(f"The sheets span over the limit of {MAX_WORKBOOK_CELLS:,} cells.", hint)
    return odd, room - (last_row + 1) * (last_column + 1)


def _position(address: str) -> tuple[int, int]:
    letters = address.rstrip("0123456789")
    return int(address[len(letters) :]) - 1, _column(letters)


@lru_cache(maxsize=1024)
def _column(letters: str) -> int:
    if re.search(r"\d", letters):
        raise ValueError("not a cell's address")
    column = 0
    for letter in letters.upper():
        column = column * 26 + ord(letter) - ord("A") + 1
    return column - 1
