"""Plans the changes that a source asks of one suite, and describes them."""

from dataclasses import dataclass, field
from typing import NamedTuple

from aieval_meta.editing.merging.cells import changed_cells, input_text, is_near, shown, update_lines
from aieval_meta.editing.merging.pairing import Number, pair_cases
from aieval_meta.editing.merging.scope import Scope
from aieval_meta.editing.merging.spelling import SuiteSpelling
from aieval_meta.editing.merging.updating import Updater, check_meaning, prose
from aieval_meta.formats.definitions import columns
from aieval_meta.formats.definitions.columns import Column
from aieval_meta.formats.definitions.document import Source
from aieval_meta.formats.splices import EditError
from aieval_meta.matching.matches import Group
from aieval_meta.matching.near import NearTexts
from aieval_meta.model.changes import Change, Insert, Remove, Replace, SetField
from aieval_meta.model.definition import Case, Definition
from aieval_meta.model.scorers import title_of
from aieval_meta.support.words import listed, quoted

SUITE_FIELDS = {"name": "name", "description": "description", "subject_name": "agent", "subject_version": "version"}


class Incoming(NamedTuple):
    """A source, as it relates to one suite."""

    path: str
    definition: Definition
    places: Source
    scope: Scope
    numbers: list[Number | None]  # None for a case whose number does not come from the suite

    def location(self, case: Case) -> str:
        found = self.places.place(case, "")
        return f"{self.path}:{found.cell or found.line}"

    def refusal(self, case: Case, message: str, hint: str) -> EditError:
        return EditError(self.places.place(case, ""), message, hint, self.path)


@dataclass(slots=True)
class Plan:
    changes: list[Change] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    added: list[Case] = field(default_factory=list)  # as the source has them
    only_in_suite: list[int] = field(default_factory=list)  # numbers of cases that stay, though not in the source
    overwrites: list[str] = field(default_factory=list)  # the lines that change or remove what the suite has
    kept: list[str] = field(default_factory=list)  # counts of what others changed since the export
    conflicts: list[str] = field(default_factory=list)  # what only --force merges
    damage: list[str] = field(default_factory=list)  # what nothing merges


def plan_merge(source: Incoming, suite: Definition, delete: bool, is_spec: bool) -> Plan:
    """Plan the merge of a source that remembers nothing."""
    updater = Updater(source.scope, SuiteSpelling(suite))
    cases = source.definition.cases
    numbered = list(suite.numbered_cases())
    pairing = pair_cases(cases, source.numbers, suite.cases, updater)
    if pairing.undecided:
        raise _undecided(pairing.undecided, source, numbered)
    pairs = dict(pairing.pairs)
    for index in pairing.by_number:
        if _is_another_test(cases[index], suite.cases[pairs[index]], source.scope):
            del pairs[index]
    plan = Plan()
    _update_suite_fields(plan, source, suite)
    for source_index, suite_index in sorted(pairs.items(), key=lambda pair: pair[1]):
        number, old = numbered[suite_index]
        new = _updated(source, cases[source_index], number, old, updater)
        if columns.DRAFT in source.scope.columns and any(was for _, was, _ in changed_cells(old, new)):
            del pairs[source_index]  # a draft only adds
        elif new != old:
            plan.changes.append(Replace(old, new))
            plan.lines += update_lines(number, old, new)
    new_cases = [case for index, case in enumerate(cases) if index not in pairs]
    if new_cases and pairing.renumbered:
        plan.warnings.append(
            f"The numbers in {source.path} are not those of the suite, so a reworded utterance counts as a new case."
        )
    _point_out_other_numbers(plan, source, pairs, suite)
    paired = set(pairs.values())
    unpaired = [each for index, each in enumerate(numbered) if index not in paired]
    for number, case in unpaired:
        if delete:
            remove_case(plan, number, case)
        else:
            plan.only_in_suite.append(number)
    plan.overwrites = list(plan.lines)
    add_cases(plan, source, new_cases, suite, is_spec, len(unpaired) - len(plan.only_in_suite))
    return plan


def add_cases(plan: Plan, source: Incoming, cases: list[Case], suite: Definition, is_spec: bool, removed: int) -> None:
    if not cases:
        return
    plan.added += cases
    numbered, spelling = list(suite.numbered_cases()), SuiteSpelling(suite)
    by_position = is_spec or (bool(suite.cases) and all(case.number is None for case in suite.cases))
    # A removed case's number is not used again: results and known failures may still refer to it.
    last = max((number for number, _ in numbered), default=0)
    if by_position:
        last -= removed
    for number, case in enumerate(cases, last + 1):
        _add_case(plan, spelling.case(case), number, suite, by_position)
    _point_out_near_cases(plan, source, cases, numbered)


def remove_case(plan: Plan, number: int, case: Case) -> None:
    plan.changes.append(Remove(case))
    plan.lines.append(f"Removed case {number}: {quoted(input_text(case))}")


def set_suite_field(plan: Plan, suite: Definition, name: str, value: str | None) -> None:
    old, new = getattr(suite, name) or "", value or ""
    plan.changes.append(SetField(suite, name, value))
    plan.lines.append(f"Updated the suite's {SUITE_FIELDS[name]} from {shown(old, new)} to {shown(new, old)}")


def _is_another_test(new: Case, old: Case, scope: Scope) -> bool:
    """Return True if the two share little but a number, as when someone else added a case since the export."""
    if scope.form != "table" and set(map(check_meaning, new.expectations)) <= set(map(check_meaning, old.expectations)):
        return False
    return not is_near(old, new)


def _point_out_other_numbers(plan: Plan, source: Incoming, pairs: dict[int, int], suite: Definition) -> None:
    others = []
    for source_index, suite_index in sorted(pairs.items()):
        given, kept = source.numbers[source_index], suite.cases[suite_index].number
        if given and not given.is_position and kept not in (None, given.value):
            others.append(f"its {given.value} is case {kept}")
    if others:
        plan.warnings.append(f"A merge keeps the suite's numbers, and {source.path} has others: {listed(others)}.")


def _undecided(group: Group, source: Incoming, numbered: list[tuple[int, Case]]) -> EditError:
    cases = [source.definition.cases[index] for index in group.left]
    numbers = listed(numbered[index][0] for index in group.right)
    message = f"{quoted(input_text(cases[0]))} could be any of cases {numbers}."
    if len(cases) > 1:
        message = f"It is not clear which of {listed(map(source.location, cases))} is case {numbers}."
    hint = "Convert the suite to .xlsx and edit that, since its rows remember their cases."
    return source.refusal(cases[0], message, hint)


def _update_suite_fields(plan: Plan, source: Incoming, suite: Definition) -> None:
    scope = source.scope
    if not scope.names_suite:
        _point_out_other_suite(plan, source, suite)
        return
    for name in SUITE_FIELDS:
        value = getattr(source.definition, name)
        if not scope.has(Column("suite", name)) or prose(value) == prose(getattr(suite, name)):
            continue
        if name == "name" and scope.type != suite.type:  # a label in one type, and the API name in the other
            continue
        if value is None and name in ("name", "subject_name"):
            continue
        set_suite_field(plan, suite, name, value)


def _point_out_other_suite(plan: Plan, source: Incoming, suite: Definition) -> None:
    given = source.definition
    theirs, ours = prose(given.subject_name), prose(suite.subject_name)
    if theirs and theirs != ours:
        plan.warnings.append(f"{source.path} tests {theirs}, and the suite tests {ours}.")
    elif prose(given.subject_version) not in ("", prose(suite.subject_version)):
        kept = prose(suite.subject_version) or "the newest version"
        plan.warnings.append(f"{source.path} tests {prose(given.subject_version)}, and the suite tests {kept}.")
    if source.scope.form == "table" and prose(given.name):
        plan.warnings.append(
            f"The Suite Name in {source.path} is {quoted(given.name or '')}, not {quoted(suite.name or '')}. So the "
            "suite keeps its name and description, and a reworded utterance counts as a new case."
        )


def _updated(source: Incoming, given: Case, number: int, old: Case, updater: Updater) -> Case:
    new, unclear = updater.update(old, given)
    if unclear:
        message = f"Case {number} has more {title_of(unclear)} checks than this file holds: which should be removed?"
        raise source.refusal(given, message, "Convert the suite to .xlsx, which shows them all, and edit that.")
    return new


def _add_case(plan: Plan, case: Case, number: int, suite: Definition, by_position: bool) -> None:
    if not by_position:
        case.number = number
    plan.changes.append(Insert(suite, "cases", case))
    plan.lines.append(f"Added case {number}: {quoted(input_text(case))}")


def _point_out_near_cases(plan: Plan, source: Incoming, cases: list[Case], old: list[tuple[int, Case]]) -> None:
    texts = NearTexts([input_text(case) for _, case in old])
    for case in cases:
        index = texts.nearest(input_text(case))
        if index is None:
            continue
        number, near = old[index]
        likeness = f"is nearly case {number}, {quoted(input_text(near))}"
        if input_text(near) == input_text(case):
            likeness = f"has the utterance of case {number}"
        plan.warnings.append(
            f"{source.location(case)}: the new case {quoted(input_text(case))} {likeness}. If they are one test, "
            "keep only one."
        )
