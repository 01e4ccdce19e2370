import pytest
from builders import (
    ACTIONS,
    ERRORED,
    FAILING,
    LATENCY,
    PASSING,
    RESPONSE,
    TOPIC,
    checks_of,
    result,
    row,
    run,
    verdicts,
    write,
)
from hypothesis import given
from hypothesis import strategies as st

import aieval_meta

NO_INPUT = "Skip metric result due to missing expected input"


def score(*rows, **options):
    card = aieval_meta.score(write("run.json", run(*map(result, rows))), **options)
    return [check for each in card.runs[0].cases for check in each.checks]


@pytest.mark.parametrize(
    ("one", "verdict"),
    [
        (row(RESPONSE, 0, "FAILURE", status="ERROR", errorMessage=NO_INPUT), "skipped"),
        (row(RESPONSE, 0, "FAILURE", "Greets", status="ERROR", errorMessage=NO_INPUT), "error"),
        (row(RESPONSE, 0, "FAILURE", status="ERROR", errorMessage="Agent call failed"), "error"),
        (row("coherence", 5, "PASS", status="IN_PROGRESS"), "error"),
        (row("coherence", 5, "PASS", errorCode=500), "pass"),
        (row(RESPONSE, 3), "pass"),
        (row(RESPONSE, 2.9, "PASS"), "fail"),
        (row(RESPONSE, 4, "FAILURE"), "pass"),
        (row(RESPONSE, "4"), "pass"),
        *((row(RESPONSE, bad, "PASS"), "error") for bad in (6, -1, True, "good", float("nan"), float("inf"), [5])),
        (row(RESPONSE, metricScore="Passed"), "pass"),
        (row(RESPONSE), "error"),
        (row(RESPONSE, result="MAYBE"), "error"),
        (row("factuality", 1, "PASS"), "fail"),
        (row(TOPIC, 0.5), "error"),
        (row(TOPIC, None, "PASS", "A", "B"), "fail"),
        (row(TOPIC, None, None, "GeneralCRM", "EmployeeCopilot__GeneralCRM"), "pass"),
        (row(TOPIC, 0, "FAILURE", "", "A"), "fail"),
        (row(TOPIC), "error"),
        (row(ACTIONS, None, None, "[A]", "[B, A, A]"), "pass"),
        (row(ACTIONS, None, None, "[A, C]", "[A]"), "fail"),
        (row("instruction_adherence", 0, "HIGH"), "pass"),
        (row("instruction_adherence", 1, "UNCERTAIN"), "fail"),
        (row("instruction_following", 3, "PASS"), "fail"),
        (row("instruction_following", result="high"), "pass"),
        (row(LATENCY, 2000), "measured"),
        (row("string_comparison", 0, "FAILURE"), "fail"),
        (row("brand_voice", 5, "FAILURE"), "fail"),
        (row("brand_voice", 2), "measured"),
    ],
)
def test_a_checks_verdict(one, verdict):
    (check,) = score(one)
    assert check.verdict == verdict
    assert check.reason


@pytest.mark.parametrize(
    ("rows", "options", "wanted"),
    [
        ([row("coherence", 1), row("coherence", 4)], {}, ["fail", "pass"]),
        ([row("coherence", 1), row("coherence", 0.6), row("coherence", 0.5)], {}, ["pass", "pass", "fail"]),
        ([row("coherence", 1, "PASS")], {}, ["pass"]),
        ([row("coherence", 1, "FAILURE")], {}, ["fail"]),
        ([row("conciseness", 1), row("coherence", 0.8)], {}, ["pass", "pass"]),
        ([row("conciseness", 1), row("coherence", 0.8), row("completeness", 4)], {}, ["error", "pass", "pass"]),
        ([row("conciseness", 0.8)], {}, ["fail"]),
        ([row("coherence", 1), row(RESPONSE, 5), row("coherence", 0)], {}, ["error", "pass", "fail"]),
        ([row("coherence", 1), row("coherence", 4, status="ERROR")], {}, ["error", "error"]),
        ([row("coherence", 1, "FAILURE"), row("coherence", 0.8, "PASS")], {}, ["error", "pass"]),
        ([row("coherence", 1), row(RESPONSE, 1)], {"scale": "0-1"}, ["pass", "fail"]),
        ([row(RESPONSE, 1, "PASS"), row(RESPONSE, 0.4, "FAILURE")], {}, ["pass", "fail"]),
        ([row("coherence", 0.8), row("coherence", 0.7)], {"thresholds": {"Coherence": 4}}, ["pass", "fail"]),
        ([row("coherence", result="PASS")], {"thresholds": {"coherence": 4}}, ["error"]),
        ([row("instruction_following", 3)], {"thresholds": {"instruction_following": 3}}, ["pass"]),
        ([row(LATENCY, 2000), row(LATENCY, 2001)], {"thresholds": {"latency": 2000}}, ["pass", "fail"]),
        ([row("tone", 7, "FAILURE")], {"thresholds": {"tone": 7}}, ["pass"]),
    ],
)
def test_scales_and_thresholds(rows, options, wanted):
    assert [check.verdict for check in score(*rows, **options)] == wanted


@pytest.mark.parametrize(
    ("expected", "ran", "wanted"),
    [
        ("['A', 'B']", "['A', 'B']", ["pass", "pass"]),
        ("['A', 'B']", "['A', 'C', 'B']", ["pass", "fail"]),
        ("['A', 'B']", "['B', 'A']", ["fail", "fail"]),
        ("[]", "['A']", ["pass", "fail"]),
        ("[]", "[]", ["pass", "pass"]),
        ("['A']", None, ["error", "error"]),
    ],
)
def test_ordered_and_exact_go_by_the_lists(expected, ran, wanted):
    one = row(ACTIONS, 1, "PASS", expected, ran)
    assert [score(one, action_match=mode)[0].verdict for mode in ("ordered", "exact")] == wanted


@pytest.mark.parametrize(
    ("raw", "flags", "code"),
    [
        (run(result(PASSING)), [], 0),
        (run(result(PASSING), result(FAILING)), [], 1),
        (run(result(PASSING), result(FAILING)), ["--min-pass-rate", "50%"], 0),
        (run(result(PASSING), result(ERRORED)), [], 3),
        (run(result(PASSING), result(ERRORED), result(FAILING)), ["--min-pass-rate", "60"], 3),
        (run(result(PASSING), result(ERRORED), result(FAILING)), ["--min-pass-rate", "70"], 1),
        (run(result(ERRORED)), ["--min-pass-rate", "0"], 3),
        (run(result(PASSING), result()), [], 3),
        (run(result(PASSING, status="ERROR")), [], 3),
        (run(result(PASSING), status="TERMINATED"), [], 3),
        (run(result(PASSING), status=None), [], 3),
        (run(result(FAILING), status="IN_PROGRESS"), [], 1),
        (run(), [], 3),
        (run(result(row(ACTIONS, 1, "PASS", "[]", "['A']"), row(LATENCY, 5))), [], 3),
        (run(result(PASSING, row("conciseness", 2))), ["--advisory", "conciseness"], 0),
        (run(*[result(PASSING)] * 999, result(FAILING)), ["--min-pass-rate", "99.9"], 0),
    ],
)
def test_the_gate(cli, raw, flags, code):
    cli("score", write("run.json", raw), *flags, exits=code)


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--threshold", "coherence=0.6"], "Write 3"),
        (["--threshold", "coherence=6"], "ends at 5"),
        (["--threshold", "coherence=nan"], "Give a number"),
        (["--threshold", "coherance=4"], "Did you mean coherence?"),
        (["--threshold", "topic=1"], "takes no threshold"),
        (["--threshold", "coherence"], "NAME=N"),
        (["--min-pass-rate", "0.95"], "write 95"),
        (["--min-pass-rate", "nan"], "from 0 to 100"),
        (["--rescore"], "--definition"),
    ],
)
def test_a_slip_in_the_policy_is_refused(cli, flags, said):
    assert said in cli("score", write("run.json", run(result(PASSING))), *flags, exits=2).stderr


def test_flags_win_over_settings_and_the_report_states_both(cli, report):
    write("aieval-meta.toml", "[score]\nmin-pass-rate = 50\nthresholds = { coherence = 5, output_validation = 5 }")
    write("run.json", run(result(row("coherence", 4)), result(row(RESPONSE, 4))))
    assert verdicts(report("score", "run.json", "--threshold", "Coherence=4")) == ["pass", "fail"]
    assert f"minimum pass rate 50%; thresholds coherence=5, {RESPONSE}=5" in cli("score", "run.json", exits=1).stdout


def test_reasons_say_what_went_wrong(report):
    template = row("string_comparison", 0, "FAILURE", "x", "{gs.response.planner_response.a}")
    write("run.json", run(result(row(ACTIONS, 0, "FAILURE", "['A', 'B']", "['A']"), template, row("coherence", 1))))
    missing, unresolved, ambiguous = (check["reason"] for check in checks_of(report("score", "run.json", exits=1)))
    assert missing == "Did not run: B."
    assert "unresolved template" in unresolved
    assert "--scale" in ambiguous


# Each row with whether it leaves the gate free to pass, and whether it is a real pass.
KINDS = [
    (PASSING, True, True),
    (row("coherence", 4, "PASS"), True, True),
    (row(ACTIONS, 1, "PASS", "[]", "[]"), True, False),
    (row(LATENCY, 900), True, False),
    (row(RESPONSE, 0, "FAILURE", status="ERROR", errorMessage=NO_INPUT), True, False),
    (FAILING, False, False),
    (ERRORED, False, False),
    (row("coherence", 4, "PASS", status="NEW"), False, False),
    (row("coherence"), False, False),
]
status = st.sampled_from(["COMPLETED"] * 8 + ["ERROR", "IN_PROGRESS"])
kinds = st.sampled_from(KINDS[:5] * 4 + KINDS)
drawn_cases = st.lists(st.tuples(status, st.lists(kinds, max_size=3)), max_size=3)


@given(st.lists(st.tuples(status, drawn_cases), min_size=1, max_size=2))
@pytest.mark.parametrize("padding", [[], [KINDS[0]]], ids=["as drawn", "with a pass in every case"])
def test_the_default_gate_passes_exactly_the_sound_runs(padding, drawn):
    runs = [(state, [(done, held + padding) for done, held in cases]) for state, cases in drawn]
    raws = [
        run(*(result(*(kind[0] for kind in held), status=done) for done, held in cases), status=state)
        for state, cases in runs
    ]
    every_case = [each for _, cases in runs for each in cases]
    sound = (
        all(state == "COMPLETED" and cases for state, cases in runs)
        and all(done == "COMPLETED" and held and all(kind[1] for kind in held) for done, held in every_case)
        and any(kind[2] for _, held in every_case for kind in held)
    )
    assert (
        aieval_meta.score([write(f"{index}.json", raw) for index, raw in enumerate(raws)]).gate == "passed"
    ) == sound
