"""Plans the merge of an export: the cells that changed in the sheet go into the suite as it is now."""

from pathlib import Path

from aieval_meta.editing.merging.cells import input_text, shown, update_lines, with_cells
from aieval_meta.editing.merging.damage import lost_characters, was_retyped
from aieval_meta.editing.merging.exported import Export, Row, find_cases, rows_of
from aieval_meta.editing.merging.last_merge import LastMerge, Merged, state_of
from aieval_meta.editing.merging.planning import SUITE_FIELDS, Incoming, Plan, add_cases, remove_case, set_suite_field
from aieval_meta.editing.merging.replaced_sheet import SUITE_ROW, seems_replaced
from aieval_meta.editing.merging.sources import as_part_of, incoming
from aieval_meta.editing.merging.spelling import SuiteSpelling
from aieval_meta.formats.definitions import columns
from aieval_meta.formats.definitions.columns import Column
from aieval_meta.formats.definitions.declared import DeclaredSuite
from aieval_meta.formats.definitions.table.json import CellError
from aieval_meta.formats.definitions.table.memory import Fingerprint, Hashes, cell_hash, column_hash, fingerprint
from aieval_meta.formats.definitions.table.reading import TableSource
from aieval_meta.formats.definitions.table.writing import Cells, remembered_cells, remembered_suite_cells
from aieval_meta.matching.near import NearTexts
from aieval_meta.model.changes import Replace
from aieval_meta.model.definition import Case, Definition, Node
from aieval_meta.suites.workspace import Workspace
from aieval_meta.support.words import count, listed, quoted

_REPLACED = "No edit of the last merge is left in this file, so it may be another copy of the export."
_OF_SUITE = frozenset(map(column_hash, columns.SUITE_COLUMNS))
_ABOUT_THE_ROW = (columns.NUMBER, columns.POSITION, columns.MEMORY, columns.DRAFT)


def remembers(definition: Definition) -> bool:
    return any(case.row_memory for case in definition.cases)


def unmerged_rows(workspace: Workspace, part: DeclaredSuite, suite: Definition | None) -> list[Case]:
    """Return the rows of a sheet with edits that the suite does not have yet. Without a suite, all edited rows."""
    if not remembers(part.definition):
        in_suite = [row.hashes for row in rows_of(suite or Definition())]
        known = {frozenset(hashes.items()) for hashes in in_suite}
        return [row.case for row in rows_of(part.definition) if frozenset(row.hashes.items()) not in known]
    if suite is None:
        export = Export(part.definition)
        bases = {key: _of_case(memory.cells) for key, memory in export.memories.items()}
        return [row.case for key, row in export.rows.items() if row.hashes != bases.get(key)]
    part = as_part_of(workspace, part, suite)
    sheet = SheetMerge(workspace, part, incoming(part, part._replace(definition=suite)), suite)
    sheet.make_plan(delete=False, force=False, is_spec=False)
    return sheet.unmerged


class SheetMerge:
    """One sheet's merge. A cell is compared with its base: what it held at the last merge, or else at the export."""

    def __init__(self, workspace: Workspace, part: DeclaredSuite, source: Incoming, suite: Definition) -> None:
        self._source, self._suite = source, suite
        self._export, self._cases = Export(source.definition), rows_of(suite)
        self._export.complete_from(self._cases)
        self._state = state_of(suite, [each.fingerprint for each in self._cases])
        root = Path()
        if index := workspace.project_of(part.file):
            root = index.project.root
        elif part.file.is_file():
            root = part.file.parent
        suite_cells = sorted(each for each in self._export.any_memory.cells.items() if each[0] in _OF_SUITE)
        self._note = LastMerge(root, part, f"{self._export.id} {suite_cells}")
        self._last = self._note.merged_into(self._state)
        self._export.follow(self._last, self._cases)
        self._next = Merged(removed=list(self._last.removed))
        self._found = find_cases(self._export, self._last, self._cases)
        self._retyped: dict[str, str] = {}  # the key that a row had before
        self._follow_retyped_rows()
        self._columns = sorted(
            each for each in source.scope.columns if each.kind != "suite" and each not in _ABOUT_THE_ROW
        )
        self._spelling = SuiteSpelling(suite)
        self._plan = Plan()
        self._force = False
        self._is_replaced = seems_replaced(self._export, self._last, self._all_hashes(), set(self._retyped.values()))
        self._kept_cells = 0
        self.unmerged: list[Case] = []

    @property
    def is_of_suite(self) -> bool:
        """Return True if the sheet was exported from this suite, also if either was renamed since."""
        name = column_hash(columns.SUITE_NAME)
        had_its_name = self._export.any_memory.cells.get(name) == cell_hash(columns.SUITE_NAME, self._suite.name or "")
        return self._source.scope.names_suite or had_its_name or 2 * len(self._found.sure) > len(self._export.cases)

    def make_plan(self, *, delete: bool, force: bool, is_spec: bool) -> Plan:
        self._force = force
        self._refuse_gaps()
        self._refuse_unclear_copies()
        self._merge_suite_cells()
        new_cases, gone = [], 0
        for key, row in self._export.rows.items():
            if key in self._found.sure:
                self._merge_row(key, row, self._cases[self._found.sure[key]])
            elif self._is_to_add(key, row):
                new_cases.append(row.case)
                self.unmerged.append(row.case)
                self._record(key, row, row.case, 0)
            else:
                gone += 1
        self._point_out_changed_numbers()
        without_a_row = self._cases_of_deleted_rows(delete)
        removed = 0
        for each in without_a_row:
            if delete:
                remove_case(self._plan, each.fingerprint.number, each.case)
                removed += 1
            else:
                self._plan.only_in_suite.append(each.fingerprint.number)
        add_cases(self._plan, self._source, new_cases, self._suite, is_spec, removed)
        with_a_row = sum(key in self._export.rows for key in self._found.sure)
        others = len(self._cases) - with_a_row - len(without_a_row)
        counts = {"changed cell": self._kept_cells, "added case": others, "deleted case": gone}
        self._plan.kept = [count(number, noun) for noun, number in counts.items() if number]
        return self._plan

    def save_note(self, merged_suite: Definition) -> None:
        after = self._state
        if merged_suite is not self._suite:
            after = state_of(
                merged_suite, [fingerprint(n, remembered_cells(c)) for n, c in merged_suite.numbered_cases()]
            )
        self._note.save(self._state, after, self._next)

    def _follow_retyped_rows(self) -> None:
        """Give a new row the case of a row that is gone: one with its inputs, or one that it was before a rewording."""
        rows, sure = self._export.rows, self._found.sure
        gone = [key for key in sure if key not in rows]
        by_inputs = {self._cases[sure[key]].fingerprint.inputs: key for key in gone}
        added = [key for key in gone if key not in self._export.cases]
        texts = NearTexts([input_text(self._cases[sure[key]].case) for key in added])
        for key, row in rows.items():
            if key in sure or self._base(key) is not None:
                continue
            old = by_inputs.get(row.fingerprint.inputs)
            if old is None and (near := texts.nearest(input_text(row.case))) is not None:
                old = added[near]
            if old in sure:
                sure[key] = sure.pop(old)
                self._retyped[key] = old

    def _all_hashes(self) -> dict[str, Hashes]:
        blank = {column_hash(each): "" for each in self._columns}
        hashes = {key: blank | row.hashes for key, row in self._export.rows.items()}
        hashes[SUITE_ROW] = {column_hash(each): cell_hash(each, cell) for each, cell in self._suite_cells().items()}
        return hashes

    def _refuse_unclear_copies(self) -> None:
        for key, rows in self._export.unclear.items():
            if key not in self._found.sure:
                continue
            now = self._cases[self._found.sure[key]]
            places = listed(self._source.location(row.case) for row in rows)
            self._conflict(
                f"{places} are a row and its copy, and the inputs of each were changed. It is not clear which is case "
                f"{now.fingerprint.number}, {quoted(input_text(now.case))}. Empty the Row Memory cell of each new "
                f"case. With --force, it is {self._source.location(self._export.rows[key].case)}."
            )

    def _base(self, key: str) -> Hashes | None:
        if (earlier := self._retyped.get(key, key)) in self._last.rows:
            return self._last.rows[earlier]
        if key in self._export.memories:
            return _of_case(self._export.memories[key].cells)
        return None

    def _record(self, key: str, row: Row, case: Case, number: int) -> None:
        if key in self._next.removed:
            self._next.removed.remove(key)
        memory = self._export.memories.get(key)
        if memory is None or key in self._last.rows or self._changed(row, _of_case(memory.cells)):
            self._next.rows[key] = (
                (self._base(key) or {}) | {column_hash(each): "" for each in self._columns} | row.hashes
            )
            self._next.cases[key] = fingerprint(number, remembered_cells(case))

    def _changed(self, row: Row, base: Hashes) -> list[Column]:
        in_sheet = dict.fromkeys([*row.cells, *self._columns])
        return [each for each in in_sheet if row.hashes.get(column_hash(each), "") != base.get(column_hash(each), "")]

    def _point_out_changed_numbers(self) -> None:
        cells = []
        for key, typed in zip(self._export.rows, self._source.numbers, strict=True):
            if typed and not typed.is_position and key in self._export.memories and key in self._found.sure:
                known = (self._export.cases[key].number, self._cases[self._found.sure[key]].fingerprint.number)
                if typed.value not in known:
                    cells.append(self._cell(self._export.rows[key].case, columns.NUMBER))
        if cells:
            self._plan.warnings.append(f"A merge keeps the suite's numbers, and not those in {listed(cells)}.")

    def _refuse_gaps(self) -> None:
        """Numbered columns close up when they are read, so the second would be taken for the first."""
        for column in self._columns:
            before = column._replace(ordinal=column.ordinal - 1)
            closes_up = column.kind in ("value", "variable", "prompt_input") or column.key == "expected"
            if closes_up and before.ordinal and before not in self._columns:
                where = self._cell(self._source.definition, column)
                self._plan.damage.append(f"{where}: The column {before.header} is gone. Put it back.")

    def _suite_cells(self) -> Cells:
        given = self._source.definition
        cells = remembered_suite_cells(given)
        in_sheet = [
            each for each in columns.SUITE_COLUMNS if each.key in SUITE_FIELDS and each in self._source.scope.columns
        ]
        needed = (columns.SUITE_NAME, columns.SUBJECT_NAME)
        texts = {each: cells.get(each, "") for each in in_sheet if each in cells or each not in needed}
        if "subject_name" not in given.origin:  # the suite's own agent stands in for blank cells
            texts.pop(columns.SUBJECT_NAME, None)
        return texts

    def _merge_suite_cells(self) -> None:
        given, suite, texts = self._source.definition, self._suite, self._suite_cells()
        base = self._last.rows.get(SUITE_ROW, self._export.any_memory.cells)
        for column, cell in self._edits(
            given, "the suite", texts, base, remembered_suite_cells(suite), SUITE_ROW
        ).items():
            set_suite_field(self._plan, suite, column.key, cell or None)
        now = base | {column_hash(column): cell_hash(column, cell) for column, cell in texts.items()}
        if SUITE_ROW in self._last.rows or any(hashed != base.get(column, "") for column, hashed in now.items()):
            self._next.rows[SUITE_ROW] = now

    def _merge_row(self, key: str, row: Row, now: Row) -> None:
        number, case = now.fingerprint.number, now.case
        if row.hashes != now.hashes:
            base = self._base(key)
            texts = dict.fromkeys(self._columns, "") | row.cells
            if base is None:  # a row that remembers nothing: its blank cells remove nothing
                base, texts = self._base_of_new_row(now), row.cells
            problems = len(self._plan.conflicts) + len(self._plan.damage)
            edits = self._edits(row.case, quoted(input_text(case)), texts, base, now.cells, key)
            self._check_numbered_columns(row, now, edits, base)
            if edits or problems < len(self._plan.conflicts) + len(self._plan.damage):
                self.unmerged.append(row.case)
            if edits:
                case = self._edited(row, now, edits)
        self._record(key, row, case, number)

    def _base_of_new_row(self, now: Row) -> Hashes:
        """A row that was typed again in place of a deleted one edits its case, if nobody else has."""
        if now.fingerprint in self._export.cases.values():
            return now.hashes
        return {}

    def _edits(self, node: Node, about: str, texts: Cells, base: Hashes, now: Cells, key: str) -> Cells:
        """Return the cells to set. Conflicts and damage go into the plan."""
        edits = {}
        in_suite = {column_hash(column): cell for column, cell in now.items()}
        exported = self._export.memories.get(key, self._export.any_memory).cells
        for column, cell in texts.items():
            name = column_hash(column)
            current, was = in_suite.get(name, ""), base.get(name, "")
            ours, theirs = cell_hash(column, cell), cell_hash(column, current)
            if ours == theirs:
                continue
            first = ""
            if key in self._export.memories or key == SUITE_ROW:
                first = exported.get(name, "")
            if ours == was and ours == first:
                self._kept_cells += 1
                continue
            where = f"{self._cell(node, column)}: {column.header} of {about}"
            values = f"{shown(cell, current)} in the sheet, and {shown(current, cell)} in the suite"
            if ours == was and theirs != first:
                self._kept_cells += 1
                self._plan.warnings.append(f"{where} is {values}. It was merged before, so the suite's value stays.")
                continue
            if lost_characters(current, cell):
                self._plan.damage.append(
                    f"{where} is {values}. An encoding has damaged it: type it again, and save as .xlsx or CSV UTF-8."
                )
            elif was_retyped(current, cell):
                self._conflict(
                    f"{where} is {values}. A spreadsheet does that: format the cell as Text, and type it again."
                )
            elif ours == was:
                self._conflict(f"{where} is {values}. It was merged before, and the suite has gone back since.")
            elif theirs != was:
                self._conflict(f"{where} is {values}. Both were changed.")
            elif self._is_replaced and was != first and (key in self._export.memories or key == SUITE_ROW):
                self._conflict(f"{where} is {values}. {_REPLACED}")
            edits[column] = cell
        return edits

    def _check_numbered_columns(self, row: Row, now: Row, edits: Cells, base: Hashes) -> None:
        """When either side removes the first of two like checks, the second takes its column."""
        for family in dict.fromkeys(map(_family, edits)):
            of_row, of_suite = ([each for each in side.cells if _family(each) == family] for side in (row, now))
            alike = [each for each in [*self._columns, *of_suite] if _family(each) == family]
            places = {each.ordinal for each in alike if base.get(column_hash(each))}
            if len(places) < 2 or places == {each.ordinal for each in of_row} == {each.ordinal for each in of_suite}:
                continue
            if any(now.hashes.get(column_hash(each), "") != base.get(column_hash(each), "") for each in alike):
                where = f"{self._cell(row.case, alike[0])}: {alike[0].header} of {quoted(input_text(now.case))}"
                self._conflict(f"{where} is one of several such checks, which both the sheet and the suite changed.")
                edits |= {each: row.cells.get(each, "") for each in alike}

    def _edited(self, row: Row, now: Row, edits: Cells) -> Case:
        try:
            case = with_cells(now.case, edits, self._spelling, self._suite.type)
        except CellError as error:
            where = self._cell(row.case, next(iter(edits)))
            self._conflict(f"{where}: The edit does not fit case {now.fingerprint.number} as it is now. {error}")
            whole_row = dict.fromkeys(now.cells, "") | row.cells
            case = with_cells(now.case, whole_row, self._spelling, self._suite.type)
        if case != now.case:
            self._plan.changes.append(Replace(now.case, case))
            self._plan.lines += update_lines(now.fingerprint.number, now.case, case)
        return case

    def _is_to_add(self, key: str, row: Row) -> bool:
        """Decide about a row whose case is not in the suite."""
        base = self._base(key)
        if key in self._last.removed and self._is_replaced:
            where = self._source.location(row.case)
            self._conflict(f"{where}: {quoted(input_text(row.case))} was removed by an earlier merge. {_REPLACED}")
        if base is None or key in self._last.removed:
            return True
        changed = self._changed(row, base)
        if not changed and key not in self._last.rows:
            return False
        about = quoted(input_text(row.case))
        if changed:
            where = f"{self._cell(row.case, changed[0])}: {changed[0].header} of {about}"
            value = shown(row.cells.get(changed[0], ""))
            message = f"{where} is {value} in the sheet, and the case was deleted from the suite"
            if key in self._found.possible:
                other = self._cases[self._found.possible[key]]
                message += f", or has become case {other.fingerprint.number}, {quoted(input_text(other.case))}"
            self._conflict(f"{message}. With --force, the row is a new case.")
            return True
        if self._force and key not in self._export.memories:
            return True
        self._plan.warnings.append(
            f"{self._source.location(row.case)}: {about} was merged before, and is no longer in the suite."
        )
        self._next.rows[key], self._next.cases[key] = base, self._last.cases[key]
        return False

    def _cases_of_deleted_rows(self, delete: bool) -> list[Row]:
        export = self._export
        retyped = set(self._retyped.values())
        cases: dict[int, Row] = {}
        if delete and (unknown := export.any_memory.case_count - len(export.cases)):
            self._plan.damage.append(
                f"{self._source.path}: Too few rows are left to tell {count(unknown, 'deleted row')} from cases that "
                "others added. Merge without --delete, then export again and delete the rows there."
            )
        for key, known in (export.cases | self._last.cases).items():
            if key in export.rows or key in self._last.removed or key in retyped:
                continue
            index = self._found.sure.get(key, self._found.possible.get(key))
            if delete:
                self._next.removed.append(key)
            elif key in self._last.rows:
                self._next.rows[key], self._next.cases[key] = self._last.rows[key], known
            if index is None or not (delete or key in self._found.sure):
                continue
            now = self._cases[index]
            if delete and self._has_moved_on(key, known, now):
                values = listed(f"{column.header} {shown(cell)}" for column, cell in now.cells.items())
                self._conflict(
                    f"{self._source.path}: The row of case {now.fingerprint.number} was deleted, and the suite has "
                    f"changed that case. It now has {values}."
                )
            elif delete and self._is_replaced and key in self._last.rows:
                about = f"Case {now.fingerprint.number}, {quoted(input_text(now.case))}"
                self._conflict(f"{self._source.path}: {about}, was merged before, and has no row. {_REPLACED}")
            cases[index] = now
        return list(cases.values())

    def _has_moved_on(self, key: str, known: Fingerprint, now: Row) -> bool:
        """Return True if a case differs from its deleted row, also by a change that an earlier merge kept."""
        if (now.fingerprint.inputs, now.fingerprint.checks) != (known.inputs, known.checks):
            return True
        held = self._last.rows.get(key, now.hashes)
        return any(held.get(column, "") != now.hashes.get(column, "") for column in held | now.hashes)

    def _conflict(self, message: str) -> None:
        if not self._force:
            self._plan.conflicts.append(message)

    def _cell(self, node: Node, column: Column) -> str:
        assert isinstance(self._source.places, TableSource)
        sheet = self._source.places.sheet
        header, _ = self._source.definition.origin[""]
        row, index = node.origin.get(column.key, node.origin[""])
        for place, name in enumerate(sheet.rows[header]):
            if columns.parse_header(name) == column:
                index = place
        return f"{self._source.path}:{sheet.place(row, index).cell}"


def _of_case(hashes: Hashes) -> Hashes:
    return {column: hashed for column, hashed in hashes.items() if column not in _OF_SUITE}


def _family(column: Column) -> str:
    if column.kind == "comparison":
        return column.kind
    return column.key
