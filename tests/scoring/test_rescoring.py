"""--rescore: what has changed is judged again, and the rest keeps its verdict."""

import json

import pytest
import shapes
from against_definition import checks, said
from builders import (
    ACTIONS,
    ERRORED,
    FAILING,
    PASSING,
    RESPONSE,
    SUITE,
    TOPIC,
    case,
    comparison,
    expect,
    row,
    suite,
    write,
)
from shapes import Asked, Sample

import aieval_meta

HANDOFF = "agent_handoff_match"
DID = {"topic": "Bookings", "actionsSequence": "['Find', 'Book']", "outcome": "3"}
TOPIC_PATH, REPLY_PATH = "$.generatedData.topic", "$.generatedData.outcome"
DROPPED = ("skipped", "The definition expects nothing here.")
NOT_RECORDED = ("error", "The run did not record what the agent did, or the expected value cannot be read.")
MAY_BE_UNCHANGED = (
    "fail",
    "The platform failed it. It would pass by the recorded values, but the run does not show that the definition has "
    "changed here. Run the test again.",
)
WENT = ("pass", "It went to Bookings. (Rescored.)")
RAN = ("pass", "Every expected action ran. (Rescored.)")


@pytest.mark.parametrize(
    ("expectation", "recorded", "outcome"),
    [
        (expect(TOPIC, "Bookings"), PASSING, ("pass", "It went to Bookings.")),
        (expect(TOPIC, "Returns"), FAILING, ("fail", "It went to Bookings, not Returns.")),
        (expect(TOPIC, "Bookings"), FAILING, WENT),
        (expect(TOPIC, "Bookings_16jAB0000001CdE"), FAILING, WENT),
        (expect(TOPIC, "Hours"), PASSING, ("fail", "It went to Bookings, not Hours. (Rescored.)")),
        (expect(TOPIC, "Returns"), ERRORED, ("fail", "It went to Bookings, not Returns. (Rescored.)")),
        (expect(TOPIC, "Bookings"), row(TOPIC, 0, "FAILURE", "", "Bookings"), WENT),
        (expect(TOPIC, "Bookings"), row(TOPIC, 0, "FAILURE"), MAY_BE_UNCHANGED),
        (expect(TOPIC, "Bookings"), row(TOPIC, 1, "PASS"), WENT),
        (expect(TOPIC, "Hours"), row(TOPIC, 0, "FAILURE"), ("fail", "It went to Bookings, not Hours. (Rescored.)")),
        (expect(HANDOFF, "Desk"), row(HANDOFF, 0, "FAILURE", "Shop", "Desk"), ("pass", "It went to Desk. (Rescored.)")),
        (expect(HANDOFF, "Desk"), row(HANDOFF, 0, "FAILURE", "Shop"), NOT_RECORDED),
        (expect(ACTIONS, "['Find']"), row(ACTIONS, 0, "FAILURE", "['Pay']"), RAN),
        (expect(ACTIONS, "['Find_179AB0000001CdE']"), row(ACTIONS, 0, "FAILURE", "['Pay']"), RAN),
        (expect(ACTIONS, "['Find']"), row(ACTIONS, 0, "FAILURE", "", "['Find']"), MAY_BE_UNCHANGED),
        (expect(ACTIONS, "['Pay']"), row(ACTIONS, 1, "PASS", "['Find']"), ("fail", "Did not run: Pay. (Rescored.)")),
    ],
)
def test_names(expectation, recorded, outcome):
    assert said(checks([expectation], [recorded], DID)) == [outcome]


def test_a_rescored_check_shows_the_new_values_and_not_the_old_reasoning():
    rows = [FAILING | {"metricExplainability": "Wrong topic."}, row(ACTIONS, 1, "PASS", "['Find']", "['Old']")]
    topic, actions = checks([expect(TOPIC, "Bookings"), expect(ACTIONS, "['Pay']")], rows, DID)
    assert (topic.expected, topic.score, topic.scale, topic.reasoning) == ("Bookings", 1, "0 or 1", None)
    assert (actions.expected, actions.actual, actions.score) == ("['Pay']", "['Find', 'Book']", 0)


@pytest.mark.parametrize(
    ("expected", "mode", "outcome"),
    [
        ("['Book', 'Find']", "contains", RAN),
        ("['Book', 'Find']", "ordered", ("fail", "The expected actions did not run in that order. (Rescored.)")),
        ("['Find']", "exact", ("fail", "Ran but not expected: Book. (Rescored.)")),
    ],
)
def test_the_action_match_holds_for_a_new_list(expected, mode, outcome):
    assert said(checks([expect(ACTIONS, expected)], [], DID, action_match=mode)) == [outcome]


def test_the_calls_say_which_actions_ran_where_nothing_else_does():
    calls = {"invokedActions": json.dumps([[{"function": {"name": "Find"}}]])}
    assert said(checks([expect(ACTIONS, "['Find']")], [], calls)) == [RAN]
    [unknown] = checks([expect(ACTIONS, "['Find']")], [])
    assert (unknown.verdict, unknown.reason, unknown.score) == (*NOT_RECORDED, None)


@pytest.mark.parametrize(("shape", "verdict"), [(shapes.download_csv, "fail"), (shapes.sf_json, "pass")])
def test_a_new_empty_list_is_judged_as_that_runner_would(shape, verdict):
    ran = Sample(1, "Hi", (Asked(ACTIONS, ("Find",)),), actions=("Find",))
    definition = shapes.xml_definition([ran._replace(checks=(Asked(ACTIONS, ()),))])
    [case] = aieval_meta.score(shape([ran]), definition=definition, rescore=True).cases()
    assert [check.verdict for check in case.checks] == [verdict]


@pytest.mark.parametrize(
    ("recorded", "outcome"),
    [
        (FAILING, DROPPED),
        (row("coherence", 1, "FAILURE"), DROPPED),
        (row(ACTIONS, 0, "FAILURE", "['Pay']", "['Find']"), DROPPED),
        (row(ACTIONS, 1, "PASS", "[]", "['Find']"), DROPPED),
        (row(ACTIONS, 0, "FAILURE", "[]", "['Find']"), ("fail", "Ran but not expected: Find.")),
        (row(ACTIONS, 0, "FAILURE", "", "['Find']"), ("fail", "Nothing was expected, and the platform failed that.")),
    ],
)
def test_a_check_that_is_no_longer_declared(recorded, outcome):
    assert said(checks([], [recorded])) == [outcome]


@pytest.mark.parametrize(
    ("kind", "actual", "expected", "recorded", "outcome"),
    [
        ("string", TOPIC_PATH, "Bookings", "Bookings", MAY_BE_UNCHANGED),
        ("string", TOPIC_PATH, "Bookings", " Bookings ", MAY_BE_UNCHANGED),
        ("string", TOPIC_PATH, "Bookings", None, MAY_BE_UNCHANGED),
        ("string", TOPIC_PATH, TOPIC_PATH, "Returns", MAY_BE_UNCHANGED),
        ("numeric", REPLY_PATH, "3", "3.0", MAY_BE_UNCHANGED),
        ("numeric", REPLY_PATH, "3", "4", ("pass", '"3" equals "3" holds. (Rescored.)')),
        ("numeric", REPLY_PATH, "3", "three", ("pass", '"3" equals "3" holds. (Rescored.)')),
        ("string", REPLY_PATH, "3", "3.0", ("pass", '"3" equals "3" holds. (Rescored.)')),
        ("string", REPLY_PATH, "4", "4", ("fail", '"3" equals "4" does not hold. (Rescored.)')),
        ("numeric", TOPIC_PATH, "3", "4", ("error", '"Bookings" is not a number.')),
        (
            *("numeric", TOPIC_PATH, "3", "3"),
            ("fail", 'The platform failed it, and it cannot be rescored. "Bookings" is not a number.'),
        ),
    ],
)
def test_a_failed_comparison_stays_failed_unless_it_has_changed(kind, actual, expected, recorded, outcome):
    failed = row(f"{kind}_comparison", 0, "FAILURE", recorded)
    assert said(checks([comparison(kind, "equals", actual, expected)], [failed], DID)) == [outcome]


def test_a_comparison_that_cannot_be_worked_out_keeps_the_recorded_values():
    passed = row("string_comparison", 1, "PASS", "a", "b")
    [check] = checks([comparison("string", "equals", TOPIC_PATH, "a")], [passed])
    assert (check.verdict, check.expected, check.actual) == ("error", "a", "b")
    assert check.reason.endswith("have changed since. Score without --rescore, or run the test again.")


@pytest.mark.parametrize("saved_as", [None, "saved.xml", "saved.csv"])
@pytest.mark.parametrize(
    ("reference", "verdict", "reason"),
    [
        ("{gs.response.planner_response.lastExecution.topic}", "pass", '"Bookings" equals "Bookings" holds.'),
        ("{gs.response.planner_response.lastExecution.userUtterance}", "fail", '"Hi" equals "Bookings" does not hold.'),
        ("{gs.response.planner_response}", "error", "The run recorded no text or number at {gs.response.planner_"),
        ("{sm.response}", "error", "The run recorded no text or number at {sm.response}. The platform passed it"),
    ],
)
def test_a_reference_of_run_eval_is_read_from_the_outputs_of_its_steps(reference, verdict, reason, saved_as):
    results = shapes.run_eval_json([Sample(1, "Hi", (Asked(shapes.COMPARISON, "Bookings"),))])
    if saved_as:
        results = shapes.saved(results, saved_as)
    definition = write(SUITE, suite(case(comparison("string", "equals", reference, "Bookings"), utterance="Hi")))
    [check] = aieval_meta.score(results, definition=definition, rescore=True).runs[0].cases[0].checks
    assert check.verdict == verdict
    assert check.reason.startswith(reason)


def test_a_judged_check_keeps_its_score_until_its_text_changes():
    rated = row(RESPONSE, 5, "PASS", "Greets", metricExplainability="It does.")
    [same] = checks([expect(RESPONSE, "Greets")], [rated])
    assert (same.verdict, same.score, same.reasoning) == ("pass", 5, "It does.")
    [changed] = checks([expect(RESPONSE, "Says when")], [rated])
    assert (changed.verdict, changed.expected, changed.score, changed.reasoning) == ("error", "Says when", None, None)
    assert changed.reason == "The expected text has changed since the run. Run the test again, or add --judge."


@pytest.mark.parametrize(
    ("scorer", "advice"),
    [
        ("coherence", "Run the test again, or add --judge."),
        ("output_latency_milliseconds", "Run the test again."),
        ("Brand_Voice", "Run the test again."),
    ],
)
def test_a_new_judged_check_is_an_error(scorer, advice):
    assert said(checks([expect(scorer)], [])) == [("error", f"This check is new since the run. {advice}")]
