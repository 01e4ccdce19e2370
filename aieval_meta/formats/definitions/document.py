"""A definition as read from a file, with the way back from the model to places in that file."""

import re
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol, runtime_checkable

from aieval_meta.formats.definitions.columns import Column
from aieval_meta.model.changes import Change, Remove, RenameTag, SetField
from aieval_meta.model.definition import Definition, Node
from aieval_meta.model.findings import Fault, Place


class Edit(NamedTuple):
    """A rule's fix for the node that it reports: set a field, remove the node, or rename its tag."""

    action: Literal["set", "remove", "rename"]
    field: str = ""
    value: str = ""

    def change_to(self, node: Node) -> Change:
        if self.action == "remove":
            return Remove(node)
        if self.action == "rename":
            return RenameTag(node, self.value)
        if self.field == "is_reference":
            return SetField(node, self.field, self.value == "true")
        return SetField(node, self.field, self.value)


class Source(Protocol):
    def place(self, node: Node, field: str) -> Place:
        """Where a node's field stands, or the node itself if the field is "" or absent."""


@runtime_checkable
class ListSource(Protocol):
    def place_of_item(self, node: Node, field: str, item: str) -> Place:
        """Where one name of a field's list stands, or the whole field if it is not found as written."""


@runtime_checkable
class EditableSource(Protocol):
    def allows(self, change: Change) -> bool:
        """A quick test for what the edit engine is sure to refuse."""


@dataclass(slots=True)
class Document:
    definition: Definition | None
    source: Source
    faults: list[Fault] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)  # content that the model has no place for
    unread_checks: list[Fault] = field(default_factory=list)  # comments in XML whose local checks may be missing
    is_metadata: bool = False  # the XML that deploys; a flag, so that the rules need not load lxml
    has_comments: bool = False
    fits_xml: bool = False  # the reader can tell that no text has a character that XML forbids
    sheet: str | None = None
    scorers_with_a_column: frozenset[str] | None = None  # only a table says this
    own_cells: dict[int, dict[str, str]] = field(default_factory=dict)  # a table's other columns, by line and header
    api_name: str | None = None  # only a workbook says this; otherwise it is the file's stem
    columns: frozenset[Column] | None = None  # those that the table has, after --map; None for XML and YAML
    given_numbers: frozenset[int] = frozenset()  # a table's own Test Numbers; the reader made up the others
    names_suite: bool = False  # a table has a filled Suite Name or Suite API Name cell
    exported_rows: frozenset[int] = frozenset()  # a table's rows that name their suite and agent, as an export's do
    skipped_rows: int = 0  # a draft's rows that have no utterance yet

    @property
    def is_unfilled_draft(self) -> bool:
        return bool(self.skipped_rows and self.definition and not self.definition.cases)

    def label(self, path: str) -> str:
        """The file, and in a workbook also the sheet."""
        if self.sheet:
            return f"{path} ({self.sheet})"
        return path

    def readings(self, path: str) -> list[str]:
        """What was not read as its exact text, for the commands that show no findings."""
        lines = []
        for fault in self.faults:
            if fault.rule == "guessed-encoding":
                lines.append(f"{path}: {fault.message} {fault.hint}")
            elif fault.rule in ("sheet-reading", "changed-cell"):
                lines.append(f"{path}:{fault.place.cell}: {fault.message}")
        return lines


class _Nowhere:
    def place(self, node: Node, field: str) -> Place:
        return Place()


def refused(fault: Fault) -> Document:
    """A file or sheet that holds no suite, with the reason."""
    return Document(None, _Nowhere(), [fault])


def as_integer(text: str) -> int | None:
    """A whole number that fits the platform's 32 bits. A spreadsheet may have added .0 to it."""
    found = re.fullmatch(r"([+-]?[0-9]{1,10})(?:[.,]0{1,2})?", text.strip())
    if found and abs(int(found[1])) < 2**31:
        return int(found[1])
    return None
