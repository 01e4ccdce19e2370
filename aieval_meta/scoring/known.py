"""Marks the failures that the team knows of. An entry excuses a failure, and never an error."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from aieval_meta.matching.excuses import Excuse, find_excuses
from aieval_meta.matching.keys import inputs_of_scored
from aieval_meta.matching.known import RunInputs
from aieval_meta.matching.suites import suite_numbers
from aieval_meta.model.known import CaseBrief, KnownFailure, brief_of
from aieval_meta.model.verdicts import ScoredCase, ScoredRun


class Marked(NamedTuple):
    runs: list[ScoredRun]
    warnings: list[str]
    passing: list[KnownFailure]  # the entries whose checks passed in every run


def mark_known(runs: list[ScoredRun], entries: Sequence[KnownFailure], today: date) -> Marked:
    found = find_excuses(entries, run_inputs(runs), lambda index: brief_at(runs, *index), today)
    marked = [run._replace(cases=list(run.cases)) for run in runs]
    for (run, case), excuse in found.by_index.items():
        if case < len(runs[run].cases):
            marked[run].cases[case] = _excused(runs[run].cases[case], excuse)
    return Marked(runs=marked, warnings=found.warnings, passing=found.passing)


def brief_at(runs: Sequence[ScoredRun], run: int, case: int) -> CaseBrief:
    """For an index into `run_inputs`. A case that was not selected is not judged, so its entry stays as it is."""
    cases = runs[run].cases
    return brief_of(cases[case]) if case < len(cases) else CaseBrief(errored=True)


def run_inputs(runs: Sequence[ScoredRun]) -> list[RunInputs]:
    """The cases that were not selected come last. An entry that fits one of them too must stay ambiguous."""
    inputs = []
    for number, run in zip(suite_numbers(runs), runs, strict=True):
        nameless_source = None if run.suite_is_known else run.run.source
        inputs.append(
            RunInputs(
                suite_number=number,
                suite=run.suite,
                cases=list(map(inputs_of_scored, [*run.cases, *run.left_out])),
                is_selection=run.run.selection is not None,
                nameless_source=nameless_source,
                is_preview=run.run.runner.name == "preview",
            )
        )
    return inputs


def _excused(case: ScoredCase, excuse: Excuse) -> ScoredCase:
    checks = [check._replace(known=reason) for check, reason in zip(case.checks, excuse.reasons, strict=True)]
    if excuse.for_case is None:
        return case._replace(checks=checks)
    if brief_of(case).has_error:
        reason = f"{case.reason} That is known, but the rest could not be judged."
        return case._replace(checks=checks, known=excuse.for_case, reason=reason, counted_as="error")
    return case._replace(checks=checks, known=excuse.for_case, counted_as="known")
