"""Merging a draft that has a sheet for each of two agents."""

import shutil
from pathlib import Path

import openpyxl
import pytest
from builders import TOPIC, case, expect, read, suite, texts, write

FOLDER = "force-app/main/default/aiEvaluationDefinitions"
GEAR = f"{FOLDER}/Gear_Rental.aiEvaluationDefinition-meta.xml"
DESK = f"{FOLDER}/Desk.aiEvaluationDefinition-meta.xml"


@pytest.fixture(autouse=True)
def draft(example, cli):
    for path in list(Path("force-app").rglob("*")):
        if path.is_file() and "Trail_Agent" in str(path):
            write(str(path).replace("Trail_Agent", "Desk_Agent"), read(path).replace("Trail_Agent", "Desk_Agent"))
    write(DESK, suite(case(expect(TOPIC, "Bookings"), utterance="Hi"), subjectName="Desk_Agent"))
    cli("coverage", "--draft", "todo.xlsx")


def fill(*agents):
    workbook = openpyxl.load_workbook("todo.xlsx")
    for agent in agents:
        workbook[agent]["A2"] = f"For {agent}"
    workbook.save("todo.xlsx")


def test_each_sheet_goes_to_the_suite_of_its_agent(cli):
    fill("Trail_Agent", "Desk_Agent")
    cli("merge", "todo.xlsx", "force-app")
    assert texts(GEAR, "utterance")[6:] == ["For Trail_Agent"]
    assert texts(DESK, "utterance") == ["Hi", "For Desk_Agent"]


@pytest.mark.parametrize("target", [DESK, "force-app"])
def test_an_unfilled_sheet_is_counted_and_needs_no_suite(cli, target):
    fill("Desk_Agent")
    Path(GEAR).unlink()
    assert "Skipped 2 rows of todo.xlsx (Trail_Agent)" in cli("merge", "todo.xlsx", target).stderr
    assert texts(DESK, "utterance") == ["Hi", "For Desk_Agent"]


def test_a_file_takes_only_the_sheet_of_its_agent(cli):
    fill("Trail_Agent", "Desk_Agent")
    assert "warning: todo.xlsx (Desk_Agent) is left out" in cli("merge", "todo.xlsx", GEAR).stderr
    assert texts(GEAR, "utterance")[6:] == ["For Trail_Agent"]


def test_an_agent_with_two_suites_or_none_is_refused(cli):
    fill("Trail_Agent", "Desk_Agent")
    other = shutil.copy(DESK, DESK.replace("Desk.", "Other."))
    assert "could be for" in cli("merge", "todo.xlsx", "force-app", exits=2).stderr
    Path(other).unlink()
    Path(DESK).unlink()
    assert "tests Desk_Agent" in cli("merge", "todo.xlsx", "force-app", exits=2).stderr
    assert len(texts(GEAR, "utterance")) == 6


def test_a_draft_never_deletes(cli):
    fill("Trail_Agent")
    before = read(GEAR)
    assert "without --delete" in cli("merge", "todo.xlsx", "force-app", "--delete", exits=2).stderr
    assert read(GEAR) == before
