"""When a run started. One that does not say goes by its earliest case."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import PurePath
from typing import Literal, NamedTuple

from aieval_meta.model.results import Run


class StartTime(NamedTuple):
    time: datetime | None  # in UTC
    taken_from: Literal["run", "cases"] | None = None
    lacks_zone: bool = False


def start_of(run: Run) -> StartTime:
    if start := _earliest([run.start_time], "run"):
        return start
    times = set()
    for case in run.test_cases:
        times.add(case.start_time)
        times.update(row.start_time for row in case.test_results)
    return _earliest(times, "cases") or StartTime(None)


def time_order(start: StartTime, source: str) -> tuple[datetime, list[str]]:
    """Sorts runs oldest first. Those without a time go last, by name, with run-9 before run-10."""
    path = PurePath(re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), source))
    # Part by part, so that a first name is before those numbered after it: "Suite/", "Suite-2/"; "a.csv", "a (1).csv".
    name = [*path.parent.parts, path.stem, path.suffix]
    return start.time or datetime.max.replace(tzinfo=UTC), name


def _earliest(texts: Iterable[str | None], taken_from: Literal["run", "cases"]) -> StartTime | None:
    starts = []
    for text in texts:
        try:
            time = datetime.fromisoformat((text or "").strip())
            in_utc = time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC)
        except (ValueError, OverflowError):
            continue
        starts.append(StartTime(in_utc, taken_from, lacks_zone=time.tzinfo is None))
    return min(starts, default=None)
