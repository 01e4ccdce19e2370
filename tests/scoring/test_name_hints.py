import pytest
from small_runs import case, check, row, run, scorecard

from aieval_meta.model.scorers import ACTIONS, TOPIC
from aieval_meta.scoring.recurring import recurring_failures

ID = "The names differ only by what looks like an id."


@pytest.mark.parametrize(
    ("actual", "hint"),
    [
        ("human", "An escalation is reported as the topic human: expect human"),
        ("__human__", "An escalation is reported as the topic __human__"),
        ("agent_router", "agent_router looks like the agent's router"),
        ("Topic_Selector", "Topic_Selector looks like the agent's router"),
        ("subagent_selector_16jxx0000004CH6", "subagent_selector_16jxx0000004CH6 looks like"),
        ("Orders_16jxx0000004CH6AAM", ID),
        ("p_16jxx0000004CH6_Orders", ID),
    ],
)
def test_a_topic_failure_is_explained(actual, hint):
    failed = row(TOPIC, None, None, "Orders", actual)
    assert check(failed).verdict == "fail"
    assert check(failed).reason.startswith(f"It went to {actual}, not Orders. {hint}")
    assert recurring_failures(scorecard(run(case(failed), case(failed))))[0].advice.startswith(hint)


@pytest.mark.parametrize("actual", ["Human_Resources", "Router_Setup", "Orders_2", "Orders_Internationally"])
def test_another_topic_needs_no_explanation(actual):
    assert check(row(TOPIC, 0, None, "Orders", actual)).reason == f"It went to {actual}, not Orders."


@pytest.mark.parametrize("ran", ["Find_179xx0000004CH6AAM", "Find_172xx0000004CH6"])
def test_an_action_with_an_id_did_run(ran):
    failed = check(row(ACTIONS, 0, None, "['Find', 'Pay']", f"['{ran}', 'Greet']"))
    assert failed.reason == f"Did not run: Pay. It ran {ran}, not Find. {ID}"
    assert (failed.verdict, failed.missing_actions) == ("fail", ("Pay",))
    assert check(row(ACTIONS, 0, None, "['Find']", f"['{ran}']")).reason == f"It ran {ran}, not Find. {ID}"
