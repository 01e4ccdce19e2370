"""The entries that --update-known adds."""

from datetime import date

from small_runs import case, row, run

from aieval_meta.model.known import KnownFailure
from aieval_meta.model.policy import Policy
from aieval_meta.model.results import ResultInputs
from aieval_meta.model.scorers import TOPIC
from aieval_meta.scoring.cases import score_run
from aieval_meta.scoring.new_failures import new_failures

TODAY = date(2026, 3, 2)


def failing(utterance="Hi"):
    wrong = row("topic_assertion", result="FAILURE", expected="Orders", actual="Other")
    return score_run(run(case(wrong, inputs=ResultInputs(utterance=utterance))), Policy())


def found(scored, *entries):
    return new_failures([scored], [scored], entries, TODAY)


def test_an_entry_names_the_case_the_scorer_and_the_day():
    scored = failing()
    [check] = scored.cases[0].checks
    reason = f"Failing on 2026-03-02. {check.title}: {check.reason}"
    assert found(scored) == ([KnownFailure(reason, "Hi", "Suite", scorers=(TOPIC,))], [])


def test_a_must_pass_case_is_not_added():
    scored = failing()
    assert found(scored._replace(cases=[scored.cases[0]._replace(must_pass=True)])) == ([], [])


def test_an_expired_entry_is_not_renewed():
    expired = KnownFailure("Old", "Hi", "Suite", until=date(2026, 1, 1))
    assert found(failing(), expired) == ([], [])
    assert len(found(failing("Bye"), expired).entries) == 1


def test_a_case_without_an_utterance_is_named_and_not_added():
    warning = (
        "Not added to the known failures, because the results do not tell them from other cases: "
        "Suite case 1. Try again with --definition."
    )
    assert found(failing(None)) == ([], [warning])
