"""What a conversion is asked to do, and what came of it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from aieval_meta.formats.forms import form_by_name
from aieval_meta.model.definition import EVALUATION, TESTING, Definition, DefinitionType, type_by_file_name
from aieval_meta.model.findings import Finding
from aieval_meta.support.errors import AievalError
from aieval_meta.support.files import STANDARD_STREAM, display
from aieval_meta.support.words import count, listed

if TYPE_CHECKING:
    from aieval_meta.formats.definitions.table_writing import Layout

TYPE_BY_FORMAT: dict[str, DefinitionType] = {"evaluation-xml": EVALUATION, "testing-xml": TESTING}
FORMATS = ("xml", *TYPE_BY_FORMAT, "yaml", "csv", "xlsx", "json")
LAYOUTS = ("full", "testing-center", "studio")


class InvalidInputError(AievalError):
    """The source has errors, so nothing was written."""

    def __init__(self, findings: list[Finding]) -> None:
        errors = [finding for finding in findings if finding.severity == "error"]
        first = f"{errors[0].location}: {errors[0].message}"
        super().__init__(f"Nothing was written, because of {count(len(errors), 'error')}. The first is at {first}")
        self.findings = findings


@dataclass(slots=True)
class Conversion:
    written: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)  # warnings and notes
    losses: list[str] = field(default_factory=list)  # what allow_loss left out
    notes: list[str] = field(default_factory=list)


class Request(NamedTuple):
    source: Path
    destination: Path
    to_folder: bool
    format: str
    layout: "Layout"
    name: str | None
    subject_name: str | None
    allow_loss: bool
    force: bool
    formula_guard: bool
    encoding: str | None

    def type_for(self, definition: Definition) -> DefinitionType:
        return TYPE_BY_FORMAT.get(self.format, definition.type)

    def refuse_to_replace(self, paths: list[Path]) -> None:
        existing = [display(path) for path in paths if path != STANDARD_STREAM and path.is_file()]
        if existing and not self.force:
            raise AievalError(
                f"{listed(existing, 3)} already {'exists' if len(existing) == 1 else 'exist'}. Add --force to replace."
            )


def choose_format(destination: Path, to: str | None, to_folder: bool) -> str:
    named_type = None if to_folder else type_by_file_name(destination.name)
    by_type = next((name for name, kind in TYPE_BY_FORMAT.items() if kind == named_type), None)
    form = None if to_folder or destination.suffix.lower() == ".tsv" else form_by_name(destination)
    by_name = by_type or {"delimited": "csv", "workbook": "xlsx"}.get(form or "", form)
    if to is not None and to not in FORMATS:
        raise AievalError(f"There is no format {to}. Use one of: {listed(FORMATS)}.")
    if (
        to
        and by_name
        and to != by_name
        and not ("xml" in (to, by_name) and to.endswith("xml") and by_name.endswith("xml"))
    ):
        raise AievalError(f"--to {to} does not fit the name {display(destination)}. Change one of them.")
    if chosen := by_type or to or by_name:
        return chosen
    subject = "standard output" if destination == STANDARD_STREAM else display(destination)
    raise AievalError(f"The format of {subject} cannot be told from its name. Add --to with one of: {listed(FORMATS)}.")
