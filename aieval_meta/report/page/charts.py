"""The geometry of a scorer's small chart. The template draws it."""

import math
from typing import NamedTuple

from aieval_meta.scoring.summary import ScorerSummary
from aieval_meta.support.words import plain_number

WIDTH, HEIGHT = 180, 36
_LATENCY_BINS = 12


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


def histogram(summary: ScorerSummary) -> Chart | None:
    scores, threshold = summary.scores, summary.threshold
    if summary.scale not in ("0-1", "0-5", "ms") or not scores:
        if not summary.judged:
            return None
        return _chart([(word, summary.counts[word], word) for word in ("fail", "pass")], 1, every_label=True)
    if summary.scale == "ms":
        step = _latency_step(max(scores[-1], threshold or 0), threshold)
        places = [max(math.ceil(score / step) - 1, 0) for score in scores]
        edge = None if threshold is None else threshold / step
        looks = [
            "measured" if edge is None else "pass" if place < edge else "fail" for place in range(_LATENCY_BINS + 1)
        ]
        bins = [(f"up to {(place + 1) * step:,.0f} ms", places.count(place), look) for place, look in enumerate(looks)]
        return _chart(bins, edge, every_label=False)
    step = 0.2 if summary.scale == "0-1" else 1
    places = [math.floor(round(score / step, 6)) for score in scores]
    edge = round((threshold or 0) / step, 6)
    bins = [
        (plain_number(round(place * step, 1)), places.count(place), "pass" if place >= edge else "fail")
        for place in range(6)
    ]
    return _chart(bins, edge, every_label=True)


def _latency_step(longest: float, budget: float | None) -> float:
    """A round width, or one that puts the budget on the edge between two bars."""
    step = max(longest, 1) / _LATENCY_BINS
    if budget and budget >= step:
        return budget / math.floor(budget / step)
    unit = 10.0 ** math.floor(math.log10(step))
    return math.ceil(step / unit) * unit


def _chart(bins: list[tuple[str, int, str]], edge: float | None, every_label: bool) -> Chart:
    width, tallest = WIDTH / len(bins), max(number for _, number, _ in bins)
    bars = [
        Bar(
            round(place * width + 1, 1),
            round(width - 2, 1),
            round(max(HEIGHT * number / tallest, 2), 1),
            look,
            f"{label}: {number:,}",
        )
        for place, (label, number, look) in enumerate(bins)
        if number
    ]
    centred = [(round((place + 0.5) * width, 1), "middle", label) for place, (label, _, _) in enumerate(bins)]
    labels = centred if every_label else [(0.0, "start", "0"), (WIDTH, "end", bins[-1][0].removeprefix("up to "))]
    return Chart(bars, labels, None if edge is None else round(edge * width, 1), "; ".join(bar.title for bar in bars))
