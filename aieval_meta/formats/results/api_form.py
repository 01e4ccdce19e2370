"""The Connect API's JSON form of a run, to and from the model. Readers of other shapes first bring them to this form.

It is mapped by hand rather than by pydantic, because unknown keys must be kept and each text decoded in the same pass.
"""

import json
import math
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from aieval_meta.model.actions import action_names
from aieval_meta.model.comparisons import as_finite_float
from aieval_meta.model.results import CaseResult, Fields, Generated, Judgement, ResultInputs, Row, Run
from aieval_meta.support.limits import MAX_NESTING
from aieval_meta.support.progress import progress

Escaped = Callable[[str], bool]  # whether the field of this name is HTML-escaped
# NaN and Infinity stay text, so that they can be neither compared nor written as numbers.
DECODER = json.JSONDecoder(
    parse_constant=str, parse_float=lambda text: float(text) if math.isfinite(float(text)) else text, strict=False
)
TOO_DEEP = f"the JSON is nested over the limit of {MAX_NESTING} levels."
_WHOLE_NUMBER = re.compile(r"\s*[+-]?[0-9]{1,9}(\.0+)?\s*")


class ShapeError(Exception):
    """A result file is damaged. The message says where; the caller adds the file's name."""


class OtherFileError(ShapeError):
    """The file is sound, but holds something other than results."""


def api_name(field: str) -> str:
    return "subjectName" if field == "suite" else re.sub(r"_(\w)", lambda found: found[1].upper(), field)


def _text_fields(kind: type, *others: str) -> dict[str, str]:
    names: tuple[str, ...] = kind.__match_args__  # type: ignore[attr-defined]
    return {api_name(name): name for name in names if name not in ("other_fields", *others)}


RUN_TEXTS = _text_fields(Run, "test_cases", "missing_work", "source")
CASE_TEXTS = _text_fields(CaseResult, "test_number", "inputs", "generated_data", "test_results")
INPUT_TEXTS = _text_fields(ResultInputs, "context_variables", "conversation_history")
GENERATED_TEXTS = _text_fields(Generated)
ROW_TEXTS = _text_fields(Row, "score", "judgement")
JUDGEMENT_FIELDS = _text_fields(Judgement)


def unescape(text: str) -> str:
    """Only the entities that the API writes, so that a URL's &copy=2 stays as it is."""
    text = text.replace("&quot;", '"').replace("&#39;", "'").replace("&#92;", "\\")
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def map_texts(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: map_texts(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [map_texts(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def value_at(value: Any, *keys: str) -> Any:
    """None where the JSON has no such path."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def json_or_text(text: str) -> Any:
    try:
        return _shallow(DECODER.decode(text))
    except (ValueError, RecursionError, ShapeError):
        return text


def _shallow(value: Any) -> Any:
    """What is kept as it came must be shallow enough for every writer."""
    level = [value]
    for _ in range(MAX_NESTING):
        level = [
            item
            for each in level
            if isinstance(each, dict | list)
            for item in (each.values() if isinstance(each, dict) else each)
        ]
        if not level:
            return value
    raise ShapeError(TOO_DEEP)


def run_from_json(raw: Fields, escaped: Escaped = lambda _: False) -> Run:
    """Takes `raw` apart as it goes, so that a large run is not in memory twice."""
    reader = _Reader(escaped)
    cases = _objects(raw.pop("testCases", None), "testCases")
    missing = raw.pop("missingWork", None) or []
    run = Run(**reader.fields(raw, RUN_TEXTS))
    run.missing_work = [as_text(each) for each in (missing if isinstance(missing, list) else [missing])]
    cases.reverse()
    for position in progress(range(1, len(cases) + 1), "Reading"):
        try:
            run.test_cases.append(reader.case(cases.pop(), position))
        except ShapeError as fault:
            raise ShapeError(f"in case {position}, {fault}") from None
    return run


class _Reader(NamedTuple):
    escaped: Escaped

    def case(self, raw: Fields, position: int) -> CaseResult:
        number = raw.pop("testNumber", None)
        if number is not None and not _WHOLE_NUMBER.fullmatch(str(number)):
            raise ShapeError("testNumber is not a whole number.")
        given = _object(raw.pop("inputs", None), "inputs")
        variables = self._decoded("contextVariables", given.pop("contextVariables", None))
        history = self._decoded("conversationHistory", given.pop("conversationHistory", None))
        inputs = ResultInputs(
            context_variables=variables, conversation_history=history, **self.fields(given, INPUT_TEXTS)
        )
        generated = Generated(**self.fields(_object(raw.pop("generatedData", None), "generatedData"), GENERATED_TEXTS))
        rows = [self.row(each) for each in _objects(raw.pop("testResults", None), "testResults")]
        number = position if number is None else int(float(number))
        return CaseResult(number, inputs, generated, rows, **self.fields(raw, CASE_TEXTS))

    def row(self, raw: Fields) -> Row:
        score, judgement = raw.pop("score", None), raw.pop("judgement", None)
        fields = self.fields(raw, ROW_TEXTS)
        if not fields.get("name", "").strip():
            fields["name"] = fields.get("metric_label", "").strip() or "unnamed"
        row = Row(**fields)
        if score is not None:
            row.score = _score(score)
        if judgement is not None:
            row.judgement = _judgement(_object(judgement, "judgement"))
        return row

    def fields(self, raw: Fields, texts: dict[str, str]) -> Fields:
        fields: Fields = {}
        for key, value in raw.items():
            name = texts.get(key)
            if name is None:
                fields.setdefault("other_fields", {})[key] = self._decoded(key, value)
            elif type(value) is str:
                if value:
                    fields[name] = unescape(value) if "&" in value and self.escaped(key) else value
            elif value is not None:
                fields[name] = str(value) if type(value) is int else as_text(self._decoded(key, value))
        return fields

    def _decoded(self, key: str, value: Any) -> Any:
        return map_texts(value, unescape) if value and _shallow(value) and self.escaped(key) else value


def _object(value: Any, key: str) -> Fields:
    if value is not None and not isinstance(value, dict):
        raise ShapeError(f"{key} is not an object.")
    return value or {}


def _objects(value: Any, key: str) -> list[Fields]:
    if value is not None and not (isinstance(value, list) and set(map(type, value)) <= {dict}):
        raise ShapeError(f"{key} is not a list of objects.")
    return value or []


def _score(value: Any) -> float | str | None:
    if type(value) in (int, float) and -1e300 < value < 1e300:
        return float(value)
    text = as_text(value)
    number = as_finite_float(text)
    return (text or None) if number is None else number


def _judgement(raw: Fields) -> Judgement:
    given = {name: raw[key] for key, name in JUDGEMENT_FIELDS.items() if raw.get(key) not in (None, "")}
    fields: Fields = {
        name: _score(value) if name in ("score", "threshold") else as_text(value) for name, value in given.items()
    }
    if "model" not in fields or any(isinstance(fields.get(name), str) for name in ("score", "threshold")):
        raise ShapeError("a judgement lacks its model, or its score is no number.")
    return Judgement(**fields)


def own_fields(node: object, texts: dict[str, str]) -> Fields:
    return {key: value for key, name in texts.items() if (value := getattr(node, name)) is not None}


def _with_others(node: Run | CaseResult | ResultInputs | Generated | Row, texts: dict[str, str], **more: Any) -> Fields:
    present = {key: value for key, value in more.items() if value is not None}
    return own_fields(node, texts) | present | (node.other_fields or {})


def row_to_json(row: Row) -> Fields:
    score = int(row.score) if isinstance(row.score, float) and row.score.is_integer() else row.score
    return _with_others(
        row, ROW_TEXTS, score=score, judgement=row.judgement and own_fields(row.judgement, JUDGEMENT_FIELDS)
    )


def case_to_json(case: CaseResult) -> Fields:
    given = case.inputs
    inputs = _with_others(
        given, INPUT_TEXTS, contextVariables=given.context_variables, conversationHistory=given.conversation_history
    )
    generated, rows = _with_others(case.generated_data, GENERATED_TEXTS), list(map(row_to_json, case.test_results))
    return {"testNumber": case.test_number} | _with_others(
        case, CASE_TEXTS, inputs=inputs, generatedData=generated, testResults=rows
    )


def run_to_json(run: Run) -> Fields:
    cases = list(map(case_to_json, run.test_cases))
    return _with_others(run, RUN_TEXTS, missingWork=run.missing_work or None, testCases=cases)


def case_document(case: CaseResult) -> Fields:
    """The case as JSONPaths see it: the two lists that the API packs into strings are unpacked."""
    document = case_to_json(case)
    generated = document["generatedData"]
    if (names := action_names(generated.get("actionsSequence"))) is not None:
        generated["actionsSequence"] = list(names)
    with suppress(KeyError):
        generated["invokedActions"] = json_or_text(generated["invokedActions"])
    return document


def invoked_names(invoked: Any) -> list[str] | None:
    """The names in an unpacked invokedActions, which holds its calls in lists of lists."""
    if not isinstance(invoked, list):
        return None
    calls = invoked
    while any(isinstance(group, list) for group in calls):
        calls = [call for group in calls for call in (group if isinstance(group, list) else [group])]
    functions = [call.get("function") if isinstance(call, dict) else None for call in calls]
    names = [each.get("name") if isinstance(each, dict) else None for each in functions]
    return [str(name) for name in names] if all(names) else None


def merge_other_fields(fields: Fields) -> Fields:
    """Unpacks the JSON that records and tables keep under otherFields."""
    if (packed := fields.pop("otherFields", None)) is None:
        return fields
    others = json_or_text(packed)
    if not isinstance(others, dict):
        raise ShapeError("otherFields is not a JSON object.")
    return others | fields
