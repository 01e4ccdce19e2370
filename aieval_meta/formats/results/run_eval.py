"""The JSON of `sf agent test run-eval`, raw or in its envelope."""

from typing import Any

from pydantic import AliasChoices, BaseModel, Field

from aieval_meta.formats.results.api_reading import run_from_json
from aieval_meta.formats.results.api_writing import invoked_names
from aieval_meta.formats.results.checked import checked
from aieval_meta.formats.results.json_values import Fields, as_text, value_at
from aieval_meta.model.actions import format_actions
from aieval_meta.model.results import Run
from aieval_meta.model.scorers import ACTIONS, scorer_name
from aieval_meta.support.words import count

_API_NAMES = {
    "id": "metricLabel",
    "compute_status": "status",
    "explainability": "metricExplainability",
    "error_message": "errorMessage",
    "actual_value": "actualValue",
    "expected_value": "expectedValue",
}


class _Evaluation(BaseModel, extra="allow"):
    type: str = ""
    is_pass: bool | None = None


class _Test(BaseModel, extra="allow"):
    status: str | None = None
    outputs: list[dict[str, Any]] | None = None
    evaluations: list[_Evaluation] | None = Field(
        None, validation_alias=AliasChoices("evaluations", "evaluation_results")
    )
    errors: list[Any] | None = None


class _Summary(BaseModel, extra="allow"):
    errors: int = 0


class _Run(BaseModel, extra="allow"):
    tests: list[_Test] = Field(validation_alias=AliasChoices("tests", "results"))
    summary: _Summary | None = None


def read_run_eval(raw: Fields) -> Run:
    shape = checked(_Run, raw)
    kept = {key: value for key, value in raw.items() if key not in ("tests", "results")}
    run = run_from_json(kept | {"testCases": list(map(_case, shape.tests))})
    if errors := max(sum(len(test.errors or ()) for test in shape.tests), shape.summary.errors if shape.summary else 0):
        run = run.with_missing_work(f"It reports {count(errors, 'error')}, so results are missing.")
    return run


def _case(test: _Test) -> Fields:
    evaluations = test.evaluations or []
    message = "; ".join(map(_error_text, test.errors or []))
    if (
        not message
        and (test.status or "passed").lower() != "passed"
        and all(each.is_pass is not False for each in evaluations)
    ):
        message = (
            f"sf reports this test as {test.status}, but shows no failed evaluation. One that errored is left out."
        )
    state = _last_execution(test.outputs or [])
    sent = [each.get("response") for each in test.outputs or [] if each.get("type") == "agent.send_message"]
    names = invoked_names(state.get("invokedActions"))
    generated = {
        "topic": state.get("topic"),
        "outcome": state.get("agentResponse") or next((each for each in reversed(sent) if isinstance(each, str)), None),
        "invokedActions": state.get("invokedActions"),
        "actionsSequence": None if names is None else format_actions(names),
    }
    kept = {"testStatus": test.status, "outputs": test.outputs, "errors": test.errors}
    return (
        (test.model_extra or {})
        | {key: value for key, value in kept.items() if value}
        | {"inputs": {"utterance": state.get("userUtterance")}, "generatedData": generated}
        | {"testResults": list(map(_row, evaluations)), "errorMessage": message, "status": "ERROR" if message else None}
    )


def _error_text(error: Any) -> str:
    return as_text((error.get("error_message") or error.get("message") or error) if isinstance(error, dict) else error)


def _last_execution(outputs: list[Fields]) -> Fields:
    output = next((each for each in reversed(outputs) if each.get("type") == "agent.get_state"), None)
    state = value_at(output, "response", "planner_response", "lastExecution")
    return state if isinstance(state, dict) else {}


def _row(evaluation: _Evaluation) -> Fields:
    row = {
        _API_NAMES.get(key, key): value for key, value in (evaluation.model_extra or {}).items() if value is not None
    }
    if row.get("errorMessage"):
        row.setdefault("status", "ERROR")
    elif str(row.get("status")).upper() == "ERROR":
        row["errorMessage"] = row.get("metricExplainability")
    if scorer_name(evaluation.type) == ACTIONS and (names := invoked_names(row.get("actualValue"))) is not None:
        row["actualValue"] = format_actions(names)
    return row | {"name": evaluation.type, "result": {True: "PASS", False: "FAILURE", None: None}[evaluation.is_pass]}
