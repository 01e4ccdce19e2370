"""Plans the changes that a source asks of one suite, and describes them."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from aieval_meta.editing.merging.pairing import Number, Pairing, pair_cases
from aieval_meta.editing.merging.scope import Scope
from aieval_meta.editing.merging.spelling import SuiteSpelling
from aieval_meta.editing.merging.updating import Updater, check_meaning, prose
from aieval_meta.formats.definitions.columns import Column
from aieval_meta.formats.definitions.document import Source
from aieval_meta.formats.splices import EditError
from aieval_meta.matching.matches import Group
from aieval_meta.matching.near import NearTexts
from aieval_meta.model.changes import Change, Insert, Remove, Replace, SetField
from aieval_meta.model.definition import Case, Definition, Node, Variable
from aieval_meta.model.scorers import title_of
from aieval_meta.support.words import listed, quoted

_SUITE_FIELDS = {"name": "name", "description": "description", "subject_name": "agent", "subject_version": "version"}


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
    only_in_suite: list[int] = field(default_factory=list)  # numbers of cases that stay, though not in the source


def plan_merge(source: Incoming, suite: Definition, delete: bool, is_spec: bool) -> Plan:
    updater = Updater(source.scope, SuiteSpelling(suite))
    cases = source.definition.cases
    numbered = list(suite.numbered_cases())
    pairing = pair_cases(cases, source.numbers, suite.cases, updater)
    if pairing.undecided:
        raise _undecided(pairing.undecided, source, numbered)
    plan = Plan()
    _update_suite_fields(plan, source, suite)
    for source_index, suite_index in sorted(pairing.pairs.items(), key=lambda pair: pair[1]):
        _update_case(plan, source, cases[source_index], *numbered[suite_index], updater)
    _point_out_replaced_tests(plan, source, pairing, suite)
    new_cases = [case for index, case in enumerate(cases) if index not in pairing.pairs]
    if new_cases and pairing.renumbered:
        plan.warnings.append(
            f"The numbers in {source.path} are not those of the suite, so a reworded utterance counts as a new case."
        )
    _point_out_other_numbers(plan, source, pairing.pairs, suite)
    paired = set(pairing.pairs.values())
    unpaired = [each for index, each in enumerate(numbered) if index not in paired]
    if new_cases:
        by_position = is_spec or (bool(suite.cases) and all(case.number is None for case in suite.cases))
        # A removed case's number is not used again: results and known failures may still refer to it.
        last = max((number for number, _ in numbered), default=0)
        if by_position and delete:
            last -= len(unpaired)
        for number, case in enumerate(new_cases, last + 1):
            _add_case(plan, updater.spelling.case(case), number, suite, by_position)
        _point_out_near_cases(plan, source, new_cases, unpaired or numbered)
    for number, case in unpaired:
        if delete:
            plan.changes.append(Remove(case))
            plan.lines.append(f"Removed case {number}: {quoted(_input_text(case))}")
        else:
            plan.only_in_suite.append(number)
    return plan


def _point_out_replaced_tests(plan: Plan, source: Incoming, pairing: Pairing, suite: Definition) -> None:
    locations = []
    for index in pairing.by_number:
        case = source.definition.cases[index]
        if _is_another_test(case, suite.cases[pairing.pairs[index]]):
            locations.append(source.location(case))
    if locations:
        plan.warnings.append(
            f"{listed(locations)}: only the number ties this to a case of the suite, which it replaces. If it is a new "
            "test, restore the suite, clear its Test Number and merge again."
        )


def _is_another_test(new: Case, old: Case) -> bool:
    """Return True if the two share little but a number, as when someone else added a case since the export."""
    if set(map(check_meaning, new.expectations)) <= set(map(check_meaning, old.expectations)):
        return False
    return NearTexts([_input_text(old)]).nearest(_input_text(new)) is None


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
    message = f"{quoted(_input_text(cases[0]))} could be any of cases {numbers}."
    if len(cases) > 1:
        message = f"It is not clear which of {listed(map(source.location, cases))} is case {numbers}."
    hint = "Convert the suite to .xlsx and edit that, keeping each Test Number; leave it blank in a new row."
    return source.refusal(cases[0], message, hint)


def _update_suite_fields(plan: Plan, source: Incoming, suite: Definition) -> None:
    scope = source.scope
    if not scope.names_suite:
        _point_out_other_suite(plan, source, suite)
        return
    for name, words in _SUITE_FIELDS.items():
        value = getattr(source.definition, name)
        if not scope.has(Column("suite", name)) or prose(value) == prose(getattr(suite, name)):
            continue
        if name == "name" and scope.type != suite.type:  # a label in one type, and the API name in the other
            continue
        if value is None and name in ("name", "subject_name"):
            continue
        plan.changes.append(SetField(suite, name, value))
        if value is None:
            plan.lines.append(f"Removed the suite's {words}")
        else:
            plan.lines.append(f"Updated the suite's {words}: {quoted(value)}")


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


def _update_case(plan: Plan, source: Incoming, given: Case, number: int, old: Case, updater: Updater) -> None:
    new, unclear = updater.update(old, given)
    if unclear:
        message = f"Case {number} has more {title_of(unclear)} checks than this file holds: which should be removed?"
        raise source.refusal(given, message, "Convert the suite to .xlsx, which shows them all, and edit that.")
    if new != old:
        plan.changes.append(Replace(old, new))
        plan.lines.append(f"Updated case {number}: {', '.join(_differences(old, new))}")


def _differences(old: Case, new: Case) -> list[str]:
    """Say what differs between two cases that are not equal."""
    words = _other_differences(old, new)
    for before, after in zip(old.inputs[:1], new.inputs, strict=False):
        if before.utterance != after.utterance:
            words.append(f"utterance {quoted(before.utterance or '')} to {quoted(after.utterance or '')}")
        if before.history != after.history:
            words.append(f"history {_verb(len(before.history), len(after.history))}")
        words += _value_differences("context variable", before.variables, after.variables)
        words += _value_differences("prompt input", before.prompt_inputs, after.prompt_inputs)
        words += _other_differences(before, after)
    if old.inputs[1:] != new.inputs[1:] or not old.inputs:
        words.append("other inputs changed")
    gone = Counter(each.scorer for each in old.expectations if each not in new.expectations)
    come = Counter(each.scorer for each in new.expectations if each not in old.expectations)
    counts = Counter(each.scorer for each in new.expectations)
    counts.subtract(each.scorer for each in old.expectations)
    for scorer, more in counts.items():
        title = title_of(scorer).lower()
        if more > 0:
            words.append(f"{title} added")
        elif more < 0:
            words.append(f"{title} removed")
        elif gone[scorer] or come[scorer]:
            words.append(f"{title} changed")
    return words or ["other values changed"]


def _other_differences(old: Node, new: Node) -> list[str]:
    """Say which fields differ, of those that this module has no words for."""
    before = old.other_content()
    words = []
    for name, value in new.other_content().items():
        if value != before[name]:
            words.append(f"{name.replace('_', ' ')} {_verb(bool(before[name]), bool(value))}")
    return words


def _verb(before: int, after: int) -> str:
    if not before:
        return "added"
    if not after:
        return "removed"
    return "changed"


def _value_differences(kind: str, before: list[Variable], after: list[Variable]) -> list[str]:
    """Say which variables differ, with the values, so that a 007 which Excel made a 7 is seen."""
    words = []
    for name in dict.fromkeys(each.name for each in [*before, *after]):
        old = [each.value for each in before if each.name == name]
        new = [each.value for each in after if each.name == name]
        if old == new:
            continue
        if len(old) == len(new) == 1:
            words.append(f"{kind} {name} {quoted(old[0] or '')} to {quoted(new[0] or '')}")
        else:
            words.append(f"{kind} {name} {_verb(len(old), len(new))}")
    return words


def _add_case(plan: Plan, case: Case, number: int, suite: Definition, by_position: bool) -> None:
    if not by_position:
        case.number = number
    plan.changes.append(Insert(suite, "cases", case))
    plan.lines.append(f"Added case {number}: {quoted(_input_text(case))}")


def _point_out_near_cases(plan: Plan, source: Incoming, cases: list[Case], old: list[tuple[int, Case]]) -> None:
    texts = NearTexts([_input_text(case) for _, case in old])
    for case in cases:
        index = texts.nearest(_input_text(case))
        if index is None:
            continue
        number, near = old[index]
        likeness = f"is nearly case {number}, {quoted(_input_text(near))}"
        if _input_text(near) == _input_text(case):
            likeness = f"has the utterance of case {number}"
        plan.warnings.append(
            f"{source.location(case)}: the new case {quoted(_input_text(case))} {likeness}. If they are one test, "
            "keep only one."
        )


def _input_text(case: Case) -> str:
    for inputs in case.inputs:
        return inputs.utterance or " ".join(each.value or "" for each in inputs.prompt_inputs)
    return ""
