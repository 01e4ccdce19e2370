"""With a definition, a pass counts only if it was earned against what the definition expects."""

import json

import pytest
from builders import (
    ACTIONS,
    FAILING,
    PASSING,
    RESPONSE,
    SUITE,
    TOPIC,
    case,
    comparison,
    expect,
    result,
    row,
    run,
    suite,
    write,
)

import aieval_meta

RAN = row(ACTIONS, 1, "PASS", "['A', 'B']", "['A', 'B']")
CALLS = [[{"function": {"name": "Refund", "output": {"amount": 5, "fee": 9}}}]]
DATA = {"topic": "Bookings", "outcome": "It is free.", "invokedActions": json.dumps(CALLS)}
OUTPUT = "$.generatedData.invokedActions[*][*].function.output"


def score(cases, results, **options):
    results = write("run.json", run(*results))
    return aieval_meta.score(results, definition=write(SUITE, suite(*cases)), **options)


def check(declared, recorded, data=None, **options):
    card = score([case(declared)], [result(recorded, generatedData=data or {})], **options)
    [only] = card.runs[0].cases[0].checks
    return only


@pytest.mark.parametrize(
    ("declared", "recorded"),
    [
        (expect(TOPIC, "Hours"), PASSING),
        (expect(TOPIC, "Hours"), row(TOPIC, None, None, "Bookings", "Bookings")),
        (expect(TOPIC, "Bookings"), row(TOPIC, 1, "PASS", None, "Bookings")),
        (expect(ACTIONS, "['A']"), RAN),
        (expect(ACTIONS, "['A', 'B', 'C']"), RAN),
        (expect(ACTIONS, "['A']"), row(ACTIONS, 1, "PASS", "[]", "['A']")),
        (expect(RESPONSE, "Says no"), row(RESPONSE, 5, "PASS", "Says yes")),
        (
            comparison("string", "contains", "$.generatedData.outcome", "paid"),
            row("string_comparison", 1, "PASS", "free"),
        ),
        (comparison("numeric", "less_than", f"{OUTPUT}.amount", "8"), row("numeric_comparison", 1, "PASS", "7", "5")),
    ],
)
def test_a_pass_against_another_expectation_is_an_error(declared, recorded):
    found = check(declared, recorded)
    assert (found.verdict, "--rescore" in found.reason) == ("error", True)


@pytest.mark.parametrize(
    ("declared", "recorded"),
    [
        (expect(TOPIC, " Bookings_16jAB0000001CdE "), PASSING),
        (expect(TOPIC, "Bookings"), row(TOPIC, 1, "PASS")),
        (expect(ACTIONS, '["B","A"]'), RAN),
        (expect(RESPONSE, 'Says\n  "yes"'), row(RESPONSE, 5, "PASS", "Says 'yes'")),
        (expect(RESPONSE, "Says yes"), row(RESPONSE, 5, "PASS")),
        (comparison("numeric", "less_than", f"{OUTPUT}.amount", "7"), row("numeric_comparison", 1, "PASS", "7.0", "5")),
        (
            comparison("numeric", "less_than", f"{OUTPUT}.amount", f"{OUTPUT}.fee"),
            row("numeric_comparison", 1, "PASS", "9", "5"),
        ),
        (comparison("string", "equals", f"{OUTPUT}.name", "A"), row("string_comparison", 1, "PASS", "A", "[A]")),
    ],
)
def test_another_spelling_or_an_unrecorded_value_is_no_change(declared, recorded):
    assert check(declared, recorded).verdict == "pass"


def test_the_order_of_actions_is_a_change_where_it_counts():
    assert check(expect(ACTIONS, "['B', 'A']"), RAN, action_match="ordered").verdict == "error"


def test_an_unrecorded_expectation_is_told_by_what_the_agent_did():
    assert check(expect(TOPIC, "Hours"), row(TOPIC, 1, "PASS"), DATA).verdict == "error"
    assert check(expect(TOPIC, "Bookings"), row(TOPIC, 1, "PASS"), DATA).verdict == "pass"


@pytest.mark.parametrize(
    ("operator", "field", "data", "actual", "verdict"),
    [
        ("less_than", "amount", DATA, "5", "pass"),
        ("greater_than", "amount", DATA, "5", "error"),
        ("greater_than", "amount", None, "5", "error"),
        ("less_than", "fee", DATA, "5.0", "error"),
        ("less_than", "gone", DATA, "5", "error"),
        ("less_than", "fee", DATA, None, "error"),
        ("less_than", "fee", None, "5", "pass"),
        ("less_than", "fee", DATA, "6", "pass"),  # the platform saw other data than was recorded
        ("less_than", "*", DATA, "5", "pass"),  # one of several values holds
    ],
)
def test_a_changed_operator_or_path_is_an_error_where_the_run_shows_it(operator, field, data, actual, verdict):
    declared = comparison("numeric", operator, f"{OUTPUT}.{field}", "7")
    assert check(declared, row("numeric_comparison", 1, "PASS", "7", actual), data).verdict == verdict


def test_comparisons_that_cannot_be_told_apart_may_come_in_any_order():
    declared = [comparison("numeric", each, f"{OUTPUT}.amount", "7") for each in ("less_than", "greater_than")]
    rows = [row("numeric_comparison", 1, "PASS", "7", actual) for actual in ("9", "5")]
    assert score([case(*declared)], [result(*rows)]).gate == "passed"


def test_a_failure_stays_one_and_rescoring_clears_the_error():
    assert check(expect(TOPIC, "Bookings"), FAILING).verdict == "fail"
    assert check(expect(ACTIONS, "['A']"), RAN, rescore=True).verdict == "pass"


@pytest.mark.parametrize("topics", [("Hours", "Prices"), ("Bookings", "Hours")])
def test_like_cases_do_not_hide_a_change(topics):
    card = score([case(expect(TOPIC, topic)) for topic in topics], [result(PASSING), result(PASSING)])
    assert card.gate == "inconclusive"
    assert any("--rescore" in each.reason for scored in card.cases() for each in scored.checks)
