"""The results grid as one HTML file that loads nothing. The template, style and script stand beside this file."""

import base64
import hashlib
import json
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

from jinja2 import Environment, StrictUndefined, Template
from markupsafe import Markup

from aieval_meta.formats.results.api_writing import case_document
from aieval_meta.formats.results.grid_writing import check_columns, column_titles
from aieval_meta.model.actions import action_names
from aieval_meta.model.scorers import ACTIONS, BY_NAME, SCALES, SCORERS
from aieval_meta.model.verdicts import Check, Scorecard, ScoredCase
from aieval_meta.report import phrases
from aieval_meta.report.page.charts import histogram
from aieval_meta.scoring.recurring import recurring_failures
from aieval_meta.scoring.summary import median, summarise
from aieval_meta.support.progress import progress
from aieval_meta.support.words import count, percent, plain_number, shorten

_SYMBOLS = {"pass": "✓", "fail": "✕", "error": "!", "skipped": "–", "measured": "", "vacuous": "○", "known": "✕"}
_WORDS = {
    "pass": "pass",
    "fail": "fail",
    "error": "error",
    "skipped": "skipped",
    "known": "known failure",
    "measured": "",
    "vacuous": phrases.CHECKS_NOTHING,
}
_MANUALS = {
    each.name: {"scale": SCALES[each.kind], "passes": each.passes, "meaning": each.meaning, "advice": each.advice}
    for each in SCORERS
}


def score_page(card: Scorecard, extra: Mapping[str, list[str]]) -> str:
    style = _read("style.css")
    script = _read("script.js")
    cases = []
    topics = set()
    for run in card.runs:
        for case in run.cases:
            cases.append((run.suite, case))
            topics.update([case.topic, case.result.topic])
    checks = [check_columns(case.checks) for _, case in cases]
    titles = column_titles(checks)
    groups = recurring_failures(card)
    case_data = []
    for (suite, case), by_title in zip(progress(cases, "Gathering the page's data"), checks, strict=True):
        case_data.append(_case_data(suite, case, [by_title.get(title) for title in titles]))
    data = {"cases": case_data, "groups": [group.cases for group in groups], "scorers": _MANUALS}
    return _template().render(
        card=card,
        cases=cases,
        counts=phrases.shown_counts(card.cases()),
        checks=checks,
        titles=titles,
        extra=extra,
        groups=groups,
        summaries=summarise(card),
        suites=list(dict.fromkeys(run.suite for run in card.runs)),
        topics=sorted(topic for topic in topics if topic),
        style=Markup(style),
        style_hash=_hash(style),
        script=Markup(script),
        script_hash=_hash(script),
        # Without a literal <, no text can close the script element that holds the data.
        data=Markup(json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")),
    )


def _read(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")


def _template() -> Template:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.globals.update(
        count=count,
        figure=_figure,
        histogram=histogram,
        look=_look,
        median=median,
        percent=percent,
        phrases=phrases,
        progress=progress,
        shorten=shorten,
        symbols=_SYMBOLS,
        words=_WORDS,
    )
    return environment.from_string(_read("page.html"))


def _hash(source: str) -> str:
    return base64.b64encode(hashlib.sha256(source.encode("utf-8")).digest()).decode("ascii")


def _look(check: Check) -> str:
    if check.vacuous:
        return "vacuous"
    return check.verdict


def _figure(check: Check) -> str:
    """The score, where it says more than the verdict."""
    if check.score is None or check.scale == "0 or 1":
        return ""
    if check.scale == "ms":
        return f"{check.score:,.0f} ms"
    return plain_number(round(check.score, 2))


def _case_data(suite: str, case: ScoredCase, checks: list[Check | None]) -> dict[str, Any]:
    result = case.result
    return {
        "suite": suite,
        "number": case.number,
        "verdict": case.shown_as,
        "notes": phrases.case_notes(case),
        "reason": phrases.case_fault(case) or case.reason,
        "topics": [case.topic, result.topic],
        "turns": [*(result.turns or []), ("user", case.utterance), ("agent", result.reply)],
        "location": case.location and str(case.location),
        "checks": [check and _check_data(check) for check in checks],
        "raw": case_document(result),
    }


def _check_data(check: Check) -> dict[str, Any]:
    data: dict[str, Any] = {
        "verdict": check.verdict,
        "reason": check.reason,
        "expected": check.expected,
        "actual": check.actual,
        "score": check.score,
        "scale": check.scale,
        "threshold": check.threshold,
        "reasoning": check.reasoning,
        "judge": check.judge,
        "known": check.known,
        "advisory": check.advisory,
        "vacuous": check.vacuous,
        "disagrees": check.disagrees,
        "title": check.title,
        "platform": check.platform_verdict,
    }
    if check.scorer in BY_NAME:
        data["scorer"] = check.scorer
    if check.row.error_message is not None:
        data["error"] = check.row.error_message
    if check.location:
        data["location"] = str(check.location)
    if check.scorer == ACTIONS:
        data["actions"] = {
            "expected": action_names(check.expected),
            "actual": action_names(check.actual),
            "missing": check.missing_actions,
        }
    return {key: value for key, value in data.items() if value is not None and value is not False}
