"""Scoring the runs of the live runners, and saved preview sessions."""

import json
from pathlib import Path

import pytest
from builders import RESPONSE, SUITE, TOPIC, case, expect, read, suite, write
from live_runs import FIRST, IN_REPAIRS, LAST, comparison, saved_live_run, saved_session

import aieval_meta
from aieval_meta.formats.results.json.live import Adherence, LiveAction, LiveTurn, Rating, live_case, live_result
from aieval_meta.formats.results.json.traces import turn_from_trace
from aieval_meta.judge.answers import JudgeAnswer
from aieval_meta.judge.session import Judge
from aieval_meta.model.definition import Case, Definition, Expectation, Inputs, Turn
from aieval_meta.suites.placeholders.putting_back import with_placeholders

ADHERENCE = "instruction_adherence"
SAYS_READY = Expectation(RESPONSE, "Says that it is ready")
ELSEWHERE = (FIRST, LAST._replace(topic="Returns"))


def verdicts(card):
    return [check.verdict for each in card.cases() for check in each.checks if not check.advisory]


@pytest.mark.parametrize(
    ("expectation", "live", "simulated"),
    [
        (IN_REPAIRS, "pass", "pass"),
        (Expectation(TOPIC, "Greeting"), "fail", "fail"),
        (Expectation("action_sequence_match", "['Get_Status']"), "pass", "pass"),
        (Expectation("action_sequence_match", "['Find_Customer']"), "fail", "fail"),
        (comparison("invokedActions[*][?(@.function.name == 'Get_Status')].function.input.id", "7"), "pass", "pass"),
        (comparison("invokedActions[*][*].function.input.id", "8"), "fail", "fail"),
        (comparison("invokedActions[*][*].function.output.state", "ready"), "pass", "skipped"),
        (comparison("invokedActions..state", "ready"), "pass", "skipped"),
        (comparison("outcome", LAST.reply), "pass", "skipped"),
        (SAYS_READY, "skipped", "skipped"),
        (Expectation("coherence"), "skipped", "skipped"),
    ],
)
def test_a_declared_check_is_judged_from_the_last_turn(expectation, live, simulated):
    assert verdicts(aieval_meta.score(saved_live_run(expectation))) == [live]
    assert verdicts(aieval_meta.score(saved_live_run(expectation, simulated=True))) == [simulated]


def test_the_gate_counts_what_the_runner_cannot_judge():
    card = aieval_meta.score(saved_live_run(IN_REPAIRS, SAYS_READY, simulated=True, response_contains=("ready",)))
    assert verdicts(card) == ["pass", "skipped", "skipped"]
    assert "Skipped: 2 declared checks" in card.reason
    assert aieval_meta.score(saved_live_run(SAYS_READY)).gate == "inconclusive"


@pytest.mark.parametrize(("ratings", "verdict"), [([Rating(SAYS_READY.value, 2, False)], "fail"), ([], "error")])
def test_run_eval_must_rate_the_response(ratings, verdict):
    assert verdicts(aieval_meta.score(saved_live_run(SAYS_READY, runner="run-eval", ratings=ratings))) == [verdict]


@pytest.mark.parametrize("turns", [(turn_from_trace({}, "Hi"), LAST), (FIRST, LAST._replace(error="Down")), (LAST,)])
def test_a_broken_or_missing_turn_is_the_error_of_its_case(turns):
    assert [each.verdict for each in aieval_meta.score(saved_live_run(IN_REPAIRS, turns=turns)).cases()] == ["error"]


@pytest.mark.parametrize(
    ("first", "gate"),
    [(FIRST, "failed"), (FIRST._replace(actions=()), "passed"), (FIRST._replace(actions=None), "inconclusive")],
)
def test_an_action_is_forbidden_in_every_turn(first, gate):
    assert aieval_meta.score(saved_live_run(turns=(first, LAST), forbidden_actions=("Find_Customer",))).gate == gate


def test_adherence_counts_only_where_it_is_declared():
    turns = (FIRST, LAST._replace(adherence=Adherence("LOW", "It was rude.", "Go away.")))
    assert aieval_meta.score(saved_live_run(IN_REPAIRS, turns=turns), outputs=["run.xml"]).gate == "passed"
    assert all(text in read("run.xml") for text in ("LOW", "It was rude.", "Go away.", "It is ready"))
    assert aieval_meta.score(saved_live_run(IN_REPAIRS, Expectation(ADHERENCE), turns=turns)).gate == "failed"
    without = (FIRST, LAST._replace(adherence=None))
    assert aieval_meta.score(saved_live_run(IN_REPAIRS, Expectation(ADHERENCE), turns=without)).gate == "inconclusive"


@pytest.mark.parametrize(("simulated", "verdict"), [(False, "pass"), (True, "skipped")])
def test_the_judge_rates_a_response_only_after_live_actions(monkeypatch, simulated, verdict):
    asked = []

    def answers(_, questions):
        asked.extend(questions)
        return dict.fromkeys(questions, JudgeAnswer(score=5, reason="Good"))

    monkeypatch.setattr(Judge, "_answers", answers)
    write("aieval-meta.toml", '[judge]\nbase-url = "https://judge.example/v1"\nmodel = "m"\n')
    results = saved_live_run(SAYS_READY, simulated=simulated)
    card = aieval_meta.score(results, judge=True, settings="aieval-meta.toml", outputs=["run.xml"])
    assert verdicts(card) == verdicts(aieval_meta.score("run.xml")) == [verdict]
    assert [FIRST.reply in question.data for question in asked] == ([] if simulated else [True])


def test_runs_of_different_runners_are_not_repeats():
    good = saved_live_run(IN_REPAIRS, name="a.json")
    bad = saved_live_run(IN_REPAIRS, turns=ELSEWHERE, runner="run-eval", name="b.json")
    assert aieval_meta.score([good, bad], pass_if="any").gate == "failed"
    states = {each.suite: each.state for each in aieval_meta.trend([good, bad]).cases}
    assert states == {"Suite (preview)": "passing", "Suite (run-eval)": "failing"}
    before = saved_live_run(IN_REPAIRS, runner="run-eval", name="c.json")
    compared = aieval_meta.compare(before, [good, bad])
    assert compared.outcome == "regressed"
    assert any("different runners" in warning for warning in compared.warnings)


def test_a_folder_of_sessions_has_a_case_for_each_user_turn():
    saved_session("all/a", ("Hello", "HIGH"), ("Refund me", "LOW"))
    saved_session("all/b", ("Hello", "HIGH"))
    assert verdicts(aieval_meta.score("all")) == ["pass", "fail", "pass"]
    assert aieval_meta.score("all/b/transcript.jsonl").gate == "passed"


@pytest.mark.parametrize(("topic", "gate"), [("Repairs", "passed"), ("Router", "failed")])
def test_a_definition_judges_the_topics_of_a_session(topic, gate):
    write(SUITE, suite(case(expect(TOPIC, topic), utterance="Hello")))
    session = saved_session("s", ("Hello", "HIGH"), ("Hello", "HIGH"))
    assert aieval_meta.score(session, definition=SUITE, outputs=["run.csv"]).gate == gate
    assert aieval_meta.score("run.csv").gate == gate


@pytest.mark.parametrize("file", ["metadata.json", "transcript.jsonl", "traces/plan1.json"])
def test_a_session_that_is_cut_short_is_never_green(file):
    path = Path(saved_session("s", ("Hello", "HIGH"), ("Bye", "HIGH")), file)
    whole = path.read_text(encoding="utf-8").rstrip()
    line_ends = [place for place, letter in enumerate(whole) if letter == "\n"][:6]
    for end in (0, len(whole) // 2, len(whole) - 1, *line_ends):
        path.write_text(whole[:end], encoding="utf-8")
        assert aieval_meta.score("s").gate == "inconclusive", end
    path.unlink()
    assert aieval_meta.score("s").gate == "inconclusive"


@pytest.mark.parametrize("name", ["live-run.json", "live-run.xml", "live-run.csv"])
def test_the_stored_samples_open(name):
    card = aieval_meta.score(Path(__file__).parents[2] / "fixtures" / "formats" / "live-run-v2" / name)
    assert (card.gate, verdicts(card)) == ("failed", ["pass", "skipped", "fail"])
    assert card.runs[0].run.runner.title == "preview with simulated actions"


def test_placeholders_are_put_back_in_every_turn():
    inputs = Inputs("Is it ready?", history=[Turn("user", "I am __ID__")])
    declared = Case(number=1, inputs=[inputs], expectations=[IN_REPAIRS])
    first = LiveTurn("I am ZX81Q7", "Hello ZX81Q7", "Greeting", (LiveAction("Find_ZX81Q7", {"id": "ZX81Q7"}),))
    result = live_result([live_case(1, declared, [first, LAST])])
    saved = with_placeholders(result, Definition(cases=[declared]), {"__ID__": "ZX81Q7"})
    assert "ZX81Q7" not in saved
    turns = json.loads(saved)["testCases"][0]["conversation"]
    assert [turn["utterance"] for turn in turns] == ["I am __ID__", "Is it ready?"]


def test_one_turn_of_a_session_does_not_clear_the_earlier_turns_of_a_case():
    saved_live_run(forbidden_actions=("Refund",))
    write(SUITE, json.loads(read("live.json"))["suiteDefinition"])
    session = saved_session("s", (FIRST.utterance, "HIGH"), (LAST.utterance, "HIGH"))
    assert [each.verdict for each in aieval_meta.score(session, definition=SUITE).cases()] == ["pass", "error"]
