"""Works out a string or numeric comparison from the recorded generatedData."""

import re
from contextlib import suppress
from decimal import Decimal
from itertools import product
from typing import Any, NamedTuple

from aieval_meta.formats.results.json.api_writing import case_document
from aieval_meta.formats.results.values import as_text, value_at
from aieval_meta.matching.checks import declared_literal
from aieval_meta.model.comparisons import (
    NUMERIC_COMPARISON,
    OPERATORS,
    PARAMETERS,
    as_number,
    compile_path,
    find_values,
    is_run_eval_reference,
    looks_like_path,
)
from aieval_meta.model.definition import Expectation, Parameter
from aieval_meta.model.results import CaseResult, Row
from aieval_meta.model.scorers import scorer_name
from aieval_meta.scoring.outcome import Outcome
from aieval_meta.support.words import count, listed, quoted

_MOST_VALUES = 20


class Compared(NamedTuple):
    outcome: Outcome
    expected: str | None = None
    actual: str | None = None


class _UndecidedError(Exception):
    """The message is the reason of an `error` verdict."""


def compare_values(comparison: Expectation, case: CaseResult) -> Compared:
    try:
        return _compare(comparison, case)
    except _UndecidedError as why:
        return Compared(Outcome("error", str(why)))


def why_it_cannot_hold(comparison: Expectation, row: Row, case: CaseResult) -> str | None:
    """Say how the run shows that a comparison does not hold, though its row passed. None unless that is certain."""
    try:
        name, actual, expected = _parameters(comparison)
    except _UndecidedError:
        return None
    document = _document(case)
    with suppress(_UndecidedError):
        actuals, targets = _values(actual, document), _values(expected, document)
        # How the platform treats several values is not known, so one that holds is enough.
        for value, target in product(set(actuals), set(targets[:_MOST_VALUES])):
            if _apply(comparison.scorer, name, [value], target).verdict == "pass":
                return None
        # Data that lacks the value which the platform compared is not the data that it saw.
        if not row.actual_value or _has_value(document["generatedData"], row.actual_value):
            return _compare(comparison, case).outcome.reason
    return _by_recorded_values(comparison, name, row, case)


def _by_recorded_values(comparison: Expectation, operator: str, row: Row, case: CaseResult) -> str | None:
    """Applies the operator to the two values that the platform compared. Any row of the same label may be its own."""
    why = None
    for other in case.test_results:
        if (other.scorer, other.metric_label) != (row.scorer, row.metric_label):
            continue
        actual, target = other.actual_value or "", other.expected_value or ""
        if target != row.expected_value and declared_literal(comparison):
            continue
        if not _is_one_value(actual) or not _is_one_value(target):
            return None
        try:
            outcome = _apply(comparison.scorer, operator, [actual], target)
        except _UndecidedError:
            return None
        if outcome.verdict == "pass":
            return None
        why = outcome.reason
    return why


def _is_one_value(text: str) -> bool:
    """Not a list, an object, or a reference that was never resolved."""
    return bool(text.strip()) and not text.lstrip().startswith(("[", "{")) and not looks_like_path(text)


def _has_value(data: Any, text: str) -> bool:
    wanted, number = text.strip(), as_number(text)
    values = [data]
    for value in values:
        if isinstance(value, dict):
            values += value.values()
        elif isinstance(value, list):
            values += value
        elif value is not None:
            found = as_text(value).strip()
            if found == wanted or (number is not None and as_number(found) == number):
                return True
    return False


def _parameters(comparison: Expectation) -> tuple[str, Parameter, Parameter]:
    """The operator's name, and the actual and the expected side."""
    operator, actual, expected = (comparison.parameter(name) for name in PARAMETERS)
    name = ""
    if operator and operator.value:
        name = operator.value.strip()
    if not actual or not expected or name not in OPERATORS[scorer_name(comparison.scorer)]:
        raise _UndecidedError("The comparison lacks a parameter, or its operator is not known. Run `validate` on it.")
    return name, actual, expected


def _document(case: CaseResult) -> dict[str, Any]:
    document = case_document(case)
    if case.actions == "[]":
        document["generatedData"].setdefault("invokedActions", [])  # the API sends "" when nothing ran
    return document


def _compare(comparison: Expectation, case: CaseResult) -> Compared:
    name, actual, expected = _parameters(comparison)
    document = _document(case)
    actuals, targets = _values(actual, document), _values(expected, document)
    if not actuals:
        outcome = Outcome("fail", f"The path {actual.value} matches nothing.")
    elif not targets:
        outcome = Outcome("fail", f"The path {expected.value} matches nothing.")
    elif len(set(targets)) > 1:
        outcome = Outcome("error", f"The expected path matches {len(targets)} different values, and must match one.")
    else:
        outcome = _apply(comparison.scorer, name, actuals, targets[0])
    return Compared(
        outcome=outcome, expected=listed(targets, _MOST_VALUES) or None, actual=listed(actuals, _MOST_VALUES) or None
    )


def _apply(scorer: str, operator: str, actuals: list[str], target: str) -> Outcome:
    scorer = scorer_name(scorer)  # a definition may have a display name, such as Numeric Comparison
    holds = OPERATORS[scorer][operator]
    several = ""
    if len(actuals) > 1:
        several = f" The path matches {count(len(actuals), 'value')}, and each must hold."
    if scorer == NUMERIC_COMPARISON:
        failing = [value for value in actuals if not holds(_number(value), _number(target))]
    else:
        failing = [value for value in actuals if not holds(value, target)]
    if failing:
        return Outcome("fail", f"{quoted(failing[0])} {operator} {quoted(target)} does not hold.{several}")
    return Outcome("pass", f"{quoted(actuals[0])} {operator} {quoted(target)} holds.{several}")


def _number(text: str) -> Decimal:
    number = as_number(text)
    if number is None:
        raise _UndecidedError(f"{quoted(text)} is not a number.")
    return number


def _values(parameter: Parameter, case: dict[str, Any]) -> list[str]:
    text = parameter.value or ""
    if is_run_eval_reference(text):
        return [_step_output(text.strip(), case.get("outputs"))]
    if not parameter.is_reference:
        return [text]
    path = compile_path(text)
    if path is None:
        raise _UndecidedError(f"The path {text} is not in the JSONPath dialect that this product evaluates.")
    generated = case["generatedData"]
    document = {"generatedData": generated}
    found = find_values(path, document) or _found_by_object_filter(text, document)
    field = re.match(r"\s*\$\.generatedData\.(\w+)", text)
    if field and not found:
        if generated.get(field[1]) is None:
            raise _UndecidedError(f"The run did not record generatedData.{field[1]}.")
        if field[1] == "invokedActions" and isinstance(generated[field[1]], str):
            raise _UndecidedError("The recorded generatedData.invokedActions is not readable JSON.")
    return list(map(as_text, found))


def _step_output(reference: str, outputs: Any) -> str:
    """run-eval records each step's output under its id. How it would spell anything but text or a number is unknown."""
    if not isinstance(outputs, list):
        raise _UndecidedError(f"Only `sf agent test run-eval` can resolve {reference}.")
    step, *keys = reference.strip("{}").split(".")
    values = [value_at(output, *keys) for output in outputs if value_at(output, "id") == step]
    if len(values) != 1 or type(values[0]) not in (str, int, float):
        raise _UndecidedError(f"The run recorded no text or number at {reference}.")
    return as_text(values[0])


def _found_by_object_filter(text: str, document: dict[str, Any]) -> list[Any]:
    """On an object, the platform's dialect (Jayway) filters the object itself, where RFC 9535 filters its members."""
    for bracket in re.finditer(r"\[\?", text):
        head = compile_path(text[: bracket.start()])
        rest = compile_path(f"${text[bracket.start() :]}")
        if head and rest:
            objects = [each for each in find_values(head, document) if isinstance(each, dict)]
            if found := find_values(rest, objects):
                return found
    return []
