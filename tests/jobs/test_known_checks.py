"""Known failures of one check among several, and --update-known over a history."""

import tomllib

import pytest
from builders import FAILING, PASSING, ROOT, read, result, row, run, write

import aieval_meta
from aieval_meta.history.repeats import latest_runs
from aieval_meta.model.policy import Policy
from aieval_meta.scoring.cases import score_run

KNOWN = ("--known", "known.toml")
UPDATE = (*KNOWN, "--update-known")
ENTRY = '[[failure]]\nutterance = "Refund me"\nreason = "Ticket 415"\n'
SCORER = 'scorers = ["numeric_comparison"]\n'


def night(day, *rows):
    cases = [result(*rows, utterance="Refund me"), result(PASSING)]
    return write(f"{9 - day}.json", run(*cases, startTime=f"2026-11-0{day}T01:00:00Z"))


def compared(label, passed):
    return row("numeric_comparison", int(passed), "PASS" if passed else "FAILURE", "5", "7", metricLabel=label)


def entries():
    return [(each["scorers"], each.get("label")) for each in tomllib.loads(read("known.toml")).get("failure", [])]


@pytest.mark.parametrize(
    ("keys", "amount", "limit", "known", "warning"),
    [
        (SCORER + 'label = "amount"', False, True, True, ""),
        ('label = " Amount"', False, True, True, ""),
        (SCORER + 'label = "amount"', False, False, False, ""),
        (SCORER + 'label = "amount"', True, False, False, "passes now"),
        ('label = "amont"', False, True, False, 'which its case lacks. It has: "amount", "limit"'),
        (SCORER, False, True, False, 'an entry with its label: "amount", "limit"'),
        (SCORER, False, False, False, "fits several checks"),
        ("", False, False, True, ""),
    ],
)
def test_score_and_trend_excuse_only_the_check_that_is_named(keys, amount, limit, known, warning):
    write("known.toml", ENTRY + keys)
    file = night(1, compared("amount", amount), compared("limit", limit))
    card, trend = aieval_meta.score(file, known="known.toml"), aieval_meta.trend(file, known="known.toml")
    assert (card.gate == "passed", bool(trend.cases[0].known)) == (known, known)
    assert card.warnings == trend.warnings
    assert [warning in each for each in card.warnings] == [True] * bool(warning)


def test_a_scorer_alone_names_its_only_check(cli):
    write("known.toml", ENTRY + SCORER)
    cli("score", night(1, compared("amount", False)), *KNOWN)


def test_an_update_writes_labels_and_removes_each_check_on_its_own(cli):
    cli("score", night(1, FAILING, compared("amount", False), compared("limit", True)), *UPDATE)
    assert entries() == [(["topic_sequence_match"], None), (["numeric_comparison"], "amount")]
    second = night(2, FAILING, compared("amount", True), compared("limit", False))
    cli("score", second, *KNOWN, exits=1)
    cli("score", second, *UPDATE)
    assert entries() == [(["topic_sequence_match"], None), (["numeric_comparison"], "limit")]


def test_checks_without_labels_of_their_own_are_not_added(cli):
    said = cli("score", night(1, compared(None, False), compared(None, True)), *UPDATE, exits=1).stderr
    assert "Give each its own label" in said
    assert entries() == []


def test_the_stored_sample_still_applies(cli):
    known = ROOT / "fixtures" / "formats" / "known-failures-v2" / "known-failures.toml"
    cli("score", night(1, compared("amount", False), compared("limit", True)), "--known", known)
    cli("score", night(1, compared("amount", False), compared("limit", False)), "--known", known, exits=1)


@pytest.mark.parametrize("flags", [(), ("--pass-if", "all")])
def test_an_update_adds_only_the_failures_of_the_latest_run(cli, flags):
    latest = night(2, row("coherence", 2, "FAILURE"), row("factuality", 5, "PASS"))
    older = night(1, row("coherence", 5, "PASS"), row("factuality", 2, "FAILURE"))
    cli("score", latest, older, *UPDATE, *flags, exits=1)
    assert entries() == [(["coherence"], None)]


def test_an_update_over_a_history_adds_no_must_pass_case(cli):
    flags = ("--pass-if", "all", "--must-pass", "utterance=Refund me")
    cli("score", night(1, FAILING), night(2, FAILING), *UPDATE, *flags, exits=1)
    assert entries() == []


def test_an_update_says_when_only_names_order_the_runs(cli):
    files = [write("run-10.json", run(result(PASSING))), write("run-9.json", run(result(FAILING)))]
    assert "run-10.json was taken" in cli("score", *files, *UPDATE, exits=1).stderr
    assert entries() == []


def test_the_runs_that_were_saved_together_are_repeats():
    (one,) = aieval_meta.score(night(1, FAILING)).runs
    sources = ["a/Suite-1.json", "a/Suite-2.json", "b/Suite-1.json", "b/Suite-2.json"]
    runs = [score_run(one.run._replace(source=source, runs_in_folder=2), Policy()) for source in sources]
    assert [each.run.source for each in latest_runs(runs)[0]] == sources[2:]
