"""Checks a team's policy, so that a typing mistake in it cannot loosen the gate."""

import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, get_args

from aieval_meta.model.policy import ActionMatch, PassIf, Policy, ScaleOption, ScoreRange, Selector, name_for
from aieval_meta.model.scorers import BY_NAME, LATENCY, scorer_name
from aieval_meta.model.verdicts import ScoredRun
from aieval_meta.support.errors import AievalError
from aieval_meta.support.words import listed, nearest, plain_number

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


def checked_policy(policy: Policy) -> Policy:
    """The policy with each scorer under its own name. Raises if a value cannot be meant."""
    _check_choice("scale", policy.scale, get_args(ScaleOption))
    _check_choice("action match", policy.action_match, get_args(ActionMatch))
    if policy.pass_if is not None:
        _check_choice("pass-if rule", policy.pass_if, get_args(PassIf))
    rate = policy.min_pass_rate
    if 0 < rate < 1:
        raise AievalError(f"The minimum pass rate is in percent. For {rate:g}, write {rate * 100:g}.")
    if not 0 <= rate <= 100:
        raise AievalError(f"The minimum pass rate is {rate:g}. Give a percentage from 0 to 100.")
    thresholds: dict[str, float] = {}
    for given, threshold in policy.thresholds.items():
        name = scorer_name(given)
        thresholds[name_for(name, thresholds) or name] = float(threshold)
    for name, threshold in thresholds.items():
        check_threshold(name, threshold, _own_scale(name, policy))
    return policy._replace(thresholds=thresholds, advisory=frozenset(map(scorer_name, policy.advisory)))


def pass_rate_hints(policy: Policy) -> list[str]:
    """1 is a valid rate, but other tools mean every case by it."""
    if policy.min_pass_rate == 1:
        return ["The minimum pass rate is in percent, so 1 means 1% of the cases. For all of them, write 100."]
    return []


def parse_selectors(texts: Iterable[str], from_settings: bool = False) -> tuple[Selector, ...]:
    selectors = []
    for text in texts:
        kind, _, value = text.partition("=")
        kind = kind.strip().lower().replace("subagent", "topic")
        if kind not in ("suite", "topic", "utterance") or not value.strip():
            raise AievalError(f"must-pass cannot be {text}. Write suite=NAME, topic=NAME or utterance=TEXT.")
        selectors.append(Selector(kind, value.strip(), from_settings))
    return tuple(selectors)


def _check_choice(option: str, value: str, allowed: tuple[str, ...]) -> None:
    if value not in allowed:
        raise AievalError(f"The {option} cannot be {value}. Use one of: {listed(allowed)}.")


def _own_scale(name: str, policy: Policy) -> ScoreRange | None:
    return policy.custom_scorers.get(name_for(name, policy.custom_scorers) or name)


def check_threshold(name: str, threshold: float, own_scale: ScoreRange | None) -> None:
    scorer = BY_NAME.get(name)
    given = f"The threshold of {name} is {plain_number(threshold)}"
    if scorer and scorer.threshold is None and name != LATENCY:
        raise AievalError(f"{name} takes no threshold. It passes on {scorer.passes}.")
    if not math.isfinite(threshold) or threshold < 0:
        raise AievalError(f"{given}. Give a number that is not negative.")
    if name == LATENCY:
        if 0 < threshold < 1:
            raise AievalError(f"{given}, but a budget is in milliseconds. Write {threshold * 1000:g}.")
    elif scorer:
        if 0 < threshold < 1:
            raise AievalError(
                f"{given}, but thresholds are given on 0-5, even for a run on 0-1. Write {threshold * 5:g}."
            )
        if threshold > 5:
            raise AievalError(f"{given}, and its scale ends at 5.")
    elif own_scale and not own_scale.holds(threshold):
        raise AievalError(f"{given}, which is off its scale of {own_scale}.")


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
            if 0 < policy.thresholds.get(name, 0) < 1 and not _own_scale(name, policy):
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
