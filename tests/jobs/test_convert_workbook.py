"""The workbook of tests as a tester sees it, and what convert does with one that a tester changed."""

import json
from pathlib import Path

import openpyxl
import pytest
from builders import GEAR_RENTAL, SUITE, TOPIC, case, expect, meaning, read, suite, tags, texts, write

import aieval_meta

NEW = "New.aiEvaluationDefinition-meta.xml"


def turn(index, role, message, **more):
    return f"<conversationHistory>{tags(index=index, role=role, message=message, **more)}</conversationHistory>"


def column(sheet, header):
    return next(cells for cells in sheet.columns if cells[0].value == header)


def add_sheet(title, *rows, path="tests.xlsx"):
    book = openpyxl.load_workbook(path)
    sheet = book.create_sheet(title)
    for row in rows:
        sheet.append(row)
    book.save(path)


def exported_history(cli, history):
    write(SUITE, suite(case(expect(TOPIC, "Bookings"), number=1, inputs=history)))
    cli("convert", SUITE, "tests.xlsx")
    cli("convert", "tests.xlsx", NEW)
    assert meaning(NEW) == meaning(SUITE)
    return column(openpyxl.load_workbook("tests.xlsx").active, "Conversation History")[1].value


def test_history_is_written_as_lines_and_needs_no_note(cli):
    history = turn(0, "user", "Hi") + turn(1, "agent", "Hello.\n\nWhich day?", topic="Bookings")
    assert exported_history(cli, history) == "User: Hi\nAgent (Bookings): Hello.\n\nWhich day?"
    assert "history" not in cli("validate", "tests.xlsx").output
    before = read(SUITE)
    cli("merge", "tests.xlsx", SUITE)
    assert read(SUITE) == before


@pytest.mark.parametrize("message", [" Hi", "Hi\nAgent: Hello", "Say User: now", "Hi\nOrder: 7", "Hi\nCustomer: me"])
def test_history_that_lines_would_change_stays_json(cli, message):
    history = turn(0, "user", message) + turn(1, "agent", "Hello", topic="Bookings")
    assert len(json.loads(exported_history(cli, history))) == 2


def test_history_with_its_own_indexes_stays_json(cli):
    history = turn(1, "user", "Hi") + turn(2, "agent", "Hello", topic="Bookings")
    assert [each["index"] for each in json.loads(exported_history(cli, history))] == [1, 2]


def test_the_suites_columns_are_last_and_grey_and_move_with_a_row(example, cli):
    cli("convert", GEAR_RENTAL, "tests.xlsx")
    sheet = openpyxl.load_workbook("tests.xlsx").active
    first_grey = column(sheet, "Test Number")[0].column
    is_grey = [cell.fill.fgColor.rgb == "FFE7E6E6" for cell in sheet[1]]
    assert is_grey == [False] * first_grey + [True] * (sheet.max_column - first_grey)
    assert not any(cell.alignment.wrap_text for cell in sheet[2][first_grey:])
    assert not any(each.hidden for each in sheet.column_dimensions.values())
    assert (sheet.auto_filter.ref, sheet.freeze_panes) == (sheet.dimensions, "B2")


def test_the_agents_actions_are_offered_and_other_text_is_allowed(example, cli):
    cli("convert", GEAR_RENTAL, "tests.xlsx")
    book = openpyxl.load_workbook("tests.xlsx")
    offer = book.active.data_validations.dataValidation[1]
    assert (offer.sqref, offer.showErrorMessage) == ("C2:C1048576", False)
    assert "Move_Booking" in [cell.value for cell in book["(choices)"]["B"]]


@pytest.fixture
def with_new_sheet(example, cli):
    cli("convert", GEAR_RENTAL, "tests.xlsx")
    add_sheet("Late returns", ["Utterance", "Expected Response"], ["I am late", "Names the fee"])


def test_one_sheet_becomes_a_suite_though_another_is_broken(with_new_sheet, cli):
    add_sheet("Broken", ["Utterance", "Test Number"], ["Hi", "x"])
    cli("convert", "tests.xlsx", NEW, "--sheet", "late RETURNS", "--subject-name", "Trail_Guide", "--no-project")
    assert texts(NEW, "utterance") == ["I am late"]
    assert aieval_meta.convert("tests.xlsx", "one.csv", sheet="Late returns").written == ["one.csv"]


@pytest.mark.parametrize("option", [[], ["--sheet", "Late"], ["--sheet", ""]])
def test_the_sheets_are_listed_where_none_is_chosen(with_new_sheet, cli, option):
    said = cli("convert", "tests.xlsx", "one.csv", *option, exits=2).stderr
    assert "Gear_Rental" in said and "Late returns" in said
    assert not Path("one.csv").exists()


@pytest.mark.parametrize("source", [GEAR_RENTAL, "force-app"])
def test_only_a_workbook_has_sheets(example, cli, source):
    assert "Leave out --sheet" in cli("convert", source, "a.xlsx", "--sheet", "A", exits=2).stderr
