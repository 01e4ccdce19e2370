"""What is wrong with a file, where, and how it can be fixed."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from aieval_meta.model.changes import Change

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")


class Place(NamedTuple):
    line: int = 1  # in a workbook, the row
    column: int = 1
    source_line: str = ""
    cell: str | None = None
    end_line: int | None = None  # None where only a point or a cell is known
    end_column: int | None = None  # the column after the last character


class Fault(NamedTuple):
    """A broken rule, before the engine gives it a path and the rule's severity."""

    rule: str
    place: Place
    message: str
    hint: str
    severity: Severity | None = None  # where it differs from the rule's own
    fix: tuple[Change, ...] = ()


@dataclass(frozen=True, slots=True)
class Finding:
    """One thing that `validate` has to say. In a table, `column` counts cells, and `cell` is the address.

    `end_column` is the column after the last character. The end is None where only a point or a cell is known.
    """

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
    end_line: int | None = None
    end_column: int | None = None

    @property
    def location(self) -> str:
        if self.cell:
            return f"{self.path}:{self.cell}"
        return f"{self.path}:{self.line}:{self.column}"
