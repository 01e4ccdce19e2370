"""Which case an entry of the known failures is about."""

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from aieval_meta.matching.keys import CaseInputs, loose_inputs, question_of, sorted_values
from aieval_meta.model.known import KnownFailure

CaseIndex = tuple[int, int]  # of a run, and of a case in it
_Detail = tuple[str, Hashable]  # "variables" or "history", with one of them, or None if they are not recorded


class RunInputs(NamedTuple):
    suite_number: int | None  # equal for the runs of one suite
    suite: str
    cases: Sequence[CaseInputs]
    nameless_source: str | None = None  # its file, where only a definition could name its suite
    is_selection: bool = False  # its suite may have further cases
    is_preview: bool = False  # it tested a script, and not the published agent


class EntryMatch(NamedTuple):
    indexes: list[CaseIndex]
    ambiguous: bool  # it fits several cases, and so is about none of them


def inputs_of_entry(entry: KnownFailure) -> CaseInputs:
    prompt_inputs = variables = None
    if entry.prompt_inputs is not None:
        prompt_inputs = sorted_values(entry.prompt_inputs)
    if entry.variables is not None:
        variables = sorted_values(entry.variables)
    return CaseInputs(
        utterance=entry.utterance, prompt_inputs=prompt_inputs, variables=variables, history=entry.history
    )


def is_for_suite(entry: KnownFailure, suite: str) -> bool:
    return entry.suite is None or entry.suite.casefold() == suite.casefold()


def match_entries(entries: Sequence[KnownFailure], runs: Sequence[RunInputs]) -> list[EntryMatch]:
    if not entries:
        return []
    lookups = [_Lookup(run.cases) for run in runs]
    matches = []
    for entry in entries:
        wanted = inputs_of_entry(entry)
        indexes: list[CaseIndex] = []
        ambiguous = False
        for run_index, run in enumerate(runs):
            if is_for_suite(entry, run.suite):
                alike = {index: run.cases[index] for index in lookups[run_index].candidates(wanted)}
                fitting = _fitting(wanted, alike)
                ambiguous = ambiguous or len(fitting) > 1
                indexes += [(run_index, index) for index in fitting]
        suites = {runs[run_index].suite_number for run_index, _ in indexes}
        matches.append(EntryMatch(indexes, ambiguous or len(suites) > 1))
    return matches


class _Lookup:
    """Finds the few cases that an entry could fit, even where hundreds share its utterance."""

    def __init__(self, cases: Sequence[CaseInputs]) -> None:
        self._cases = cases
        self._by_question: dict[Hashable, list[int]] = {}
        self._by_detail: dict[Hashable, dict[_Detail, set[int]]] = {}
        for index, inputs in enumerate(cases):
            self._by_question.setdefault(question_of(inputs), []).append(index)

    def candidates(self, wanted: CaseInputs) -> list[int]:
        question = question_of(wanted)
        indexes = self._by_question.get(question, [])
        if len(indexes) < 2:
            return indexes
        if question not in self._by_detail:
            self._by_detail[question] = {}
            for index in indexes:
                for detail in _details(self._cases[index]):
                    self._by_detail[question].setdefault(detail, set()).add(index)
        holders = self._by_detail[question]
        choices = []
        for kind, value in _details(wanted):
            if value is not None:
                choices.append((holders.get((kind, value), set()), holders.get((kind, None), set())))
        if not choices:
            return indexes
        with_it, unrecorded = min(choices, key=lambda choice: len(choice[0]) + len(choice[1]))
        return sorted(with_it | unrecorded)


def _details(inputs: CaseInputs) -> list[_Detail]:
    loose = loose_inputs(inputs)
    details: list[_Detail] = []
    for kind, values in (("variables", loose.variables), ("history", loose.history)):
        if values is None:
            details.append((kind, None))
        else:
            details += [(kind, value) for value in values]
    return details


def _fitting(wanted: CaseInputs, cases: dict[int, CaseInputs]) -> list[int]:
    """Cases that record all that the entry says go before those that do not, and exact text before loose text."""
    tests: list[Callable[[CaseInputs], bool]] = [
        lambda case: _agree(wanted, case, unrecorded_fits=False),
        lambda case: _agree(loose_inputs(wanted), loose_inputs(case), unrecorded_fits=False),
        lambda case: _contains(loose_inputs(case), loose_inputs(wanted)),
        lambda case: _agree(loose_inputs(wanted), loose_inputs(case), unrecorded_fits=True),
    ]
    for fits in tests:
        if indexes := [index for index, case in cases.items() if fits(case)]:
            return indexes
    return []


def _agree(wanted: CaseInputs, case: CaseInputs, unrecorded_fits: bool) -> bool:
    for said, recorded in zip(wanted, case, strict=True):
        if said is None or (recorded is None and unrecorded_fits):
            continue
        if said != recorded:
            return False
    return True


def _contains(case: CaseInputs, wanted: CaseInputs) -> bool:
    """An entry need name only the variables or messages that set its case apart. An empty list means none at all."""
    for said, recorded in ((wanted.variables, case.variables), (wanted.history, case.history)):
        if said is None or said == recorded:
            continue
        if not said or not set(said) <= set(recorded or ()):
            return False
    return True
