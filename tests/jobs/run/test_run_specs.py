"""`run` on a spec or a sheet: its XML copy, and the project's replacements."""

from pathlib import Path

import pytest
from builders import read, suite, write
from fake_org import CASE, RUN, SHEET, SPEC, TESTS, files, saved

from aieval_meta import read_suite

pytestmark = pytest.mark.usefixtures("org")
COPY = "specs/Desk-spec.yaml"


def spec(name="Suite", utterance="Is the canoe free?"):
    return write(COPY, SPEC.replace("name: Spec", f"name: {name}").replace("Hi", utterance))


def pair(cli, utterance="Is the canoe free?"):
    cli("convert", spec(utterance=utterance), TESTS, "--force")


def replacements(*entries):
    usual = {"stringToReplace": "__ID__", "replaceWithEnv": "TRAIL_ID"}
    packages = [{"path": "other"}, {"path": "force-app", "default": True}]
    write("sfdx-project.json", {"packageDirectories": packages, "replacements": [usual | each for each in entries]})


def in_org(org):
    (name,) = org.deployed()
    return read_suite(org.home / f"{name}.xml", project=False)


def sent(org):
    return in_org(org).cases[0].inputs[0].utterance


@pytest.mark.parametrize(
    "given", [[], ["force-app"], ["specs"], ["."], ["Suite"], [TESTS, COPY], ["specs", "force-app"]]
)
def test_copies_that_differ_do_not_run(cli, org, given):
    spec(utterance="Is the tent free?")
    assert f"aieval-meta merge {COPY} {TESTS}" in cli(*RUN, *given, exits=2).stderr
    assert org.calls() == []


@pytest.mark.parametrize("folder", [[], ["."]])
@pytest.mark.parametrize(("named", "gear"), [(TESTS, "canoe"), (COPY, "tent")])
def test_the_copy_that_is_named_runs_under_the_name_of_the_xml(cli, org, named, gear, folder):
    spec(utterance="Is the tent free?")
    assert "since you named it" in cli(*RUN, named, *folder).stderr
    assert (saved("suite"), sent(org)) == (["Suite"], f"Is the {gear} free?")


@pytest.mark.parametrize("given", [[], ["specs"], [COPY], [TESTS, COPY], ["specs", "force-app"]])
def test_copies_that_agree_run_once(cli, org, given):
    pair(cli)
    assert "Not run" not in cli(*RUN, *given).stderr
    assert org.deployed() == saved("suite") == ["Suite"]


@pytest.mark.parametrize(
    ("value", "text"),
    [("T-0042", "T-0042"), ("R&D <b>42", "R&D <b>42"), ("R&amp;D 42", "R&D 42"), ("a=42&copy=1", "a=42&copy=1")],
)
@pytest.mark.parametrize("glob", ["specs/*", "force-app/main/default/aiEvaluationDefinitions/*-meta.xml"])
@pytest.mark.parametrize("file", [COPY, "specs/tests.csv"])
def test_a_value_is_sent_as_text_and_never_saved(cli, org, monkeypatch, file, glob, value, text):
    replacements({"glob": glob})
    spec("Desk", "Is __ID__ free?")
    write("specs/tests.csv", SHEET.replace("the canoe", "__ID__"))
    monkeypatch.setenv("TRAIL_ID", value)
    cli(*RUN, file, "--subject-name", "Trail_Agent")
    assert sent(org) == f"Is {text} free?"
    assert "Is __ID__ free?" in read(files()[0])
    assert text not in read(files()[0])


@pytest.mark.parametrize("named", [TESTS, COPY])
@pytest.mark.parametrize("filename", [TESTS, COPY])
def test_a_replacement_for_one_copy_counts_for_both(cli, org, monkeypatch, named, filename):
    replacements({"filename": filename})
    pair(cli, "Is __ID__ free?")
    assert "TRAIL_ID" in cli(*RUN, named, exits=2).stderr
    assert org.calls() == []
    monkeypatch.setenv("TRAIL_ID", "T-0042")
    cli(*RUN, named)
    assert sent(org) == "Is T-0042 free?"


def test_a_pattern_may_take_in_the_tags_of_the_xml(cli, org, monkeypatch):
    replacements({"glob": "*.xml", "stringToReplace": "<name>Desk</name>"})
    monkeypatch.setenv("TRAIL_ID", "<name>Desk UAT</name>")
    cli(*RUN, spec("Desk"))
    assert in_org(org).name == "Desk UAT"


def test_the_placeholder_of_another_file_is_named(cli, org):
    replacements({"filename": TESTS})
    assert "is sent with __ID__ as it is written" in cli(*RUN, spec("Desk", "Is __ID__ free?")).stderr
    assert sent(org) == "Is __ID__ free?"


def test_a_spec_for_run_eval_is_refused(cli, org):
    check = "  customEvaluations:\n  - name: string_comparison\n    label: Ran\n    parameters:\n"
    for name, value in (("operator", "equals"), ("actual", "'{gs.response.topic}'"), ("expected", "Bookings")):
        check += f"    - name: {name}\n      value: {value}\n      isReference: {str(name == 'actual').lower()}\n"
    write(COPY, SPEC + check)
    assert "run-eval" in cli(*RUN, Path(COPY), exits=2).stderr
    assert org.calls() == []


@pytest.mark.parametrize("filename", [TESTS, COPY])
def test_a_placeholder_is_no_fault_in_a_spec(cli, org, monkeypatch, filename):
    replacements({"filename": filename, "stringToReplace": "%VERSION%"})
    write(COPY, read(spec()).replace("testCases", "subjectVersion: '%VERSION%'\ntestCases"))
    write(TESTS, suite(CASE, subjectVersion="%VERSION%"))
    monkeypatch.setenv("TRAIL_ID", "v1")
    cli("validate", COPY)
    cli(*RUN, COPY)
    assert in_org(org).subject_version == "v1"
