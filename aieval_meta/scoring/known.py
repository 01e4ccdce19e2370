"""Marks the failures that the team knows of. An entry excuses a failure, and never an error."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from aieval_meta.matching.keys import inputs_of_scored
from aieval_meta.matching.known import EntryMatch, RunInputs, is_for_suite, match_entries
from aieval_meta.matching.suites import suite_numbers
from aieval_meta.model.known import KnownFailure, reason_for, reason_for_case
from aieval_meta.model.verdicts import Check, ScoredCase, ScoredRun
from aieval_meta.support.words import listed, nearest, quoted


class Marked(NamedTuple):
    runs: list[ScoredRun]
    warnings: list[str]
    passing: list[KnownFailure]  # the entries whose checks passed in every run


def mark_known(runs: list[ScoredRun], entries: Sequence[KnownFailure], today: date) -> Marked:
    excuses: dict[tuple[int, int], list[KnownFailure]] = {}
    warnings, passing = [], []
    for entry, match in zip(entries, match_known(runs, entries), strict=True):
        cases = [runs[run].cases[case] for run, case in match.places]
        if not cases:
            warnings += _without_case(entry, runs)
        elif match.ambiguous:
            warnings.append(_ambiguous(entry, [runs[run].suite for run, _ in match.places]))
        elif not any(_covered(entry, case) for case in cases) and not any(case.result.errored for case in cases):
            warnings.append(_without_check(entry, cases[0]))
        elif all(_passes(entry, case) for case in cases):
            warnings.append(f"{entry.name} passes now. Remove it, or let --update-known do that.")
            passing.append(entry)
        elif entry.has_expired(today):
            warnings.append(entry.expiry_warning)
        else:
            for place in match.places:
                excuses.setdefault(place, []).append(entry)
    marked = [run._replace(cases=list(run.cases)) for run in runs]
    for (run, case), its_entries in excuses.items():
        marked[run].cases[case] = _excused(runs[run].cases[case], its_entries)
    return Marked(marked, warnings, passing)


def match_known(runs: Sequence[ScoredRun], entries: Sequence[KnownFailure]) -> list[EntryMatch]:
    inputs = []
    for number, run in zip(suite_numbers(runs), runs, strict=True):
        inputs.append(RunInputs(number, run.suite, list(map(inputs_of_scored, run.cases))))
    return match_entries(entries, inputs)


def _covered(entry: KnownFailure, case: ScoredCase) -> list[Check]:
    """An entry for a whole case is not about its advisory checks, which need no excuse."""
    if entry.scorers is None:
        return [check for check in case.checks if not check.advisory]
    return [check for check in case.checks if entry.covers(check.scorer)]


def _passes(entry: KnownFailure, case: ScoredCase) -> bool:
    verdicts = {check.verdict for check in _covered(entry, case)}
    return not case.result.errored and "pass" in verdicts and not verdicts & {"fail", "error"}


def _excused(case: ScoredCase, entries: list[KnownFailure]) -> ScoredCase:
    checks = []
    for check in case.checks:
        if check.verdict == "fail":
            check = check._replace(known=reason_for(check.scorer, entries))
        checks.append(check)
    failed_scorers = [check.scorer for check in checks if check.verdict == "fail" and not check.advisory]
    known = reason_for_case(failed_scorers, entries)
    if known is None:
        return case._replace(checks=checks)
    has_error = case.result.errored or any(check.verdict == "error" and not check.advisory for check in checks)
    if has_error:
        reason = f"{case.reason} That is known, but the rest could not be judged."
        return case._replace(checks=checks, known=known, reason=reason, counted_as="error")
    return case._replace(checks=checks, known=known, counted_as="known")


def _ambiguous(entry: KnownFailure, suites: list[str]) -> str:
    way_out = "Add its variables or history. If the results do not record those, score with --definition."
    if len(set(suites)) > 1:
        way_out = f"Add its suite: {listed(dict.fromkeys(suites))}."
    return f"{entry.name} fits several cases, and so excuses none. {way_out}"


def _without_check(entry: KnownFailure, case: ScoredCase) -> str:
    if entry.scorers is None or not case.checks:
        return f"{entry.name} has no check that counts."
    scorers = dict.fromkeys(check.scorer for check in case.checks)
    return f"{entry.name} is for {listed(entry.scorers)}, which its case lacks. It has: {listed(scorers)}."


def _without_case(entry: KnownFailure, runs: list[ScoredRun]) -> list[str]:
    of_its_suite = [run for run in runs if is_for_suite(entry, run.suite)]
    if not of_its_suite:
        return _of_another_suite(entry, runs)
    utterances = {case.utterance for run in of_its_suite for case in run.cases if case.utterance}
    meant = nearest(entry.utterance or "", sorted(utterances))
    if meant is None:
        return [f"{entry.name} matches no case."]
    if meant == entry.utterance:
        return [f"{entry.name} matches no case: the variables or the history differ."]
    return [f"{entry.name} matches no case. Did you mean {quoted(meant)}?"]


def _of_another_suite(entry: KnownFailure, runs: list[ScoredRun]) -> list[str]:
    """One file serves every suite, so this is worth a word only when a run has the entry's case."""
    (match,) = match_known(runs, [entry._replace(suite=None)])
    others = [runs[run] for run, case in match.places if runs[run].cases[case].verdict == "fail"]
    if not others:
        return []
    if others[0].suite_is_known:
        return [f"{entry.name} is for {entry.suite}, and does not excuse the same case in {others[0].suite}."]
    return [f"{entry.name} is for {entry.suite}, but {others[0].run.source} names no suite. Add --definition."]
