"""From the model to the Connect API's JSON form, which is also what users' JSONPaths see."""

from collections.abc import Iterator
from typing import Any

from aieval_meta.formats.results import api_names
from aieval_meta.formats.results.values import Fields, json_or_text, value_at
from aieval_meta.model.actions import action_names
from aieval_meta.model.results import CaseResult, Generated, ResultInputs, Row, Run

Part = Run | CaseResult | ResultInputs | Generated | Row


def own_fields(part: object, texts: dict[str, str]) -> Fields:
    return {key: value for key, name in texts.items() if (value := getattr(part, name)) is not None}


def _with_others(part: Part, texts: dict[str, str], **more: Any) -> Fields:
    fields = own_fields(part, texts)
    for key, value in more.items():
        if value is not None:
            fields[key] = value
    fields.update(part.other_fields or {})
    return fields


def row_to_json(row: Row) -> Fields:
    score: object = row.score
    if isinstance(row.score, float) and row.score.is_integer():
        score = int(row.score)
    judgement = None
    if row.judgement:
        judgement = own_fields(row.judgement, api_names.JUDGEMENT_FIELDS)
    return _with_others(row, api_names.ROW_TEXTS, score=score, judgement=judgement)


def case_to_json(case: CaseResult) -> Fields:
    given = case.inputs
    inputs = _with_others(
        given,
        api_names.INPUT_TEXTS,
        contextVariables=given.recorded_variables,
        conversationHistory=given.recorded_history,
    )
    generated = _with_others(case.generated_data, api_names.GENERATED_TEXTS)
    rows = list(map(row_to_json, case.test_results))
    fields = _with_others(case, api_names.CASE_TEXTS, inputs=inputs, generatedData=generated, testResults=rows)
    return {"testNumber": case.test_number} | fields


def run_to_json(run: Run) -> Fields:
    cases = list(map(case_to_json, run.test_cases))
    return _with_others(run, api_names.RUN_TEXTS, missingWork=list(run.missing_work) or None, testCases=cases)


def case_document(case: CaseResult) -> Fields:
    """Return the case as JSONPaths see it: the two lists that the API packs into strings are unpacked."""
    document = case_to_json(case)
    generated = document["generatedData"]
    names = action_names(case.generated_data.actions_sequence)
    if names is not None:
        generated["actionsSequence"] = list(names)
    if case.generated_data.invoked_actions:
        generated["invokedActions"] = json_or_text(case.generated_data.invoked_actions)
    return document


def invoked_action_names(case: CaseResult) -> list[str] | None:
    return invoked_names(json_or_text(case.generated_data.invoked_actions or ""))


def invoked_actions(case: CaseResult) -> list[Fields]:
    """Return each call's name, and its input and output where they were recorded."""
    if not case.generated_data.invoked_actions:
        return []
    actions = []
    for call in _calls(json_or_text(case.generated_data.invoked_actions)):
        if value_at(call, "function", "name"):
            function = call["function"]
            actions.append({key: function[key] for key in ("name", "input", "output") if key in function})
    return actions


def invoked_names(invoked: Any) -> list[str] | None:
    """Return the names in an unpacked invokedActions. None unless every call has one."""
    if not isinstance(invoked, list):
        return None
    names = [value_at(call, "function", "name") for call in _calls(invoked)]
    if not all(names):
        return None
    return list(map(str, names))


def _calls(invoked: Any) -> Iterator[Any]:
    """invokedActions holds its calls in lists of lists."""
    waiting = [invoked]
    while waiting:
        call = waiting.pop()
        if isinstance(call, list):
            waiting += reversed(call)
        else:
            yield call
