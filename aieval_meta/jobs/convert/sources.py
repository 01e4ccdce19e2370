"""Reads and checks the suites that are to be converted."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from aieval_meta.formats.definitions.document import Document
from aieval_meta.formats.definitions.loading import find_definitions, read_definition_bytes, read_documents
from aieval_meta.formats.forms import form_by_name
from aieval_meta.jobs.convert.request import Conversion, InvalidInputError, Request
from aieval_meta.lint.engine import Linter, as_finding
from aieval_meta.model.definition import Definition, stem_of
from aieval_meta.support.errors import AievalError
from aieval_meta.support.files import STANDARD_STREAM, display, walk
from aieval_meta.support.progress import progress


class Source(NamedTuple):
    path: Path
    stem: str
    definition: Definition
    document: Document

    @property
    def label(self) -> str:
        return f"{display(self.path)} ({self.document.sheet})" if self.document.sheet else display(self.path)


def files_in(folder: Path, encoding: str | None, notes: list[str]) -> Iterator[tuple[Path, bytes]]:
    """Definitions and specs, and the tables that have a test table's header."""
    yield from ((path, read_definition_bytes(path)) for path in find_definitions(folder))
    for path in (path for path in walk(folder) if form_by_name(path) in ("delimited", "workbook")):
        from aieval_meta.formats.definitions.table_reading import holds_tests
        from aieval_meta.formats.results.tables import holds_results

        data = read_definition_bytes(path)
        is_workbook = form_by_name(path) == "workbook"
        if holds_tests(data, is_workbook, encoding) and not holds_results(data, is_workbook, encoding):
            yield path, data
        else:
            notes.append(f"{display(path)} is not a table of test cases, and is left out.")


def read_sources(
    files: list[tuple[Path, bytes]], request: Request, linter: Linter, conversion: Conversion
) -> list[Source]:
    sources = []
    for path, data in progress(files, "Reading"):
        documents = read_documents(path, data, request.encoding)
        for document in documents:
            if definition := document.definition:
                # The title of a tester's only sheet, such as Sheet1, is no name for the suite.
                titled = len(documents) > 1 or definition.name is not None
                stem = (titled and document.api_name) or ("Suite" if path == STANDARD_STREAM else stem_of(path.name))
                definition.name = definition.name if request.name is None else request.name
                definition.subject_name = (
                    definition.subject_name if request.subject_name is None else request.subject_name
                )
                sources.append(Source(path, stem, definition, document))
            found = (as_finding(fault, path) for fault in linter.check(document, path))
            conversion.findings += [
                each for each in found if each.severity == "error" or each.rule not in linter.ignore
            ]
            if document.has_comments:
                conversion.notes.append(f"The comments in {display(path)} are not carried over.")
    if any(finding.severity == "error" for finding in conversion.findings):
        raise InvalidInputError(conversion.findings)
    if request.name is not None and len(sources) > 1:
        raise AievalError(
            f"--name would give all {len(sources)} suites one name. Leave it out, or convert one at a time."
        )
    return sources
