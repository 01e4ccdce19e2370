"""Joins a run's cases and rows to those that a definition declares."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from aieval_meta.formats.definitions.document import Document
from aieval_meta.model.actions import action_names
from aieval_meta.model.definition import Case, Definition, Expectation, Inputs, Node, bare_variable_name
from aieval_meta.model.results import BY_DEFINITION, BY_JUDGE, CaseResult, ResultInputs, Row, Run
from aieval_meta.model.scorers import ACTIONS, BY_NAME, scorer_name
from aieval_meta.model.verdicts import Location
from aieval_meta.support.words import count, listed

NO_RESULT = "The definition declares this case, but the run has no result for it."


class DeclaredSuite(NamedTuple):
    path: str
    api_name: str
    definition: Definition
    document: Document

    def locate(self, node: Node) -> Location:
        place = self.document.source.place(node, "")
        return Location(self.path, place.line, place.cell)


@dataclass(slots=True)
class Join:
    """Keyed by the id() of a result's case or row."""

    suite: DeclaredSuite
    cases: dict[int, Case] = field(default_factory=dict)
    expectations: dict[int, Expectation] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def spaced(text: str | None) -> str:
    return " ".join((text or "").split())


def context_of(case: CaseResult) -> tuple[Hashable | None, Hashable | None]:
    """The variables and the history in a form to compare. None for what the result's shape does not have."""
    variables, turns = case.inputs.context_variables, case.turns
    return (
        _variables(list(variables.items())) if isinstance(variables, dict) else None,
        None if turns is None else tuple(spaced(message) for _, message in turns),
    )


def _variables(pairs: list[tuple[str, object]]) -> Hashable:
    texts = (
        (name, str(value).lower() if isinstance(value, bool) else str(value))
        for name, value in pairs
        if value is not None
    )
    return tuple(sorted((bare_variable_name(name), text.strip()) for name, text in texts if text.strip()))


def _declared_context(inputs: Inputs) -> tuple[Hashable, Hashable]:
    variables = _variables([(each.name or "", each.value) for each in inputs.variables])
    return variables, tuple(spaced(turn.message) for turn in inputs.history)


def same_expected(expectation: Expectation, value: str | None) -> bool:
    if expectation.parameters:
        expected = expectation.parameter("expected")
        return expected is not None and spaced(expected.value) == spaced(value)
    if expectation.scorer == ACTIONS:
        return (action_names(expectation.value) or ()) == (action_names(value) or ())
    return spaced(expectation.value) == spaced(value)


def join_run(run: Run, suite: DeclaredSuite) -> Join:
    """Adds to the run a case or a row for each declared one without a result, so that none can be overlooked."""
    join = Join(suite)
    declared = [(number, case) for number, case in suite.definition.numbered_cases() if case.inputs]
    results = _join_cases(declared, run.test_cases)
    joined = {id(result) for result in results if result}
    if extra := [case.test_number for case in run.test_cases if id(case) not in joined]:
        join.warnings.append(
            f"{suite.path} does not declare {count(len(extra), 'case')} of the run, scored as it ran: {listed(extra)}."
        )
    for (number, case), result in zip(declared, results, strict=True):
        if result is None:
            result = CaseResult(
                number, ResultInputs(case.inputs[0].utterance), status="MISSING", error_message=NO_RESULT
            )
            run.test_cases.append(result)
        join.cases[id(result)] = case
        for expectation, row in _join_rows(case.expectations, result):
            join.expectations[id(row)] = expectation
    return join


def _join_cases(declared: list[tuple[int, Case]], results: list[CaseResult]) -> list[CaseResult | None]:
    """By the inputs that both sides have. The number breaks ties, and is all there is without an utterance."""
    if not any(case.inputs[0].utterance for _, case in declared):  # a prompt template's cases have no utterance
        numbered = {result.test_number: result for result in results}
        return [numbered.pop(number, None) for number, _ in declared]
    waiting: dict[Hashable, list[CaseResult]] = {}
    for result in results:
        waiting.setdefault((spaced(result.inputs.utterance), *context_of(result)), []).append(result)
    by_number = {(key, result.test_number): result for key, group in waiting.items() for result in reversed(group)}
    matched: list[CaseResult | None] = [None] * len(declared)
    taken: set[int] = set()
    for by_order in (False, True):
        for position, (number, case) in enumerate(declared):
            utterance = spaced(case.inputs[0].utterance)
            variables, history = _declared_context(case.inputs[0])
            texts = (utterance,) if by_order else (utterance, "")
            keys = [
                (text, *context)
                for text in texts
                for context in ((variables, history), (None, history), (variables, None), (None, None))
            ]
            if by_order:
                candidates = (result for key in keys if utterance for result in waiting.get(key, ()))
            else:
                candidates = (by_number[key, number] for key in keys if (key, number) in by_number)
            if matched[position] is None:
                matched[position] = next((each for each in candidates if id(each) not in taken), None)
                taken.add(id(matched[position]))
    return matched


def _join_rows(expectations: list[Expectation], result: CaseResult) -> Iterator[tuple[Expectation, Row]]:
    rows = [row for row in result.test_results if row.added_by != BY_JUDGE]
    waiting = list(expectations)
    likenesses: list[Callable[[Expectation, Row], bool]] = [
        lambda each, row: (
            each.label is not None and each.label == row.metric_label and same_expected(each, row.expected_value)
        ),
        lambda each, row: each.label is not None and each.label == row.metric_label,
        lambda each, row: same_expected(each, row.expected_value),
        lambda each, row: True,
    ]
    for alike in likenesses:
        for expectation in list(waiting):
            scorer = scorer_name(expectation.scorer)
            if row := next((row for row in rows if row.scorer == scorer and alike(expectation, row)), None):
                rows = [each for each in rows if each is not row]
                waiting = [each for each in waiting if each is not expectation]
                yield expectation, row
    for expectation in waiting:
        if not is_empty(expectation):
            row = Row(expectation.scorer, expectation.label, expected_value=expectation.value, added_by=BY_DEFINITION)
            result.test_results.append(row)
            yield expectation, row


def is_empty(expectation: Expectation) -> bool:
    """Whether it needs a value and has none, and so asks for nothing."""
    scorer = BY_NAME.get(expectation.scorer)
    return scorer is not None and scorer.needs_value and not spaced(expectation.value)
