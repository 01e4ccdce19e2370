"""Finds the JSON in saved output, and tells by its content which shape it has."""

import json
import re
from collections.abc import Iterator
from typing import Any

from aieval_meta.formats.results.errors import OtherFileError, ShapeError
from aieval_meta.formats.results.json_values import DECODER, Fields
from aieval_meta.formats.results.testing_center import read_testing_center
from aieval_meta.model.results import Run
from aieval_meta.support.words import shorten

_OPENING = re.compile(r"(?m)(?:^|(?<=[}\]]))[ \t]*(?=(?:\[\s*)?\{)")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


def parse_documents(text: str) -> list[Any]:
    """sf may print lines of its own around its JSON, and `cat` may have joined several files."""
    if "\x1b" in text:
        text = _COLOUR.sub("", text)
    documents: list[Any] = []
    end = 0
    while opening := _OPENING.search(text, end):
        try:
            document, end = DECODER.raw_decode(text, opening.end())
        except json.JSONDecodeError as fault:
            where = f"line {fault.lineno}, column {fault.colno}"
            raise ShapeError(f"the JSON is cut short or malformed at {where}. Fetch the results again.") from None
        except ValueError:
            raise ShapeError("the JSON has a number with thousands of digits.") from None
        if isinstance(document, list):
            documents += document
        else:
            documents.append(document)
    if not documents:
        raise ShapeError("it holds no run.")
    return documents


def read_json_runs(documents: list[Any]) -> Iterator[Run]:
    for document in documents:
        if not isinstance(document, dict):
            raise ShapeError("it is a JSON list of something other than runs.")
        inner = document.get("result")
        if isinstance(inner, dict) and inner:
            document = inner
        yield _read(document)


def _read(raw: Fields) -> Run:
    cases = raw.get("testCases")
    marks: set[str] = set()
    if isinstance(cases, list):
        marks.update(*[case for case in cases if isinstance(case, dict)])
    of_studio = "subjectResponse" in marks or "errorRepresentation" in raw or raw.keys() >= {"summary", "testCases"}
    if "testScorerResults" in marks or (of_studio and "testResults" not in marks):
        from aieval_meta.formats.results.studio import read_studio

        return read_studio(raw)
    if "testCases" in raw or ("message" not in raw and isinstance(raw.get("status"), str)):
        return read_testing_center(raw)
    if "results" in raw or "tests" in raw:
        from aieval_meta.formats.results.run_eval import read_run_eval

        return read_run_eval(raw)
    if said := raw.get("message") or raw.get("error_description") or raw.get("error"):
        what = "an error"
        if name := raw.get("errorCode") or raw.get("name"):
            what += f" ({name})"
        raise ShapeError(f"it holds {what}, not results: {shorten(str(said), 500)}")
    if "version" in raw and raw.keys() & {"gate", "findings", "checks"}:
        raise OtherFileError("it is a report of this product. To score a run again, keep its results or records.")
    message = "it is JSON, but not the results of a test run. Save them with `sf agent test results --json`."
    if not raw or raw.keys() & {"status", "result", "runId"}:
        raise ShapeError(message)
    raise OtherFileError(message)
