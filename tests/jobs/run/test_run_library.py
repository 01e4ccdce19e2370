"""`aieval_meta.run`, with a script in place of sf."""

import pytest
from builders import suite, write
from fake_org import CASE, TESTS, files

import aieval_meta
from aieval_meta.support.progress import listener

pytestmark = pytest.mark.usefixtures("org")


@pytest.fixture(autouse=True)
def no_command_line():
    listener.set(None)


def test_it_returns_the_gate_and_prints_nothing(org, capfd):
    steps = []
    done = aieval_meta.run(target_org="uat", repeat=2, on_step=steps.append)
    assert (done.scorecard.gate, done.suites, done.can_resume) == ("passed", ["Suite"], False)
    assert [step.folder for step in steps] == [None, done.folder, done.folder]
    assert [file.parent for file in files()] == [done.folder] * 2
    org.set(topic="Returns")
    assert aieval_meta.run(TESTS, target_org="uat").scorecard.gate == "failed"
    assert aieval_meta.run(TESTS, target_org="uat", min_pass_rate=0).scorecard.gate == "passed"
    assert tuple(capfd.readouterr()) == ("", "")


def test_a_dry_run_has_no_gate(org):
    done = aieval_meta.run(target_org="uat", dry_run=True)
    assert (done.scorecard, done.folder, org.calls()) == (None, None, ["query"])


def test_a_run_that_did_not_end_is_resumed():
    first = aieval_meta.run(target_org="uat", wait=0)
    assert (first.scorecard.gate, first.can_resume) == ("inconclusive", True)
    again = aieval_meta.run(target_org="uat", resume=True)
    assert (again.scorecard.gate, again.folder) == ("passed", first.folder)


def test_errors_in_the_tests_are_raised_with_their_findings(org):
    write(TESTS, suite(CASE, subjectName=None))
    with pytest.raises(aieval_meta.AievalError, match="Nothing was sent") as raised:
        aieval_meta.run(target_org="uat")
    assert [(each.path, each.severity) for each in raised.value.findings] == [(TESTS, "error")]
    assert org.calls() == []


def test_a_refusal_is_raised_with_the_runs_that_ended(org):
    write(org.home / "Suite.xml", suite(CASE))
    write("force-app/Other.aiEvaluationDefinition-meta.xml", suite(CASE, name="Other"))
    with pytest.raises(aieval_meta.RunRefusedError, match="refused to start Other") as raised:
        aieval_meta.run(target_org="uat", no_deploy=True)
    assert (raised.value.result.scorecard.gate, raised.value.result.can_resume) == ("inconclusive", True)


@pytest.mark.parametrize("wrong", [{"repeat": 0}, {"repeat": 101}, {"wait": -1}, {"target_orgs": "uat"}])
def test_a_wrong_keyword_costs_nothing(org, wrong):
    with pytest.raises((aieval_meta.AievalError, TypeError), match=next(iter(wrong))):
        aieval_meta.run(target_org="uat", **wrong)
    assert org.calls() == []
