"""The public names, and reading and writing suites from Python."""

import copy
import inspect
import pickle
import re
import typing
from pathlib import Path

import openpyxl
import pytest
from builders import ACTIONS, GEAR_RENTAL, ROOT, STUDIO_SUITE, SUITE, TOPIC, case, expect, read, suite, texts, write

import aieval_meta
from aieval_meta import (
    AievalError,
    Case,
    Definition,
    Expectation,
    Inputs,
    Parameter,
    Turn,
    Variable,
    read_suite,
    write_suite,
)

FORMS = [SUITE, "Suite.yaml", "Suite.csv", "Suite.xlsx"]


def generated(**fields):
    history = [Turn("user", "Hi", index=0), Turn("agent", "Hello", "Bookings", 1)]
    inputs = Inputs('=1+1 <b> & "é"\n007', [Variable("ShopCode", "007")], history)
    checks = [Expectation(TOPIC, "Bookings"), Expectation(ACTIONS, "['Find_Gear']"), Expectation("coherence")]
    header = {"name": "Suite", "subject_name": "Trail_Agent", "subject_type": "AGENT"} | fields
    return Definition(cases=[Case(1, [inputs], checks)], **header)


def of_one_case(*checks, inputs=None, **fields):
    return Definition(subject_name="Trail_Agent", cases=[Case(1, [inputs or Inputs("Hi")], list(checks))], **fields)


@pytest.mark.parametrize("name", aieval_meta.__all__)
def test_type_hints_resolve(name):
    public = getattr(aieval_meta, name)
    assert public.__name__ == name
    assert typing.get_type_hints(public)
    if inspect.isclass(public):
        for _, member in inspect.getmembers(public, lambda each: isinstance(each, property)):
            assert "return" in typing.get_type_hints(member.fget)
    else:
        assert typing.get_type_hints(public)["return"].__name__ in aieval_meta.__all__


def test_the_public_names_are_listed_imported_and_documented():
    names = {}
    exec("from aieval_meta import *", names)
    assert names.keys() - {"__builtins__"} == set(aieval_meta.__all__)
    assert {name for name in dir(aieval_meta) if not name.startswith("__")} == set(aieval_meta.__all__)
    assert set(aieval_meta.__all__) <= set(re.findall(r"`(\w+)", read(ROOT / "docs" / "reference.md")))
    assert not hasattr(aieval_meta, "Node")


def test_no_call_prints(example, capfd):
    run = "results/branch/run-1.json"
    aieval_meta.validate(write("bad.csv", "Utterance,Notes\n,x\n"))
    aieval_meta.score(run, outputs=["report.html"], definition=GEAR_RENTAL)
    aieval_meta.compare("results/main", run)
    aieval_meta.coverage()
    aieval_meta.convert(run, "run.xlsx")
    assert aieval_meta.convert(GEAR_RENTAL, "up.csv", layout="studio", allow_loss=True).losses
    assert write_suite(read_suite(GEAR_RENTAL), STUDIO_SUITE, allow_loss=True).losses
    assert tuple(capfd.readouterr()) == ("", "")


@pytest.mark.parametrize("name", FORMS)
def test_a_generated_suite_is_valid_and_comes_back(name):
    assert write_suite(generated(), name).written == [name]
    assert aieval_meta.validate(name).findings == []
    again = read_suite(Path(name))
    assert again == generated()
    assert pickle.loads(pickle.dumps(again)) == again


def test_a_retrieved_file_comes_back_byte_for_byte(example):
    write_suite(read_suite(GEAR_RENTAL), SUITE)
    assert read(SUITE) == read(GEAR_RENTAL)


def test_defaults_go_into_the_file_and_not_into_the_suite():
    mine = generated(name=None, subject_type=None)
    before = copy.deepcopy(mine)
    write_suite(mine, SUITE)
    assert read_suite(SUITE) == generated()
    assert mine == before
    assert mine.cases[0].origin is None


def test_prompt_inputs_make_a_prompt_suite():
    inputs = Inputs(prompt_inputs=[Variable("Input:Name", "Ada")])
    write_suite(of_one_case(Expectation("coherence"), inputs=inputs, type="AiTestingDefinition"), STUDIO_SUITE)
    assert texts(STUDIO_SUITE, "subjectType") == ["PROMPT"]


def test_an_existing_file_needs_force():
    write(SUITE, "old")
    with pytest.raises(AievalError, match="already exists"):
        write_suite(generated(), SUITE)
    assert read(SUITE) == "old"
    write_suite(generated(), SUITE, force=True)
    assert read_suite(SUITE) == generated()


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("Suite.yaml", "AiEvaluationDefinition"),
        (STUDIO_SUITE, "AiEvaluationDefinition"),
        (STUDIO_SUITE, "AiTestingDefinition"),
    ],
)
def test_a_loss_needs_allow_loss(name, kind):
    labelled = of_one_case(Expectation(TOPIC, "Bookings", "Routing"), type=kind)
    with pytest.raises(AievalError, match="Routing"):
        write_suite(labelled, name)
    assert not Path(name).exists()
    (loss,) = write_suite(labelled, name, allow_loss=True).losses
    assert "Routing" in loss
    assert "Routing" not in read(name)


def test_names_are_checked_against_the_project(example):
    mine = of_one_case(Expectation(TOPIC, "Booking"))
    assert [(each.rule, each.cell) for each in write_suite(mine, SUITE).findings] == [
        ("unknown-topic", "suite.cases[0]")
    ]
    assert write_suite(mine, SUITE, force=True, project=False).findings == []


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.parametrize(
    ("bad", "said"),
    [
        (of_one_case(Expectation("coherance")), 'suite.cases[0]: "coherance" is not a known'),
        (of_one_case(inputs=Inputs("a\x0bb")), "U+000B"),
        (of_one_case(inputs=Inputs(float("nan"))), "suite.cases[0].inputs[0].utterance is nan"),
        (of_one_case(Expectation(ACTIONS, ["A"])), "suite.cases[0].expectations[0].value is ['A']"),
        (of_one_case(Expectation(value="A")), "no name in one Expectation"),
        (of_one_case(Expectation("string_comparison", parameters=[Parameter("actual")])), "no value in one Parameter"),
        (of_one_case(inputs=Inputs()), "no utterance"),
        (of_one_case(type="Evaluation"), "suite.type is 'Evaluation'"),
        (Definition(cases=[Case()]), "no inputs"),
        (Definition(cases=[Case(inputs=Inputs("Hi"))]), "suite.cases[0].inputs is"),
        (Definition(subject_name="A"), "no test case"),
        ("Suite.csv", "suite is 'Suite.csv'"),
    ],
)
def test_a_bad_suite_replaces_nothing(bad, said, name):
    write(name, "old")
    with pytest.raises(AievalError, match=re.escape(said)):
        write_suite(bad, name, force=True)
    assert read(name) == "old"


def test_only_a_table_may_name_no_agent():
    with pytest.raises(AievalError, match="subject_name"):
        write_suite(generated(subject_name=None), SUITE)
    write_suite(generated(subject_name=None), "t.csv")
    assert read_suite("t.csv").subject_name is None


@pytest.mark.parametrize("name", ["-", "t.json", "t.txt", "out.csv/"])
def test_the_name_must_say_the_format(name):
    with pytest.raises(AievalError, match="End it in"):
        write_suite(generated(), name)


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        (SUITE, suite(case())[:-20], f"{SUITE}:"),
        (SUITE, suite(case(expect(TOPIC, more="<expectedvalue>A</expectedvalue>"))), "expectedvalue"),
        ("t.yaml", "testCases: [", "t.yaml:"),
        ("t.csv", 'Utterance\n"open', "t.csv:2"),
        ("t.csv", "", "No header"),
        ("t.xlsx", "text", "not a readable"),
        ("t.json", "{}", "is JSON"),
    ],
)
def test_a_broken_file_is_refused(name, text, said):
    with pytest.raises(AievalError, match=re.escape(said)):
        read_suite(write(name, text))


def test_a_suite_that_breaks_a_rule_can_be_read_to_fix_it():
    assert read_suite(write(SUITE, suite(case(expect("coherance"))))).cases[0].expectations == [
        Expectation("coherance")
    ]


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save("t.xlsx")
    return "t.xlsx"


def test_a_workbook_of_several_suites_needs_a_sheet():
    name = workbook(One=[["Utterance"], ["a"]], Two=[["Utterance"], ["b"]])
    for sheet in (None, "Three"):
        with pytest.raises(AievalError, match=r"One.*Two"):
            read_suite(name, sheet=sheet)
    assert read_suite(name, sheet="Two").cases[0].inputs == [Inputs("b")]
    with pytest.raises(AievalError, match="not a workbook"):
        read_suite(write("t.csv", "Utterance\na\n"), sheet="Two")


def test_a_sheet_of_notes_is_no_second_suite():
    assert read_suite(workbook(Notes=[["Ask Kim"]], One=[["Utterance"], ["a"]])).cases[0].inputs == [Inputs("a")]


@pytest.mark.parametrize(
    ("make", "utterance"),
    [
        (lambda: workbook(One=[["Utterance"], [7]]), "7"),
        (lambda: write(SUITE, suite(case("stray", utterance="a"))), "a"),
        (lambda: write("t.yaml", "name: S\nsubjectType: AGENT\nsubjectName: A\ntestCases:\n- utterance: a #4\n"), "a"),
    ],
)
def test_reading_loses_nothing_in_silence(make, utterance):
    with pytest.raises(AievalError, match="allow_loss=True"):
        read_suite(make())
    assert read_suite(make(), allow_loss=True).cases[0].inputs == [Inputs(utterance)]
