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


@pytest.mark.parametrize(
    ("rows", "advises_map"),
    [
        ([["Ask the user about late fees first"], ["Then retest"]], False),
        ([["Date", "Note"], ["Monday", "Ask about the fees"]], False),
        ([["Question", "Should go to"], ["Is it ready?", "Repairs"]], True),
    ],
)
def test_only_a_sheet_that_may_hold_tests_gets_advice_about_map(example, cli, rows, advises_map):
    cli("convert", GEAR_RENTAL, "tests.xlsx")
    add_sheet("More", *rows)
    for command in (
        ["validate", "tests.xlsx"],
        ["convert", "tests.xlsx", "a.csv"],
        ["merge", "tests.xlsx", GEAR_RENTAL],
    ):
        said = cli(*command).output
        assert "More" in said
        assert ("--map" in said) == advises_map


def test_an_action_named_like_a_column_does_not_make_the_choices_a_suite(example, cli):
    cli("convert", GEAR_RENTAL, "tests.xlsx")
    book = openpyxl.load_workbook("tests.xlsx")
    book["(choices)"]["B1"] = "Metrics"
    book.save("tests.xlsx")
    assert "(choices)" not in cli("validate", "tests.xlsx").output


def edit(**cells):
    book = openpyxl.load_workbook("tests.xlsx")
    for address, value in cells.items():
        book.active[address] = value
    book.save("tests.xlsx")


def refused_then_allowed(cli, source, table):
    before = Path(table).read_bytes()
    said = cli("convert", source, table, "--force", exits=2).stderr
    assert Path(table).read_bytes() == before
    allowed = cli("convert", source, table, "--force", "--allow-loss").stderr
    assert said.splitlines()[-2].strip() in allowed
    assert Path(table).read_bytes() != before
    return said


@pytest.mark.parametrize("table", ["tests.xlsx", "tests.csv"])
def test_force_replaces_an_unedited_export_though_the_suite_moved_on(example, cli, table):
    cli("convert", GEAR_RENTAL, table)
    write(GEAR_RENTAL, read(GEAR_RENTAL).replace("</utterance>", " Thanks.</utterance>"))
    assert aieval_meta.convert(GEAR_RENTAL, table, force=True).losses == []


def test_force_names_own_columns_and_other_sheets(with_new_sheet, cli):
    add_sheet("Notes", ["Ask about the fees"])
    add_sheet("Blank")
    edit(AA1="Owner", AA2="QA", AB1="Unused")
    said = refused_then_allowed(cli, GEAR_RENTAL, "tests.xlsx")
    assert "3 things" in said
    assert all(name in said for name in ("Owner", "Late returns", "Notes"))


@pytest.mark.parametrize("address", ["A2", "A40"])
def test_force_names_a_row_until_it_is_merged(example, cli, address):
    cli("convert", GEAR_RENTAL, "tests.xlsx")
    edit(**{address: "Is a tandem free?", f"D{address[1:]}": "Says when"})
    said = cli("convert", GEAR_RENTAL, "tests.xlsx", "--force", exits=2).stderr
    assert "1 thing" in said and f"Gear_Rental!{address}" in said and "aieval-meta merge" in said
    cli("merge", "tests.xlsx", GEAR_RENTAL)
    cli("convert", GEAR_RENTAL, "tests.xlsx", "--force")


def test_force_names_a_value_under_no_header(example, cli):
    cli("convert", GEAR_RENTAL, "tests.xlsx")
    edit(AA3="check this")
    assert "Gear_Rental!AA3" in refused_then_allowed(cli, GEAR_RENTAL, "tests.xlsx")


def test_force_names_a_csv_file_with_headers_of_its_own(example, cli):
    write("mine.csv", "Question,Should go to\nIs it ready?,Repairs\n")
    assert "all of its rows" in refused_then_allowed(cli, GEAR_RENTAL, "mine.csv")
