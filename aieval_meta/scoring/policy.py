"""Checks a team's policy, so that a typing mistake in it cannot loosen the gate."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from aieval_meta.model.policy import Policy, name_for
from aieval_meta.model.scorers import BY_NAME, scorer_name
from aieval_meta.model.verdicts import ScoredRun
from aieval_meta.settings.policy import checked_policy, own_scale_of, parse_selectors
from aieval_meta.support.errors import AievalError
from aieval_meta.support.words import nearest, plain_number

_NEARLY_THE_SAME = 0.8


def with_arguments(policy: Policy, arguments: Mapping[str, Any], keywords: type) -> Policy:
    """Apply a command's arguments over the settings' policy. Thresholds are replaced scorer by scorer.

    `keywords` is the TypedDict of what the command takes. Python does not check it, so that is done here.
    """
    if unknown := sorted(arguments.keys() - keywords.__annotations__.keys()):
        meant = nearest(unknown[0], keywords.__annotations__, _NEARLY_THE_SAME)
        hint = f" Did you mean {meant!r}?" if meant else ""
        raise TypeError(f"Got an unexpected keyword argument {unknown[0]!r}.{hint}")
    given = {name: value for name, value in arguments.items() if name in Policy._fields and value is not None}
    if "thresholds" in given:
        given["thresholds"] = {**policy.thresholds, **given["thresholds"]}
    if "advisory" in given:
        given["advisory"] = frozenset(_as_list(given["advisory"]))
    if "must_pass" in given:
        given["must_pass"] = parse_selectors(_as_list(given["must_pass"]))
    if "known" in given:
        given["known"] = Path(given["known"]).as_posix()
    return checked_policy(policy._replace(**given))


def _as_list(texts: Iterable[str]) -> list[str]:
    if isinstance(texts, str):
        return [texts]
    return list(texts)


def pass_rate_hints(policy: Policy) -> list[str]:
    """1 is a valid rate, but other tools mean every case by it."""
    if policy.min_pass_rate == 1:
        return ["The minimum pass rate is in percent, so 1 means 1% of the cases. For all of them, write 100."]
    return []


class ScorersSeen:
    """The scorers of some runs, to check the names in a policy against."""

    def __init__(self, runs: Iterable[ScoredRun], policy: Policy) -> None:
        self._policy = policy
        self._scores: dict[str, set[float]] = {}
        for run in runs:
            self.add(run)

    def add(self, run: ScoredRun) -> None:
        if not self._policy.thresholds and not self._policy.advisory:
            return
        seen = {(check.scorer, check.score) for case in run.cases for check in case.checks}
        for scorer, score in seen:
            scores = self._scores.setdefault(scorer, set())
            if score is not None:
                scores.add(score)

    def warnings(self) -> list[str]:
        """Warns of the names that apply to nothing. Raises for one that is nearly a real name."""
        policy = self._policy
        warnings = []
        for name in sorted({*policy.thresholds, *policy.advisory}):
            seen = name_for(name, self._scores)
            if seen is None:
                self._refuse_misspelt(name)
                warnings.append(f"The policy names {name}, but the results have no such check.")
            if 0 < policy.thresholds.get(name, 0) < 1 and not own_scale_of(name, policy):
                _refuse_unless_on_unit_scale(name, policy.thresholds[name], self._scores.get(seen or name, set()))
        return warnings

    def _refuse_misspelt(self, name: str) -> None:
        if name in BY_NAME or name_for(name, self._policy.custom_scorers):
            return
        spellings = [*self._scores, *BY_NAME, *(scorer.title for scorer in BY_NAME.values())]
        if meant := nearest(name, spellings, _NEARLY_THE_SAME):
            raise AievalError(
                f"The policy names the scorer {name}, which is not known. Did you mean {scorer_name(meant)}?"
            )


def _refuse_unless_on_unit_scale(name: str, threshold: float, scores: set[float]) -> None:
    """On any other scale, a threshold below 1 would pass nearly everything."""
    if any(0 < score < 1 for score in scores) and max(scores) <= 1:
        return
    raise AievalError(
        f"The threshold of {name} is {plain_number(threshold)}, but its scores do not show a scale of 0-1. On 0-5, "
        f'write {threshold * 5:g}. Or state its scale in aieval-meta.toml: [scorers.{name}] with scale = "0-1".'
    )
