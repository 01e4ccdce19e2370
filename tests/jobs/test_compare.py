import pytest
from builders import ERRORED, FAILING, LATENCY, PASSING, RESPONSE, result, row, run, write

ROWS = {"P": PASSING, "F": FAILING | {"expectedValue": "Bookings", "actualValue": "Returns"}, "E": ERRORED}
STEADY = result(PASSING, utterance="Steady")


def arguments(baseline, candidate):
    sides = {"baseline": baseline, "candidate": candidate}
    return [
        "compare",
        *(
            f"--{side}={write(f'{side}{index}.json', raw)}"
            for side, raws in sides.items()
            for index, raw in enumerate(raws)
        ),
    ]


def runs_of(letters):
    """A run for each letter: the check passed, failed or errored, is absent (-), or the run was cut off (?)."""
    return [
        run(
            STEADY,
            *([result(ROWS[letter])] if letter in ROWS else []),
            status="TERMINATED" if letter == "?" else "COMPLETED",
        )
        for letter in letters
    ]


@pytest.mark.parametrize(
    ("before", "after", "change", "code"),
    [
        ("PP", "FF", "regressed", 1),
        ("FF", "PP", "fixed", 0),
        ("PP", "PF", "flaky", 0),
        ("PF", "FF", "flaky", 0),
        ("PP", "PP", "unchanged", 0),
        ("F", "F", "unchanged", 0),
        ("P", "E", "unknown", 3),
        ("PE", "FF", "unknown", 3),
        ("P", "-", "removed", 0),
        ("-", "F", "added", 0),
        ("P", "?", "unknown", 3),
        ("?", "P", "unknown", 3),
    ],
)
def test_changes(report, before, after, change, code):
    checks = report(*arguments(runs_of(before), runs_of(after)), exits=code)["checks"]
    assert {check["utterance"]: check["change"] for check in checks} == {
        "Steady": "unchanged",
        "Is the canoe free?": change,
    }


def test_an_empty_run_removes_nothing(report):
    (check,) = report(*arguments([run(STEADY)], [{"status": "IN_PROGRESS"}]), exits=3)["checks"]
    assert check["change"] == "unknown"


def test_renumbering_does_no_harm_even_among_like_utterances(report):
    cases = [result(PASSING), result(FAILING), STEADY]
    assert {check["change"] for check in report(*arguments([run(*cases)], [run(*cases[::-1])]))["checks"]} == {
        "unchanged"
    }


def test_suites_are_kept_apart(report):
    side = [run(result(PASSING)), run(result(FAILING), subjectName="Other")]
    assert [check["change"] for check in report(*arguments(side, side))["checks"]] == ["unchanged", "unchanged"]


@pytest.mark.parametrize("form", ["text", "markdown"])
def test_it_says_what_else_changed(cli, form):
    def one(expected, score, time):
        return [run(result(row(RESPONSE, score, None, expected), row(LATENCY, time)))]

    shown = cli(*arguments(one("Says when", 5, 1000), one("Says where", 2, 1500)), "--format", form, exits=1).stdout
    wanted = ['changed from "Says when" to "Says where"', "cannot be told from noise", "-3.00", "+500"]
    assert [text for text in wanted if text not in shown] == []


def test_an_advisory_regression_does_not_count(cli):
    cli(
        *arguments([run(result(PASSING, row("coherence", 4)))], [run(result(PASSING, row("coherence", 2)))]),
        "--advisory",
        "coherence",
    )


@pytest.mark.parametrize(
    ("worse", "better", "steady"), [(1, 0, 0), (6, 0, 3), (3, 3, 10), (2, 9, 40), (0, 4, 0), (130, 100, 700)]
)
def test_the_statistics_agree_with_scipy(report, worse, better, steady):
    stats = pytest.importorskip("scipy.stats")
    sides = ["P" * worse + "F" * better + "P" * steady, "F" * worse + "P" * better + "P" * steady]
    raws = [[run(*(result(ROWS[letter], utterance=str(index)) for index, letter in enumerate(side)))] for side in sides]
    compared = report(*arguments(*raws), exits=int(worse > 0))
    assert compared["paired_test"]["p_value"] == pytest.approx(stats.binomtest(worse, worse + better).pvalue)
    for name, side in zip(("baseline", "candidate"), sides, strict=True):
        interval = stats.binomtest(side.count("P"), len(side)).proportion_ci(method="wilson")
        assert compared[name]["interval"] == pytest.approx(list(interval), abs=1e-9)


OTHER = run(STEADY, subjectName="Other")


@pytest.mark.parametrize(
    ("candidate", "code"),
    [
        ([OTHER, run(result(FAILING), subjectName=None)], 1),
        ([OTHER], 3),
        ([OTHER, run(result(row(LATENCY, 5)))], 3),
        ([run(result(FAILING, utterance="New"))], 3),
    ],
)
def test_a_candidate_cannot_pass_by_not_matching(cli, candidate, code):
    cli(*arguments([run(result(PASSING)), OTHER], candidate), exits=code)


def test_a_comparison_is_followed_through_a_new_label(cli):
    before, after = (
        row("string_comparison", score, metricLabel=label) for score, label in ((1, "day"), (0, "The day"))
    )
    cli(*arguments([run(result(before))], [run(result(after))]), exits=1)


def test_a_side_takes_a_shells_wildcard_and_shared_files_are_named(example, cli):
    main = ["results/main/run-1.json", "results/main/run-2.json"]
    done = cli("compare", "--baseline", *main, "--candidate", main[1], "results/branch")
    assert "baseline   1" in done.stdout
    assert "candidate  3" in done.stdout
    assert "run-2.json is on both sides" in done.stderr


def nameless(*utterances):
    return run(*(result(PASSING, utterance=each) for each in utterances), subjectName=None)


def test_a_missing_suite_is_missed_even_without_a_name(cli):
    tents, canoes = nameless("Hi", "Tent?", "Pegs?"), nameless("Hi", "Canoe?", "Paddles?")
    assert "no run of baseline1" in cli(*arguments([tents, canoes], [tents]), exits=3).stdout
    cli(*arguments([tents, canoes], [canoes, nameless("Hi", "Tent?", "Poles?")]))


@pytest.mark.parametrize("marked", [lambda name: {"id": name}, lambda name: {"inputs": {"values": [name]}}])
def test_cases_without_an_utterance_go_by_their_id_or_inputs(report, marked):
    def case(letter, name):
        return result(ROWS[letter], utterance=None) | marked(name)

    before, after = run(case("P", "a"), case("F", "b")), run(case("P", "b"), case("F", "a"))
    assert [check["change"] for check in report(*arguments([before], [after]), exits=1)["checks"]] == [
        "regressed",
        "fixed",
    ]


def test_a_baseline_run_left_among_the_candidates_is_named(cli):
    old, new = run(result(ROWS["P"]), runId="4KB1"), run(result(ROWS["F"]), runId="4KB2")
    assert "baseline0.json is on both sides" in cli(*arguments([old], [old, new]), exits=3).stderr


@pytest.mark.parametrize(("kept", "code"), [(1, 3), (2, 0)])
def test_a_candidate_that_lacks_most_cases_is_inconclusive(cli, kept, code):
    cases = [result(PASSING, utterance=f"Question {number}") for number in range(4)]
    cli(*arguments([run(*cases)], [run(*cases[:kept])]), exits=code)
