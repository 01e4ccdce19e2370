"""coverage --draft, and reading a draft."""

import shutil
import zipfile
from pathlib import Path

import pytest
from builders import read, write

from aieval_meta import coverage, read_suite

pytestmark = pytest.mark.usefixtures("example")


def test_a_row_for_each_untested_action(cli):
    for path in Path("force-app").rglob("*.genAiPlannerBundle"):
        label = "<masterLabel>Move Booking</masterLabel>"
        write(path, read(path).replace(label, f"<description>Changes the day.</description>{label}"))
    assert "with 2 rows" in cli("coverage", "--draft", "todo.csv").stderr
    assert read("todo.csv").splitlines()[1:] == [
        ",Bookings,['Move_Booking'],Action Move Booking: Changes the day.,,Trail_Agent",
        ",Returns,['Report_Damage'],Action Report Damage,,Trail_Agent",
    ]


def test_a_workbook_for_an_agent_without_tests(cli):
    shutil.rmtree("force-app/main/default/aiEvaluationDefinitions")
    shutil.rmtree("force-app/main/default/aiTestingDefinitions", ignore_errors=True)
    assert coverage("force-app", draft="todo.xlsx").drafted == 9
    assert "Skipped 9 rows" in cli("validate", "todo.xlsx").stdout
    with zipfile.ZipFile("todo.xlsx") as workbook:
        assert b'sqref="B2:B1048576"' in workbook.read("xl/worksheets/sheet1.xml")


def test_only_filled_rows_are_cases(cli):
    cli("coverage", "--draft", "todo.csv")
    assert "no utterance yet" in cli("convert", "todo.csv", "new.yaml", exits=2).stderr
    write("todo.csv", read("todo.csv").replace(",Returns", "It broke,Returns"))
    assert "Skipped 1 row" in cli("convert", "todo.csv", "new.yaml").stderr
    (case,) = read_suite("new.yaml").cases
    assert [each.value for each in case.expectations] == ["Returns", "['Report_Damage']"]


def test_a_blank_utterance_in_another_row_is_an_error(cli):
    cli("coverage", "--draft", "todo.csv")
    write("todo.csv", read("todo.csv") + ",Bookings,,,,\n")
    assert "A4: error" in cli("validate", "todo.csv", exits=1).stdout


def test_no_file_is_replaced(cli):
    assert "already exists" in cli("coverage", "--draft", write("todo.csv", "mine"), exits=2).stderr
    assert read("todo.csv") == "mine"
    assert ".xlsx or .csv" in cli("coverage", "--draft", "todo.txt", exits=2).stderr


def test_a_filled_draft_leaves_nothing_to_draft(cli):
    cli("coverage", "--draft", "todo.csv")
    write("todo.csv", read("todo.csv").replace("\n,", "\nHelp,"))
    cli("convert", "todo.csv", "force-app/new.yaml")
    assert "Nothing is untested" in cli("coverage", "--draft", "next.csv").stderr
    assert not Path("next.csv").exists()


def test_each_agent_gets_a_sheet(cli):
    script = 'config:\n  developer_name: "Desk"\n\nstart_agent help:\n  description: "Answers questions."\n'
    write("force-app/main/default/aiAuthoringBundles/Desk/Desk.agent", script)
    assert "Draft to .xlsx" in cli("coverage", "--draft", "todo.csv", exits=2).stderr
    cli("coverage", "--draft", "todo.xlsx")
    assert [read_suite("todo.xlsx", sheet=name).subject_name for name in ("Desk", "Trail_Agent")] == [
        "Desk",
        "Trail_Agent",
    ]
    with zipfile.ZipFile("todo.xlsx") as workbook:
        assert b"Answers questions." in workbook.read("xl/sharedStrings.xml")
