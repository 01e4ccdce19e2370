"""The geometry of a scorer's small chart. The template draws it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from aieval_meta.scoring.summary import ScorerSummary
from aieval_meta.support.words import plain_number

WIDTH, HEIGHT = 180, 36
_LATENCY_BINS = 12
_SCORE_STEPS = {"0-1": 0.2, "0-5": 1}


class Bar(NamedTuple):
    x: float
    width: float
    height: float
    look: str
    title: str


class Chart(NamedTuple):
    bars: list[Bar]
    labels: list[tuple[float, str, str]]  # x, anchor, text
    threshold_x: float | None
    description: str


class _Bin(NamedTuple):
    label: str
    checks: int
    look: str


def histogram(summary: ScorerSummary) -> Chart | None:
    if summary.scores and summary.scale == "ms":
        return _latency_chart(summary.scores, summary.threshold)
    if summary.scores and summary.scale in _SCORE_STEPS:
        return _score_chart(summary.scores, summary.threshold or 0, _SCORE_STEPS[summary.scale])
    if summary.judged:
        bins = [_Bin(verdict, summary.counts[verdict], verdict) for verdict in ("fail", "pass")]
        if summary.counts["error"]:
            bins.insert(0, _Bin("error", summary.counts["error"], "error"))
        return _chart(bins, len(bins) - 1, _label_under_each(bins))
    return None


def _latency_chart(scores: Sequence[float], budget: float | None) -> Chart:
    step = _latency_step(max(scores[-1], budget or 0), budget)
    places = [max(math.ceil(score / step) - 1, 0) for score in scores]
    edge = None
    if budget is not None:
        edge = budget / step
    bins = []
    for place in range(_LATENCY_BINS + 1):
        if edge is None:
            look = "measured"
        elif place < edge:
            look = "pass"
        else:
            look = "fail"
        bins.append(_Bin(f"up to {(place + 1) * step:,.0f} ms", places.count(place), look))
    return _chart(bins, edge, [(0.0, "start", "0"), (WIDTH, "end", f"{len(bins) * step:,.0f} ms")])


def _score_chart(scores: Sequence[float], threshold: float, step: float) -> Chart:
    places = [math.floor(round(score / step, 6)) for score in scores]
    edge = round(threshold / step, 6)
    bins = []
    for place in range(6):
        look = "fail"
        if place >= edge:
            look = "pass"
        bins.append(_Bin(plain_number(round(place * step, 1)), places.count(place), look))
    return _chart(bins, edge, _label_under_each(bins))


def _latency_step(longest: float, budget: float | None) -> float:
    """Choose a bar's width: a round one, or one that puts the budget on the edge between two bars."""
    step = max(longest, 1) / _LATENCY_BINS
    if budget and budget >= step:
        return budget / math.floor(budget / step)
    unit = 10.0 ** math.floor(math.log10(step))
    return math.ceil(step / unit) * unit


def _label_under_each(bins: list[_Bin]) -> list[tuple[float, str, str]]:
    width = WIDTH / len(bins)
    return [(round((place + 0.5) * width, 1), "middle", each.label) for place, each in enumerate(bins)]


def _chart(bins: list[_Bin], edge: float | None, labels: list[tuple[float, str, str]]) -> Chart:
    """Lay out the bars. `edge` is where the threshold lies, counted in bins."""
    width = WIDTH / len(bins)
    tallest = max(each.checks for each in bins)
    bars = []
    for place, each in enumerate(bins):
        if each.checks:
            x = round(place * width + 1, 1)
            height = round(max(HEIGHT * each.checks / tallest, 2), 1)
            bars.append(Bar(x, round(width - 2, 1), height, each.look, f"{each.label}: {each.checks:,}"))
    threshold_x = None
    if edge is not None:
        threshold_x = round(edge * width, 1)
    return Chart(bars, labels, threshold_x, "; ".join(bar.title for bar in bars))
