"""Marks the known failures in the summaries of runs. As in a gate, an entry never excuses an error."""

from collections.abc import Sequence
from datetime import date

from aieval_meta.history.run_summaries import CaseAttempt, RunSummary
from aieval_meta.matching.known import RunInputs, is_for_suite, match_entries
from aieval_meta.model.known import KnownFailure
from aieval_meta.support.words import listed, quoted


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
        asked = entry.utterance or listed(value for _, value in entry.prompt_inputs or ())
        name = f"{entry.place}: the known failure {quoted(asked)}"
        if not match.places:
            if any(is_for_suite(entry, run.suite) for run in runs):
                warnings.append(f"{name} matches no case.")
        elif match.ambiguous:
            warnings.append(f"{name} fits several cases, and so excuses none. Add its suite, variables or history.")
        elif entry.has_expired(today):
            warnings.append(f"{name} was tolerated until {entry.until}, and counts again: {entry.reason}")
        else:
            for place in match.places:
                excuses.setdefault(place, []).append(entry)
    marked = [run._replace(attempts=list(run.attempts)) for run in runs]
    for (run_place, case_place), its_entries in excuses.items():
        attempts = marked[run_place].attempts
        attempts[case_place] = _excused(attempts[case_place], its_entries)
    return marked, warnings


def _excused(attempt: CaseAttempt, entries: list[KnownFailure]) -> CaseAttempt:
    if not attempt.failed_scorers:
        return attempt
    reasons = []
    for scorer in attempt.failed_scorers:
        covering = [entry for entry in entries if entry.covers(scorer)]
        if not covering:
            return attempt
        reasons.append(covering[0].reason)
    return attempt._replace(known="; ".join(dict.fromkeys(reasons)))
