"""Tells which values sf replaces before a deploy. What stands there in the file is no fault."""

from aieval_meta.lint.rule import Problem, Suite
from aieval_meta.model.findings import Fault, Place

# These rules look for placeholders themselves, or say something that a replacement does not change.
_ALWAYS_REPORTED = ("unknown-action", "action-of-other-topic", "names-not-checked", "unreadable-project")


def is_about_placeholder(suite: Suite, rule_id: str, problem: Problem, place: Place) -> bool:
    if not suite.replacements or rule_id in _ALWAYS_REPORTED:
        return False
    value = getattr(problem.node, problem.field, None)
    return isinstance(value, str) and (suite.has_placeholder(value) or _is_replaced(suite, place))


def without_replaced_values(suite: Suite, faults: list[Fault]) -> list[Fault]:
    """Of a reader's faults, such as a case number that is no number."""
    return [fault for fault in faults if fault.rule != "invalid-value" or not _is_replaced(suite, fault.place)]


def _is_replaced(suite: Suite, place: Place) -> bool:
    """By the file's own text, because a replacement may take in the tags around a value."""
    if place.cell:
        return False
    end = len(place.source_line)
    if place.end_column is not None and place.end_line == place.line:
        end = place.end_column - 1
    for replacement in suite.replacements:
        for found in replacement.pattern.finditer(place.source_line):
            if found.start() < end and found.end() >= place.column:
                return True
    return False
