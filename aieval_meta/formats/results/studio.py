"""Agentforce Studio's JSON, whose responses are JSON again, inside strings."""

from functools import partial
from typing import Any

from pydantic import BaseModel

from aieval_meta.formats.results.api_form import json_or_text, run_from_json, unescape, value_at
from aieval_meta.formats.results.checked import checked
from aieval_meta.model.results import Fields, Run, is_finished

_API_NAMES = {
    "status": "result",
    "computeStatus": "status",
    "reasoning": "metricExplainability",
    "actual": "actualValue",
    "expected": "expectedValue",
    "latencyMs": "score",
}


class _Scorer(BaseModel, extra="allow"):
    scorerName: str
    scorerResponse: Any = None


class _Case(BaseModel, extra="allow"):
    subjectResponse: Any = None
    testScorerResults: list[_Scorer] | None = None


class _Summary(BaseModel, extra="allow"):
    totalNumberOfTestCases: int | None = None


class _Run(BaseModel, extra="allow"):
    summary: _Summary | None = None
    testCases: list[_Case] | None = None
    errorRepresentation: dict[str, Any] | None = None
    runStatus: str | None = None


def read_studio(raw: Fields) -> Run:
    shape = checked(_Run, raw)
    cases = shape.testCases or []
    run = run_from_json(raw | {"testCases": list(map(_case, cases))})
    if message := (shape.errorRepresentation or {}).get("errorMessage"):
        run.error_message = unescape(str(message))
    total = shape.summary.totalNumberOfTestCases if shape.summary else None
    if total is not None and total > len(cases):
        run.missing_work.append(f"It has results for {len(cases)} of its {total} cases.")
    if run.status is None:
        run.missing_work.append("It has no status.")
    elif run.status == "COMPLETED":
        run.missing_work += _hidden_by_sf(shape, run)
    return run


def _hidden_by_sf(shape: _Run, run: Run) -> list[str]:
    """`sf agent test run` and `resume` write COMPLETED over the status, also over FAILED and TERMINATED."""
    if shape.runStatus:
        return [] if is_finished(shape.runStatus) else [f"Its runStatus is {shape.runStatus}."]
    scorer_sets = {frozenset(row.scorer for row in case.test_results) for case in run.test_cases}
    if not run.error_message and len(scorer_sets) < 2:
        return []
    sign = "It reports an error" if run.error_message else "Some cases lack scorers that others have"
    return [f"{sign}, and sf calls even a failed run COMPLETED. `sf agent test results --json` keeps the real status."]


def _unpacked(response: Any) -> Any:
    """Raw replies are escaped, and sf's are not. Only one of the two parses, so neither is decoded twice."""
    if not isinstance(response, str):
        return response
    parsed = json_or_text(response)
    return json_or_text(unescape(response)) if parsed is response else parsed


def _case(case: _Case) -> Fields:
    response = _unpacked(case.subjectResponse)
    at = partial(value_at, response)
    own = case.model_extra or {}
    given = own.get("inputs") or {}  # a prompt template's case has a list of names and values
    inputs = given if isinstance(given, dict) else {"values": given}
    return own | {
        "inputs": {"utterance": at("userInput")} | inputs,
        "generatedData": {"outcome": at("value", "fullResponse") or at("agentMessage", "message") or at("text")},
        "testResults": list(map(_row, case.testScorerResults or [])),
        "subjectResponse": response,
    }


def _row(scorer: _Scorer) -> Fields:
    response = _unpacked(scorer.scorerResponse)
    if not isinstance(response, dict):
        response = {
            "computeStatus": "ERROR",
            "errorMessage": "The scorer's response is not JSON.",
            "response": response,
        }
    row = {_API_NAMES.get(key, key): value for key, value in response.items() if value is not None}
    if response.get("latencyMs") is not None:
        row["score"] = response["latencyMs"]
    if row.get("errorMessage") or row.get("error"):
        row.setdefault("status", "ERROR")
    if "ERROR" in (str(row.get("status")).upper(), str(row.get("result")).upper()):
        row["errorMessage"] = row.get("errorMessage") or row.get("error") or row.get("metricExplainability")
    return (scorer.model_extra or {}) | row | {"name": scorer.scorerName}
