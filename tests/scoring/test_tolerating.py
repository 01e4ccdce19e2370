"""Known failures, repeats and must-pass cases, each decision at its boundary."""

from datetime import date

import pytest
from small_runs import row, run

from aieval_meta.history.repeats import reduce_repeats
from aieval_meta.matching.keys import CaseInputs
from aieval_meta.matching.known import RunInputs, match_entries
from aieval_meta.model.known import KnownFailure
from aieval_meta.model.policy import Policy, Selector
from aieval_meta.model.results import CaseResult, ResultInputs
from aieval_meta.scoring.cases import score_run
from aieval_meta.scoring.gate import make_scorecard
from aieval_meta.scoring.known import mark_known
from aieval_meta.scoring.must_pass import apply_must_pass
from aieval_meta.scoring.new_failures import new_failures

TODAY, YESTERDAY = date(2027, 1, 31), date(2027, 1, 30)
TOPIC = "topic_sequence_match"
ROWS = {
    "P": row(TOPIC, 1, "PASS", "Returns", "Returns"),
    "F": row(TOPIC, 0, "FAILURE", "Returns", "Bookings"),
    "E": row(TOPIC, 0, "FAILURE", "Returns", status="ERROR"),
    "p": row("coherence", 5, "PASS"),
    "f": row("coherence", 2, "FAILURE"),
    "e": row("coherence", 0, "FAILURE", status="ERROR"),
}
ENTRY = KnownFailure("Ticket 412", "Question 1", place="known.toml:1")
FOR_TOPIC = ENTRY._replace(scorers=(TOPIC,))
NAME = 'known.toml:1: the known failure "Question 1"'
FIRST = Selector("utterance", "Question 1")


def asked(letters, number=1, utterance=None, **inputs):
    inputs = ResultInputs(utterance or f"Question {number}", **inputs)
    return CaseResult(number, inputs=inputs, test_results=tuple(ROWS[letter] for letter in letters))


def scored(*cases, advisory=(), **more):
    """A case is the letters of its checks, or None where the run lacks it."""
    made = []
    for number, case in enumerate(cases, 1):
        if isinstance(case, str):
            made.append(asked(case, number))
        elif case:
            made.append(case)
    return score_run(run(*made, **more), Policy(advisory=frozenset(advisory)))


def decide(*runs, entries=(), **policy):
    policy = Policy(**policy)
    runs, warnings, _ = mark_known(list(runs), entries, TODAY)
    if policy.pass_if:
        runs = reduce_repeats(runs, policy.pass_if)
    return apply_must_pass(make_scorecard(runs, policy, warnings))


def repeats(attempts):
    return [scored(None if attempt == "-" else attempt, "P") for attempt in attempts.split()]


@pytest.mark.parametrize(
    ("checks", "entry", "standing", "gate"),
    [
        ("F", ENTRY, "known", "passed"),
        ("Ff", ENTRY, "known", "passed"),
        ("Fp", FOR_TOPIC, "known", "passed"),
        ("Ff", FOR_TOPIC, "fail", "failed"),
        ("E", ENTRY, "error", "inconclusive"),
        ("Fe", ENTRY, "error", "inconclusive"),
        ("F", ENTRY._replace(until=TODAY), "known", "passed"),
        ("F", ENTRY._replace(until=YESTERDAY), "fail", "failed"),
        ("F", ENTRY._replace(suite="SUITE"), "known", "passed"),
        ("F", ENTRY._replace(suite="Other"), "fail", "failed"),
    ],
)
def test_what_an_entry_excuses(checks, entry, standing, gate):
    card = decide(scored(checks, "P"), entries=[entry])
    assert (card.runs[0].cases[0].standing, card.gate) == (standing, gate)


def test_two_entries_excuse_a_case_together_and_it_stays_a_failure():
    other = ENTRY._replace(reason="Ticket 9", scorers=("coherence",))
    card = decide(scored("Ff", "P"), entries=[FOR_TOPIC, other])
    case = card.runs[0].cases[0]
    assert (case.verdict, case.known, card.pass_rate) == ("fail", "Ticket 412; Ticket 9", 100)
    assert [check.known for check in case.checks] == ["Ticket 412", "Ticket 9"]
    assert card.reason.endswith("Not counted: 1 known failure.")


@pytest.mark.parametrize("checks", ["Ff", "Fe"])
def test_an_advisory_check_needs_no_excuse(checks):
    assert decide(scored(checks, "P", advisory=["coherence"]), entries=[FOR_TOPIC]).gate == "passed"


@pytest.mark.parametrize("cases", [["F"], ["F", "E"], ["F", ""]])
def test_a_gate_with_nothing_left_to_judge_is_inconclusive(cases):
    card = decide(scored(*cases), entries=[ENTRY], min_pass_rate=0)
    assert card.gate == "inconclusive"
    assert card.reason.startswith("Nothing is left to judge.")


@pytest.mark.parametrize(
    ("attempts", "entry", "passing"),
    [
        ("P P", ENTRY, True),
        ("P F", ENTRY, False),
        ("P E", ENTRY, False),
        ("Pf", ENTRY, False),
        ("Pf", FOR_TOPIC, True),
        ("P p", FOR_TOPIC, False),
        ("P", ENTRY._replace(until=YESTERDAY), True),
    ],
)
def test_an_entry_passes_only_if_it_did_in_every_run(attempts, entry, passing):
    assert bool(mark_known(repeats(attempts), [entry], TODAY).passing) == passing


@pytest.mark.parametrize(
    ("checks", "change", "warning"),
    [
        ("P", {}, "passes now. Remove it, or let --update-known do that."),
        ("F", {"until": YESTERDAY}, "was tolerated until 2027-01-30, and counts again: Ticket 412"),
        ("F", {"scorers": ("tone",)}, f"is for tone, which its case lacks. It has: {TOPIC}."),
        ("F", {"suite": "Other"}, "is for Other, and does not excuse the same case in Suite."),
        (asked("F", utterance="Question 1?"), {}, 'matches no case. Did you mean "Question 1?"?'),
        (asked("F", utterance="Hello"), {}, "matches no case."),
        (asked("F", history=()), {"history": ("Hi",)}, "matches no case: the variables or the history differ."),
    ],
)
def test_an_entry_that_excuses_nothing_is_named(checks, change, warning):
    assert decide(scored(checks), entries=[ENTRY._replace(**change)]).warnings == [f"{NAME} {warning}"]


def test_an_entry_of_a_suite_that_did_not_run_is_left_alone():
    assert decide(scored("P"), entries=[ENTRY._replace(suite="Other")]).warnings == []


def test_an_entry_that_fits_two_suites_excuses_neither():
    card = decide(scored("F"), scored("F", suite="Other"), entries=[ENTRY])
    assert card.counts == {"fail": 2}
    assert card.warnings == [f"{NAME} fits several cases, and so excuses none. Add its suite: Suite, Other."]


@pytest.mark.parametrize(
    ("said", "places"),
    [
        ({}, [0, 1, 2]),
        ({"variables": (("Shop", "7"),)}, [0]),
        ({"variables": (("Tier", "Gold"),)}, [1]),
        ({"variables": (("Shop", "8"),)}, []),
        ({"variables": ()}, [2]),
        ({"history": ("Book it",)}, [1]),
        ({"history": ()}, [0, 2]),
        ({"utterance": "It's"}, [3]),
        ({"utterance": " It’s "}, [3, 4]),
        ({"utterance": "No", "history": ("Hi",)}, [5]),
    ],
)
def test_which_cases_an_entry_fits(said, places):
    cases = [
        CaseInputs("Yes", None, (("Shop", "7"),), ()),
        CaseInputs("Yes", None, (("Shop", "7"), ("Tier", "Gold")), ("Book it", "Sure?")),
        CaseInputs("Yes", None, (), ()),
        *map(CaseInputs, ["It's", "It’s", "No"]),
    ]
    (match,) = match_entries([KnownFailure("Why", "Yes")._replace(**said)], [RunInputs(0, "Suite", cases)])
    assert match == ([(0, place) for place in places], len(places) > 1)


@pytest.mark.parametrize(
    ("attempts", "plain", "with_entry"),
    [
        ("P P", "pass pass pass", "pass pass pass"),
        ("P F", "fail fail pass", "known known pass"),
        ("P P F", "fail pass pass", "known pass pass"),
        ("P P F F", "fail fail pass", "known known pass"),
        ("F F", "fail fail fail", "known known known"),
        ("P E", "error error pass", "error error pass"),
        ("P -", "error error pass", "error error pass"),
        ("F E", "fail fail error", "error error error"),
        ("P F E", "fail error pass", "error error pass"),
        ("F F E", "fail fail error", "error known error"),
        ("Fp Ff", "fail fail fail", "fail fail fail"),
        ("Fe Fe", "fail fail fail", "error error error"),
    ],
)
def test_all_most_and_any(attempts, plain, with_entry):
    for pass_if, verdict, standing in zip(("all", "most", "any"), plain.split(), with_entry.split(), strict=True):
        assert decide(*repeats(attempts), pass_if=pass_if).runs[0].cases[0].standing == verdict
        case = decide(*repeats(attempts), entries=[FOR_TOPIC], pass_if=pass_if).runs[0].cases[0]
        assert (case.verdict, case.standing) == (verdict, standing)


@pytest.mark.parametrize(
    ("attempts", "strip", "reason"),
    [
        ("P E F", ["pass", "error", "fail"], "Passed 1 of 3 attempts. Attempt 3 failed "),
        ("P -", ["pass", None], "Passed 1 of 2 attempts. Run 2 lacks this case."),
        ("P E", ["pass", "error"], "Passed 1 of 2 attempts. Attempt 2: "),
    ],
)
def test_a_case_shows_its_attempts(attempts, strip, reason):
    case = decide(*repeats(attempts), pass_if="all").runs[0].cases[0]
    assert case.strip == strip
    assert case.reason.startswith(reason)


def test_runs_of_different_suites_are_not_repeats():
    assert decide(scored("P"), scored("F", suite="Other"), pass_if="any").counts == {"pass": 1, "fail": 1}


@pytest.mark.parametrize(
    ("checks", "selector", "gate", "reason"),
    [
        ("P", FIRST, "passed", "2 of 2"),
        ("F", FIRST, "failed", 'Must-pass case "Question 1" (Suite case 1) failed.'),
        ("E", FIRST, "inconclusive", 'Must-pass case "Question 1" (Suite case 1) could not be judged.'),
        ("", FIRST, "inconclusive", "Must-pass case"),
        ("F", Selector("utterance", "question  2"), "passed", "1 of 1"),
        ("F", Selector("suite", "suite"), "failed", "Must-pass case"),
        ("F", Selector("topic", "Returns"), "failed", "Must-pass case"),
        ("F", Selector("topic", "Bookings"), "inconclusive", "The must-pass topic=Bookings matches no case."),
        ("P", Selector("suite", "Suit"), "inconclusive", "The must-pass suite=Suit matches no case. Did you mean"),
        ("P", Selector("suite", "Other", from_settings=True), "inconclusive", "The must-pass"),
        ("P", Selector("topic", "Other", from_settings=True), "inconclusive", "The must-pass"),
    ],
)
def test_must_pass_outranks_the_rate_and_the_known_failures(checks, selector, gate, reason):
    card = decide(scored(checks, "P"), entries=[ENTRY], must_pass=(selector,), min_pass_rate=0)
    assert card.gate == gate
    assert card.reason.startswith(reason)


def test_a_selector_that_matches_nothing_leaves_a_failed_gate_failed():
    assert decide(scored("F"), must_pass=(Selector("topic", "Other"),)).gate == "failed"


def test_must_pass_judges_the_verdict_after_pass_if():
    card = decide(*repeats("P F P"), pass_if="most", must_pass=(FIRST,))
    assert card.gate == "passed"
    assert card.warnings == [
        'The must-pass case "Question 1" (Suite case 1) failed an attempt, which --pass-if allows.'
    ]
    assert decide(*repeats("F E"), entries=[ENTRY], pass_if="all", must_pass=(FIRST,)).gate == "failed"


def added(*runs, entries=(), **policy):
    return new_failures(decide(*runs, entries=entries, **policy).runs, runs, entries, TODAY)


@pytest.mark.parametrize(
    ("attempts", "options", "scorers"),
    [
        ("Fp", {}, [(TOPIC,)]),
        ("Fp Pf", {}, [(TOPIC, "coherence")]),
        ("Fp Pf", {"pass_if": "all"}, [(TOPIC, "coherence")]),
        ("F P", {"pass_if": "any"}, []),
        ("E", {}, []),
        ("F", {"must_pass": (FIRST,)}, []),
        ("Ff", {"entries": [FOR_TOPIC]}, [("coherence",)]),
        ("Ff", {"entries": [FOR_TOPIC._replace(until=YESTERDAY)]}, [("coherence",)]),
        ("Ff", {"entries": [ENTRY._replace(until=YESTERDAY)]}, []),
    ],
)
def test_what_an_update_adds(attempts, options, scorers):
    assert [entry.scorers for entry in added(*repeats(attempts), **options).entries] == scorers


def test_a_new_entry_has_variables_only_where_they_are_needed():
    failing = asked("F", 1, "Yes", variables=(("Shop", "7"),))
    assert added(scored(failing)).entries[0].variables is None
    assert added(scored(failing, asked("P", 2, "Yes", variables=()))).entries[0].variables == (("Shop", "7"),)
    entries, (warning,) = added(scored(failing, failing._replace(test_number=2)))
    assert entries == []
    assert "do not tell them from other cases" in warning
