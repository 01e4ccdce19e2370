"""What the page shows of each attempt. A run is packed as soon as it is scored, and the page unpacks it on demand."""

import json
import zlib
from typing import Any

from aieval_meta.model.verdicts import Check, ScoredCase, ScoredRun
from aieval_meta.report import phrases
from aieval_meta.support.text import utf8

# Only where the case neither failed nor errored.
_LONGEST_REPLY = 500
_LONGEST_DETAIL = 200


def packed_details(run: ScoredRun) -> bytes:
    attempts = list(map(_attempt, run.cases))
    return zlib.compress(utf8(json.dumps(attempts, ensure_ascii=False, separators=(",", ":"))))


def _attempt(case: ScoredCase) -> dict[str, Any]:
    whole = case.verdict in ("fail", "error")
    faults_first = sorted(case.checks, key=lambda check: check.verdict not in ("fail", "error"))
    return {
        "number": case.number,
        "fault": phrases.case_fault(case),
        "reply": _text("Reply", case.result.reply or "", whole or bool(case.faults), _LONGEST_REPLY),
        "checks": [_check(check, case, whole) for check in faults_first],
    }


def _check(check: Check, case: ScoredCase, whole: bool) -> dict[str, Any]:
    whole = whole or check.verdict in ("fail", "error")
    reply = case.result.reply
    details = []
    for label, text in phrases.check_details(check, case):
        if label == "actual" and text == reply:
            text = "(the reply above)"
        details.append(_text(label, text, whole, _LONGEST_DETAIL))
    return {"verdict": check.verdict, "line": phrases.check_line(check), "details": details}


def _text(label: str, text: str, whole: bool, longest: int) -> tuple[str, str, int]:
    """Return the label, the text, and how many of its characters were left out."""
    if whole or len(text) <= longest:
        return label, text, 0
    return label, text[:longest], len(text) - longest
