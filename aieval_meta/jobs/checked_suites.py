"""Reads a file's suites as a tester meant them, and checks them."""

from pathlib import Path
from typing import NamedTuple

from aieval_meta.formats.definitions.document import Document
from aieval_meta.formats.definitions.loading import read_documents
from aieval_meta.lint.engine import Linter, as_finding
from aieval_meta.model.definition import Definition
from aieval_meta.model.findings import Finding


class CheckedSuite(NamedTuple):
    document: Document  # without a definition if the file or sheet holds no suite; the findings say why
    findings: list[Finding]


def read_checked_suites(
    path: Path, data: bytes, linter: Linter, target: Definition | None = None
) -> list[CheckedSuite]:
    """The linter has the encoding, the column map and the project. `target` is the suite that the cases are for."""
    documents = read_documents(path, data, linter.encoding, linter.column_map)
    return [check_suite(document, path, linter, target) for document in documents]


def check_suite(document: Document, path: Path, linter: Linter, target: Definition | None = None) -> CheckedSuite:
    """Reads a table's labels as API names first. A table that names no agent is checked against the target's."""
    suite = document.definition
    lent = []
    if suite and target and document.columns is not None and suite.subject_name in (None, target.subject_name):
        lent = [name for name in ("subject_name", "subject_version") if getattr(suite, name) is None]
    for name in lent:
        setattr(suite, name, getattr(target, name))
    linter.read_labels(document, path, target)
    findings = [as_finding(fault, path) for fault in linter.check(document, path)]
    for name in lent:
        setattr(suite, name, None)
    # An error of a reader cannot be ignored, since a value could be lost.
    kept = [finding for finding in findings if finding.severity == "error" or finding.rule not in linter.ignore]
    return CheckedSuite(document, kept)
