"""Comparisons, worked out from the recorded generatedData."""

import json

import pytest
from against_definition import checks, said
from builders import comparison, expect, tags

CALLS = [[
    {"function": {"name": "Find", "input": {"code": "007", "days": 2}}},
    {"function": {"name": "Book", "input": {"code": "007", "days": 3, "paid": True}}},
]]  # fmt: skip
GENERATED = {"topic": "Bookings", "actionsSequence": "['Find', 'Book']", "invokedActions": json.dumps(CALLS)}
TOPIC, INVOKED = "$.generatedData.topic", "$.generatedData.invokedActions"
DAYS, CODES, NOTHING = f"{INVOKED}..days", f"{INVOKED}..code", f"{INVOKED}..size"
BOOK = f"{INVOKED}[*][*].function[?(@.name == 'Book')]"
EACH = " The path matches 2 values, and each must hold."


def compared(kind, operator, actual, expected, generated=GENERATED):
    [check] = checks([comparison(kind, operator, actual, expected)], [], generated)
    return check.verdict, check.reason.removesuffix(" (Rescored.)")


@pytest.mark.parametrize(
    ("given", "verdict", "reason"),
    [
        (("string", " equals ", TOPIC, "Bookings"), "pass", '"Bookings" equals "Bookings" holds.'),
        (("string", "contains", TOPIC, "ok"), "pass", '"Bookings" contains "ok" holds.'),
        (("string", "equals", TOPIC, ""), "fail", '"Bookings" equals "" does not hold.'),
        (("string", "equals", CODES, "7"), "fail", f'"007" equals "7" does not hold.{EACH}'),
        (("numeric", "equals", CODES, "7"), "pass", f'"007" equals "7" holds.{EACH}'),
        (("numeric", "less_than", DAYS, "10"), "pass", f'"2" less_than "10" holds.{EACH}'),
        (("numeric", "less_than", DAYS, "3"), "fail", f'"3" less_than "3" does not hold.{EACH}'),
        (("numeric", "equals", TOPIC, "1"), "error", '"Bookings" is not a number.'),
        (("numeric", "equals", DAYS, "two"), "error", '"two" is not a number.'),
        (("string", "equals", "007", CODES), "pass", '"007" equals "007" holds.'),
        (
            ("string", "equals", "2", DAYS),
            "error",
            "The expected path matches 2 different values, and must match one.",
        ),
        (("string", "equals", NOTHING, "L"), "fail", f"The path {NOTHING} matches nothing."),
        (("string", "equals", TOPIC, NOTHING), "fail", f"The path {NOTHING} matches nothing."),
        (("string", "equals", f"{TOPIC}.name", "L"), "fail", f"The path {TOPIC}.name matches nothing."),
        (("string", "equals", "$.topic", "L"), "fail", "The path $.topic matches nothing."),
        (("string", "equals", f"{BOOK}.input.paid", "true"), "pass", '"true" equals "true" holds.'),
        (("string", "equals", f"{INVOKED}[*][?(@.function.name == 'Book')].function.input[?(@.days == 3)].code", "007"),
         "pass", '"007" equals "007" holds.'),
        (("string", "equals", f"{INVOKED}[*][?(@.function.input[?(@ == 9)])].function.name", "Book"), "fail", None),
        (
            ("string", "equals", "$.generatedData.sessionId", "x"),
            "error",
            "The run did not record generatedData.sessionId.",
        ),
        (
            ("string", "equals", " {sm.response} ", "x"),
            "error",
            "Only `sf agent test run-eval` can resolve {sm.response}.",
        ),
        (
            ("string", "equals", f"{TOPIC}.length()", "8"),
            "error",
            f"The path {TOPIC}.length() is not in the JSONPath dialect that this product evaluates.",
        ),
    ],
)  # fmt: skip
def test_verdict_and_reason(given, verdict, reason):
    assert compared(*given) == (verdict, reason or f"The path {given[2]} matches nothing.")


@pytest.mark.parametrize(
    "values",
    [
        {"actual": "a", "expected": "a"},
        {"operator": "equals", "expected": "a"},
        {"operator": "equals", "actual": "a"},
        {"operator": "less_than", "actual": "a", "expected": "b"},
    ],
)
def test_an_incomplete_comparison_is_an_error(values):
    parameters = "".join(f"<parameter>{tags(name=name, value=value)}</parameter>" for name, value in values.items())
    assert said(checks([expect("string_comparison", more=parameters)], [])) == [
        ("error", "The comparison lacks a parameter, or its operator is not known. Run `validate` on it.")
    ]


@pytest.mark.parametrize(
    ("generated", "verdict", "reason"),
    [
        ({"actionsSequence": "[]", "invokedActions": ""}, "fail", f"The path {DAYS} matches nothing."),
        ({"actionsSequence": "['Find']"}, "error", "The run did not record generatedData.invokedActions."),
        ({"invokedActions": "[[{"}, "error", "The recorded generatedData.invokedActions is not readable JSON."),
    ],
)
def test_no_calls_is_a_failure_only_where_none_ran(generated, verdict, reason):
    assert compared("numeric", "equals", DAYS, "2", generated) == (verdict, reason)


@pytest.mark.parametrize(
    ("actual", "expected", "shown"),
    [(DAYS, "2", ("2, 3", "2")), (NOTHING, "2", (None, "2")), (TOPIC, NOTHING, ("Bookings", None))],
)
def test_the_compared_values_are_shown(actual, expected, shown):
    [check] = checks([comparison("string", "equals", actual, expected)], [], GENERATED)
    assert (check.actual, check.expected) == shown


def test_twenty_values_are_shown():
    calls = [[{"function": {"name": "Find", "input": {"days": 1}}}] * 21]
    [check] = checks([comparison("numeric", "equals", DAYS, DAYS)], [], {"invokedActions": json.dumps(calls)})
    assert check.actual == check.expected == ", ".join("1" * 20) + " and 1 more"
