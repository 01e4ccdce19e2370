"""Lines up the suites, cases and checks of a baseline and a candidate, by what they are rather than by number."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from aieval_meta.model.actions import action_names
from aieval_meta.model.scorers import ACTIONS
from aieval_meta.model.verdicts import Check, ScoredCase, ScoredRun
from aieval_meta.scoring.joining import context_of, spaced


class Slot(NamedTuple):
    """A case in one run. `case` is None if the run lacks it."""

    run: ScoredRun
    case: ScoredCase | None


Sides = tuple[list[ScoredRun], list[ScoredRun]]


def pair_suites(sides: Sides) -> Iterator[Sides]:
    """With one suite a side, their names do not matter."""
    if all(len({run.run.subject_name for run in side} - {None}) < 2 for side in sides):
        yield sides
        return
    runs = [*sides[0], *sides[1]]
    asked: defaultdict[str | None, set[str]] = defaultdict(set)
    for run in (run for run in runs if run.run.subject_name):
        asked[run.run.subject_name] |= _utterances(run)

    def suite_of(run: ScoredRun) -> str | None:
        """Studio's results and downloads have no suite name, so they go by their utterances."""
        if run.run.subject_name:
            return run.run.subject_name
        own = _utterances(run)
        best = max(asked, key=lambda name: len(own & asked[name]))
        return best if own & asked[best] else None

    # A run that timed out has neither a name nor cases, and may have been of any suite.
    suites = {id(run): suite_of(run) for run in runs if run.run.subject_name or run.cases}
    for suite in dict.fromkeys(suites.values()):
        before, after = ([run for run in side if suites.get(id(run), suite) == suite] for side in sides)
        yield before, after


def _utterances(run: ScoredRun) -> set[str]:
    return {spaced(case.utterance) for case in run.cases}


def pair_cases(sides: Sides) -> Iterator[tuple[list[Slot], list[Slot]]]:
    """By the inputs that every run has."""
    runs = [*sides[0], *sides[1]]
    contexts = {id(case): context_of(case.result) for run in runs for case in run.cases}
    shared = [part for part in (0, 1) if all(context[part] is not None for context in contexts.values())]

    def keyed(run: ScoredRun) -> dict[Hashable, ScoredCase]:
        alike: defaultdict[Hashable, list[ScoredCase]] = defaultdict(list)
        for case in run.cases:
            alike[spaced(case.utterance) or case.number, *(contexts[id(case)][part] for part in shared)].append(case)
        # Cases with the same inputs are told apart by what they expect, and only then by their order.
        return {
            (inputs, place): case
            for inputs, group in alike.items()
            for place, case in enumerate(sorted(group, key=_expectations) if len(group) > 1 else group)
        }

    cases = list(map(keyed, runs))
    for key in dict.fromkeys(key for each in cases for key in each):
        slots = [Slot(run, each.get(key)) for run, each in zip(runs, cases, strict=True)]
        yield slots[: len(sides[0])], slots[len(sides[0]) :]


def pair_checks(before: list[Slot], after: list[Slot]) -> Iterator[tuple[list[Check | None], list[Check | None]]]:
    """A check for each slot. Several of one scorer go by a label that both sides have, and then by what they expect."""
    old, new = ({check.title for _, case in side if case for check in case.checks} for side in (before, after))

    def keyed(case: ScoredCase | None) -> dict[Hashable, Check]:
        names = [
            (check.title if check.title in old & new else check.scorer, check)
            for check in (case.checks if case else ())
        ]
        if len(dict(names)) < len(names):
            names.sort(key=lambda item: expected_text(item[1]))
        seen: Counter[str] = Counter()
        checks: dict[Hashable, Check] = {}
        for name, check in names:
            seen[name] += 1
            checks[name, seen[name]] = check
        return checks

    checks = [keyed(case) for _, case in before + after]
    for key in dict.fromkeys(key for each in checks for key in each):
        found = [each.get(key) for each in checks]
        yield found[: len(before)], found[len(before) :]


def _expectations(case: ScoredCase) -> list[tuple[str, str]]:
    return sorted((check.scorer, expected_text(check)) for check in case.checks)


def expected_text(check: Check) -> str:
    return " ".join(action_names(check.expected) or ()) if check.scorer == ACTIONS else spaced(check.expected)
