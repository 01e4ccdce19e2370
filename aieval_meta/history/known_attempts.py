"""Marks the known failures in the summaries of runs."""

from collections.abc import Sequence
from datetime import date

from aieval_meta.history.run_summaries import RunSummary
from aieval_meta.matching.excuses import find_excuses
from aieval_meta.matching.known import RunInputs
from aieval_meta.model.known import KnownFailure


def mark_known_attempts(
    runs: list[RunSummary], suite_numbers: list[int | None], entries: Sequence[KnownFailure], today: date
) -> tuple[list[RunSummary], list[str]]:
    """The marked runs, and a warning for each entry that excuses nothing."""
    inputs = []
    for number, run in zip(suite_numbers, runs, strict=True):
        inputs.append(RunInputs(number, run.suite, [key.inputs for key in run.keys]))
    found = find_excuses(entries, inputs, lambda place: runs[place[0]].attempts[place[1]].brief, today)
    marked = [run._replace(attempts=list(run.attempts)) for run in runs]
    for (run_place, case_place), excuse in found.by_place.items():
        attempts = marked[run_place].attempts
        attempts[case_place] = attempts[case_place]._replace(known=excuse.for_case)
    return marked, found.warnings
