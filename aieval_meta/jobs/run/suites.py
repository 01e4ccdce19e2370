"""Validates the suites to run, and makes the metadata that is sent for each."""

import hashlib
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from aieval_meta.formats.definitions.declared import DeclaredSuite
from aieval_meta.formats.definitions.document import Document
from aieval_meta.formats.definitions.loading import read_definition_bytes, read_documents, suite_stem
from aieval_meta.formats.definitions.xml import write_definition_xml
from aieval_meta.formats.xml.parsing import XmlFile
from aieval_meta.lint.engine import Linter, as_finding
from aieval_meta.model.definition import FILE_SUFFIXES, TESTING, Definition, to_api_name
from aieval_meta.model.findings import Finding
from aieval_meta.org.preparing import Metadata
from aieval_meta.project.agents import AgentIndex
from aieval_meta.project.discovery import Projects
from aieval_meta.support.errors import AievalError
from aieval_meta.support.files import display
from aieval_meta.support.notices import announce
from aieval_meta.support.words import listed

_STUDIO_API_VERSION = 66.0
_OLDEST_API_VERSION = 63.0


class LocalSuite(NamedTuple):
    declared: DeclaredSuite  # with the project's replacements made
    metadata: Metadata

    @property
    def name(self) -> str:
        return self.metadata.api_name

    @property
    def definition(self) -> Definition:
        return self.declared.definition

    @property
    def agent(self) -> str:
        return (self.definition.subject_name or "").strip()

    @property
    def checksum(self) -> str:
        """Of what the suite says, so that comments and line ends do not count."""
        return hashlib.sha256(write_definition_xml(self.definition)).hexdigest()[:16]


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
                suite = _from_metadata(path, name, data, index, linter, prepared)
            else:
                suite = _from_spec_or_table(path, name, document, linter)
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
    if all(suite.metadata.has_own_lines and suite.definition.type != TESTING for suite in suites):
        return max(index.project.api_version, _OLDEST_API_VERSION)
    return max(index.project.api_version, _STUDIO_API_VERSION)


def _check(document: Document, path: Path, linter: Linter, prepared: Prepared, only_errors: bool = False) -> bool:
    """Adds the findings, and returns whether the suite is free of errors. An error of a reader cannot be ignored."""
    findings = [as_finding(fault, path) for fault in linter.check(document, path)]
    for finding in findings:
        if finding.severity == "error" or not (only_errors or finding.rule in linter.ignore):
            prepared.findings.append(finding)
    return all(finding.severity != "error" for finding in findings)


def _only_agent(index: AgentIndex | None, path: Path) -> str:
    names = index.names() if index else []
    if len(names) != 1:
        raise AievalError(f"{display(path)} does not say which agent it tests. Add --subject-name with its API name.")
    announce(f"{display(path)} names no agent, so it tests the project's only one: {names[0]}.")
    return names[0]


def _from_metadata(
    path: Path, name: str, data: bytes, index: AgentIndex | None, linter: Linter, prepared: Prepared
) -> LocalSuite | None:
    sent = data
    if index:
        file = XmlFile(data)
        text = index.project.apply_replacements(path, file.text)
        if text != file.text:
            sent = text.encode(file.encoding, errors="xmlcharrefreplace")
    (document,) = read_documents(path, sent)
    if sent != data and not _check(document, path, _without_project(linter), prepared, only_errors=True):
        return None
    assert document.definition is not None
    declared = DeclaredSuite(display(path), name, document.definition, document)
    return LocalSuite(declared, Metadata(name, document.definition.type, sent, display(path), has_own_lines=True))


def _from_spec_or_table(path: Path, name: str, document: Document, linter: Linter) -> LocalSuite:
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
    sent = write_definition_xml(replace(definition, name=label))
    as_file = Path(name + FILE_SUFFIXES[definition.type])
    for fault in _without_project(linter).check(read_documents(as_file, sent)[0], as_file):
        finding = as_finding(fault, path)
        if finding.severity == "error":  # a rule that only warns of a table may refuse its metadata
            raise AievalError(f"{display(path)} would not deploy: {finding.message} {finding.hint}")
    declared = DeclaredSuite(display(path), name, definition, document)
    return LocalSuite(declared, Metadata(name, definition.type, sent, display(path), has_own_lines=False))


def _without_project(linter: Linter) -> Linter:
    return linter._replace(projects=Projects(False))


def _refuse_namesakes(suites: list[LocalSuite]) -> None:
    by_name: dict[str, list[str]] = {}
    for suite in suites:
        by_name.setdefault(suite.name.casefold(), []).append(suite.declared.path)
        if len(by_name[suite.name.casefold()]) > 1:
            paths = listed(by_name[suite.name.casefold()])
            raise AievalError(f"{paths} would both deploy as {suite.name}. Name one of them, or rename one.")
