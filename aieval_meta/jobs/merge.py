"""Brings the cases of a table, a spec or a definition into existing suites, in place."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path

from aieval_meta.editing.merging.planning import Incoming, plan_merge
from aieval_meta.editing.merging.sources import as_part_of, find_suites, incoming, is_draft, without_other_drafts
from aieval_meta.formats.definitions.declared import DeclaredSuite
from aieval_meta.formats.definitions.editing import SuiteFile
from aieval_meta.formats.splices import EditError
from aieval_meta.jobs.arguments import open_workspace
from aieval_meta.jobs.convert.request import InvalidInputError
from aieval_meta.jobs.suite_edits import EditedSuite, Edits, finish_edits
from aieval_meta.lint.edits import at_their_cells, source_findings
from aieval_meta.lint.engine import Linter, as_finding
from aieval_meta.model.definition import stem_of
from aieval_meta.model.findings import Finding
from aieval_meta.suites.workspace import Workspace
from aieval_meta.support.errors import AievalError
from aieval_meta.support.files import StrPath, display
from aieval_meta.support.words import count, listed

# What reading the source did or left out. The rules' other remarks are made on the edited suite.
_ABOUT_READING = ("own-column", "sheet-reading", "changed-cell", "guessed-encoding", "text-cut-by-comment")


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
    diff: bool = False,
    check: bool = False,
    project: StrPath | bool = True,
    encoding: str | None = None,
    column_map: Mapping[str, str] | None = None,
    settings: StrPath | None = None,
) -> Merge:
    """Updates the cases of `suite` that `source` has, and appends the others. `suite` is a file, or a folder."""
    workspace = open_workspace(
        settings=settings, project=project, encoding=encoding, column_map=column_map, target=suite
    )
    linter = Linter.of(workspace)
    done = Merge()
    parts = _read_parts(workspace, Path(source), done)
    parts = without_other_drafts(workspace, parts, Path(suite), done.notes, done.warnings)
    files = find_suites(workspace, parts, Path(suite))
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
    edited = []
    for part, given, file in zip(parts, sources, files, strict=True):
        edited.append(_merge_one(part, given, file, delete, done, names_file=Path(suite).is_dir()))
    edits = finish_edits(edited, linter, write=not (diff or check), changes=done.changes, warnings=done.warnings)
    edits.findings = done.findings + at_their_cells(edits.findings, in_tables)
    shared = {each.name: getattr(edits, each.name) for each in fields(Edits)}
    return Merge(**shared, differs=done.differs or bool(edits.files), notes=done.notes)


def _read_parts(workspace: Workspace, source: Path, done: Merge) -> list[DeclaredSuite]:
    """Labels are left as they are, because their meaning depends on the suite that they go into."""
    paths = [source]
    if source.is_dir():
        paths = workspace.files_to_convert(source, done.notes)
    if not paths:
        raise AievalError(f"{display(source)} has no tests to merge.")
    parts = []
    for path in paths:
        loaded = workspace.load_as_written(path)
        parts += loaded.suites
        for document in loaded.documents:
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


def _merge_one(
    part: DeclaredSuite, source: Incoming, file: SuiteFile, delete: bool, done: Merge, names_file: bool
) -> EditedSuite:
    if delete and not source.definition.cases:
        raise AievalError(f"{part.label} has no cases, so --delete would empty {display(file.path)}.")
    if delete and is_draft(part):
        raise AievalError(
            f"{part.label} is a draft of what is untested, so --delete would remove the other cases of "
            f"{display(file.path)}. Merge it without --delete."
        )
    plan = plan_merge(source, _suite_in(file).definition, delete, is_spec=not file.document.is_metadata)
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
    if not plan.changes:
        return EditedSuite(file, file)
    return EditedSuite(file, file.edited(plan.changes))
