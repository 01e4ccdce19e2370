"""Checks a team's policy, so that a slip in it cannot loosen the gate."""

import math
from collections.abc import Iterable
from typing import get_args

from aieval_meta.model.scorers import BY_NAME, LATENCY, scorer_name
from aieval_meta.model.verdicts import ActionMatch, Policy, ScaleOption
from aieval_meta.support.errors import AievalError
from aieval_meta.support.words import listed, nearest, plain_number


def make_policy(
    scale: ScaleOption,
    thresholds: Iterable[tuple[str, float]],
    min_pass_rate: float,
    action_match: ActionMatch,
    advisory: Iterable[str],
    rescore: bool,
) -> Policy:
    for option, value, allowed in (("scale", scale, ScaleOption), ("action match", action_match, ActionMatch)):
        if value not in get_args(allowed):
            raise AievalError(f"The {option} cannot be {value}. Use one of: {listed(get_args(allowed))}.")
    if 0 < min_pass_rate < 1:
        raise AievalError(f"The minimum pass rate is in percent. For {min_pass_rate:g}, write {min_pass_rate * 100:g}.")
    if not 0 <= min_pass_rate <= 100:
        raise AievalError(f"The minimum pass rate is {min_pass_rate:g}. Give a percentage from 0 to 100.")
    by_scorer = {scorer_name(name): float(threshold) for name, threshold in thresholds}
    for name, threshold in by_scorer.items():
        check_threshold(name, threshold)
    return Policy(scale, by_scorer, min_pass_rate, action_match, frozenset(map(scorer_name, advisory)), rescore)


def check_threshold(name: str, threshold: float) -> None:
    scorer = BY_NAME.get(name)
    given = f"The threshold of {name} is {plain_number(threshold)}"
    if scorer and scorer.threshold is None and name != LATENCY:
        raise AievalError(f"{name} takes no threshold. It passes on {scorer.passes}.")
    if not math.isfinite(threshold) or threshold < 0:
        raise AievalError(f"{given}. Give a number that is not negative.")
    if 0 < threshold < 1 and name == LATENCY:
        raise AievalError(f"{given}, but a budget is in milliseconds. Write {threshold * 1000:g}.")
    if 0 < threshold < 1:
        raise AievalError(f"{given}, but thresholds are given on 0-5, even for a run on 0-1. Write {threshold * 5:g}.")
    if scorer and name != LATENCY and threshold > 5:
        raise AievalError(f"{given}, and its scale ends at 5.")


def unused_names(policy: Policy, scorers: set[str]) -> list[str]:
    """Warnings for the names that apply to nothing. One that is nearly a real name is refused as a slip."""
    warnings = []
    for name in sorted({*policy.thresholds, *policy.advisory} - scorers):
        spellings = [*scorers, *BY_NAME, *(scorer.title for scorer in BY_NAME.values())]
        if name not in BY_NAME and (meant := nearest(name, spellings, 0.8)):
            raise AievalError(
                f"The policy names the scorer {name}, which is not known. Did you mean {scorer_name(meant)}?"
            )
        warnings.append(f"The policy names {name}, but the results have no such check.")
    return warnings
