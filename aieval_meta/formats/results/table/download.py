"""Testing Center's "Download Results" table of 2025 and 2026, and the columns of the newer grid."""

import re
from collections.abc import Callable
from functools import lru_cache

from aieval_meta.formats.results.errors import ShapeError
from aieval_meta.formats.results.json.api_reading import DOWNLOAD_MARK, run_from_json
from aieval_meta.formats.results.table.columns import score_in_cell
from aieval_meta.formats.results.values import Fields, json_or_text
from aieval_meta.formats.tables.sheet import Sheet
from aieval_meta.model.results import Run, verdict_of_word
from aieval_meta.model.scorers import (
    ACTIONS,
    BY_NAME,
    LATENCY,
    LOCAL_NAMES,
    SCORERS,
    TEXT_SCORERS,
    TOPIC,
    index_in_catalogue,
    scorer_name,
)
from aieval_meta.support.words import listed, nearest_header, quoted, squash

Column = tuple[str, str]  # a scorer and a field of its row; or "" and a field of the case
_CASE_FIELDS = {
    "Utterance": "utterance",
    "SessionUUID": "sessionId",
    "Run Status": "status",
    "Run Status Explanation": "errorMessage",
    "Conversation History": "conversationHistory",
    "Agent Response": "outcome",
    "Test Number": "testNumber",
}
_CASE_FIELD_BY_KEY = {squash(header): field for header, field in _CASE_FIELDS.items()}
_ENDINGS = {
    "Test Result Status": "result",
    "Evaluation Status": "result",
    "Test Score": "score",
    "Evaluation Score": "score",
    "Test Explanation": "metricExplainability",
    "Evaluation Explanation": "metricExplainability",
    "Evaluation": "either",
    "Assertion": "either",
}
_ENDING_PATTERNS = [
    (re.compile(r"(?is)(.*?\w)[\W_]*" + r"[\W_]*".join(ending.split())), field) for ending, field in _ENDINGS.items()
]
_OUTCOME_FIELDS = ("result", "score", "either")
_AMBIGUOUS = ("topic", "subagent", "action", "actions", "response", "output", "outcome")
_LONGEST_HEADER = 200


@lru_cache(maxsize=4096)
def parse_download_header(header: str) -> Column | None:
    key = squash(header)
    if len(header) > _LONGEST_HEADER:
        return None
    if scorer_name(header) in LOCAL_NAMES:  # a column of the tests, and no result
        return None
    if key in _CASE_FIELD_BY_KEY:
        return "", _CASE_FIELD_BY_KEY[key]
    for start in ("expected", "actual"):
        if key.startswith(start) and (scorer := scorer_name(key.removeprefix(start))) in BY_NAME:
            return scorer, f"{start}Value"
    for pattern, field in _ENDING_PATTERNS:
        if found := pattern.fullmatch(header.strip()):
            return scorer_name(found[1]), field
    # A bare name heads a score or a verdict, unless it could as well head the topic or the reply itself.
    if scorer_name(header) in BY_NAME and key not in _AMBIGUOUS:
        return scorer_name(header), "either"
    return None


def has_outcomes(header: list[str], certain: bool = False) -> bool:
    fields = {column[1] for column in map(parse_download_header, header) if column}
    if certain:
        return bool(fields & {"result", "score"}) or fields >= {"either", "outcome"}
    return bool(fields & {*_OUTCOME_FIELDS, "actualValue", "status"})


def read_download(sheet: Sheet, header: int, warn: Callable[[str], None]) -> Run:
    names = sheet.rows[header]
    layout: dict[Column, int] = {}
    for index, name in enumerate(names):
        column = parse_download_header(name)
        if column in layout:
            raise ShapeError(f"{sheet.place(header, index).cell}: the column {quoted(name)} is in the table twice.")
        if column and (not column[0] or column[0] in BY_NAME or not _meant(name)):
            layout[column] = index
        elif meant := _meant(name):
            raise ShapeError(
                f"{sheet.place(header, index).cell}: the column {quoted(name)} is not known. Did you mean {meant}?"
            )
    own: dict[str, int] = {}
    for index, name in enumerate(names):
        if name.strip() and index not in layout.values():
            if name in own:
                name = f"{name} (column {index + 1})"
            own[name] = index
    cases, unstated = [], []
    status = layout.get(("", "status"))
    for row, cells in sheet.body(header):
        values = {column: cells[index] for column, index in layout.items() if cells[index].strip()}
        if values:
            case = _case(values, has_status=status is not None)
            if status is not None and not cells[status].strip():
                unstated.append(sheet.place(row, status).cell)
            if kept := {name: cells[index] for name, index in own.items() if cells[index]}:
                case["ownColumns"] = kept
            cases.append(case)
    if unstated:
        warn(
            f"Run Status is blank in {listed(unstated)}. Such a row counts as a case that did not finish; if it is a "
            "total or a note, delete it."
        )
    return run_from_json(DOWNLOAD_MARK | {"testCases": cases})


def _meant(header: str) -> str | None:
    titles = [title for scorer in SCORERS for title in (scorer.title, *scorer.shown_as) if "_" not in title]
    known = [
        *_CASE_FIELDS,
        "Output Latency Milliseconds",
        *(f"{title} {ending}" for title in titles for ending in _ENDINGS),
    ]
    known += [f"{start} {title}" for start in ("Expected", "Actual") for title in titles]
    return nearest_header(header, known, 0.92)


def _case(values: dict[Column, str], has_status: bool) -> Fields:
    own = {field: cell for (scorer, field), cell in values.items() if not scorer}
    rows: dict[str, Fields] = {}
    for (scorer, field), cell in values.items():
        if scorer:
            _add_cell(rows.setdefault(scorer, {"name": scorer}), field, cell)
    reply = own.pop("outcome", "").replace("\\n", "\n") or None
    for scorer in rows.keys() & set(TEXT_SCORERS):
        reply = rows[scorer]["actualValue"] = rows[scorer].get("actualValue", "").replace("\\n", "\n") or reply
    for row in rows.values():
        if row.get("status") and "metricExplainability" in row:
            row["errorMessage"] = row.pop("metricExplainability")
    history = own.pop("conversationHistory", None)
    inputs = {"utterance": own.pop("utterance", None), "conversationHistory": history and json_or_text(history)}
    generated = {"outcome": reply, "sessionId": own.pop("sessionId", None)}
    generated |= {
        key: rows.get(scorer, {}).get("actualValue") for key, scorer in (("topic", TOPIC), ("actionsSequence", ACTIONS))
    }
    # What the agent did is recorded even where nothing was expected of it.
    asked = [row for row in rows.values() if row.keys() - {"name", "actualValue"}]
    asked.sort(key=lambda row: (index_in_catalogue(row["name"]), row["name"]))
    if has_status:
        own.setdefault("status", "blank")
    return own | {"inputs": inputs, "generatedData": generated, "testResults": asked}


def _add_cell(row: Fields, field: str, cell: str) -> None:
    if field not in _OUTCOME_FIELDS:
        row[field] = cell
        return
    score = score_in_cell(cell, row["name"] == LATENCY)
    if field == "score" or (field == "either" and isinstance(score, float)):
        row["score"] = score
    elif verdict_of_word(cell):
        row["result"] = cell.strip()
    else:
        row["status"] = cell.strip()
