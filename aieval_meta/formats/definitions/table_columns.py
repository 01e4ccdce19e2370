"""The columns of a definition table, and the markers in its cells. docs/tables.md describes the layout."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import Literal, NamedTuple

from aieval_meta.model.scorers import ACTIONS, HANDOFF, RESPONSE, RESPONSE_MATCH, TOPIC
from aieval_meta.support.words import nearest, nearest_header, squash

Kind = Literal["case", "suite", "value", "label", "comparison", "variable", "prompt_input"]


class Column(NamedTuple):
    kind: Kind
    key: str  # a field, a scorer, or a variable's name
    ordinal: int = 1

    @property
    def holds_name(self) -> bool:
        return (
            self.key in (TOPIC, HANDOFF)
            if self.kind == "value"
            else self.kind == "suite" and self.key not in ("name", "description")
        )

    def to_cell(self, value: str | None) -> str:
        return _name_to_cell(value) if self.holds_name else to_cell(value)

    def from_cell(self, cell: str) -> str | None:
        return _name_from_cell(cell) if self.holds_name else from_cell(cell)

    @property
    def header(self) -> str:
        if self.kind == "comparison":
            return f"Comparison {self.ordinal} {self.key.title()}"
        if self.kind in _NAMED:
            return f"{_NAMED[self.kind]} {self.key}" + (f" ({self.ordinal})" if self.ordinal > 1 else "")
        if self.kind in ("value", "label"):
            repeat = f" {self.ordinal}" if self.ordinal > 1 else ""
            return EXPECTED[self.key] + repeat + (" Label" if self.kind == "label" else "")
        return _FIXED[self]


UTTERANCE = Column("case", "utterance")
HISTORY = Column("case", "history")
METRICS = Column("case", "metrics")
OTHER_EXPECTATIONS = Column("case", "other_expectations")
OTHER_INPUTS = Column("case", "other_inputs")
NUMBER = Column("case", "number")
POSITION = Column("case", "position")
TYPE = Column("suite", "type")
API_NAME = Column("suite", "api_name")
_FIXED = {
    UTTERANCE: "Utterance",
    HISTORY: "Conversation History",
    METRICS: "Metrics",
    OTHER_EXPECTATIONS: "Other Expectations",
    OTHER_INPUTS: "Other Inputs",
    NUMBER: "Test Number",
    POSITION: "Position In Suite",
    Column("suite", "name"): "Suite Name",
    Column("suite", "description"): "Suite Description",
    Column("suite", "subject_name"): "Subject Name",
    Column("suite", "subject_type"): "Subject Type",
    Column("suite", "subject_version"): "Subject Version",
    Column("suite", "full_name"): "Suite Full Name",
    TYPE: "Definition Type",
    API_NAME: "Suite API Name",
}
SUITE_COLUMNS = [column for column in _FIXED if column.kind == "suite" and column not in (TYPE, API_NAME)]
EXPECTED = {
    TOPIC: "Expected Topic",
    ACTIONS: "Expected Actions",
    RESPONSE: "Expected Response",
    RESPONSE_MATCH: "Expected Output",
    HANDOFF: "Expected Handoff",
}
STUDIO_TOPIC = "Expected Subagent"
COMPARISON_PARTS = ("label", "type", "actual", "operator", "expected")
_NAMED = {"variable": "Context Variable", "prompt_input": "Prompt Input"}
_SPELLINGS = {header: scorer for scorer, header in EXPECTED.items()} | {
    STUDIO_TOPIC: TOPIC,
    "Expected Action": ACTIONS,
    "Expected Outcome": RESPONSE,
}
_SCORER_BY_KEY = {squash(header): scorer for header, scorer in _SPELLINGS.items()}
_FIXED_BY_KEY = {squash(header): column for column, header in _FIXED.items()}
_OTHER_WORDS = {
    **dict.fromkeys(("topic", "subagent"), TOPIC),
    **dict.fromkeys(("action", "actions"), ACTIONS),
    **dict.fromkeys(("expectedanswer", "expectedreply", "expectedresult"), RESPONSE),
}
_LONGEST_HEADER = 300

EMPTY = "(empty)"  # present, and blank
NO_VALUE = "(no value)"  # an expectation or variable without its value element
_LIKE_A_MARKER = re.compile(r"\\*+(?:\s+|\(empty\)|\(no value\))")


@lru_cache(maxsize=4096)
def parse_header(header: str) -> Column | None:
    """Letter case, spacing and punctuation do not matter, except in a variable's own name."""
    if len(header) > _LONGEST_HEADER:
        return None
    key = squash(header)
    if key in _FIXED_BY_KEY:
        return _FIXED_BY_KEY[key]
    if (found := re.fullmatch(r"([a-z]+?)([1-9][0-9]{0,3})?(label)?", key)) and found[1] in _SCORER_BY_KEY:
        return Column("label" if found[3] else "value", _SCORER_BY_KEY[found[1]], int(found[2] or 1))
    if found := re.fullmatch(rf"comparison([1-9][0-9]{{0,3}})?({'|'.join(COMPARISON_PARTS)})", key):
        return Column("comparison", found[2], int(found[1] or 1))
    named = r"(?is)(context[\s_-]*variable|prompt[\s_-]*input)[\s_:-]+(\S.*?)(?: \(([1-9][0-9]{0,3})\))?"
    if found := re.fullmatch(named, header.strip()):
        return Column("variable" if found[1][0] in "cC" else "prompt_input", found[2], int(found[3] or 1))
    return None


@lru_cache(maxsize=4096)
def nearly_known(header: str) -> str | None:
    """The header that was probably meant."""
    if len(header) > _LONGEST_HEADER:
        return None
    known = [*_FIXED.values(), *_SPELLINGS, *(Column("comparison", part).header for part in COMPARISON_PARTS)]
    if match := nearest_header(header, known, 0.85):
        return match
    words = header.replace("_", " ").split()
    prefix = nearest(" ".join(words[:2]), _NAMED.values(), 0.85) or nearest("".join(words[:1]), _NAMED.values(), 0.85)
    return f"{prefix} {words[-1] if len(words) > 2 else 'NAME'}" if prefix else None


def in_other_words(header: str, present: Collection[Column | None]) -> str | None:
    """The header that "Topic" or "Expected Answer" stands for, unless the table has that one as well."""
    scorer = _OTHER_WORDS.get(squash(header))
    return EXPECTED[scorer] if scorer and Column("value", scorer) not in present else None


def to_cell(value: str | None) -> str:
    """For a value whose element exists, since a blank cell means that it does not."""
    if not value:
        return NO_VALUE if value is None else EMPTY
    return f"\\{value}" if _LIKE_A_MARKER.fullmatch(value) else value


def from_cell(cell: str) -> str | None:
    if cell in (EMPTY, NO_VALUE):
        return "" if cell == EMPTY else None
    return cell[1:] if cell.startswith("\\") and _LIKE_A_MARKER.fullmatch(cell) else cell


def _name_to_cell(name: str | None) -> str:
    """Spaces around a typed name are dropped, so a backslash marks those that a formatter put into the XML."""
    return (
        f"\\{name}"
        if name and (name != name.strip() or name.startswith("\\") or name in (EMPTY, NO_VALUE))
        else to_cell(name)
    )


def _name_from_cell(cell: str) -> str | None:
    return cell[1:] if cell.startswith("\\") else from_cell(cell.strip())
