"""What Agentforce Studio's results hold besides their scores."""

import json

import pytest
from builders import (
    TOPIC,
    case,
    checks_of,
    expect,
    suite,
    verdicts,
    write,
)

RESPONSE = {
    "userInput": "Is the canoe free?",
    "agentResponse": {"metrics": {"durationMs": 4200}},
    "actors": [{"type": "user"}, {"agentApiName": "Trail_Agent"}],
}
SUBAGENT = {"expectedValue": "Bookings", "actualValue": "Bookings"}


def studio_case(response=RESPONSE, **scorers):
    results = [{"scorerName": name, "scorerResponse": json.dumps(each)} for name, each in scorers.items()]
    return {"subjectResponse": json.dumps(response), "testScorerResults": results}


def studio(*cases, status="SUCCESS"):
    return write("studio.json", {"status": status, "testCases": list(cases)})


@pytest.mark.parametrize("name", ["studio.json", "saved.xml", "saved.csv"])
def test_studio_gives_its_agent_and_latency(cli, report, name):
    assert "agent Trail_Agent" in cli("score", studio(studio_case(Topic=SUBAGENT)), "-o", "saved.xml").stdout
    cli("score", "studio.json", "-o", "saved.csv")
    scored = report("score", name, "--threshold", "latency=4000", exits=1)
    assert scored["runs"][0]["agents"] == ["Trail_Agent"]
    assert [check["score"] for check in checks_of(scored)] == [None, 4200]


def test_a_latency_scorer_wins_over_the_duration(report):
    scored = report("score", studio(studio_case(Topic=SUBAGENT, Latency={"latencyMs": 900})))
    assert [check["score"] for check in checks_of(scored)] == [None, 900]


def test_a_duration_is_no_result_and_hides_none(cli):
    cli("score", studio(studio_case()), "--threshold", "latency=9000", exits=3)
    cli("score", studio(studio_case(Topic=SUBAGENT), studio_case({}, Topic=SUBAGENT), status="COMPLETED"))


def test_rescoring_keeps_a_duration_over_its_budget(cli):
    definition = write("Suite.aiEvaluationDefinition-meta.xml", suite(case(expect(TOPIC, "Bookings"))))
    arguments = ["--threshold", "latency=4000", "--definition", definition, "--rescore"]
    cli("score", studio(studio_case(Topic=SUBAGENT)), *arguments, exits=1)


@pytest.mark.parametrize(
    "broken",
    [
        {"FailureMessage": "Timed out"},
        {"status": "Pass", "score": 5, "computeStatus": "COMPLETED", "FailureMessage": "Timed out"},
        {"status": "Fail", "score": 0, "details": {"failureMessage": "Timed out"}},
    ],
)
def test_an_evaluator_that_broke_says_why(report, broken):
    check = checks_of(report("score", studio(studio_case(Coherence=broken)), exits=3))[0]
    assert (check["verdict"], check["error"]) == ("error", "Timed out")


@pytest.mark.parametrize("nothing", [None, "", " "])
def test_an_empty_failure_message_is_none(cli, nothing):
    cli("score", studio(studio_case(Coherence={"score": 5, "FailureMessage": nothing})))


@pytest.mark.parametrize("actual", ["Bookings", ""])
def test_a_blank_expected_subagent_in_a_download(report, actual):
    header = "Utterance,Expected Subagent,Actual Subagent,Subagent Test Result Status,Subagent Test Score"
    write("download.csv", f"{header}\nHello,,{actual},FAILED,0\n")
    assert "its runner fails a blank one" in checks_of(report("score", "download.csv", exits=1))[0]["reason"]
    write("tests.csv", "Utterance,Expected Subagent\nHello,\n")
    assert verdicts(report("score", "download.csv", "--definition", "tests.csv", exits=3)) == ["skipped"]
