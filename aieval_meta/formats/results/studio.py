"""Agentforce Studio's JSON, whose responses are JSON again, inside strings."""

from typing import Any

from pydantic import BaseModel

from aieval_meta.formats.results.api_form import json_or_text, run_from_json, unescape
from aieval_meta.formats.results.checked import checked
from aieval_meta.model.results import Fields, Run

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
    return run


def _unpacked(response: Any) -> Any:
    """Raw replies are escaped, and sf's are not. Only one of the two parses, so neither is decoded twice."""
    if not isinstance(response, str):
        return response
    parsed = json_or_text(response)
    return json_or_text(unescape(response)) if parsed is response else parsed


def _case(case: _Case) -> Fields:
    response = _unpacked(case.subjectResponse)

    def at(*keys: str) -> Any:
        value = response
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    return (case.model_extra or {}) | {
        "inputs": {"utterance": at("userInput")},
        "generatedData": {"outcome": at("value", "fullResponse") or at("agentMessage", "message")},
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
