"""score --definition and --rescore."""

import json

import pytest
from builders import (
    ACTIONS,
    FAILING,
    PASSING,
    RESPONSE,
    SUITE,
    TOPIC,
    case,
    checks_of,
    comparison,
    expect,
    result,
    row,
    run,
    suite,
    tags,
    verdicts,
    write,
)

import aieval_meta

CHECK = expect(TOPIC, "Bookings")
CALLS = [[
    {"function": {"name": "Find_Gear", "input": {"code": "007", "days": 2}}},
    {"function": {"name": "Book_Gear", "input": {"code": "007", "days": 3, "paid": True}}},
]]  # fmt: skip
GENERATED = {"topic": "Bookings", "actionsSequence": "['Find_Gear', 'Book_Gear']", "invokedActions": json.dumps(CALLS)}


def path(action, field):
    return f"$.generatedData.invokedActions[*][?(@.function.name == '{action}')].function.input.{field}"


def test_what_is_declared_but_has_no_result_is_an_error_also_once_saved(cli, report):
    write(SUITE, suite(case(CHECK, expect("coherence")), case(CHECK, utterance="Never ran")))
    write("run.json", run(result(PASSING)))
    scored = report("score", "run.json", "--definition", SUITE, "-o", "run.xml", "-o", "grid.csv", exits=3)
    assert verdicts(scored) == ["pass", "error", "error"]
    assert checks_of(scored)[1]["location"] == f"{SUITE}:5"
    for stored in ("run.xml", "grid.csv"):
        assert verdicts(report("score", stored, exits=3)) == ["pass", "error", "error"]
        assert verdicts(report("score", stored, "--definition", SUITE, exits=3)) == ["pass", "error", "error"]


def test_cases_are_joined_by_their_inputs_not_their_numbers(report):
    def variable(value):
        return f"<contextVariable>{tags(variableName='$Context.Shop', variableValue=value)}</contextVariable>"

    write(
        SUITE, suite(case(expect(TOPIC, "North"), inputs=variable(1)), case(expect(TOPIC, "South"), inputs=variable(2)))
    )
    ran = [result(PASSING, generatedData={"topic": topic}) for topic in ("South", "North")]
    for each, shop in zip(ran, "21", strict=True):
        each["inputs"]["contextVariables"] = {"Shop": shop}
    assert verdicts(report("score", write("run.json", run(*ran)), "--definition", SUITE, "--rescore")) == [
        "pass",
        "pass",
    ]


def test_the_empty_topic_check_that_sf_adds_is_skipped(cli):
    write("run.json", run(result(row(TOPIC, 0, "FAILURE", "", "Bookings"), row("coherence", 4))))
    cli("score", "run.json", exits=1)
    for declared in ([expect(TOPIC)], []):
        cli("score", "run.json", "--definition", write(SUITE, suite(case(*declared, expect("coherence")))))


def test_each_run_finds_its_suite_in_a_folder(cli):
    write(f"tests/{SUITE}", suite(case(CHECK)))
    write("tests/Other.aiEvaluationDefinition-meta.xml", suite(case(CHECK, expect("coherence"), utterance="Bye")))
    cli("score", write("named.json", run(result(PASSING))), "--definition", "tests")
    cli(
        "score",
        write("nameless.json", run(result(PASSING, utterance="Bye"), subjectName=None)),
        "--definition",
        "tests",
        exits=3,
    )
    write("lost.json", run(result(PASSING, utterance="What?"), subjectName="Lost"))
    assert "Lost is not in tests" in cli("score", "lost.json", "--definition", "tests", exits=2).stderr


def test_a_suite_without_a_run_is_named(cli, report):
    write(f"tests/{SUITE}", suite(case(CHECK)))
    cli("convert", f"tests/{SUITE}", "tests/its-spec.yaml")
    write("run.json", run(result(PASSING)))
    assert report("score", "run.json", "--definition", "tests")["warnings"] == []
    write("tests/Other.aiEvaluationDefinition-meta.xml", suite(case(CHECK, utterance="Bye")))
    write("tests/Broken.aiEvaluationDefinition-meta.xml", "<")
    [warning] = report("score", "run.json", "--definition", "tests")["warnings"]
    assert warning == "tests has 2 suites with no run here, which the gate does not cover: Broken, Other."


def test_a_definition_that_may_have_lost_a_check_is_refused(cli):
    write(SUITE, suite(case(CHECK, "<check>coherence</check>")))
    assert "validate" in cli("score", write("run.json", run(result(PASSING))), "--definition", SUITE, exits=2).stderr


@pytest.mark.parametrize(
    ("check", "verdict"),
    [
        (CHECK, "pass"),
        (expect(TOPIC, "Returns"), "fail"),
        (expect(ACTIONS, "['Book_Gear']"), "pass"),
        (expect(ACTIONS, "['Get_Hours']"), "fail"),
        *(
            (comparison("string", operator, path("Find_Gear", "code"), text), verdict)
            for operator, text, verdict in [
                ("equals", "007", "pass"),
                ("equals", "7", "fail"),
                ("contains", "07", "pass"),
                ("contains", "1", "fail"),
                ("startswith", "00", "pass"),
                ("startswith", "07", "fail"),
                ("endswith", "07", "pass"),
                ("endswith", "00", "fail"),
            ]
        ),
        *(
            (comparison("numeric", operator, path("Find_Gear", "days"), text), verdict)
            for operator, text, verdict in [
                ("equals", "2.0", "pass"),
                ("greater_than", "2", "fail"),
                ("greater_than_or_equal", "2", "pass"),
                ("less_than", "2", "fail"),
                ("less_than", "10", "pass"),
                ("less_than_or_equal", "2", "pass"),
            ]
        ),
        (comparison("string", "equals", path("Book_Gear", "paid"), "true"), "pass"),
        (comparison("string", "contains", "{sm.response}", "response"), "error"),
        (comparison("string", "equals", path("Book_Gear", "code"), path("Find_Gear", "code")), "pass"),
        (comparison("string", "equals", path("Get_Hours", "code"), "007"), "fail"),
        (comparison("numeric", "less_than", "$.generatedData.invokedActions..days", "3"), "fail"),
        (comparison("numeric", "less_than", "$.generatedData.invokedActions..days", "4"), "pass"),
        (comparison("numeric", "equals", "$.generatedData.topic", "1"), "error"),
        (comparison("string", "equals", "$.generatedData.sessionId", "x"), "error"),
        (comparison("numeric", "equals", "$.generatedData.actionsSequence.length()", "2"), "error"),
        (expect(RESPONSE, "Says  when"), "pass"),
        (expect(RESPONSE, "Says where"), "error"),
        (expect("coherence"), "error"),
    ],
)
def test_rescoring(check, verdict):
    write("run.json", run(result(FAILING, row(RESPONSE, 5, "PASS", "Says when"), generatedData=GENERATED)))
    card = aieval_meta.score("run.json", definition=write(SUITE, suite(case(check))), rescore=True)
    assert [each.verdict for each in card.runs[0].cases[0].checks if each.verdict != "skipped"] == [verdict]


def test_without_rescore_a_changed_expectation_is_an_error(cli):
    write(SUITE, suite(case(expect(TOPIC, "Returns"))))
    assert "--rescore" in cli("score", write("run.json", run(result(PASSING))), "--definition", SUITE, exits=3).stdout


def test_a_declared_check_that_the_run_skipped_is_an_error(cli):
    write("run.json", run(result(PASSING, row(RESPONSE, 0, "FAILURE", status="ERROR"))))
    cli("score", "run.json")
    cli("score", "run.json", "--definition", write(SUITE, suite(case(CHECK, expect(RESPONSE, "Greets")))), exits=3)


def test_a_filter_on_an_object_tests_the_object(cli):
    actual = "$.generatedData.invokedActions[*][*].function[?(@.name == 'Book_Gear')].input.days"
    write(SUITE, suite(case(comparison("numeric", "equals", actual, "3"))))
    cli("score", write("run.json", run(result(PASSING, generatedData=GENERATED))), "--definition", SUITE, "--rescore")


def test_a_run_without_name_or_utterances_takes_the_only_suite_of_a_folder(cli):
    write(f"suites/{SUITE}", suite(case(CHECK, expect(RESPONSE, "Greets"))))
    write("run.json", run(result(PASSING, utterance=None), subjectName=None))
    cli("score", "run.json", "--definition", "suites", exits=3)
    write("suites/Other.aiEvaluationDefinition-meta.xml", suite(case(CHECK)))
    assert "could be any of" in cli("score", "run.json", "--definition", "suites", exits=2).stderr


@pytest.mark.parametrize(
    ("removed", "named"),
    [
        (row("coherence", 2, "FAILURE"), True),
        (row(RESPONSE, 2, "FAILURE", "Greets"), True),
        (row("coherence", 5, "PASS"), False),
        (row(RESPONSE, 0, "FAILURE", ""), False),
        (row(ACTIONS, 0, "FAILURE", "[]", "['Find']"), False),
        (row("Brand_Voice", 1, "FAILURE"), False),
    ],
)
def test_without_rescore_a_failed_check_that_was_removed_is_named(removed, named):
    write(SUITE, suite(case(expect(TOPIC, "Bookings"))))
    card = aieval_meta.score(write("run.json", run(result(PASSING, removed))), definition=SUITE)
    assert any("--rescore" in warning for warning in card.warnings) == named


@pytest.mark.parametrize("saved", ["saved.xml", "saved.csv"])
def test_a_saved_run_keeps_its_rescoring(cli, report, saved):
    write(SUITE, suite(case(expect(TOPIC, "Bookings"))))
    write("run.json", run(result(PASSING, row("coherence", 2, "FAILURE"))))
    write("other.json", run(result(PASSING)))
    cli("score", "run.json", "--definition", SUITE, "--rescore", "-o", saved)
    cli("compare", "--strict", "--baseline", "other.json", "--candidate", saved)
    assert [each["pass_rate"] for each in report("trend", "other.json", saved)["runs"]] == [100, 100]


def test_a_run_is_not_rescored_by_the_metadata_of_another_suite(cli):
    write(f"tests/{SUITE}", suite(case(expect(TOPIC, "Bookings"))))
    write("run.json", run(result(FAILING), subjectName="Other"))
    said = cli("score", "run.json", "--definition", "tests", exits=1).stderr
    assert f"run.json: the suite Other is not in tests. It is checked against tests/{SUITE}" in said
    said = cli("score", "run.json", "--definition", "tests", "--rescore", exits=2).stderr
    assert f"--definition tests/{SUITE}" in said
    cli("score", "run.json", "--definition", f"tests/{SUITE}", "--rescore")


@pytest.mark.parametrize(("ran", "expected", "exits"), [(PASSING, "Bookings", 0), (PASSING, "X", 1), (FAILING, "X", 1)])
def test_a_renamed_suite_is_rescored_where_that_clears_no_failure(cli, ran, expected, exits):
    write(f"tests/{SUITE}", suite(case(expect(TOPIC, expected))))
    write("run.json", run(result(ran), subjectName="Old_Name"))
    said = cli("score", "run.json", "--definition", "tests", "--rescore", exits=exits).stderr
    assert "the suite Old_Name is not in tests. It is checked against" in said


@pytest.mark.parametrize(
    ("ran", "declared"),
    [
        pytest.param([row(ACTIONS, 1, "PASS", "[]", "[]")], [expect(ACTIONS, "[]")], id="checked nothing"),
        pytest.param([PASSING, row("coherence", 2), row("completeness", 2)], [expect("completeness")], id="fails less"),
    ],
)
def test_the_metadata_of_another_suite_improves_no_case(cli, ran, declared):
    write(f"tests/{SUITE}", suite(case(expect(TOPIC, "Bookings"), *declared)))
    write("run.json", run(result(*ran, generatedData={"topic": "Bookings"}), subjectName="Other"))
    said = cli("score", "run.json", "--definition", "tests", "--rescore", exits=2).stderr
    assert f"--definition tests/{SUITE}" in said
