"""Brings the cases of a table, a spec or a definition into existing suites, in place."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields
from pathlib import Path

from aieval_meta.editing.merging.other_copy import changes_for_copy
from aieval_meta.editing.merging.planning import Incoming, Plan, plan_merge
from aieval_meta.editing.merging.remembered import SheetMerge, remembers
from aieval_meta.editing.merging.sources import (
    as_part_of,
    find_suites,
    incoming,
    is_draft,
    without_other_drafts,
)
from aieval_meta.formats.definitions import columns
from aieval_meta.formats.definitions.declared import DeclaredSuite
from aieval_meta.formats.definitions.editing import SuiteFile
from aieval_meta.formats.definitions.table.json import CellError
from aieval_meta.formats.definitions.table.spreadsheet_faults import is_about_damage
from aieval_meta.formats.splices import EditError
from aieval_meta.jobs.arguments import open_workspace
from aieval_meta.jobs.convert.request import InvalidInputError
from aieval_meta.jobs.suite_edits import EditedSuite, Edits, finish_edits
from aieval_meta.lint.edits import at_their_cells, source_findings
from aieval_meta.lint.engine import Linter, as_finding
from aieval_meta.model.definition import stem_of
from aieval_meta.model.findings import Finding
from aieval_meta.suites.copies import Pair
from aieval_meta.suites.sheets import sheet_named
from aieval_meta.suites.workspace import Workspace
from aieval_meta.support.errors import AievalError, ListingError
from aieval_meta.support.files import StrPath, display, file_identity
from aieval_meta.support.words import count, listed

# What reading the source did or left out. The rules' other remarks are made on the edited suite.
_ABOUT_READING = ("own-column", "sheet-reading", "changed-cell", "guessed-encoding", "text-cut-by-comment")
_PROBLEMS_SHOWN = 30


@dataclass(slots=True)
class Merge(Edits):
    """What `merge` changed. With `diff=True` or `check=True`, what it would change."""

    differs: bool = False  # before the merge; what --check exits 1 for
    notes: list[str] = field(default_factory=list)


def merge(
    source: StrPath,
    suite: StrPath,
    *,
    delete: bool = False,
    force: bool = False,
    sheet: str | Sequence[str] = (),
    diff: bool = False,
    check: bool = False,
    project: StrPath | bool = True,
    encoding: str | None = None,
    column_map: Mapping[str, str] | None = None,
    settings: StrPath | None = None,
) -> Merge:
    """Bring the new and edited cases of `source` into `suite`, which is a file or a folder."""
    workspace = open_workspace(
        settings=settings, project=project, encoding=encoding, column_map=column_map, target=suite
    )
    linter = Linter.of(workspace)
    done = Merge()
    if isinstance(sheet, str):
        sheet = [sheet]
    parts = _read_parts(workspace, Path(source), sheet, done)
    parts = without_other_drafts(workspace, parts, Path(suite), done.notes, done.warnings)
    files = find_suites(workspace, parts, Path(suite), done.notes)
    sources = []
    in_tables: dict[str, list[Finding]] = {}  # by the suite that the table is for
    for as_written, file in zip(parts, files, strict=True):
        target = _suite_in(file)
        part = as_part_of(workspace, as_written, target.definition)
        sources.append(incoming(part, target))
        found = source_findings(part, file, linter)
        done.findings += [each for each in found if each.severity == "error" or each.rule in _ABOUT_READING]
        in_tables[target.path] = [each for each in found if each.cell]
    _refuse_errors(done.findings)
    plans, exports = [], []
    for part, given, file in zip(parts, sources, files, strict=True):
        plan, export = _plan(
            workspace, part, given, file, delete=delete, force=force or (check and not remembers(part.definition))
        )
        _report(plan, part, given, file, done, names_file=Path(suite).is_dir())
        plans.append(plan)
        exports.append(export)
    _refuse_conflicts(plans)
    edited = []
    for plan, file in zip(plans, files, strict=True):
        edited.append(EditedSuite(file, file))
        if plan.changes:
            edited[-1] = EditedSuite(file, file.edited(plan.changes))
    own_files = {
        file_identity(path)
        for path in [*(part.file for part in parts), *(file.path for file in files)]
        if path.exists()
    }
    copies = []
    for plan, each in zip(plans, edited, strict=True):
        if plan.changes:
            copies += _edit_other_copy(workspace, plan, each, own_files, done)
    write = not (diff or check)
    edits = finish_edits([*edited, *copies], linter, write=write, changes=done.changes, warnings=done.warnings)
    for export, each in zip(exports, edited, strict=True):
        if export and write:
            try:
                export.save_note(_suite_in(each.after).definition)
            except (AievalError, OSError) as error:
                edits.warnings.append(f"No note of this merge was kept, so export again before you edit on. {error}")
    edits.findings = done.findings + at_their_cells(edits.findings, in_tables)
    shared = {each.name: getattr(edits, each.name) for each in fields(Edits)}
    return Merge(**shared, differs=done.differs or bool(edits.files), notes=done.notes)


def _read_parts(workspace: Workspace, source: Path, sheets: Sequence[str], done: Merge) -> list[DeclaredSuite]:
    """Labels are left as they are, because their meaning depends on the suite that they go into."""
    paths = [source]
    if source.is_dir():
        paths = workspace.files_to_convert(source, done.notes)
    if not paths:
        raise AievalError(f"{display(source)} has no tests to merge.")
    parts = []
    for path in paths:
        loaded = workspace.load_as_written(path)
        documents = loaded.documents
        if sheets:
            documents = [sheet_named(documents, name, path) for name in sheets]
        parts += [part for part in loaded.suites if any(part.document is each for each in documents)]
        for document in documents:
            if document.definition is None:
                done.findings += [as_finding(fault, path) for fault in document.faults]
    _refuse_errors(done.findings)
    return parts


def _suite_in(file: SuiteFile) -> DeclaredSuite:
    if file.document.definition is None:
        fault = file.document.faults[0]
        raise EditError(fault.place, fault.message, fault.hint, display(file.path))
    return DeclaredSuite(
        path=display(file.path),
        api_name=stem_of(file.path.name),
        definition=file.document.definition,
        document=file.document,
    )


def _refuse_errors(findings: list[Finding]) -> None:
    if any(finding.severity == "error" for finding in findings):
        raise InvalidInputError(findings)


def _plan(
    workspace: Workspace, part: DeclaredSuite, source: Incoming, file: SuiteFile, *, delete: bool, force: bool
) -> tuple[Plan, SheetMerge | None]:
    if delete and not source.definition.cases:
        raise AievalError(f"{part.label} has no cases, so --delete would empty {display(file.path)}.")
    if delete and is_draft(part):
        raise AievalError(
            f"{part.label} is a draft of what is untested, so --delete would remove the other cases of "
            f"{display(file.path)}. Merge it without --delete."
        )
    suite, is_spec = _suite_in(file).definition, not file.document.is_metadata
    if remembers(source.definition):
        export = SheetMerge(workspace, part, source, suite)
        if export.is_of_suite:
            return export.make_plan(delete=delete, force=force, is_spec=is_spec), export
    plan = plan_merge(source, suite, delete, is_spec)
    lost_its_memory = delete and columns.MEMORY in source.scope.columns and not remembers(source.definition)
    is_export = source.scope.form == "table" and (source.scope.names_suite or lost_its_memory)
    damaged = list(filter(is_about_damage, part.document.faults))  # only an earlier export gets this far with any
    added_lines = {source.places.place(case, "").line for case in plan.added}
    for fault in damaged:
        if fault.place.line in added_lines:
            plan.damage.append(f"{source.path}:{fault.place.cell}: {fault.message} {fault.hint}")
    if (is_export or damaged) and plan.overwrites and not force:
        plan.conflicts = [
            f"{part.label} has no Row Memory, so it cannot tell your edits from what others changed. It would do this:",
            *(f"  {line}" for line in plan.overwrites),
        ]
    return plan, None


def _refuse_conflicts(plans: list[Plan]) -> None:
    damage = [line for plan in plans for line in plan.damage]
    conflicts = [line for plan in plans for line in plan.conflicts]
    lines = [f"  {line}" for line in damage + conflicts]
    if not lines:
        return
    if len(lines) > _PROBLEMS_SHOWN:
        lines[_PROBLEMS_SHOWN:] = [f"  and {len(lines) - _PROBLEMS_SHOWN:,} more"]
    if conflicts:
        lines.append("To keep what the suite has, put that in the sheet. To take the sheet's, add --force.")
    raise ListingError("Nothing was changed, because the merge could lose something:", *lines)


def _edit_other_copy(
    workspace: Workspace, plan: Plan, edited: EditedSuite, own_files: Collection[object], done: Merge
) -> list[EditedSuite]:
    """Keep a spec and its XML alike, or else warn that they differ."""
    copies = []
    is_spec = not edited.before.document.is_metadata
    for pair in workspace.pairs([edited.before.path]):
        other = pair.spec
        if is_spec:
            other = pair.xml
        if file_identity(other.file) in own_files:
            continue
        before = after = workspace.open_to_edit(other.file)
        if not pair.differs:
            suite, copy = _suite_in(edited.before).definition, _suite_in(before).definition
            with suppress(EditError, CellError):  # the warning below covers it
                after = before.edited(changes_for_copy(plan.changes, suite, copy, is_spec=not is_spec))
        copies.append(EditedSuite(before, after))
        spec, xml = sorted([_suite_in(edited.after), _suite_in(after)], key=lambda each: each.document.is_metadata)
        if (now := Pair(spec=spec, xml=xml)).differs:
            done.warnings.append(f"{now.difference} {now.way_out}")
    return copies


def _report(plan: Plan, part: DeclaredSuite, source: Incoming, file: SuiteFile, done: Merge, names_file: bool) -> None:
    prefix = ""
    if names_file:
        prefix = f"{stem_of(file.path.name)}: "
    done.changes += [prefix + line for line in plan.lines]
    done.warnings += plan.warnings
    done.warnings += [f"Left out of {part.label}: {unread}" for unread in part.document.unread]
    # A tester's list of further cases is not meant to be the whole suite.
    if plan.only_in_suite and (source.scope.names_suite or source.scope.form != "table"):
        done.differs = True
        done.notes.append(
            f"{part.label} lacks {count(len(plan.only_in_suite), 'case')} of the suite: "
            f"{listed(plan.only_in_suite, 20)}. Only --delete removes cases."
        )
    if plan.kept:
        done.notes.append(f"{prefix}Kept as the suite has it: {listed(plan.kept)}.")
