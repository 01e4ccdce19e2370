"""Decides, for each scorer of a run, whether its scores are on 0-1 or on 0-5. docs/scoring.md gives the rules."""

from aieval_meta.model.policy import ScaleOption
from aieval_meta.model.results import Run
from aieval_meta.model.scorers import RESPONSE, SCORERS
from aieval_meta.model.verdicts import ScaleChoice

_QUALITY = [scorer.name for scorer in SCORERS if scorer.kind == "quality"]
_TWO_SCALES = {*_QUALITY, RESPONSE}
Evidence = set[tuple[float, str | None]]  # scores, each with the platform's verdict


def choose_scales(run: Run, option: ScaleOption) -> dict[str, ScaleChoice]:
    evidence = _evidence(run)
    settled = {}
    for name in _QUALITY:
        if choice := _by_own_scores(evidence.get(name, set())):
            settled[name] = choice
    scales = {}
    for name, scores in evidence.items():
        if name == RESPONSE:
            scales[name] = _response_scale(scores)
        elif option != "auto":
            scales[name] = ScaleChoice(option, "it was set by --scale", inferred=False)
        elif name in settled:
            scales[name] = settled[name]
        else:
            scales[name] = _by_other_scorers(settled)
    return scales


def _evidence(run: Run) -> dict[str, Evidence]:
    evidence: dict[str, Evidence] = {}
    for case in run.test_cases:
        for row in case.test_results:
            if row.scorer in _TWO_SCALES and isinstance(row.score, float) and not row.errored:
                evidence.setdefault(row.scorer, set()).add((row.score, row.platform_verdict))
    return evidence


def _by_own_scores(scores: Evidence) -> ScaleChoice | None:
    if any(score > 1 for score, _ in scores):
        return ScaleChoice("0-5", "a score is above 1")
    if any(0 < score < 1 for score, _ in scores):
        return ScaleChoice("0-1", "a score lies between 0 and 1")
    if (1, "pass") in scores:
        return ScaleChoice("0-1", "the platform passed a score of 1")
    if (1, "fail") in scores:
        return ScaleChoice("0-5", "the platform failed a score of 1")
    return None


def _by_other_scorers(settled: dict[str, ScaleChoice]) -> ScaleChoice:
    if not settled:
        return ScaleChoice(None, "nothing in the run shows it")
    scales = {choice.scale for choice in settled.values()}
    if len(scales) > 1:
        return ScaleChoice(None, "the other quality scorers disagree")
    first = next(iter(settled))
    return ScaleChoice(settled[first].scale, f"{first} is")


def _response_scale(scores: Evidence) -> ScaleChoice:
    highest = max(score for score, _ in scores)
    platform_verdicts = {verdict for _, verdict in scores}
    if highest <= 1 and "pass" in platform_verdicts:
        return ScaleChoice("0-1", "no score is above 1, and the platform passed one")
    return ScaleChoice("0-5", "that is its documented scale", inferred=False)
