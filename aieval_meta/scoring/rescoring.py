"""Judges a check by the definition as it is now and the recorded generatedData."""

import re
from typing import Any

from aieval_meta.formats.results.api_form import as_text, case_document, invoked_names
from aieval_meta.model.actions import format_actions
from aieval_meta.model.comparisons import (
    NUMERIC_COMPARISON,
    OPERATORS,
    PARAMETERS,
    as_number,
    compile_path,
    find_values,
    is_run_eval_reference,
)
from aieval_meta.model.definition import Expectation, Parameter
from aieval_meta.model.results import BY_JUDGE, CaseResult, Fields, Row
from aieval_meta.model.scorers import ACTIONS, BY_NAME, HANDOFF, TOPIC
from aieval_meta.model.verdicts import Check, Policy
from aieval_meta.scoring.joining import is_empty, same_expected
from aieval_meta.scoring.matching import Outcome, match_actions, match_name
from aieval_meta.support.words import count, listed, quoted


class _UndecidedError(Exception):
    """The message is the reason of an `error` verdict."""


def is_stale(expectation: Expectation, row: Row) -> bool:
    """Whether the platform's result, if there is one, was for another expected text."""
    scorer = BY_NAME.get(expectation.scorer)
    return bool(row.added_by) or bool(
        scorer and scorer.needs_value and not same_expected(expectation, row.expected_value)
    )


def apply_definition(check: Check, expectation: Expectation | None, case: CaseResult, policy: Policy) -> None:
    """For a check of a declared case. `expectation` is None if the definition does not have the check."""
    row = check.row
    outcome: Outcome | None = None
    if row.added_by == BY_JUDGE or case.errored:
        return
    if expectation is None or is_empty(expectation):
        if policy.rescore or (check.scorer == TOPIC and not (row.expected_value or "").strip() and not row.errored):
            outcome = "skipped", "The definition expects nothing here."
    elif policy.rescore:
        outcome = _rescored(check, expectation, case, policy)
    elif check.verdict == "skipped":
        check.expected = expectation.value
        outcome = "error", "The definition expects something here, but the run did not judge it."
    if outcome:
        check.verdict, check.reason = outcome
        check.vacuous &= check.verdict == "pass"


def _rescored(check: Check, expectation: Expectation, case: CaseResult, policy: Policy) -> Outcome | None:
    """None leaves the check as the platform or the judge scored it."""
    if check.scorer not in (TOPIC, HANDOFF, ACTIONS, *OPERATORS):
        if check.row.judgement or not is_stale(expectation, check.row):
            return None
        check.expected, check.score, check.reasoning = expectation.value, None, None
        what = "This check is new" if check.row.added_by else "The expected text has changed"
        rubric = check.scorer in BY_NAME and BY_NAME[check.scorer].rubric
        return "error", f"{what} since the run. Run the test again{', or add --judge' if rubric else ''}."
    check.vacuous, check.missing_actions, check.reasoning = False, (), None
    check.scale, check.threshold, check.score = "0 or 1", 1, None
    try:
        verdict, reason = (
            _compare(check, expectation, case)
            if check.scorer in OPERATORS
            else _match(check, expectation, case, policy)
        )
    except _UndecidedError as why:
        return "error", str(why)
    check.score = float(verdict == "pass")
    return verdict, f"{reason} (Rescored.)"


def _match(check: Check, expectation: Expectation, case: CaseResult, policy: Policy) -> Outcome:
    check.expected = expectation.value
    if check.scorer == ACTIONS:
        invoked = None if case.actions else invoked_names(case_document(case)["generatedData"].get("invokedActions"))
        check.actual = case.actions if invoked is None else format_actions(invoked)
        outcome = match_actions(check, policy.action_match)
    else:
        check.actual = case.topic if check.scorer == TOPIC else check.row.actual_value
        outcome = match_name(check)
    if outcome is None:
        raise _UndecidedError("The run did not record what the agent did here, or the expected value cannot be read.")
    return outcome


def _compare(check: Check, comparison: Expectation, case: CaseResult) -> Outcome:
    operator, actual, expected = (comparison.parameter(name) for name in PARAMETERS)
    name = (operator.value or "").strip() if operator else ""
    if not actual or not expected or name not in OPERATORS[check.scorer]:
        raise _UndecidedError("The comparison lacks a parameter, or its operator is not known. Run `validate` on it.")
    document = {"generatedData": case_document(case)["generatedData"]}
    if case.actions == "[]":
        document["generatedData"].setdefault("invokedActions", [])  # the API sends "" when nothing ran
    actuals, targets = _values(actual, document), _values(expected, document)
    check.actual, check.expected = (listed(values, 20) or None for values in (actuals, targets))
    if not actuals or not targets:
        return "fail", f"The path {(expected if actuals else actual).value} matches nothing."
    if len(set(targets)) > 1:
        raise _UndecidedError(f"The expected path matches {len(targets)} different values, and must match one.")
    holds = OPERATORS[check.scorer][name]
    as_operand = _number if check.scorer == NUMERIC_COMPARISON else str
    failing = [value for value in actuals if not holds(as_operand(value), as_operand(targets[0]))]
    several = f" The path matches {count(len(actuals), 'value')}, and each must hold." if len(actuals) > 1 else ""
    statement = f"{quoted((failing or actuals)[0])} {name} {quoted(targets[0])}"
    return ("fail", f"{statement} does not hold.{several}") if failing else ("pass", f"{statement} holds.{several}")


def _number(text: str) -> Any:
    if (number := as_number(text)) is None:
        raise _UndecidedError(f"{quoted(text)} is not a number.")
    return number


def _values(parameter: Parameter, document: Fields) -> list[str]:
    text = parameter.value or ""
    if is_run_eval_reference(text):
        raise _UndecidedError(f"Only `sf agent test run-eval` can resolve {text.strip()}.")
    if not parameter.is_reference:
        return [text]
    if (path := compile_path(text)) is None:
        raise _UndecidedError(f"The path {text} is not in the JSONPath dialect that this product evaluates.")
    found = find_values(path, document) or _found_by_object_filter(text, document)
    first_step = text.strip().removeprefix("$.generatedData.").partition(".")[0].partition("[")[0]
    if not found and first_step.isidentifier() and document["generatedData"].get(first_step) is None:
        raise _UndecidedError(f"The run did not record generatedData.{first_step}.")
    if not found and first_step == "invokedActions" and isinstance(document["generatedData"][first_step], str):
        raise _UndecidedError("The recorded generatedData.invokedActions is not readable JSON.")
    return list(map(as_text, found))


def _found_by_object_filter(text: str, document: Any) -> list[Any]:
    """On an object, the platform's dialect (Jayway) filters the object itself, where RFC 9535 filters its members."""
    for bracket in re.finditer(r"\[\?", text):
        head, rest = compile_path(text[: bracket.start()]), compile_path(f"${text[bracket.start() :]}")
        objects = [each for each in find_values(head, document) if isinstance(each, dict)] if head else []
        if rest and objects and (found := find_values(rest, objects)):
            return found
    return []
