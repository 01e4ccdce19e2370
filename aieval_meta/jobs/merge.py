"""Brings the cases of a table, a spec or a definition into existing suites, in place."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path

from aieval_meta.editing.merging.planning import Incoming, plan_merge
from aieval_meta.formats.definitions.editing import SuiteFile
from aieval_meta.formats.splices import EditError
from aieval_meta.jobs.arguments import given_project, load_settings
from aieval_meta.jobs.convert.request import InvalidInputError
from aieval_meta.jobs.convert.sources import FILE_NAME_RULES
from aieval_meta.jobs.merge_sources import Part, find_suites, incoming, read_parts, without_other_drafts
from aieval_meta.jobs.suite_edits import EditedSuite, Edits, finish_edits
from aieval_meta.lint.engine import Linter, as_finding
from aieval_meta.model.definition import Definition, stem_of
from aieval_meta.model.findings import Finding
from aieval_meta.project.discovery import Projects
from aieval_meta.settings.column_map import team_map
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
    team = load_settings(settings)
    linter = Linter(Projects(given_project(project)), team.ignore, encoding, column_map=team_map(team, column_map))
    done = Merge()
    parts = read_parts(Path(source), linter, done.notes)
    unread = [part for part in parts if part.document.definition is None]
    for part in unread:
        done.findings += [as_finding(fault, part.path) for fault in part.document.faults]
    _refuse_errors(done.findings)
    parts = [part for part in parts if part.document.definition is not None]
    parts = without_other_drafts(parts, Path(suite), done.notes, done.warnings)
    files = find_suites(parts, Path(suite))
    sources = []
    in_tables: dict[str, list[Finding]] = {}  # by the suite that the table is for
    for part, file in zip(parts, files, strict=True):
        sources.append(incoming(part, _definition(file), file.path))
        found = _check_source(part, file, linter)
        done.findings += [each for each in found if each.severity == "error" or each.rule in _ABOUT_READING]
        in_tables[display(file.path)] = [each for each in found if each.cell]
    _refuse_errors(done.findings)
    edited = []
    for part, given, file in zip(parts, sources, files, strict=True):
        edited.append(_merge_one(part, given, file, delete, done, names_file=Path(suite).is_dir()))
    edits = finish_edits(edited, linter, write=not (diff or check), changes=done.changes, warnings=done.warnings)
    edits.findings = done.findings + _at_their_cells(edits.findings, in_tables)
    shared = {each.name: getattr(edits, each.name) for each in fields(Edits)}
    return Merge(**shared, differs=done.differs or bool(edits.files), notes=done.notes)


def _definition(file: SuiteFile) -> Definition:
    if file.document.definition is None:
        fault = file.document.faults[0]
        raise EditError(fault.place, fault.message, fault.hint, display(file.path))
    return file.document.definition


def _refuse_errors(findings: list[Finding]) -> None:
    if any(finding.severity == "error" for finding in findings):
        raise InvalidInputError(findings)


def _check_source(part: Part, file: SuiteFile, linter: Linter) -> list[Finding]:
    """Against the suite's project, wherever the source is kept."""
    document = part.document
    if (index := linter.projects.index_for(file.path)) and linter.projects.index_for(part.path) is not index:
        linter = linter._replace(projects=Projects(index.project.root))
    linter.read_labels(document, part.path, file.document.definition)
    findings = []
    for fault in linter.check(document, part.path):
        # New cases get new numbers and the suite keeps its file name, so these do not reach it.
        if fault.rule in ("duplicate-number", *FILE_NAME_RULES):
            continue
        finding = as_finding(fault, part.path)
        if finding.severity == "error" or finding.rule not in linter.ignore:
            findings.append(finding)
    if any(finding.severity == "error" for finding in findings):
        return _without_the_suites_own(findings, file, linter)
    return findings


def _without_the_suites_own(findings: list[Finding], file: SuiteFile, linter: Linter) -> list[Finding]:
    """An export has the suite's placeholders and silenced values, and any table takes its agent's type and version."""
    as_written = {(fault.rule, fault.message) for fault in linter.check_as_written(file.document, file.path)}
    reported = {(fault.rule, fault.message) for fault in linter.check(file.document, file.path)}
    excused = as_written - reported
    own = excused | {(rule, message) for rule, message in reported if rule in ("subject-type", "subject-version")}
    return [finding for finding in findings if (finding.rule, finding.message) not in own]


def _at_their_cells(findings: list[Finding], in_tables: dict[str, list[Finding]]) -> list[Finding]:
    """A tester fixes the sheet, so a new finding is shown there, unless other rows have the same one."""
    cells = defaultdict(list)
    for path, of_table in in_tables.items():
        for each in of_table:
            cells[path, each.rule, each.message].append(each)
    causes = defaultdict(list)
    for each in findings:
        causes[each.path, each.rule, each.message].append(each)
    shown = []
    for cause, alike in causes.items():
        if len(cells[cause]) == len(alike):
            shown += cells[cause]
        else:
            shown += alike
    return shown


def _merge_one(
    part: Part, source: Incoming, file: SuiteFile, delete: bool, done: Merge, names_file: bool
) -> EditedSuite:
    if delete and not source.definition.cases:
        raise AievalError(f"{part.label} has no cases, so --delete would empty {display(file.path)}.")
    if delete and part.is_draft:
        raise AievalError(
            f"{part.label} is a draft of what is untested, so --delete would remove the other cases of "
            f"{display(file.path)}. Merge it without --delete."
        )
    plan = plan_merge(source, _definition(file), delete, is_spec=not file.document.is_metadata)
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
