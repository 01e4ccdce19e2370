"""Where the marks of a suite's pass-rate chart stand. `x` is in percent of its width, and `y` in pixels."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from aieval_meta.history.trend import Trend, TrendRun

TOP, BOTTOM = 40, 160
_ROOM_FOR_A_LABEL = 18  # percent


class Point(NamedTuple):
    number: int  # of the run, from 1
    run: TrendRun
    x: float
    y: float | None  # None without a pass rate
    new_version: str | None  # where it differs from the last one that a run named


class Chart(NamedTuple):
    points: list[Point]
    lines: list[tuple[Point, Point]]  # a run without a pass rate leaves a gap
    ticks: list[tuple[int, float]]  # a pass rate, and its `y`
    changes: list[Point]
    labels: list[tuple[Point, int]]  # the changes whose version has room, and the `y` of that text


def pass_rate_chart(trend: Trend, places: Sequence[int]) -> Chart:
    rates = [rate for place in places if (rate := trend.runs[place].pass_rate) is not None]
    lowest = min(80, int(min(rates, default=0) // 20 * 20))

    def height(rate: float) -> float:
        return round(TOP + (BOTTOM - TOP) * (100 - rate) / (100 - lowest), 1)

    points = []
    version = None
    for column, place in enumerate(places):
        run = trend.runs[place]
        y = new_version = None
        if run.pass_rate is not None:
            y = height(run.pass_rate)
        if version and run.agent_version != version:
            new_version = run.agent_version
        version = run.agent_version or version
        points.append(Point(place + 1, run, round(100 * (column + 0.5) / len(places), 2), y, new_version))
    lines = [(left, right) for left, right in pairwise(points) if None not in (left.y, right.y)]
    ticks = [(rate, height(rate)) for rate in (100, (100 + lowest) // 2, lowest)]
    changes = [point for point in points if point.new_version]
    return Chart(points, lines, ticks, changes, _labels(changes))


def _labels(changes: list[Point]) -> list[tuple[Point, int]]:
    free_from = {TOP - 14: 0.0, TOP - 28: 0.0}  # for each of two lines of text
    labels = []
    for point in changes:
        for y, x in free_from.items():
            if point.x >= x:
                labels.append((point, y))
                free_from[y] = point.x + _ROOM_FOR_A_LABEL
                break
    return labels
