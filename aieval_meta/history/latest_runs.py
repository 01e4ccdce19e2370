"""Picks each suite's latest run, with its repeats, out of a history."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import PurePath

from aieval_meta.matching.suites import suite_numbers
from aieval_meta.model.run_start import start_of, time_order
from aieval_meta.model.verdicts import ScoredRun


def latest_runs(runs: Sequence[ScoredRun], may_be_repeats: bool = False) -> tuple[list[ScoredRun], list[str]]:
    """The runs, and a warning for each suite where start times do not tell which is the latest.

    With `may_be_repeats`, runs that started at the same moment are repeats too.
    """
    suites: dict[int | None, list[ScoredRun]] = {}
    for number, run in zip(suite_numbers(runs), runs, strict=True):
        suites.setdefault(number, []).append(run)
    latest, warnings = [], []
    for its_runs in suites.values():
        last = sorted(its_runs, key=_order)[-1]
        earlier = []
        for run in its_runs:
            if run is last or _saved_together(run, last) or (may_be_repeats and _started_together(run, last)):
                latest.append(run)
            else:
                earlier.append(run)
        undated = start_of(last.run).time is None
        if any(undated or _order(run)[0] == _order(last)[0] for run in earlier):
            warnings.append(
                f"Start times do not tell which run of {last.suite} is the latest, so {last.run.source} was taken, by "
                "its name. Give the latest run alone."
            )
    return latest, warnings


def _order(run: ScoredRun) -> tuple[datetime, list[str]]:
    return time_order(start_of(run.run), run.run.source)


def _started_together(one: ScoredRun, other: ScoredRun) -> bool:
    time = start_of(one.run).time
    return time is not None and time == start_of(other.run).time


def _saved_together(one: ScoredRun, other: ScoredRun) -> bool:
    """Whether one `run --repeat` made both."""
    if not one.run.runs_in_folder or one.run.runs_in_folder != other.run.runs_in_folder:
        return False
    same_folder = PurePath(one.run.source).parent == PurePath(other.run.source).parent
    return same_folder and one.run.runs_in_folder > 1 and one.run.agent_version == other.run.agent_version
