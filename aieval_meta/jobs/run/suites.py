"""Validates the suites to run, and makes the metadata that is sent for each."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from aieval_meta.formats.definitions.declared import DeclaredSuite
from aieval_meta.formats.definitions.document import Document
from aieval_meta.formats.definitions.editing import SuiteFile
from aieval_meta.formats.definitions.held import write_held_suite
from aieval_meta.formats.definitions.loading import read_definition_bytes, read_documents, suite_stem
from aieval_meta.formats.definitions.xml import write_definition_xml
from aieval_meta.formats.xml.parsing import XmlFile
from aieval_meta.lint.engine import Linter, as_finding
from aieval_meta.model.changes import SetField
from aieval_meta.model.definition import FILE_SUFFIXES, TESTING, Definition, to_api_name
from aieval_meta.model.findings import Finding
from aieval_meta.org.preparing import Metadata
from aieval_meta.project.agents import AgentIndex
from aieval_meta.project.discovery import Projects
from aieval_meta.project.placeholders import hide_values, values_in
from aieval_meta.project.replacements import with_values
from aieval_meta.support.errors import AievalError
from aieval_meta.support.files import display
from aieval_meta.support.progress import announce
from aieval_meta.support.text import utf8
from aieval_meta.support.words import listed

_STUDIO_API_VERSION = 66.0
_OLDEST_API_VERSION = 63.0


class LocalSuite(NamedTuple):
    declared: DeclaredSuite  # as it is written, with its placeholders
    sent: Definition  # with their values
    metadata: Metadata
    values: Mapping[str, str] = {}  # by placeholder

    @property
    def name(self) -> str:
        return self.metadata.api_name

    @property
    def agent(self) -> str:
        return (self.sent.subject_name or "").strip()

    @property
    def xml(self) -> str:
        """The suite as a saved run holds it."""
        return write_held_suite(self.declared)

    @property
    def checksum(self) -> str:
        return hashlib.sha256(utf8(self.xml)).hexdigest()[:16]

    def metadata_for(self, version: str | None) -> Metadata:
        """Return the metadata with this version in it. Without one, an org may test another than the active one."""
        if version is None or self.sent.subject_version == version:
            return self.metadata
        file = SuiteFile.read(Path(self.name + FILE_SUFFIXES[self.sent.type]), self.metadata.content)
        assert file.document.definition is not None
        pinned = file.edited([SetField(file.document.definition, "subject_version", version)])
        assert pinned.document.definition is not None
        added_line = None
        if pinned.data.count(b"\n") > file.data.count(b"\n"):
            added_line = pinned.document.source.place(pinned.document.definition, "subject_version").line
        return self.metadata._replace(content=pinned.data, added_line=added_line)


class Prepared(NamedTuple):
    suites: list[LocalSuite]
    findings: list[Finding]

    @property
    def has_errors(self) -> bool:
        return any(finding.severity == "error" for finding in self.findings)


def prepare_suites(files: list[Path], linter: Linter, agent: str | None) -> Prepared:
    """`agent` is for the suites that name none."""
    prepared = Prepared([], [])
    for path in files:
        data = read_definition_bytes(path)
        index = linter.projects.index_for(path) or linter.projects.index_for(Path())
        its_linter = linter
        if index and linter.projects.index_for(path) is None:  # a sheet from outside goes with the project here
            its_linter = linter._replace(projects=Projects(index.project.root))
        documents = read_documents(path, data, linter.encoding, linter.column_map)
        for document in documents:
            if document.definition and not document.is_metadata and document.definition.subject_name is None:
                document.definition.subject_name = agent or _only_agent(index, path)
            its_linter.read_labels(document, path)
            if not _check(document, path, its_linter, prepared) or document.definition is None:
                continue
            if document.is_unfilled_draft:
                continue
            name = to_api_name(suite_stem(path, document, len(documents)))
            if document.is_metadata:
                suite = _from_metadata(path, name, data, document, index, linter, prepared)
            else:
                suite = _from_spec_or_table(path, name, document, index, linter)
            if suite:
                prepared.suites.append(suite)
    if not prepared.has_errors:
        if not prepared.suites:
            raise AievalError("There is no case to run: no row of the draft has an utterance yet.")
        _refuse_namesakes(prepared.suites)
    return prepared


def api_version(suites: list[LocalSuite], projects: Projects) -> float:
    """The project's own, since it decides how the org reads the files."""
    index = projects.index_for(Path(suites[0].declared.path))
    if index is None or not index.project.api_version:
        return _STUDIO_API_VERSION
    if all(suite.metadata.has_own_lines and suite.sent.type != TESTING for suite in suites):
        return max(index.project.api_version, _OLDEST_API_VERSION)
    return max(index.project.api_version, _STUDIO_API_VERSION)


def _check(document: Document, path: Path, linter: Linter, prepared: Prepared) -> bool:
    """Adds the findings, and returns whether the suite is free of errors. An error of a reader cannot be ignored."""
    findings = [as_finding(fault, path) for fault in linter.check(document, path)]
    for finding in findings:
        if finding.severity == "error" or finding.rule not in linter.ignore:
            prepared.findings.append(finding)
    return all(finding.severity != "error" for finding in findings)


def _only_agent(index: AgentIndex | None, path: Path) -> str:
    names = index.names() if index else []
    if len(names) != 1:
        raise AievalError(f"{display(path)} does not say which agent it tests. Add --subject-name with its API name.")
    announce(f"{display(path)} names no agent, so it tests the project's only one: {names[0]}.")
    return names[0]


def _from_metadata(
    path: Path, name: str, data: bytes, written: Document, index: AgentIndex | None, linter: Linter, prepared: Prepared
) -> LocalSuite | None:
    assert written.definition is not None
    sent, values = data, {}
    if index:
        file = XmlFile(data)
        text = index.project.apply_replacements(path, file.text)
        if text != file.text:
            sent = text.encode(file.encoding, errors="xmlcharrefreplace")
            values = values_in(written.definition, index.project.replacements_for(path), os.environ)
    (document,) = read_documents(path, sent)
    if sent != data and (errors := _errors_as_sent(document, path, linter)):
        for error in errors:
            message, hint = hide_values(error.message, values), hide_values(error.hint, values)
            prepared.findings.append(replace(error, message=message, hint=hint, source_line=""))
        return None
    assert document.definition is not None
    declared = DeclaredSuite(display(path), name, written.definition, written)
    metadata = Metadata(name, document.definition.type, sent, display(path), has_own_lines=True)
    return LocalSuite(declared, document.definition, metadata, values)


def _from_spec_or_table(
    path: Path, name: str, document: Document, index: AgentIndex | None, linter: Linter
) -> LocalSuite:
    definition = document.definition
    assert definition is not None
    if definition.needs_run_eval:
        raise AievalError(
            f"{display(path)} refers to values that only `sf agent test run-eval` has. Run it with that command, and "
            "give its JSON to `aieval-meta score`."
        )
    label = definition.name or name
    if definition.type == TESTING:
        label = name  # in this type the name is an API name
    replacements = []
    if index:
        index.project.check_replacements()
        replacements = index.project.replacements_for_suite(path, definition, name)
    values = values_in(definition, replacements, os.environ)
    filled, for_xml = with_values(replace(definition, name=label), replacements, os.environ)
    text = write_definition_xml(filled).decode("utf-8")
    for replacement in for_xml:
        if replacement.pattern.search(text):
            text = replacement.replace(text, replacement.value(os.environ))
    sent = utf8(text)
    as_file = Path(name + FILE_SUFFIXES[definition.type])
    # A rule that only warns of a table may refuse its metadata.
    (as_sent,) = read_documents(as_file, sent)
    if errors := _errors_as_sent(as_sent, as_file, linter):
        raise AievalError(
            hide_values(f"{display(path)} would not deploy: {errors[0].message} {errors[0].hint}", values)
        )
    assert as_sent.definition is not None
    declared = DeclaredSuite(display(path), name, definition, document)
    return LocalSuite(
        declared, as_sent.definition, Metadata(name, definition.type, sent, display(path), has_own_lines=False), values
    )


def _errors_as_sent(document: Document, path: Path, linter: Linter) -> list[Finding]:
    faults = linter._replace(projects=Projects(False)).check(document, path)
    findings = [as_finding(fault, path) for fault in faults]
    return [finding for finding in findings if finding.severity == "error"]


def _refuse_namesakes(suites: list[LocalSuite]) -> None:
    by_name: dict[str, list[str]] = {}
    for suite in suites:
        by_name.setdefault(suite.name.casefold(), []).append(suite.declared.path)
        if len(by_name[suite.name.casefold()]) > 1:
            paths = listed(by_name[suite.name.casefold()])
            raise AievalError(f"{paths} would both deploy as {suite.name}. Name one of them, or rename one.")
