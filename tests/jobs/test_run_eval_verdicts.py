"""run-eval's topics and actions are judged by their values."""

import pytest
from builders import checks_of, write

TOPIC, ACTIONS = "evaluator.planner_topic_assertion", "evaluator.planner_actions_assertion"


def calls(*names):
    return [[{"function": {"name": name}} for name in names]]


def results(kind, expected, actual, passed, **state):
    evaluation = {"type": kind, "id": "check", "score": int(passed), "is_pass": passed}
    evaluation |= {"expected_value": expected, "actual_value": actual}
    response = {"planner_response": {"lastExecution": {"userUtterance": "Hi"} | state}}
    test = {"id": "t", "outputs": [{"type": "agent.get_state", "response": response}]}
    return write("run.json", {"results": [test | {"evaluation_results": [evaluation]}]})


@pytest.mark.parametrize("saved", ["saved.xml", "saved/", "saved.csv", "saved.xlsx"])
@pytest.mark.parametrize(
    ("kind", "expected", "actual", "passed", "verdict"),
    [
        (TOPIC, "FAQ", "GeneralFAQ", True, "fail"),
        (TOPIC, "__human__", "human", False, "pass"),
        (TOPIC, "human", "human__", True, "pass"),
        (TOPIC, "human", "human_help", True, "fail"),
        (TOPIC, "FAQ", None, True, "error"),
        (ACTIONS, ["Find"], calls("Greet", "Find"), False, "pass"),
        (ACTIONS, ["Find"], calls("EmployeeCopilot__Find"), False, "pass"),
        (ACTIONS, ["Find", "Pay"], calls("Find"), False, "fail"),
        (ACTIONS, ["Find"], [], True, "fail"),
        (ACTIONS, ["Find"], [[{"function": {}}]], True, "error"),
    ],
)
def test_the_values_decide_also_in_a_saved_run(report, kind, expected, actual, passed, verdict, saved):
    exits = {"pass": 0, "fail": 1, "error": 3}[verdict]
    for arguments in ([results(kind, expected, actual, passed), "-o", saved], [saved]):
        (check,) = checks_of(report("score", *arguments, exits=exits))
        assert (check["verdict"], check["platform_verdict"]) == (verdict, "pass" if passed else "fail")


@pytest.mark.parametrize(
    ("kind", "expected", "actual"),
    [(TOPIC, "FAQ", "{gs.response.topic}"), (ACTIONS, ["Find"], "[object Object]"), (ACTIONS, ["Find"], None)],
)
def test_the_recorded_state_stands_in_for_an_unreadable_value(cli, kind, expected, actual):
    cli("score", results(kind, expected, actual, False, topic="FAQ", invokedActions=calls("Find")))


def test_a_stricter_action_match_still_applies(cli):
    file = results(ACTIONS, ["Find", "Pay"], calls("Pay", "Find"), False)
    cli("score", file)
    cli("score", file, "--action-match", "ordered", exits=1)
