"""A spec and its XML are one suite to `accept` and `score`, and `score` notices a suite that has changed."""

from pathlib import Path

import pytest
from builders import FAILING, PASSING, SUITE, TOPIC, case, expect, read, result, row, run, suite, write

import aieval_meta

XML = f"force-app/{SUITE}"
CANOE, TENT = "Is the canoe free?", "Is the tent free?"


def write_spec(*utterances, topic="Returns", name="Suite"):
    cases = "".join(f"- utterance: {utterance}\n  expectedTopic: {topic}\n" for utterance in utterances)
    return write("specs/desk.yaml", f"name: {name}\nsubjectType: AGENT\nsubjectName: Trail_Agent\ntestCases:\n{cases}")


def write_xml(*utterances, topic="Returns"):
    return write(XML, suite(*(case(expect(TOPIC, topic), utterance=utterance) for utterance in utterances)))


def write_project(**more):
    write("sfdx-project.json", {"packageDirectories": [{"path": "force-app", "default": True}]} | more)


@pytest.fixture(autouse=True)
def project(cli):
    write_project()
    write("run.json", run(result(FAILING)))


@pytest.mark.parametrize("definition", [None, "force-app", XML, "specs", "specs/desk.yaml"])
def test_accept_changes_the_same_case_in_both_copies(definition):
    xml, spec = write_xml(CANOE, TENT), write_spec(TENT, CANOE)
    write("run.json", run(result(FAILING), result(FAILING, utterance=TENT)))
    before = read(xml)
    edits = aieval_meta.accept("run.json", definition=definition, cases=[1])
    assert len(edits.files) == 2
    assert read(xml) == before.replace("Returns", "Bookings", 1)
    assert read(spec).endswith(f"Returns\n- utterance: {CANOE}\n  expectedTopic: Bookings\n")


def test_accept_says_when_the_other_copy_lacks_the_case():
    write_xml(CANOE), write_spec(TENT)
    edits = aieval_meta.accept("run.json", cases=[1])
    assert edits.files == [XML]
    assert any("is not in specs/desk.yaml" in warning for warning in edits.warnings)


def test_accept_changes_nothing_if_the_other_copy_has_the_case_twice():
    write_xml(CANOE), write_spec(CANOE, CANOE)
    with pytest.raises(aieval_meta.AievalError, match=r"cannot be told from others like it in specs/desk\.yaml"):
        aieval_meta.accept("run.json", cases=[1])
    assert "Bookings" not in read(XML)


def test_a_spec_of_another_name_is_another_suite():
    write_xml(CANOE), write_spec(CANOE, name="Other")
    assert any("no run here" in each for each in aieval_meta.score("run.json", definition=".").warnings)
    assert aieval_meta.accept("run.json", cases=[1]).files == [XML]


@pytest.mark.parametrize(("in_spec", "differ"), [(CANOE, False), (TENT, True)])
def test_a_folder_counts_the_pair_once(in_spec, differ):
    write_xml(CANOE), write_spec(in_spec)
    warnings = " ".join(aieval_meta.score("run.json", definition=".").warnings)
    assert "no run here" not in warnings
    assert ("are one suite, but differ" in warnings) == differ


@pytest.mark.parametrize("definition", [None, ".", "specs/desk.yaml"])
@pytest.mark.parametrize("glob", ["specs/*.yaml", "force-app/**/*.xml"])
@pytest.mark.parametrize("has_xml", [True, False])
def test_a_replacement_for_either_copy_is_put_back(definition, glob, has_xml):
    write_project(replacements=[{"glob": glob, "stringToReplace": "__TICKET__", "replaceWithEnv": "NOT_SET_HERE"}])
    write_spec("Is __TICKET__ ready?", topic="Bookings")
    if has_xml:
        write_xml("Is __TICKET__ ready?", topic="Bookings")
    write("run.json", run(result(PASSING, utterance="Is T-000042 ready?")))
    assert aieval_meta.score("run.json", definition=definition, outputs="report.json").gate == "passed"
    assert "T-000042" not in read("report.json")


@pytest.mark.parametrize("write_suite", [write_xml, write_spec])
def test_score_says_that_the_suite_of_the_latest_run_has_changed(write_suite):
    path = write_suite(CANOE, topic="Bookings")
    write("run.json", run(result(row(TOPIC, 1, "PASS", "Bookings", "Bookings"))))
    folder = Path("agent-test-runs/2026-01-01T000000Z")
    folder.mkdir(parents=True)
    aieval_meta.score("run.json", definition=path, outputs="saved.xml")
    aieval_meta.convert("saved.xml", folder / "Suite-1.json")
    assert aieval_meta.score().warnings == []
    write_suite(CANOE, topic="Returns")
    (warning,) = aieval_meta.score().warnings
    assert warning.startswith(f"{path} has changed since the run")
    assert aieval_meta.score(folder).warnings == []
