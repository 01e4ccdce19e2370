"""Which check of a case is which check of the same case elsewhere."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from aieval_meta.matching.keys import declared_value, expected_text
from aieval_meta.matching.matches import Group, Matches, split
from aieval_meta.model.comparisons import is_run_eval_reference
from aieval_meta.model.definition import Expectation
from aieval_meta.model.results import Row
from aieval_meta.model.scorers import scorer_name


class CheckKey(NamedTuple):
    scorer: str
    label: str | None
    expected: str | None


def key_of_expectation(expectation: Expectation) -> CheckKey:
    return CheckKey(
        scorer=scorer_name(expectation.scorer), label=expectation.label, expected=declared_value(expectation)
    )


def key_of_row(row: Row) -> CheckKey:
    return CheckKey(scorer=row.scorer, label=row.metric_label, expected=row.expected_value)


def same_expected(expectation: Expectation, recorded: str | None) -> bool:
    scorer = expectation.scorer
    declared = declared_value(expectation)
    return declared == recorded or expected_text(scorer, declared) == expected_text(scorer, recorded)


def declared_literal(expectation: Expectation) -> str | None:
    """Return the topic, list, text or literal that is expected.

    None for a reference, and where the scorer takes no value.
    """
    if expectation.has_value:
        return expectation.value
    expected = expectation.parameter("expected")
    if expected is None or expected.is_reference or is_run_eval_reference(expected.value):
        return None
    return expected.value


def is_stale(expectation: Expectation, row: Row) -> bool:
    """Return True if the row lacks a score for the expectation as it is now."""
    if row.judgement:
        return not same_expected(expectation, row.judgement.expected_value)
    if row.added_by:
        return True
    return expectation.has_value and not same_expected(expectation, row.expected_value)


def match_checks(left: Sequence[CheckKey], right: Sequence[CheckKey]) -> Matches:
    """Match checks by scorer. Several of one scorer go by their label, and then by what they expect."""
    matches = Matches()
    everything = Group(list(range(len(left))), list(range(len(right))))
    for group in split(everything, lambda index: left[index].scorer, lambda index: right[index].scorer):
        if group.is_pair:
            matches.take(group)
            continue
        for key_of in (_label_and_expected, _label, _expected):
            rest = matches.rest(group)
            left_keys = {index: key_of(left[index]) for index in rest.left}
            right_keys = {index: key_of(right[index]) for index in rest.right}
            for alike in split(rest, left_keys.get, right_keys.get):
                if alike.is_even:
                    matches.take(alike)
        matches.take(matches.rest(group))
    return matches


def _label_and_expected(key: CheckKey) -> Hashable:
    return key.label, _expected(key)


def _label(key: CheckKey) -> Hashable | None:
    return key.label


def _expected(key: CheckKey) -> Hashable:
    return expected_text(key.scorer, key.expected)
