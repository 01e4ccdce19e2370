"""The columns of a test table that are the tester's own, such as an id, a priority or an owner."""

from collections.abc import Collection

from aieval_meta.formats.tables.sheet import Sheet
from aieval_meta.support.words import unused_name


def own_cells_by_line(sheet: Sheet, header: int, read: Collection[int]) -> dict[int, dict[str, str]]:
    """Each row's cells by their header, for the columns whose index is not in `read`."""
    index_by_name: dict[str, int] = {}
    for index, name in enumerate(sheet.rows[header]):
        if name.strip() and index not in read:
            index_by_name[unused_name(name.strip(), index_by_name)] = index
    if not index_by_name:
        return {}
    by_line = {}
    for row, cells in sheet.body(header):
        by_line[sheet.place(row, 0).line] = {name: cells[index] for name, index in index_by_name.items()}
    return by_line
