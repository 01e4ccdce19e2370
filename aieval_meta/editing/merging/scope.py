"""What a source has a place for. Whatever it has no place for stays as it is in the suite."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from aieval_meta.editing.migration import fits_type
from aieval_meta.formats.definitions import columns
from aieval_meta.formats.definitions.columns import Column, Kind
from aieval_meta.formats.definitions.table.writing import expectation_columns
from aieval_meta.model.definition import TESTING, DefinitionType, Expectation, Variable, bare_variable_name
from aieval_meta.model.scorers import ACTIONS, RESPONSE, TOPIC


class Room(NamedTuple):
    """Which parts of one of the suite's expectations the source can state."""

    itself: bool
    label: bool
    scorer_type: bool


@dataclass(frozen=True)
class Scope:
    form: Literal["xml", "yaml", "table"]
    type: DefinitionType
    suite_type: DefinitionType
    names_suite: bool  # it is this suite in another form, not a list of cases for it
    columns: frozenset[Column] = frozenset()  # of a table
    fills_actions: bool = False  # Studio's upload has [] where a case expects nothing of the actions

    def has(self, column: Column) -> bool:
        return self.form != "table" or column in self.columns

    @property
    def is_exact(self) -> bool:
        """Return True if it tells a blank value from none, and keeps the topics and indexes of a history."""
        if self.form == "table":
            return self.names_suite
        return self.form == "xml" and self.type == self.suite_type

    @property
    def is_list(self) -> bool:
        """Return True for a table that is no export of the suite. Its blank cells remove nothing."""
        return self.form == "table" and not self.names_suite

    @property
    def has_further_inputs(self) -> bool:
        return self.form != "yaml" and self.has(columns.OTHER_INPUTS)

    def can_clear(self, field: str) -> bool:
        """Return True if the source removes a field of `Node.other_content` by leaving it blank.

        XML never does: `sf` and a retrieve write it without such fields.
        """
        if self.form != "table":
            return self.form == "yaml"
        return not self.is_list and Column("case", field) in self.columns

    def has_any(self, kind: Kind) -> bool:
        return self.form != "table" or any(each == kind for each, _ in self._named_columns)

    def has_variable(self, kind: Kind, variable: Variable) -> bool:
        return self.form != "table" or (kind, variable_key(variable.name)) in self._named_columns

    @cached_property
    def _named_columns(self) -> set[tuple[Kind, str]]:
        return {(each.kind, variable_key(each.key)) for each in self.columns}

    def room_for(self, expectations: list[Expectation]) -> list[Room]:
        if self.form == "table":
            return self._room_in_table(expectations)
        rooms = []
        seen = set()
        for each in expectations:
            fits = self.type == self.suite_type or fits_type(each, self.type)
            has_label = self.type == self.suite_type
            if self.form == "yaml" and self.type == TESTING:
                has_label = False
            elif self.form == "yaml":
                has_label = bool(each.parameters)
                fits = fits and not (each.scorer in seen and each.scorer in (TOPIC, ACTIONS, RESPONSE))
            seen.add(each.scorer)
            rooms.append(Room(fits, has_label, self.type == TESTING))
        return rooms

    def _room_in_table(self, expectations: list[Expectation]) -> list[Room]:
        rooms = []
        seen: Counter[str] = Counter()
        for each, column in zip(expectations, expectation_columns(expectations), strict=True):
            seen[each.scorer] += 1
            label = column
            if column.kind == "value":
                label = Column("label", column.key, column.ordinal)
            elif column.kind == "comparison":
                label = Column("comparison", "label", column.ordinal)
            scorer_type = Column("scorer_type", each.scorer, seen[each.scorer])
            rooms.append(Room(column in self.columns, label in self.columns, scorer_type in self.columns))
        return rooms


def variable_key(name: str | None) -> str:
    return bare_variable_name(name or "").removeprefix("Input:")
