"""A scorecard as JSON, with a line for each case."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from aieval_meta.model.verdicts import Check, Scorecard, ScoredCase, ScoredRun
from aieval_meta.scoring.recurring import recurring_failures
from aieval_meta.scoring.summary import ScorerSummary, median, percentile_95, summarise
from aieval_meta.support.progress import progress


def score_json(card: Scorecard, extra: Mapping[str, list[str]]) -> bytes:
    """Encodes case by case, so that a large run is never in memory as one more tree."""
    policy = card.policy._asdict() | {"advisory": sorted(card.policy.advisory)}
    places = [{"run": index, "number": case.number} for index, run in enumerate(card.runs) for case in run.cases]
    recurring = [
        {
            "kind": group.kind,
            "title": group.title,
            "count": len(group.cases),
            "advice": group.advice,
            "cases": [places[each] for each in group.cases],
        }
        for group in recurring_failures(card)
    ]
    head: dict[str, Any] = {
        "version": 1,
        "gate": card.gate,
        "reason": card.reason,
        "pass_rate": card.pass_rate,
        "policy": policy,
    }
    head |= {"warnings": card.warnings, "scorers": list(map(_summary, summarise(card))), "recurring": recurring}
    own_cells = zip(*extra.values(), strict=True)

    def pieces() -> Iterator[str]:
        yield f'{json.dumps(head)[:-1]},\n"runs": ['
        for index, run in enumerate(card.runs):
            yield f'{"," if index else ""}\n{json.dumps(_run(run))[:-1]}, "cases": ['
            for place, case in enumerate(progress(run.cases, "Writing JSON")):
                own = {"columns": dict(zip(extra, next(own_cells), strict=True))} if extra else {}
                yield f"{',' if place else ''}\n  {json.dumps(_case(case) | own)}"
            yield "]}"
        yield "]}\n"

    return b"".join([piece.encode("ascii") for piece in pieces()])


def _summary(summary: ScorerSummary) -> dict[str, Any]:
    scores = summary.scores
    figures = {"median": median(scores), "p95": percentile_95(scores)} if scores and summary.is_latency else {}
    counts = {"passed": summary.counts["pass"], "judged": summary.judged}
    return {"scorer": summary.scorer, "scale": summary.scale, "threshold": summary.threshold} | counts | figures


def _run(run: ScoredRun) -> dict[str, Any]:
    scales = {name: {"scale": choice.scale, "why": choice.why} for name, choice in run.scales.items()}
    return {
        "suite": run.suite,
        "source": run.run.source,
        "status": run.run.status,
        "unfinished": run.unfinished,
        "scales": scales,
    }


def _case(case: ScoredCase) -> dict[str, Any]:
    return {
        "number": case.number,
        "utterance": case.utterance,
        "verdict": case.verdict,
        "reason": case.reason,
        "checks": list(map(_check, case.checks)),
    }


def _check(check: Check) -> dict[str, Any]:
    fields = {
        "scorer": check.scorer,
        "verdict": check.verdict,
        "platform_verdict": check.platform_verdict,
        "score": check.score,
        "expected": check.expected,
        "actual": check.actual,
        "reason": check.reason,
        "vacuous": check.vacuous,
    }
    if check.reasoning or check.row.error_message or check.advisory or check.judge or check.location:
        location = check.location and str(check.location)
        more = {
            "reasoning": check.reasoning,
            "error": check.row.error_message,
            "advisory": check.advisory,
            "judge": check.judge,
            "location": location,
        }
        fields |= {key: value for key, value in more.items() if value}
    return fields
