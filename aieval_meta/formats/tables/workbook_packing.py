"""Packs cells into a workbook that XlsxWriter has laid out. Its own writing of cells is several times slower."""

import io
import re
from collections.abc import Iterable, Iterator
from zipfile import ZIP_DEFLATED, ZipFile

from aieval_meta.support.progress import progress

_TEXTS_PART = "xl/sharedStrings.xml"
_NAMESPACE = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
# What XML cannot hold is spelled like _x000D_, and so is the underscore of a text that looks like such a code.
_NEEDS_CODE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]")
_LOOKS_LIKE_CODE = re.compile("_x[0-9A-Fa-f]{4}_")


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
