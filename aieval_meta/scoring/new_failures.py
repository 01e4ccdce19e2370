"""The entries that --update-known adds: today's failures that no entry is about yet."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from aieval_meta.matching.keys import CaseInputs, inputs_of_scored, loose_text
from aieval_meta.model.known import KnownFailure
from aieval_meta.model.verdicts import Check, ScoredCase, ScoredRun
from aieval_meta.scoring.known import match_known
from aieval_meta.support.text import utf8
from aieval_meta.support.words import listed, shorten

_LONGEST_REASON = 160


class NewFailures(NamedTuple):
    entries: list[KnownFailure]
    warnings: list[str]


class _Failure(NamedTuple):
    suite: str | None
    inputs: CaseInputs


def new_failures(
    counted: Sequence[ScoredRun], runs: Sequence[ScoredRun], entries: Sequence[KnownFailure], today: date
) -> NewFailures:
    """`counted` are the runs as the gate counts them, and `runs` every run as it was given."""
    failures: dict[_Failure, dict[str, Check]] = {}
    names = {}
    for run in counted:
        for case in run.cases:
            if case.standing == "fail" and not case.must_pass:
                failure = _Failure(run.suite if run.suite_is_known else None, inputs_of_scored(case))
                failures.setdefault(failure, {}).update(_failed_checks(case))
                names[failure] = f"{run.suite} case {case.number}"
    plain = [_entry(failure, checks, today) for failure, checks in failures.items()]
    full = [_with_context(entry, failure.inputs) for entry, failure in zip(plain, failures, strict=True)]
    plain_matches, full_matches = match_known(runs, plain), match_known(runs, full)
    expired = _expired_by_place(runs, entries, today)
    added, not_told_apart = [], []
    for place, failure in enumerate(failures):
        entry, match = plain[place], plain_matches[place]
        if match.ambiguous:
            entry, match = full[place], full_matches[place]
        if match.ambiguous or not (entry.utterance or entry.prompt_inputs):
            not_told_apart.append(names[failure])
            continue
        # A new entry must not renew one that has expired.
        older = [each for case in match.places for each in expired.get(case, ())]
        scorers = tuple(scorer for scorer in failures[failure] if not any(each.covers(scorer) for each in older))
        if scorers:
            added.append(entry._replace(scorers=scorers))
    warnings = []
    if not_told_apart:
        warnings.append(
            f"Not added to the known failures, because the results do not tell them from other cases: "
            f"{listed(not_told_apart)}. Try again with --definition."
        )
    return NewFailures(added, warnings)


def _failed_checks(case: ScoredCase) -> dict[str, Check]:
    failed = {}
    for attempt in (case, *filter(None, case.attempts)):
        for check in attempt.checks:
            if check.verdict == "fail" and not check.advisory and not check.known:
                failed[check.scorer] = check
    return failed


def _entry(failure: _Failure, checks: dict[str, Check], today: date) -> KnownFailure:
    first = next(iter(checks.values()))
    reason = shorten(f"Failing on {today}. {first.title}: {first.reason}", _LONGEST_REASON)
    reason = utf8(reason).decode("utf-8")  # TOML cannot hold half an emoji
    utterance = failure.inputs.utterance
    if not loose_text(utterance):
        utterance = None
    return KnownFailure(reason, utterance, failure.suite, prompt_inputs=failure.inputs.prompt_inputs or None)


def _with_context(entry: KnownFailure, inputs: CaseInputs) -> KnownFailure:
    return entry._replace(variables=inputs.variables, history=inputs.history)


def _expired_by_place(
    runs: Sequence[ScoredRun], entries: Sequence[KnownFailure], today: date
) -> dict[tuple[int, int], list[KnownFailure]]:
    expired = [entry for entry in entries if entry.has_expired(today)]
    by_place: dict[tuple[int, int], list[KnownFailure]] = {}
    for entry, match in zip(expired, match_known(runs, expired), strict=True):
        for place in match.places:
            by_place.setdefault(place, []).append(entry)
    return by_place
