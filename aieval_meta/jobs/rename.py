"""Renames a topic, an action, a variable or an agent in all the tests below a path."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from aieval_meta.editing.name_uses import Use, name_uses
from aieval_meta.editing.names import NameKind, Renaming, checked_renaming
from aieval_meta.formats.definitions.editing import SuiteFile
from aieval_meta.formats.definitions.loading import (
    find_definitions,
    is_definition,
    read_definition_bytes,
    read_documents,
)
from aieval_meta.formats.forms import form_by_name
from aieval_meta.formats.splices import EditError
from aieval_meta.formats.tables.sheet import ColumnMap
from aieval_meta.jobs.arguments import given_project, load_settings
from aieval_meta.jobs.rename_settings import renamed_known, renamed_settings
from aieval_meta.jobs.suite_edits import EditedSuite, EditedText, Edits, finish_edits, open_suite
from aieval_meta.lint.engine import Linter
from aieval_meta.matching.keys import loose_text
from aieval_meta.matching.known import is_for_suite
from aieval_meta.model.definition import Definition, Parameter, stem_of
from aieval_meta.model.known import KnownFailure
from aieval_meta.project.discovery import Projects
from aieval_meta.settings.column_map import team_map
from aieval_meta.settings.values import SETTINGS_FILE
from aieval_meta.support.errors import AievalError
from aieval_meta.support.files import StrPath, display, file_identity, walk
from aieval_meta.support.progress import progress
from aieval_meta.support.words import count, listed, quoted, shorten, suggest

_KNOWN_FILE = "known-failures.toml"
_TABLES = ("delimited", "workbook")


class _Suite(NamedTuple):
    file: SuiteFile
    uses: list[Use]  # of any name of the kind
    old_uses: list[Use]


def rename(
    kind: NameKind,
    old: str,
    new: str,
    path: StrPath = ".",
    *,
    diff: bool = False,
    project: StrPath | bool = True,
    encoding: str | None = None,
    settings: StrPath | None = None,
) -> Edits:
    """Changes every test at or below `path` that uses the name, and the settings and known failures that do.

    `diff` writes nothing. The agent's source, prose and tables are not changed.
    """
    renaming, start = checked_renaming(kind, old, new), Path(path)
    team = load_settings(settings)
    files = [start]
    if start.is_dir():
        files = list(walk(start))
    elif form_by_name(start) in _TABLES:
        raise AievalError(f"{display(start)} is a table, which cannot be edited in place. Use Find and Replace in it.")
    tests = _distinct(file for file in files if file == start or is_definition(file))
    suites = [_read(file, renaming, encoding) for file in progress(tests, "Reading")]
    using = [suite for suite in suites if suite.old_uses]
    edited = [EditedSuite(suite.file, _renamed(suite, renaming)) for suite in suites]

    settings_files = [file for file in files if file.name == SETTINGS_FILE]
    if settings is not None:
        settings_files.append(Path(settings))
    beyond = _tests_left_out(settings_files, [suite.file.path for suite in suites], renaming, encoding)
    others = _renamed_team_files(_distinct(settings_files), files, using, renaming, bool(beyond))
    changed_others = [other for other in others if other.after != other.before]

    column_map = team_map(team, None)
    tables = [file for file in files if form_by_name(file) in _TABLES]
    tables = [file for file in tables if _uses_name(file, renaming, encoding, column_map)]
    warnings = [f"{display(file)} uses {renaming.old}. Tables are not edited: change it there." for file in tables]
    warnings += _unreadable(suites)
    if not using and (beyond or not changed_others):
        raise AievalError(" ".join([_no_match(renaming, start, suites), *warnings]))
    if beyond:
        warnings.append(f"{renaming.old} is still used by tests that were left out: {listed(map(display, beyond))}.")
    warnings += _doubts(suites, renaming)

    changes = [f"The {kind} {renaming.old} becomes {renaming.new} in:"]
    changes += [f"  {display(each.file.path)}: {count(len(each.old_uses), 'place')}" for each in using]
    changes += [f"  {display(other.path)}" for other in changed_others]
    contents = {each.after.path: each.after.data for each in edited} | {other.path: other.after for other in others}
    if mentions := list(_mentions(contents, renaming)):
        changes += [f"Left as it is, but mentions {renaming.old}:", *mentions]
    linter = Linter(Projects(given_project(project)), team.ignore, encoding)
    return finish_edits(edited, linter, write=not diff, others=others, changes=changes, warnings=warnings)


def _distinct(paths: Iterable[Path]) -> list[Path]:
    by_identity: dict[object, Path] = {}
    for path in paths:
        by_identity.setdefault(file_identity(path), path)
    return list(by_identity.values())


def _read(path: Path, renaming: Renaming, encoding: str | None) -> _Suite:
    file = open_suite(path, encoding)
    if file.document.definition is None:
        if renaming.mentions().search(_rough_text(file.data)):
            fault = file.document.faults[0]
            message = f"This file mentions {renaming.old}, but cannot be read. {fault.message}"
            raise EditError(fault.place, message, fault.hint, display(path))
        return _Suite(file, [], [])
    uses = list(name_uses(file.document.definition, renaming.kind))
    return _Suite(file, uses, [use for use in uses if any(map(renaming.is_old, use.names))])


def _unreadable(suites: list[_Suite]) -> Iterator[str]:
    """A file that was cut short may have had the name in its lost part."""
    for suite in suites:
        document = suite.file.document
        if document.definition is None:
            yield f"{display(suite.file.path)} cannot be read, and was left as it is. {document.faults[0].message}"


def _renamed(suite: _Suite, renaming: Renaming) -> SuiteFile:
    if not suite.old_uses:
        return suite.file
    for use in suite.old_uses:
        if any(map(renaming.is_new, _names_beside(use, renaming.kind))):
            place = suite.file.document.source.place(use.node, use.field)
            message = f"This case has both {renaming.old} and {renaming.new}, and would have {renaming.new} twice."
            raise EditError(place, message, "Remove one of them, or choose another name.", display(suite.file.path))
    return suite.file.edited([use.change(renaming) for use in suite.old_uses])


def _names_beside(use: Use, kind: NameKind) -> list[str]:
    if kind != "variable" or use.case is None or isinstance(use.node, Parameter):
        return use.names
    return [(variable.name or "").strip() for inputs in use.case.inputs for variable in inputs.variables]


def _uses_name(path: Path, renaming: Renaming, encoding: str | None, column_map: ColumnMap | None = None) -> bool:
    """For files that are only looked at. Most tables in a project are no tests."""
    try:
        documents = read_documents(path, read_definition_bytes(path), encoding, column_map)
    except AievalError:
        return False
    for document in documents:
        for use in name_uses(document.definition or Definition(), renaming.kind):
            if any(map(renaming.is_old, use.names)):
                return True
    return False


def _tests_left_out(settings: list[Path], taken: list[Path], renaming: Renaming, encoding: str | None) -> list[Path]:
    """Those that share these settings and keep the old name, because they are outside the path."""
    identities = set(map(file_identity, taken))
    found = _distinct(test for file in settings for test in find_definitions(file.parent))
    return [test for test in found if file_identity(test) not in identities and _uses_name(test, renaming, encoding)]


def _renamed_team_files(
    settings: list[Path], files: list[Path], using: list[_Suite], renaming: Renaming, old_stays: bool
) -> list[EditedText]:
    known = [file for file in files if file.name == _KNOWN_FILE]
    for file in settings:
        known.append(Path(load_settings(file).policy.known or file.with_name(_KNOWN_FILE)))

    def follows(entry: KnownFailure) -> bool:
        return not old_stays or any(_is_about(entry, suite) for suite in using)

    edited = [renamed_settings(file, renaming, old_stays) for file in settings]
    return edited + [renamed_known(file, renaming, follows) for file in _distinct(known) if os.path.isfile(file)]


def _is_about(entry: KnownFailure, suite: _Suite) -> bool:
    utterances = set()
    for use in suite.old_uses:
        if use.case:
            utterances |= {loose_text(inputs.utterance or "") for inputs in use.case.inputs}
    return is_for_suite(entry, stem_of(suite.file.path.name)) and loose_text(entry.utterance or "") in utterances


def _names(suites: list[_Suite]) -> list[str]:
    names = []
    for suite in suites:
        for use in suite.uses:
            names += use.names
    return names


def _no_match(renaming: Renaming, start: Path, suites: list[_Suite]) -> str:
    if not suites:
        return f"No XML definition or YAML spec was found in {display(start)}."
    message = f"No test in {display(start)} uses the {renaming.kind} {renaming.old}."
    if names := sorted(set(_names(suites))):
        return f"{message} {suggest(renaming.old, names)}"
    return f"{message} They name no {renaming.kind} at all."


def _doubts(suites: list[_Suite], renaming: Renaming) -> Iterator[str]:
    old, new, names = renaming.old, renaming.new, _names(suites)
    if taken := sum(map(renaming.is_new, names)):
        yield (
            f"The {renaming.kind} {new} was already used in {count(taken, 'place')}. The two names become one, and "
            "renaming it back would change those places too."
        )
    for name in sorted(set(names)):
        if renaming.bare(name).casefold() == old.casefold() and not renaming.is_old(name) and name != new:
            yield f"{name} differs from {old} only in letter case, and was left as it is."
    agents = set()
    for suite in suites:
        if suite.old_uses and suite.file.document.definition:
            agents.add((suite.file.document.definition.subject_name or "").strip())
        for use in suite.uses:
            part = use.text.strip()
            if use.is_literal and part in old and part != old and part not in new and use not in suite.old_uses:
                line = suite.file.document.source.place(use.node, use.field).line
                yield f"{display(suite.file.path)}:{line} has {quoted(part)}, a part of {old} but not of {new}."
    if len(agents) > 1 and renaming.kind != "agent":
        yield f"The tests are for several agents: {listed(sorted(agents))}. For only one, give its tests as PATH."


def _mentions(contents: dict[Path, bytes], renaming: Renaming) -> Iterator[str]:
    """Goes by the text, so that comments and whatever a reader skipped are listed too."""
    pattern, new_name = renaming.mentions(), re.compile(rf"\b{renaming.new}\b")
    for path, data in contents.items():
        numbers: dict[str, list[int]] = {}  # of the lines that read the same
        for number, line in enumerate(_rough_text(data).split("\n"), 1):
            if pattern.search(new_name.sub("", line)):
                numbers.setdefault(shorten(line, 100), []).append(number)
        for line, (first, *others) in numbers.items():
            if others:
                line += f" (also line {listed(others, 30)})"
            yield f"  {display(path)}:{first}: {line}"


def _rough_text(data: bytes) -> str:
    """Good enough to find an API name in, whatever the encoding."""
    return data.replace(b"\0", b"").decode("utf-8-sig", errors="replace")
