"""Notices that another copy of an export was saved over the file that was merged."""

from collections.abc import Collection

from aieval_meta.editing.merging.exported import Export
from aieval_meta.editing.merging.last_merge import Merged
from aieval_meta.formats.definitions.table.memory import Hashes

SUITE_ROW = "suite"


def seems_replaced(export: Export, last: Merged, cells: dict[str, Hashes], retyped: Collection[str]) -> bool:
    """Return True if nothing that was merged is left in the sheet, and that is more than one row taken back.

    `cells` has the hashes of each row, also of blank cells. `retyped` are the added rows that were reworded since.
    """
    undone, has_other_edits = set(), False
    for key in last.removed:
        if key in cells:
            undone.add(key)
        elif key in export.cases:
            return False
    for key in last.rows.keys() - export.cases.keys() - {SUITE_ROW}:
        if key in cells or key in retyped:
            return False
        undone.add(key)
    for key, row in cells.items():
        if key != SUITE_ROW and key not in export.memories:
            has_other_edits = True
            continue
        exported = export.memories.get(key, export.any_memory).cells
        merged = last.rows.get(key, exported)
        for column, now in row.items():
            first, was = exported.get(column, ""), merged.get(column, "")
            if now == was != first:
                return False
            if now == first != was:
                undone.add(key)
            elif now != was:
                has_other_edits = True
    has_deleted_rows = bool(export.cases.keys() - cells.keys() - last.rows.keys() - set(last.removed))
    return len(undone) > 1 or (bool(undone) and (has_other_edits or has_deleted_rows))
