import csv
import datetime
import io
import subprocess
from pathlib import Path

import openpyxl
import pytest
from builders import (
    ACTIONS,
    GEAR_RENTAL,
    RESPONSE,
    SUITE,
    TOPIC,
    case,
    expect,
    meaning,
    read,
    rules,
    suite,
    texts,
    write,
)

HEADER = ["Utterance", "Expected Topic", "Expected Actions", "Expected Response"]
ROW = ["¿Está libre la canoa? It’s for 2, maybe 3", "Bookings", "['A', 'B']", "Quotes €25,\nthen books"]


def table(rows, separator=",", end="\r\n"):
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator, lineterminator=end).writerows(rows)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((table([HEADER, ROW]), encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        (table([HEADER, ROW], "\t"), "utf-16"),
        (table([HEADER, ROW], ";"), "utf-8"),
        (table([HEADER, [ROW[0], " Bookings ", *ROW[2:]]]), "utf-8"),
        ("sep=;\r\n" + table([HEADER, ROW], ";"), "utf-8"),
        (table([HEADER, ROW], end="\n").replace("\n", "\r\n"), "utf-8"),
        (table([["Canoe tests; May, 2026"], [], HEADER, ["", ""], ROW, []]), "utf-8"),
        (table([[" UTTERANCE", "expected_subagent", "ExpectedAction", "expected  response"], ROW]), "utf-8"),
        (table([["Notes", *HEADER[::-1], ""], ["mine", *ROW[::-1], ""]]), "utf-8"),
        *((table([HEADER, [*ROW[:2], actions, ROW[3]]]), "utf-8") for actions in ("A, B", "A\nB", "[‘A’, “B”]")),
    ],
)
def test_tables_as_people_save_them(cli, text, encoding):
    cli("convert", write("t.csv", text, encoding), SUITE, "--subject-name", "Trail_Agent")
    checks = (expect(name, value) for name, value in zip((TOPIC, ACTIONS, RESPONSE), ROW[1:], strict=True))
    assert meaning(SUITE) == meaning(write("want.xml", suite(case(*checks, utterance=ROW[0], number=1))))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("Utterance,Expected Topik\nHi,A", "Did you mean Expected Topic?"),
        ("Utterence,Expected Topic\nHi,A", "Did you mean Utterance?"),
        ("Utterance,Expected Topic,Expected Subagent\nHi,A,B", "says the same"),
        ('Utterance,Expected Topic\n"Hi,A\nBye,B', "Close the quote"),
        ("Conversation,Expected Actions,Expected Subagents\nx,y,z", "no metadata type"),
        ('Utterance,Conversation History\nHi,"[{""role"": ""user"", ""mesage"": ""x""}]"', "mesage"),
        ("Utterance,Suite Name\nHi,A\nBye,B", "one suite"),
        ("Book it,A\nUtterance,Expected Topic\nWhere,B", "above the header"),
        ("Utterance,Topic\nHi,A", "Did you mean Expected Topic?"),
        ("Question,Answer\nHi,A", "needs Utterance"),
    ],
)
def test_an_ambiguous_table_names_the_cause(cli, text, said):
    assert said in cli("validate", write("t.csv", text), exits=1).stdout


def test_sorting_deleting_and_adding_rows_does_no_harm(example, cli):
    cli("convert", GEAR_RENTAL, "t.csv")
    header, _, *rows = csv.reader(io.StringIO(read("t.csv"), newline=""))
    assert header[:4] == HEADER
    cli("convert", write("t.csv", table([header, ["New", "Returns"], *rows[::-1]])), SUITE)
    assert texts(SUITE, "number") == list("234567")
    assert (texts(SUITE, "description"), texts(SUITE, "utterance")[-1]) == (["Booking and returning gear"], "New")


def test_csv_opens_right_in_excel(cli):
    said = cli("convert", write(SUITE, suite(case(expect(RESPONSE, "007"), utterance="=1+1"))), "t.csv").stderr
    assert Path("t.csv").read_bytes().startswith(b"\xef\xbb\xbfUtterance")
    assert "\r\n'=1+1," in read("t.csv")
    assert "D2" in said


def test_a_workbook_is_made_for_editing(example, cli):
    cli("convert", write(SUITE, suite(case(expect(RESPONSE, "007"), utterance="=1+1"))), "t.xlsx")
    book = openpyxl.load_workbook("t.xlsx")
    sheet = book["Suite"]
    assert [(cell.value, cell.data_type, cell.number_format) for cell in (sheet["A2"], sheet["D2"])] == [
        ("=1+1", "s", "@"),
        ("007", "s", "@"),
    ]
    assert (sheet.freeze_panes, sheet.auto_filter.ref, sheet["D2"].alignment.wrap_text) == ("B2", "A1:H2", True)
    assert str(sheet.data_validations.dataValidation[0].sqref).startswith("B2:")
    assert [cell.value for cell in book["(choices)"]["A"] if cell.value] == ["Bookings", "Returns", "Shop_Info"]


def test_text_too_long_for_a_cell_is_refused(cli):
    write(SUITE, suite(case(expect(RESPONSE, "x" * 32_768))))
    assert "Suite!D2" in cli("convert", SUITE, "t.xlsx", "--allow-loss", exits=2).stderr


def workbook_with(value, number_format):
    book = openpyxl.Workbook()
    book.active.append(HEADER[:2])
    book.active.append([value, "Bookings"])
    book.active["A2"].number_format = number_format
    book.save("t.xlsx")
    return "t.xlsx"


@pytest.mark.parametrize(
    ("value", "number_format", "typed", "warns"),
    [
        (2134, "00000", "02134", False),
        (0.5, "0%", "50%", False),
        (1.5, "0.00", "1.50", False),
        (42, "General", "42", True),
        (0.1, "General", "0.1", True),
        (True, "General", "true", True),
    ],
)
def test_a_number_reads_as_it_was_typed(cli, value, number_format, typed, warns):
    said = cli("convert", workbook_with(value, number_format), SUITE, "--subject-name", "A").stderr
    assert (texts(SUITE, "utterance"), "Sheet!A2" in said) == ([typed], warns)


@pytest.mark.parametrize("value", [datetime.date(2026, 3, 4), 4111111111111111, "#NAME?"])
def test_a_cell_whose_typing_is_gone_is_an_error(report, value):
    number_format = "yyyy-mm-dd" if isinstance(value, datetime.date) else "General"
    assert rules(report("validate", workbook_with(value, number_format), exits=1)) == ["changed-cell"]


def test_a_cell_merged_down_holds_for_each_row(cli):
    book = openpyxl.Workbook()
    for cells in (HEADER[:2], ["Hi", "Bookings"], ["Bye"]):
        book.active.append(cells)
    book.active.merge_cells("B2:B3")
    book.save("t.xlsx")
    cli("convert", "t.xlsx", SUITE, "--subject-name", "A")
    assert texts(SUITE, "expectedValue") == ["Bookings", "Bookings"]


def test_a_workbook_that_libreoffice_saved_is_unchanged(example, cli, tool, tmp_path):
    office = tool("soffice")
    cli("convert", GEAR_RENTAL, "t.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    subprocess.run([office, profile, "--headless", "--convert-to", "xlsx", "--outdir", "saved", "t.xlsx"], check=True)
    assert cli("convert", "saved/t.xlsx", "-", "--to", "xml").stdout == read(GEAR_RENTAL)


def test_labels_typed_for_api_names_are_named_by_cell(report):
    write("t.csv", "Utterance,Expected Topic,Expected Actions,Context Variable Shop Code\nHi,Shop Info,Get Hours,7\n")
    found = report("validate", "t.csv")["findings"]
    assert [(each["cell"], each["rule"]) for each in found] == [(cell, "odd-name") for cell in ("B2", "C2", "D2")]
