"""Verdicts that follow from an expected and an actual value: topics, handoffs and actions."""

from aieval_meta.model.actions import action_names, same_name
from aieval_meta.model.verdicts import ActionMatch, Check, Verdict
from aieval_meta.support.words import listed

Outcome = tuple[Verdict, str]


def match_name(check: Check) -> Outcome | None:
    """None when a value is missing."""
    expected, actual = (check.expected or "").strip(), (check.actual or "").strip()
    if not (expected and actual):
        return None
    return (
        ("pass", f"It went to {actual}.")
        if same_name(expected, actual)
        else ("fail", f"It went to {actual}, not {expected}.")
    )


def match_actions(check: Check, mode: ActionMatch) -> Outcome | None:
    """None when a list is missing or cannot be read. Also notes on the check which actions did not run."""
    expected, ran = action_names(check.expected), action_names(check.actual)
    if expected == () and mode != "exact":
        check.vacuous = True
        return "pass", "Vacuous: an expected [] passes whatever runs."
    if expected is None or ran is None:
        return None
    check.missing_actions = tuple(
        name for name in dict.fromkeys(expected) if name not in ran and not any(same_name(name, each) for each in ran)
    )
    if check.missing_actions:
        return "fail", f"Did not run: {listed(check.missing_actions, 20)}."
    if mode == "contains":
        return "pass", "Every expected action ran."
    remaining = iter(ran)
    if not all(any(same_name(name, each) for each in remaining) for name in expected):
        return "fail", "The expected actions did not run in that order."
    if mode == "ordered":
        return "pass", "The expected actions ran in order."
    if len(ran) > len(expected):
        extra = [each for each in ran if not any(same_name(name, each) for name in expected)]
        return (
            "fail",
            f"Ran but not expected: {listed(extra, 20)}." if extra else "An action ran more often than expected.",
        )
    return "pass", "Exactly the expected actions ran." if expected else "No action ran."
