"""Lines up the suites, cases and checks of a baseline and a candidate, by what they are rather than by number."""

import json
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
    suites = _suites_by_run([*sides[0], *sides[1]])
    if all(len({suites[id(run)] for run in side if id(run) in suites}) < 2 for side in sides):
        yield sides
        return
    for suite in dict.fromkeys(suites.values()):
        before, after = ([run for run in side if suites.get(id(run), suite) == suite] for side in sides)
        yield before, after


def _suites_by_run(runs: list[ScoredRun]) -> dict[int, Hashable]:
    """Studio's results and downloads have no suite name, so they join the suite that shares half of its cases.

    A run that timed out has neither a name nor cases. It may have been of any suite, and is left out.
    """
    suites: dict[int, Hashable] = {}
    asked: defaultdict[Hashable, set[Hashable]] = defaultdict(set)
    for run in sorted(runs, key=lambda run: not run.run.suite):
        own = set(map(_what_it_asks, run.cases))
        if not own and not run.run.suite:
            continue
        suite = suites[id(run)] = run.run.suite or _likest_suite(own, asked) or id(run)
        asked[suite] |= own
    return suites


def _likest_suite(own: set[Hashable], asked: dict[Hashable, set[Hashable]]) -> Hashable | None:
    shares = {
        suite: len(own & cases) / len(own | cases)
        for suite, cases in asked.items()
        if cases and 2 * len(own & cases) >= min(len(own), len(cases))
    }
    return max(shares, key=shares.__getitem__, default=None)


def _what_it_asks(case: ScoredCase) -> Hashable:
    """Without an utterance: a prompt template's inputs, the id of a run-eval test, or at last the number."""
    if utterance := spaced(case.utterance):
        return utterance
    given = case.result.inputs.other_fields or (case.result.other_fields or {}).get("id")
    return json.dumps(given, sort_keys=True) if given else case.number


def pair_cases(sides: Sides) -> Iterator[tuple[list[Slot], list[Slot]]]:
    """By the inputs that every run has."""
    runs = [*sides[0], *sides[1]]
    contexts = {id(case): context_of(case.result) for run in runs for case in run.cases}
    shared = [part for part in (0, 1) if all(context[part] is not None for context in contexts.values())]

    def keyed(run: ScoredRun) -> dict[Hashable, ScoredCase]:
        alike: defaultdict[Hashable, list[ScoredCase]] = defaultdict(list)
        for case in run.cases:
            alike[_what_it_asks(case), *(contexts[id(case)][part] for part in shared)].append(case)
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
    shared_titles = old & new

    def keyed(case: ScoredCase | None) -> dict[Hashable, Check]:
        names = [
            (check.title if check.title in shared_titles else check.scorer, check)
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
