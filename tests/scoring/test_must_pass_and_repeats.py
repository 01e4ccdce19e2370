"""What --must-pass and --pass-if decide, and how they say it."""

import builders
import pytest
from against_definition import score
from small_runs import case, row, run, scorecard

from aieval_meta.history.repeats import reduce_repeats
from aieval_meta.model.policy import Policy, Selector
from aieval_meta.model.results import ResultInputs
from aieval_meta.scoring.cases import score_run
from aieval_meta.scoring.must_pass import apply_must_pass
from aieval_meta.settings.policy import parse_selectors
from aieval_meta.support.errors import AievalError


def asked(result, utterance="Hi"):
    rows = [row("topic_assertion", result=result, expected="Orders", actual="Orders")]
    if result == "FAILURE":
        rows = [row("topic_assertion", result=result, expected="Orders", actual="Other")]
    if result == "ERROR":
        return case(status="ERROR", inputs=ResultInputs(utterance=utterance))
    return case(*rows, inputs=ResultInputs(utterance=utterance))


def must_pass(selector, *cases):
    card = scorecard(run(*cases))._replace(gate="passed", reason="Rate.", warnings=[])
    return apply_must_pass(card._replace(policy=Policy(must_pass=parse_selectors([selector]))))


def reduced(pass_if, *results):
    runs = [score_run(run(asked(result)), Policy()) for result in results]
    [one] = reduce_repeats(runs, pass_if)
    assert one.repeats == tuple(runs)
    assert one.cases[0].attempts == tuple(each.cases[0] for each in runs)
    return one.cases[0]


def test_selectors_are_read_as_typed():
    texts = ["suite=A", " SubAgent = Orders ", "topic=B", "utterance=1+1=2"]
    pairs = [("suite", "A"), ("topic", "Orders"), ("topic", "B"), ("utterance", "1+1=2")]
    assert parse_selectors(texts) == tuple(Selector(*pair, False) for pair in pairs)
    assert parse_selectors(["suite=A"], True) == (Selector("suite", "A", True),)


@pytest.mark.parametrize("text", ["suite", "suite= ", "case=one", "case=0", "label=1"])
def test_a_bad_selector_is_refused(text):
    with pytest.raises(AievalError) as raised:
        parse_selectors([text])
    assert str(raised.value).startswith(f"must-pass cannot be {text}. Write suite=NAME, case=NUMBER, tag=NAME")


@pytest.mark.parametrize(
    ("selector", "result", "gate", "sentence"),
    [
        ("topic=orders", "PASS", "passed", ""),
        ("suite=suite", "FAILURE", "failed", 'Must-pass case "Hi" (Suite case 1) failed. '),
        ("utterance=hi", "ERROR", "inconclusive", 'Must-pass case "Hi" (Suite case 1) could not be judged. '),
    ],
)
def test_a_selected_case_decides_the_gate(selector, result, gate, sentence):
    card = must_pass(selector, asked(result))
    assert (card.gate, card.reason, card.warnings) == (gate, f"{sentence}Rate.", [])
    assert card.runs[0].cases[0].must_pass is True


@pytest.mark.parametrize(
    ("selector", "utterance", "gate"),
    [
        ("topic=Orders", "Bye", "inconclusive"),
        ("utterance=Hi", None, "inconclusive"),
        ("utterance=Hi", "Bye", "passed"),
    ],
)
def test_a_case_that_broke_off_may_be_a_selected_one(selector, utterance, gate):
    card = must_pass(selector, asked("PASS"), asked("ERROR", utterance))
    assert card.gate == gate
    assert ("which may be one, could not be judged." in card.reason) == (gate == "inconclusive")


@pytest.mark.parametrize(
    ("other", "gate"),
    [
        (case(row("coherence", status="ERROR")), "passed"),
        (case(row("coherence", status="ERROR"), status="ERROR"), "inconclusive"),
        (case(), "inconclusive"),
    ],
)
def test_a_case_that_ran_to_its_end_shows_whether_it_expects_the_topic(other, gate):
    assert must_pass("topic=Orders", asked("PASS"), other).gate == gate


@pytest.mark.parametrize(("selector", "selected"), [("topic=Returns", True), ("topic=Polite", False)])
def test_the_definition_gives_the_topic_of_a_case_that_broke_off(selector, selected):
    declared = builders.case(builders.expect(builders.TOPIC, "Returns"), builders.expect(builders.RESPONSE, "Polite"))
    card = score([declared], [builders.result(status="ERROR")], must_pass=[selector])
    assert card.runs[0].cases[0].must_pass is selected


@pytest.mark.parametrize("selector", ["topic=Bookings", "topic=Rentals"])
def test_a_topic_changed_since_the_run_selects_by_both_names(selector):
    declared = builders.case(builders.expect(builders.TOPIC, "Rentals"))
    card = score([declared], [builders.result(builders.PASSING)], must_pass=[selector])
    assert card.runs[0].cases[0].must_pass is True


@pytest.mark.parametrize(
    ("selector", "selected"), [("topic=Orders_16jKc0000004Cqw", True), ("utterance=Orders_16jKc0000004Cqw", False)]
)
def test_only_a_topic_is_the_same_with_an_id_suffix(selector, selected):
    assert must_pass(selector, asked("PASS", "Orders")).runs[0].cases[0].must_pass is selected


def test_every_selector_must_match_a_case():
    card = scorecard(run(asked("PASS")), must_pass=parse_selectors(["topic=Orders", "topic=Refunds"]))
    assert apply_must_pass(card).gate == "inconclusive"


def test_a_selector_that_matches_nothing_is_named():
    card = must_pass("topic=Ordrs", asked("PASS"))
    assert card.gate == "inconclusive"
    assert card.reason == 'The must-pass topic=Ordrs matches no case. Did you mean "Orders"? Rate.'


@pytest.mark.parametrize(
    ("pass_if", "results", "verdict"),
    [
        ("all", "PASS PASS", "pass"),
        ("all", "PASS ERROR", "error"),
        ("all", "PASS ERROR FAILURE", "fail"),
        ("most", "PASS FAILURE", "fail"),
        ("most", "FAILURE PASS PASS", "pass"),
        ("most", "PASS FAILURE ERROR", "error"),
        ("any", "FAILURE PASS", "pass"),
        ("any", "FAILURE ERROR", "error"),
        ("any", "FAILURE FAILURE", "fail"),
    ],
)
def test_repeats_give_one_verdict(pass_if, results, verdict):
    one = reduced(pass_if, *results.split())
    assert (one.verdict, one.counted_as, one.known) == (verdict, verdict, None)


def test_the_reason_names_the_attempt_that_went_wrong():
    assert reduced("all", "PASS", "PASS").reason == "Passed 2 of 2 attempts."
    broken = reduced("all", "PASS", "ERROR")
    assert broken.reason == f"Passed 1 of 2 attempts. Attempt 2: {broken.attempts[1].reason}"
    failed = reduced("all", "PASS", "ERROR", "FAILURE")
    [check] = failed.attempts[2].checks
    assert failed.checks == failed.attempts[2].checks
    assert failed.reason == f"Passed 1 of 3 attempts. Attempt 3 failed {check.title}: {check.reason}"
