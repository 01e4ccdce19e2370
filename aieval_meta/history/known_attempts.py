"""Marks the known failures in the summaries of runs. As in a gate, an entry never excuses an error."""

from collections.abc import Sequence
from datetime import date

from aieval_meta.history.run_summaries import RunSummary
from aieval_meta.matching.known import RunInputs, is_for_suite, match_entries
from aieval_meta.model.known import KnownFailure, reason_for_case


def mark_known_attempts(
    runs: list[RunSummary], suite_numbers: list[int | None], entries: Sequence[KnownFailure], today: date
) -> tuple[list[RunSummary], list[str]]:
    """The marked runs, and a warning for each entry that excuses nothing."""
    inputs = []
    for number, run in zip(suite_numbers, runs, strict=True):
        inputs.append(RunInputs(number, run.suite, [key.inputs for key in run.keys]))
    excuses: dict[tuple[int, int], list[KnownFailure]] = {}
    warnings = []
    for entry, match in zip(entries, match_entries(entries, inputs), strict=True):
        if not match.places:
            if any(is_for_suite(entry, run.suite) for run in runs):
                warnings.append(f"{entry.name} matches no case.")
        elif match.ambiguous:
            warnings.append(
                f"{entry.name} fits several cases, and so excuses none. Add its suite, variables or history."
            )
        elif entry.has_expired(today):
            warnings.append(entry.expiry_warning)
        else:
            for place in match.places:
                excuses.setdefault(place, []).append(entry)
    marked = [run._replace(attempts=list(run.attempts)) for run in runs]
    for (run_place, case_place), its_entries in excuses.items():
        attempts = marked[run_place].attempts
        attempt = attempts[case_place]
        attempts[case_place] = attempt._replace(known=reason_for_case(attempt.failed_scorers, its_entries))
    return marked, warnings
