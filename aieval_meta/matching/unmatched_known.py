"""What to say of the known failures that match no case."""

from collections.abc import Callable, Iterable, Sequence

from aieval_meta.matching.known import Place, RunInputs, is_for_suite, match_entries
from aieval_meta.matching.near import NearTexts
from aieval_meta.model.known import CaseBrief, KnownFailure
from aieval_meta.support.words import quoted


def unmatched_warnings(
    entries: Sequence[KnownFailure], runs: Sequence[RunInputs], case_at: Callable[[Place], CaseBrief]
) -> list[str]:
    by_suite: dict[str | None, _Utterances] = {}
    warnings, of_other_suites = [], []
    for entry in entries:
        of_its_suite = [run for run in runs if is_for_suite(entry, run.suite)]
        if not of_its_suite:
            of_other_suites.append(entry)
            continue
        if entry.suite not in by_suite:
            by_suite[entry.suite] = _Utterances(of_its_suite)
        warnings.append(by_suite[entry.suite].warning(entry))
    # One file serves every suite, so these are worth a word only when their case failed in a run.
    anywhere = [entry._replace(suite=None) for entry in of_other_suites]
    for entry, match in zip(of_other_suites, match_entries(anywhere, runs), strict=True):
        if failed := next((place for place in match.places if case_at(place).failed), None):
            warnings.append(_of_another_suite(entry, runs[failed[0]]))
    return warnings


class _Utterances:
    def __init__(self, runs: Iterable[RunInputs]) -> None:
        self._all = {case.utterance for run in runs for case in run.cases if case.utterance}
        self._sorted = sorted(self._all)
        self._near = NearTexts(self._sorted)

    def warning(self, entry: KnownFailure) -> str:
        if entry.utterance in self._all:
            return f"{entry.name} matches no case: the variables or the history differ."
        place = self._near.nearest(entry.utterance or "")
        if place is None:
            return f"{entry.name} matches no case."
        return f"{entry.name} matches no case. Did you mean {quoted(self._sorted[place])}?"


def _of_another_suite(entry: KnownFailure, run: RunInputs) -> str:
    if run.nameless_source is None:
        return f"{entry.name} is for {entry.suite}, and does not excuse the same case in {run.suite}."
    return f"{entry.name} is for {entry.suite}, but {run.nameless_source} names no suite. Add --definition."
