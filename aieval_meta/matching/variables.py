"""Follows a case whose variables differ between runs, as a record id does between orgs."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from aieval_meta.matching.cases import match_cases
from aieval_meta.matching.keys import CaseInputs, CaseKey, loose_inputs, loose_text
from aieval_meta.matching.matches import Group, Matches, split

VariableValues = dict[str, list[str]]  # by name, in the order first seen; empty text where a run has no value


class UtteranceMatcher:
    """Matches cases, and then pairs those left over by an utterance that only one case has in each run."""

    def __init__(self, runs: Sequence[Sequence[CaseKey]]) -> None:
        forms: list[Callable[[str], str]] = [str, cache(loose_text)]  # exact text goes first
        self._forms = [(form, _repeated_utterances(runs, form)) for form in forms]

    def match(self, left: Sequence[CaseKey], right: Sequence[CaseKey]) -> Matches:
        matches = match_cases(left, right)
        for form, repeated in self._forms:
            rest = matches.rest(Group(list(range(len(left))), list(range(len(right)))))
            old = _utterances(left, rest.left, form, repeated)
            new = _utterances(right, rest.right, form, repeated)
            for group in split(rest, old.get, new.get):
                if group.is_pair and _differ_only_in_variables(left[group.left[0]], right[group.right[0]]):
                    matches.take(group)
        return matches


def differing_variables(runs: Iterable[CaseInputs]) -> VariableValues:
    """Return the values of each variable that differs, given one case's inputs in each run."""
    recorded = dict.fromkeys(inputs.variables for inputs in runs if inputs.variables is not None)
    if len(recorded) < 2:
        return {}
    by_name = [dict(variables) for variables in recorded]
    differing = {}
    for name in sorted({name for variables in by_name for name in variables}):
        values = list(dict.fromkeys(variables.get(name, "") for variables in by_name))
        if len(set(map(loose_text, values))) > 1:
            differing[name] = values
    return differing


def _repeated_utterances(runs: Sequence[Sequence[CaseKey]], form: Callable[[str], str]) -> set[str]:
    repeated: set[str] = set()
    for keys in runs:
        counts = Counter([form(key.inputs.utterance) for key in keys if key.inputs.utterance])
        repeated.update(utterance for utterance, cases in counts.items() if cases > 1)
    return repeated


def _utterances(
    keys: Sequence[CaseKey], indexes: list[int], form: Callable[[str], str], repeated: set[str]
) -> dict[int, str]:
    utterances = {}
    for index in indexes:
        utterance = keys[index].inputs.utterance
        if utterance and form(utterance) not in repeated:
            utterances[index] = form(utterance)
    return utterances


def _differ_only_in_variables(one: CaseKey, other: CaseKey) -> bool:
    old, new = (loose_inputs(key.inputs._replace(variables=None)) for key in (one, other))
    return all(a is None or b is None or a == b for a, b in zip(old, new, strict=True))
