"""Reads a team's own headers as the ones that --map names."""

from collections.abc import Mapping

from aieval_meta.formats.tables.sheet import IsHeader, Sheet, find_header
from aieval_meta.support.words import squash

ColumnMap = Mapping[str, str]  # their header to ours


def header_key(header: str) -> str:
    """Letter case, spacing and punctuation do not count, unless the header has nothing else, as with #."""
    return squash(header) or header.strip()


def with_mapped_headers(is_header: IsHeader, column_map: ColumnMap) -> IsHeader:
    ours = _by_key(column_map)
    return lambda cell: is_header(ours.get(header_key(cell), cell))


def rename_headers(sheet: Sheet, is_header: IsHeader, column_map: ColumnMap) -> None:
    """A mapping to a column that this kind of table lacks is skipped: one map serves tests and results."""
    header, known = find_header(sheet.rows, with_mapped_headers(is_header, column_map))
    if not known:
        return
    ours, theirs = _by_key(column_map), sheet.rows[header]
    names = list(theirs)
    for index, name in enumerate(theirs):
        new = ours.get(header_key(name))
        if new and new != name and is_header(new):
            names[index] = new
            sheet.renamed[index] = name
    for row, cells in enumerate(sheet.rows):
        if cells == theirs:  # the header may be repeated further down
            sheet.rows[row] = list(names)


def _by_key(column_map: ColumnMap) -> dict[str, str]:
    return {header_key(theirs): ours for theirs, ours in column_map.items()}
