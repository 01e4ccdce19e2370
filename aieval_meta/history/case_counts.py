"""Counts what a comparison could otherwise hide: removed cases, added cases that fail, and errors."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from aieval_meta.history.changes import ComparedCheck
from aieval_meta.model.verdicts import ScoredCase, ScoredRun


class CaseCounts(NamedTuple):
    removed: int
    added_failing: int
    errors: Counter[str]  # by cause; a case counts once for each run that could not judge it


def count_cases(cases: Sequence[Sequence[ComparedCheck]]) -> CaseCounts:
    """Count the cases of a comparison, given the checks of each."""
    removed = added_failing = 0
    errors: Counter[str] = Counter()
    for checks in filter(None, cases):
        before, after = checks[0].before, checks[0].after
        if after and all(attempt.case is None and attempt.state == "absent" for attempt in after):
            removed += 1
        is_added = all(attempt.case is None and attempt.state == "absent" for attempt in before)
        if is_added and any(attempt.case and attempt.case.verdict == "fail" for attempt in after):
            added_failing += 1
        for side, attempts in (("baseline", before), ("candidate", after)):
            in_other_runs = any(attempt.case for attempt in attempts)
            for attempt in attempts:
                if cause := _error_cause(attempt.run, attempt.case, in_other_runs):
                    errors[f"{side}: {cause}"] += 1
    return CaseCounts(removed=removed, added_failing=added_failing, errors=errors)


def _error_cause(run: ScoredRun, case: ScoredCase | None, in_other_runs: bool) -> str | None:
    if case is None:
        if run.unfinished:
            return f"The run did not finish. {' '.join(run.unfinished)}"
        if in_other_runs:
            return "The case is in only some of the runs."
        return None
    if case.result.errored:
        return case.result.why_errored
    for check in case.checks:
        if check.verdict == "error" and not check.advisory:
            return check.row.error_message or check.reason
    if case.verdict == "error":
        return case.reason
    return None
