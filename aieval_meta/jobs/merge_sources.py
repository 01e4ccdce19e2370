"""Reads the source of a merge, and finds the suite that each of its parts is for."""

from pathlib import Path
from typing import Literal, NamedTuple

from aieval_meta.editing.merging.pairing import Number, numbers_of
from aieval_meta.editing.merging.planning import Incoming
from aieval_meta.editing.merging.scope import Scope
from aieval_meta.formats.definitions import columns
from aieval_meta.formats.definitions.document import Document, as_integer
from aieval_meta.formats.definitions.editing import SuiteFile
from aieval_meta.formats.definitions.loading import find_definitions, read_definition_bytes, read_documents, suite_stem
from aieval_meta.formats.definitions.table.reading import TableSource
from aieval_meta.formats.forms import form_by_name
from aieval_meta.jobs.convert.request import Request
from aieval_meta.jobs.convert.sources import files_in
from aieval_meta.jobs.suite_edits import open_suite
from aieval_meta.lint.engine import Linter
from aieval_meta.model.definition import Definition, stem_of, to_api_name
from aieval_meta.support.errors import AievalError
from aieval_meta.support.files import display
from aieval_meta.support.words import count, listed, suggest


class Part(NamedTuple):
    """A file, or one sheet of a workbook."""

    path: Path
    stem: str
    document: Document

    @property
    def label(self) -> str:
        return self.document.label(display(self.path))

    @property
    def is_draft(self) -> bool:
        return columns.DRAFT in (self.document.columns or ())


def read_parts(source: Path, linter: Linter, notes: list[str]) -> list[Part]:
    if source.is_dir():
        request = Request(source, source, "xml", encoding=linter.encoding, column_map=linter.column_map)
        files = files_in(source, request, notes)
    else:
        files = [(source, read_definition_bytes(source))]
    if not files:
        raise AievalError(f"{display(source)} has no tests to merge.")
    parts = []
    for path, data in files:
        documents = read_documents(path, data, linter.encoding, linter.column_map)
        parts += [Part(path, suite_stem(path, document, len(documents)), document) for document in documents]
    return parts


def without_other_drafts(parts: list[Part], target: Path, notes: list[str], warnings: list[str]) -> list[Part]:
    """A draft has a sheet for each agent. One that is not filled in, or is for another agent, needs no suite."""
    if len(parts) == 1 and not target.is_dir():
        return parts
    agent = ""
    if not target.is_dir() and any(part.is_draft for part in parts):
        agent = _agent(_open(target).document.definition)
    kept = []
    for part in parts:
        its_agent = _agent(part.document.definition)
        if part.document.is_unfilled_draft:
            notes.append(f"Skipped {count(part.document.skipped_rows, 'row')} of {part.label} with no utterance yet.")
        elif part.is_draft and agent and its_agent and its_agent.casefold() != agent.casefold():
            warnings.append(
                f"{part.label} is left out, because {display(target)} tests {agent}. Merge the draft into a suite of "
                f"{its_agent} too, or make one with `aieval-meta convert`."
            )
        else:
            kept.append(part)
    return kept


def find_suites(parts: list[Part], target: Path) -> list[SuiteFile]:
    """The suite of each part."""
    if not target.is_dir():
        if len(parts) > 1:
            raise AievalError(
                f"The source holds {len(parts)} suites: {listed(part.stem for part in parts)}. Name the folder that "
                f"has their files, in place of {display(target)}."
            )
        return [_open(target) for _ in parts]
    sources = {part.path.resolve() for part in parts}
    paths = [path for path in find_definitions(target) if path.resolve() not in sources]
    taken: dict[Path, Part] = {}
    for part in parts:
        path = _path_for(part, paths, target)
        if (first := taken.setdefault(path, part)) is not part:
            raise AievalError(f"{first.label} and {part.label} are both for {display(path)}. Merge one at a time.")
    return [_open(path) for path in taken]


def _open(path: Path) -> SuiteFile:
    if form_by_name(path) in ("delimited", "workbook"):
        raise AievalError(
            f"{display(path)} is a table, which cannot be edited in place. Give the table first, and then the suite's "
            "XML or YAML file."
        )
    if path.name != "-" and not path.exists():
        raise AievalError(f"{display(path)} does not exist. To make a new suite, use `aieval-meta convert`.")
    return open_suite(path)


def _path_for(part: Part, paths: list[Path], folder: Path) -> Path:
    """By API name, which is the file's name; or else by the suite's label. A draft has only its agent."""
    names = [to_api_name(name).casefold() for name in (part.document.api_name, part.stem) if name]
    found: list[Path] = []
    if part.is_draft and (agent := _agent(part.document.definition)):
        found = [path for path in paths if _agent(open_suite(path).document.definition).casefold() == agent.casefold()]
        if not found:
            raise AievalError(
                f"No suite in {display(folder)} tests {agent}, which {part.label} is for. To make one, use "
                "`aieval-meta convert`. To merge only another sheet, name its suite's file."
            )
    for name in names:
        found = found or [path for path in paths if to_api_name(stem_of(path.name)).casefold() == name]
    if not found and (label := _label(part.document.definition)):
        found = [path for path in paths if _label(open_suite(path).document.definition) == label]
    if len(found) > 1:
        raise AievalError(
            f"{part.label} could be for {listed(map(display, found))}. Name that file, or a folder that has just one."
        )
    if not found:
        hint = suggest(part.stem, [stem_of(path.name) for path in paths], "Name the suite's file instead.")
        raise AievalError(
            f"{display(folder)} has no suite {part.stem} for {part.label}. {hint} To make a new suite, use "
            "`aieval-meta convert`."
        )
    return found[0]


def _label(definition: Definition | None) -> str:
    if definition is None:
        return ""
    return " ".join((definition.name or "").split())


def _agent(definition: Definition | None) -> str:
    if definition is None:
        return ""
    return (definition.subject_name or "").strip()


def incoming(part: Part, suite: Definition, suite_path: Path) -> Incoming:
    """A table takes the suite's type and agent where it states none, so that it is checked as a part of the suite."""
    document, definition = part.document, part.document.definition
    assert definition is not None
    same_label = _label(definition) != "" and _label(definition) == _label(suite)
    stem = stem_of(suite_path.name).casefold()
    if document.columns is None:
        names_suite = same_label or part.stem.casefold() == stem
        form: Literal["xml", "yaml"] = "yaml"
        numbers: list[Number | None] = [None] * len(definition.cases)  # a spec has only positions
        if document.is_metadata:
            form = "xml"
        if document.is_metadata and names_suite:
            numbers = numbers_of(definition.cases)
        scope = Scope(form, definition.type, suite.type, names_suite)
        return Incoming(display(part.path), definition, document.source, scope, numbers)
    # A title alone is not enough: a tester may give a sheet with numbers of their own the suite's name.
    names_suite = document.names_suite and (same_label or (document.api_name or "").casefold() == stem)
    definition.type = suite.type
    definition.subject_type = suite.subject_type
    definition.subject_name = definition.subject_name or suite.subject_name
    if columns.Column("suite", "subject_version") not in document.columns:
        definition.subject_version = suite.subject_version
    fills_actions = not document.names_suite and _has_studio_header(document, definition)
    scope = Scope("table", suite.type, suite.type, names_suite, document.columns, fills_actions)
    numbers = [None] * len(definition.cases)
    if names_suite:
        numbers = _typed_numbers(document, definition)
    return Incoming(display(part.path), definition, document.source, scope, numbers)


def _has_studio_header(document: Document, definition: Definition) -> bool:
    assert isinstance(document.source, TableSource)
    header, _ = definition.origin[""]
    return columns.STUDIO_TOPIC in document.source.sheet.rows[header]


def _typed_numbers(document: Document, definition: Definition) -> list[Number | None]:
    numbers: list[Number | None] = []
    for case in definition.cases:
        if case.number is None:
            position = as_integer(document.source.place(case, "position").source_line)
            numbers.append(Number(position or 0, is_position=True))
        elif case.number in document.given_numbers:
            numbers.append(Number(case.number))
        else:
            numbers.append(None)
    return numbers
