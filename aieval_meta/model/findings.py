"""What is wrong with a file, where, and how it can be mended."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")


class Place(NamedTuple):
    line: int = 1  # in a workbook, the row
    column: int = 1
    source_line: str = ""
    cell: str | None = None


class Splice(NamedTuple):
    """Replaces the characters from `start` up to `end` of a file's text."""

    start: int
    end: int
    text: str


class Fault(NamedTuple):
    """A breach of a rule, before the engine gives it a path and the rule's severity."""

    rule: str
    place: Place
    message: str
    hint: str
    severity: Severity | None = None  # where it differs from the rule's own
    fix: tuple[Splice, ...] = ()


@dataclass(frozen=True, slots=True)
class Finding:
    """One thing that `validate` has to say. In a table, `column` counts cells, and `cell` is the address."""

    path: str
    line: int
    column: int
    rule: str
    severity: Severity
    message: str
    hint: str
    source_line: str = ""
    cell: str | None = None
    fixable: bool = False

    @property
    def location(self) -> str:
        return f"{self.path}:{self.cell}" if self.cell else f"{self.path}:{self.line}:{self.column}"
