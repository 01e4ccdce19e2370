"""How `compare` tells a real drop from noise."""

import itertools
import json
import math

import pytest
from builders import ERRORED, PASSING, TOPIC, read, result, row, run, write

from aieval_meta import compare
from aieval_meta.history.statistics import PassCounts, fisher_test, mantel_haenszel_test, tarone_level
from aieval_meta.report.compare.wording import remarks

ROWS = {"p": PASSING, "f": row(TOPIC, 0, "FAILURE", "Bookings", "Returns"), "e": ERRORED}
OTHER_ROWS = {"p": row("coherence", 5, "PASS"), "f": row("coherence", 1, "FAILURE")}
STEADY = "pppppppppp>ppppp"
BROKE = "pppppppppf>fffff"
SLIPPED = "pppppppppf>pppff"


def sides(*cases):
    """A case is `baseline>candidate`, a letter a run. A second such word is a second check."""
    folders = ["old", "new"]
    for side, folder in enumerate(folders):
        strips = [[word.split(">")[side] for word in case.split()] for case in cases]
        for place in range(len(strips[0][0])):
            results = []
            for number, checks in enumerate(strips):
                pairs = zip(checks, (ROWS, OTHER_ROWS), strict=False)
                if rows := [kinds[strip[place]] for strip, kinds in pairs if strip[place] != "-"]:
                    results.append(result(*rows, utterance=f"Question {number}"))
            write(f"{folder}/{place:02}.json", run(*results))
    return folders


def compared(*cases, **options):
    return compare(*sides(*cases), **options)


def known(*numbers, more=""):
    entries = [f'[[failure]]\nutterance = "Question {number}"\nreason = "Ticket 412"\n{more}\n' for number in numbers]
    return write("known.toml", "".join(entries))


def test_fisher_agrees_with_scipy():
    stats = pytest.importorskip("scipy.stats")
    for a, b, c, d in itertools.product((0, 1, 9), (0, 2), (0, 3), (0, 1, 5)):
        wanted = stats.fisher_exact([[a, b], [c, d]], alternative="greater").pvalue
        assert fisher_test(PassCounts(a, b, c, d)) == pytest.approx(wanted)


def test_mantel_haenszel_agrees_with_scipy():
    stats = pytest.importorskip("scipy.stats")
    tables = {PassCounts(9, 1, 3, 2): 3, PassCounts(6, 4, 4, 1): 2, PassCounts(2, 0, 0, 2): 1}
    extra = variance = 0
    for (a, b, c, d), times in tables.items():
        failures = stats.hypergeom(a + b + c + d, b + d, c + d)
        extra += times * (d - failures.mean())
        variance += times * failures.var()
    wanted = stats.norm.sf((extra - 0.5) / math.sqrt(variance))
    assert mantel_haenszel_test(tables | {PassCounts(1, 0, 0, 0): 1, PassCounts(7, 0, 2, 0): 5}) == pytest.approx(
        wanted
    )
    assert mantel_haenszel_test({PassCounts(3, 0, 3, 0): 9}) == 1


@pytest.mark.parametrize(
    ("tables", "shares"),
    [
        ({}, 1),
        ({PassCounts(10, 0, 5, 0): 99, PassCounts(9, 1, 0, 5): 1}, 1),
        ({PassCounts(5, 5, 5, 0): 7}, 7),
        ({PassCounts(7, 3, 5, 0): 7}, 2),  # at best p = 0.022, which is over 0.025 / 2
    ],
)
def test_only_checks_that_could_reach_the_level_share_it(tables, shares):
    assert tarone_level(tables, 0.025) == 0.025 / shares


@pytest.mark.parametrize(
    ("case", "change", "outcome"),
    [
        (BROKE, "regressed", "regressed"),
        ("pppppppppp>ppfff", "regressed", "regressed"),
        ("pppppppppp>pppff", "flaky", "passed"),
        ("fffffffffp>ppppp", "flaky", "passed"),
        ("pppppppppe>fffff", "regressed", "regressed"),
        ("pppppppppf>feeee", "unknown", "inconclusive"),
        ("pppppppppf>peeee", "unknown", "inconclusive"),
        ("pppppppppf>ppppe", "unknown", "inconclusive"),
        ("pppppppppf>pppp-", "unknown", "inconclusive"),
    ],
)
def test_one_check(case, change, outcome):
    comparison = compared(case, STEADY)
    assert (comparison.checks[0].change, comparison.outcome) == (change, outcome)


@pytest.mark.parametrize(
    ("passes", "candidate", "change"),
    [(13, "ff", "regressed"), (12, "ff", "flaky")],
)
def test_a_check_exactly_at_the_level(passes, candidate, change):
    """Three failures in 16 runs fill both candidate runs in 3 of 120 ways, which is 0.025."""
    comparison = compared(f"{'p' * passes}f>{candidate}")
    [check] = comparison.checks
    assert check.change == change
    assert comparison.evidence.sure_checks == int(change == "regressed")


def test_the_evidence_counts_the_smallest_changes_and_no_steady_case():
    evidence = compared("p>f", "p>f", "f>p", "p>p", "f>f").evidence
    assert (evidence.dropped_checks, evidence.worse, evidence.better) == (2, 2, 1)


def test_only_a_check_that_both_sides_judged_has_a_p_value():
    checks = compared("pp>ff", "pp>ee", "ee>ff").checks
    assert [check.p_value for check in checks] == [pytest.approx(1 / 6), None, None]


def test_checks_that_move_together_count_once():
    case = "pppppppppp>ppfff"
    assert [check.change for check in compared(f"{case} {case}").checks] == ["regressed"] * 2
    assert [check.change for check in compared(f"{case} pppppppppp>fffpp").checks] == ["flaky"] * 2
    assert [check.change for check in compared(case, case).checks] == ["flaky"] * 2


def test_a_broad_drop_that_no_check_shows():
    assert compared(*[SLIPPED] * 3).outcome == "passed"
    comparison = compared(*[SLIPPED] * 4)
    assert (comparison.outcome, {check.change for check in comparison.checks}) == ("regressed", {"flaky"})
    assert "The drop in the suite as a whole is very likely real" in remarks(comparison)[0]
    assert "4 cases got worse and 0 better. For the suite as a whole, that is more" in remarks(comparison)[1]


def test_a_case_that_is_left_out_does_not_hide_the_drop_of_those_after_it():
    assert compared(BROKE, *[SLIPPED] * 8, known=known(0)).evidence.suite_dropped


def test_a_failed_check_fails_its_case_for_the_suite_test_though_another_errored():
    evidence = compared(*["pppppppppp>pppee pppppppppf>pppff"] * 8).evidence
    assert (evidence.suite_dropped, evidence.worse, evidence.better) == (True, 8, 0)


def test_errors_that_may_hide_a_broad_drop():
    comparison = compared(*["pppppppppf>pppee"] * 4)
    assert (comparison.outcome, comparison.cases.errors.total()) == ("inconclusive", 8)


def test_the_suite_test_leaves_out_added_advisory_and_known_checks():
    assert compared(*[f"{STEADY} ---------->fffff"] * 6).outcome == "passed"
    assert compared(*[f"{STEADY} {SLIPPED}"] * 6, advisory=["coherence"]).outcome == "passed"
    assert compared(*[SLIPPED] * 6, STEADY, known=known(*range(6))).outcome == "passed"


@pytest.mark.parametrize(
    ("case", "outcome"),
    [("->f", "regressed"), ("->p", "passed"), ("p>-", "regressed"), ("p>p p>-", "regressed"), ("f>f", "passed")],
)
def test_strict(case, outcome):
    assert compared("p>p", case).outcome == "passed"
    comparison = compared("p>p", case, strict=True)
    assert comparison.outcome == outcome
    assert any("--strict" in line for line in remarks(comparison)) is (outcome == "regressed")


def test_an_error_does_not_excuse_an_added_failure_from_strict():
    assert compared("p>pp", "->fe", strict=True).outcome == "regressed"


def test_strict_tolerates_a_known_failure():
    assert compared("p>p", "->f", strict=True, known=known(1)).outcome == "passed"


@pytest.mark.parametrize(
    ("cases", "more", "outcome"),
    [
        ((BROKE, STEADY), "until = 2001-01-01", "regressed"),
        ((f"{BROKE} {BROKE}", STEADY), 'scorers = ["coherence"]', "regressed"),
        (("pppppppppf>ffffe", STEADY), "", "inconclusive"),
        (("pppppppppp>ffff-", STEADY), "", "inconclusive"),
        (("pp>f-", "pp>pp"), "", "inconclusive"),
        ((BROKE,), "", "inconclusive"),
    ],
)
def test_what_a_known_failure_does_not_excuse(cases, more, outcome):
    assert compared(*cases, known=known(0, more=more)).outcome == outcome


def test_the_runs_that_it_asks_for_settle_it():
    comparison = compared("pp>ff")
    assert comparison.evidence.more_runs == 2
    assert "about 2 more runs on each side would settle it" in remarks(comparison)[0]
    assert "however few the runs" in remarks(comparison)[1]
    assert compared("ppp>fff").evidence.sure_checks == 0
    assert compared("pppp>ffff").evidence.sure_checks == 1


@pytest.mark.parametrize(
    ("cases", "more_runs"),
    [
        (["ppp>fff"], 1),
        (["p>f"], 3),
        (["p>f"] * 3, 1),  # no check is sure at two runs a side, but the suite is
        ([BROKE], None),
        ([SLIPPED] * 4, None),
        ([STEADY], None),
    ],
)
def test_more_runs_are_asked_for_only_while_a_drop_is_unsure(cases, more_runs):
    assert compared(*cases).evidence.more_runs == more_runs


def test_a_drop_too_small_to_settle():
    assert "even 30 more runs" in remarks(compared("pppppppfff>pppppppffff"))[0]


def test_reports_show_a_known_regression_and_replace_no_input(cli):
    old, new = sides(BROKE, STEADY)
    words = ["compare", "--baseline", old, "--candidate", new, "--known", known(0)]
    shown = cli(*words, "-o", "out.md", "-o", "out.json").stdout
    assert "No regression: 1 regressed (1 known)" in shown
    assert "9 pass, 1 fail -> fail fail fail fail fail, known: Ticket 412" in shown
    assert "Ticket 412" in read("out.md")
    assert json.loads(read("out.json"))["checks"][0]["known"] == "Ticket 412"
    for target in ("new/00.json", "text=known.toml"):
        assert "is an input" in cli(*words, "-o", target, exits=2).stderr
