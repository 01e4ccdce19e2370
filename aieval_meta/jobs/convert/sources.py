"""Reads and checks the suites that are to be converted."""

from pathlib import Path
from typing import NamedTuple

from aieval_meta.formats.definitions.document import Document
from aieval_meta.formats.definitions.loading import find_definitions, read_definition_bytes, read_documents, suite_stem
from aieval_meta.formats.forms import RECORD_ROOTS, form_by_name, form_of
from aieval_meta.formats.xml.parsing import read_prolog
from aieval_meta.jobs.convert.comments import comment_notes
from aieval_meta.jobs.convert.request import Conversion, InvalidInputError, Request
from aieval_meta.lint.engine import Linter, as_finding
from aieval_meta.model.definition import Definition
from aieval_meta.support.errors import AievalError
from aieval_meta.support.files import display, walk
from aieval_meta.support.progress import progress

FILE_NAME_RULES = ("api-name", "misspelt-suffix")


class Source(NamedTuple):
    path: Path
    stem: str
    definition: Definition
    document: Document

    @property
    def label(self) -> str:
        return self.document.label(display(self.path))


def files_in(folder: Path, request: Request, notes: list[str]) -> list[tuple[Path, bytes]]:
    """Definitions and specs, and the tables that have a test table's header."""
    from aieval_meta.formats.definitions.table.reading import holds_tests  # loads the table readers

    files = [(path, read_definition_bytes(path)) for path in find_definitions(folder)]
    for path in walk(folder):
        form = form_by_name(path)
        if form not in ("delimited", "workbook"):
            continue
        data = read_definition_bytes(path)
        is_workbook = form == "workbook"
        has_tests = holds_tests(data, is_workbook, request.encoding, request.column_map)
        if has_tests and not _is_result_table(data, is_workbook, request):
            files.append((path, data))
        else:
            notes.append(f"{display(path)} is not a table of test cases, and is left out.")
    return files


def holds_results(request: Request, data: bytes) -> bool:
    form = form_of(request.source, data)
    if form == "xml":
        return read_prolog(data).root in RECORD_ROOTS
    if form in ("yaml", "json"):
        return form == "json"
    # A download has the tests in it too, and these options ask for them.
    if request.subject_name or request.name or request.layout != "full":
        return False
    return _is_result_table(data, form == "workbook", request)


def _is_result_table(data: bytes, is_workbook: bool, request: Request) -> bool:
    from aieval_meta.formats.results.table import kinds  # loads the result readers, which XML and YAML do not need

    return kinds.holds_results(data, is_workbook, request.encoding, request.column_map)


def read_sources(
    files: list[tuple[Path, bytes]], request: Request, linter: Linter, conversion: Conversion
) -> list[Source]:
    sources = []
    for path, data in progress(files, "Reading"):
        documents = read_documents(path, data, request.encoding, request.column_map)
        for document in documents:
            if document.is_unfilled_draft:
                where = f"{display(path)} {document.sheet or ''}".strip()
                conversion.notes.append(f"{where} is a draft with no utterance yet, and is left out.")
            elif definition := document.definition:
                sources.append(Source(path, suite_stem(path, document, len(documents)), definition, document))
                if request.name is not None:
                    definition.name = request.name
                if request.subject_name is not None:
                    definition.subject_name = request.subject_name
            linter.read_labels(document, path)
            for fault in linter.check(document, path):
                if fault.rule in FILE_NAME_RULES:  # the new file does not inherit the name
                    fault = fault._replace(severity="warning")
                finding = as_finding(fault, path)
                if finding.severity == "error" or finding.rule not in linter.ignore:
                    conversion.findings.append(finding)
            conversion.notes += comment_notes(document, display(path))
    if any(finding.severity == "error" for finding in conversion.findings):
        raise InvalidInputError(conversion.findings)
    if not sources:
        raise AievalError(f"{display(request.source)} is a draft with no utterance yet. Fill in at least one.")
    if request.name is not None and len(sources) > 1:
        raise AievalError(
            f"--name would give all {len(sources)} suites one name. Leave it out, or convert one at a time."
        )
    return sources
