"""Validates many files: finds them, checks and fixes each, and gathers the outcome."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from aieval_meta.formats.definitions.loading import find_definitions, is_definition, read_definition_bytes
from aieval_meta.jobs.arguments import Paths, given_paths, given_project, load_settings
from aieval_meta.jobs.outputs import check_targets, never_an_input, parse_outputs, write_reports
from aieval_meta.lint.engine import Linter, as_finding
from aieval_meta.model.findings import Finding
from aieval_meta.project.discovery import Projects
from aieval_meta.report.findings.github import findings_json, github_annotations
from aieval_meta.report.findings.text import findings_summary, findings_text, what_was_not_checked
from aieval_meta.report.terminal import safe
from aieval_meta.settings.column_map import team_map
from aieval_meta.support.errors import AievalError
from aieval_meta.support.files import STANDARD_STREAM, StrPath, display, write_edits
from aieval_meta.support.progress import progress
from aieval_meta.support.words import count, listed

FORMAT_BY_SUFFIX = {".txt": "text", ".sarif": "sarif", ".sarif.json": "sarif", ".json": "json", ".github": "github"}
_SAID_ONCE = ("names-not-checked", "unreadable-project")


@dataclass(slots=True)
class Validation:
    findings: list[Finding] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)  # why some files could not be opened
    fixed: list[str] = field(default_factory=list)
    diff: str = ""
    ignored: list[str] = field(default_factory=list)  # definitions that .forceignore matches
    unchecked_names: dict[str, str] = field(default_factory=dict)  # for each such file, the reason

    @property
    def passed(self) -> bool:
        return not self.unreadable and not any(finding.severity == "error" for finding in self.findings)


def validate(
    paths: Paths = ".",
    *,
    project: StrPath | bool = True,
    schema: StrPath | None = None,
    fix: bool = False,
    diff: bool = False,
    only_tests: bool = False,
    outputs: StrPath | Iterable[StrPath] = (),
    encoding: str | None = None,
    column_map: Mapping[str, str] | None = None,
    settings: StrPath | None = None,
) -> Validation:
    """Checks definitions and result records.

    `project` is an SFDX project's folder, True to find it from each file, or False for none. `diff` shows the fixes
    without making them. `only_tests` skips named files that a search of their folder would skip.
    `outputs` are reports to write, each `[FORMAT=]PATH`.
    """
    reports = parse_outputs(outputs, FORMAT_BY_SUFFIX)
    team, projects = load_settings(settings), Projects(given_project(project))
    linter = Linter(projects, team.ignore, encoding, column_map=team_map(team, column_map))
    if schema is not None:
        from aieval_meta.lint.house_rules import HouseRules  # loads xmlschema

        linter = linter._replace(house_rules=HouseRules(Path(schema)))
    files = select_files(given_paths(paths), projects, team.excludes, records=True)
    if only_tests:
        files = [path for path in files if path == STANDARD_STREAM or _is_test(path, projects)]
    inputs = [*files, *(Path(each) for each in (schema, settings) if each)]
    check_targets([report.path for report in reports], never_an_input(inputs))  # before anything is fixed
    validation = validate_files(files, linter, fix, diff)
    write_reports(reports, lambda form: render(validation, form), inputs)
    return validation


def render(validation: Validation, form: str) -> str:
    """Text ends with what the command says on standard error, so that a saved report is complete."""
    if form == "json":
        return findings_json(validation.findings)
    if form == "sarif":
        from aieval_meta.report.findings.sarif import findings_sarif  # loads the manual

        return findings_sarif(validation.findings, validation.unreadable)
    if form == "github":
        return github_annotations(validation.findings, _repository_root())
    closing = [f"error: {trouble}" for trouble in validation.unreadable]
    closing.append(findings_summary(validation.findings, len(validation.files)))
    closing += what_was_not_checked(validation.ignored, validation.unchecked_names)
    return findings_text(validation.findings, colour=False) + "".join(f"{safe(line)}\n" for line in closing)


def _is_test(path: Path, projects: Projects) -> bool:
    return is_definition(path, records=True) and not projects.skips(path)


def _repository_root() -> Path | None:
    """GitHub makes no .git when it downloads a repository without git."""
    here = Path.cwd().resolve()
    for folder in (here, *here.parents):
        if os.path.exists(folder / ".git"):
            return folder
    if workspace := os.environ.get("GITHUB_WORKSPACE"):
        return Path(workspace).resolve()
    return None


def select_files(
    paths: list[Path],
    projects: Projects,
    excluded: Callable[[list[Path]], set[Path]],
    records: bool,
    may_be_empty: bool = False,
) -> list[Path]:
    """`excluded` applies to named files too, because pre-commit names every file."""

    def candidates() -> Iterator[Path]:
        for path in paths:
            if not path.is_dir():
                if path != STANDARD_STREAM and not path.exists():
                    raise AievalError(f"{display(path)}: no such file or folder.")
                yield path
                continue
            for found in find_definitions(path, records):
                if not projects.skips(found):
                    yield found

    found = list({path.absolute(): path for path in candidates()}.values())
    dropped = excluded(found)
    kept = [path for path in found if path not in dropped]
    if not kept and not may_be_empty and (not found or any(path.is_dir() for path in paths)):
        searched = listed(map(display, paths))
        if found:
            searched += ", apart from excluded ones"
        if projects.ignored:
            searched += f", apart from {count(len(projects.ignored), 'file')} ignored by .forceignore"
        raise AievalError(
            f"No test files found in {searched}. "
            "Folders are searched for definition XML and YAML specs; name a CSV file or a workbook itself. For "
            "results, use `score`."
        )
    return kept


def validate_files(paths: list[Path], linter: Linter, fix: bool, diff: bool) -> Validation:
    if fix and not diff and STANDARD_STREAM in paths:
        raise AievalError("--fix cannot change standard input. Name the file, or use --diff.")
    validation = Validation(ignored=sorted(map(display, linter.projects.ignored)))
    linter = linter._replace(unchecked_names=validation.unchecked_names)
    said = set()
    for path in progress(paths, "Validating"):
        try:
            data = read_definition_bytes(path)
            faults = linter.check_file(path, data)
            if (fix or diff) and any(fault.fix for fault in faults):
                from aieval_meta.lint.fixing import fix_file  # a run without fixes does not load the edit engine

                original, fixed, remaining = fix_file(linter, path, data)
                if diff:
                    if fixed.encoding != original.encoding:  # no line shows this
                        validation.diff += f"# {safe(display(path))} would be saved as UTF-8.\n"
                    validation.diff += original.diff(fixed)
                else:
                    faults = remaining
                    if fixed.data != data:
                        write_edits({path: fixed.data}, as_read={path: data})
                        validation.fixed.append(display(path))
        except AievalError as fault:
            validation.unreadable.append(str(fault))
            continue
        validation.files.append(display(path))
        validation.findings += [as_finding(fault, path) for fault in faults if (fault.rule, fault.message) not in said]
        said |= {(fault.rule, fault.message) for fault in faults if fault.rule in _SAID_ONCE}
    return validation
