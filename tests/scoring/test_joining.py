"""Which declared case and check each result is, and what is said when that cannot be told."""

import pytest
from against_definition import checks, said, score, verdicts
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

CHECK = expect(TOPIC, "Bookings")
DID = {"topic": "Bookings"}
DOUBT = (
    "error",
    "It cannot be told which case of the definition this is: the run records nothing that tells case 1, 2 from the "
    "others like it. Give each its own utterance, and run them again.",
)


def alike(declared, rows, rescore=True):
    """Cases with one utterance, in a run whose numbers say nothing."""
    write(SUITE, suite(*[case(*each) for each in declared]))
    results = [result(*each, generatedData=DID) for each in rows]
    write("run.json", run(*results, status=None, subjectName=None))
    return aieval_meta.score("run.json", definition=SUITE, rescore=rescore)


def test_a_case_without_a_result_follows_the_others():
    card = score([case(CHECK, utterance="Never ran", number=7), case(CHECK, number=8)], [result(PASSING)])
    ran, missing = card.cases()
    assert (ran.verdict, ran.recorded, card.warnings) == ("pass", True, [])
    assert (missing.number, missing.utterance, missing.result.status) == (7, "Never ran", "MISSING")
    assert missing.recorded is False
    assert missing.reason == "The definition declares this case, but the run has no result for it."
    assert (verdicts(card), missing.location.line) == ([["pass"], ["error"]], 3)


@pytest.mark.parametrize("rescore", [False, True])
def test_undeclared_cases_are_scored_as_they_ran(rescore):
    results = [result(FAILING, utterance="One"), result(PASSING), result(PASSING, utterance="Three")]
    card = score([case(CHECK)], results, rescore)
    assert verdicts(card) == [["fail"], ["pass"], ["pass"]]
    assert card.warnings == [f"{SUITE} does not declare 2 cases of the run, scored as it ran: 1, 3."]


def test_changed_expectations_that_failed_are_named_unless_they_are_rescored():
    cases = [case(expect(TOPIC, "Hours"), expect(RESPONSE, "New")), case(expect(TOPIC, "Hours"), utterance="Two")]
    results = [result(FAILING, row(RESPONSE, 1, "FAILURE", "Old")), result(FAILING, utterance="Two")]
    assert score(cases, results).warnings == [
        f"{SUITE} has changed 3 expectations since the run (case 1, 2). --rescore judges them as they are now."
    ]
    assert score(cases, results, rescore=True).warnings == []


@pytest.mark.parametrize(
    ("declared", "recorded"),
    [(CHECK, PASSING), (CHECK, row(TOPIC, 1, "PASS")), (expect(TOPIC), PASSING), (expect("coherence"), PASSING)],
)
def test_no_change_is_claimed_without_two_values_that_differ(declared, recorded):
    assert score([case(declared)], [result(recorded)]).warnings == []


def test_an_empty_expectation_needs_no_result():
    assert verdicts(score([case(CHECK, expect(RESPONSE))], [result(PASSING)])) == [["pass"]]


@pytest.mark.parametrize("bad", [{"score": 1, "result": "FAILURE"}, {"status": "ERROR"}])
def test_of_rows_that_cannot_be_told_apart_a_passed_one_drops_out(bad):
    good = row(RESPONSE, 5, "PASS", "Greets")
    first, second = checks([expect(RESPONSE, "Greets")], [good, good | bad])
    assert first.verdict == "skipped"
    assert second.verdict in ("fail", "error")


def test_of_expectations_that_cannot_be_told_apart_the_empty_one_goes_without_a_row():
    [check] = checks([expect(TOPIC), expect(TOPIC, "Hours")], [PASSING])
    assert check.reason == "It went to Bookings, not Hours. (Rescored.)"


def test_alike_cases_that_expect_the_same_are_rescored():
    card = alike([[CHECK], [CHECK, expect(RESPONSE)]], [[FAILING], [FAILING]])
    assert (verdicts(card), card.warnings) == ([["pass"], ["pass"]], [])
    assert [(each.declared, each.location.line) for each in card.cases()] == [(None, 3), (None, 3)]


def test_alike_cases_that_expect_different_things_are_not_guessed():
    declared, rows = [[CHECK], [expect(TOPIC, "Hours")]], [[FAILING], [FAILING]]
    assert [said(each.checks) for each in alike(declared, rows).cases()] == [[DOUBT], [DOUBT]]
    as_they_ran = alike(declared, rows, rescore=False)
    assert (verdicts(as_they_ran), as_they_ran.warnings) == ([["fail"], ["fail"]], [])


@pytest.mark.parametrize("rescore", [False, True])
def test_a_check_that_only_one_of_them_declares_is_in_doubt(rescore):
    card = alike([[CHECK], [CHECK, expect("coherence")]], [[PASSING], [PASSING]], rescore)
    assert [said(each.checks) for each in card.cases()] == [[("pass", "It went to Bookings."), DOUBT]] * 2


@pytest.mark.parametrize(
    ("one", "other", "verdict"),
    [
        (expect(ACTIONS, "['Find']"), expect(ACTIONS, '["Find"]'), "pass"),
        (comparison("string", "equals", "a", "a"), comparison("string", "equals", "a", "a"), "pass"),
        (comparison("string", "equals", "a", "a"), comparison("string", "contains", "a", "a"), "error"),
        (
            comparison("string", "contains", "$.generatedData.topic", "o"),
            comparison("string", "contains", "$.generatedData.topic", "o").replace("true", "false"),
            "error",
        ),
    ],
)
def test_what_counts_as_expecting_the_same(one, other, verdict):
    recorded = row("string_comparison", 1, "PASS")
    if ACTIONS in one:
        recorded = row(ACTIONS, 1, "PASS", "['Find']", "['Find']")
    assert verdicts(alike([[one], [other]], [[recorded], [recorded]])) == [[verdict], [verdict]]


def test_too_few_alike_results_leave_a_case_missing():
    card = alike([[CHECK]] * 3, [[PASSING]] * 2)
    assert [(each.number, each.verdict) for each in card.cases()] == [(1, "pass"), (2, "pass"), (3, "error")]


@pytest.mark.parametrize(
    ("declared", "rows", "wanted"),
    [
        ([CHECK], [PASSING], ["pass"]),
        ([expect(ACTIONS, "['Find']")], [row(ACTIONS, 1, "PASS", "['Find']")], ["pass"]),
        ([CHECK], [FAILING], ["error"]),
        ([CHECK], [row("coherence", 4, "PASS")], ["skipped", "error"]),
        ([CHECK], [PASSING, row("coherence", 1, "FAILURE")], ["pass", "error"]),
        ([CHECK], [PASSING, row(RESPONSE, 5, "PASS", "Greets")], ["pass", "error"]),
    ],
)
def test_with_too_many_alike_results_only_unchanged_checks_are_certain(declared, rows, wanted):
    card = alike([declared] * 2, [rows] * 3)
    assert verdicts(card) == [wanted] * 3
    assert card.warnings == [f"{SUITE} does not declare 1 case of the run, scored as it ran: 3."]


def test_the_number_decides_where_the_run_takes_it_from_the_definition():
    results = [result(FAILING, generatedData=DID, testNumber=number) for number in (2, 1)]
    card = score([case(CHECK, number=1), case(expect(TOPIC, "Hours"), number=2)], results, rescore=True)
    assert {each.number: each.verdict for each in card.cases()} == {1: "pass", 2: "fail"}
