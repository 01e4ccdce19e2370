"""A report replaces no sheet of a tester's, and no result table that someone has typed in."""

import csv
import shutil
from pathlib import Path

import openpyxl
import pytest
from builders import FAILING, PASSING, result, run, write
from openpyxl.comments import Comment

SAMPLES = Path(__file__).parents[2] / "fixtures" / "formats"
MINE = "Question,Should go to\nIs it ready?,Repairs\n"


@pytest.fixture(autouse=True)
def a_run(in_empty_folder):
    write("run.json", run(result(PASSING), result(FAILING, utterance="007")))


def replaces(cli, output):
    path = Path(output.rpartition("=")[2])
    before = path.read_bytes()
    cli("score", write("new.json", run(result(PASSING, utterance="New"))), "-o", output)
    assert path.read_bytes() != before


def keeps(cli, output):
    path = Path(output.rpartition("=")[2])
    before = path.read_bytes()
    said = cli("score", "run.json", "-o", output, exits=2).stderr
    assert "Write the report elsewhere" in said and path.read_bytes() == before


def edit_csv(change, **spelling):
    with open("r.csv", encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file))
    change(rows)
    with open("r.csv", "w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, **spelling).writerows(rows)


def edit_workbook(change):
    workbook = openpyxl.load_workbook("r.xlsx")
    change(workbook)
    workbook.save("r.xlsx")


def add_column(rows):
    for cells, text in zip(rows, ["Notes", "Ask Legal", *[""] * len(rows)], strict=False):
        cells.append(text)


def add_row(rows):
    rows.append(["Ask Legal"] + [""] * (len(rows[0]) - 1))


def add_to_a_reason(rows):
    rows[1][rows[0].index("Reason")] += " Ask Legal."


def overrule_a_verdict(rows):
    rows[1][rows[0].index("Verdict")] = "fine"


@pytest.mark.parametrize("output", ["mine.csv", "json=mine.csv", "html=mine.tsv", "csv=mine.txt", "xlsx=mine.md"])
def test_a_sheet_of_the_testers_is_kept(cli, output):
    write(output.rpartition("=")[2], MINE)
    keeps(cli, output)


def test_a_sheet_is_known_by_its_content_too(cli):
    keeps(cli, write("mine.txt", MINE.replace(",", "\t"), "utf-16"))
    openpyxl.Workbook().save("mine.html")
    keeps(cli, "mine.html")


@pytest.mark.parametrize("form", ["json", "text", "tap", "markdown", "junit", "records"])
def test_a_report_under_the_name_of_a_sheet_replaces_its_older_self(cli, form):
    cli("score", "run.json", "-o", f"{form}=r.csv", exits=1)
    replaces(cli, f"{form}=r.csv")


@pytest.mark.parametrize("change", [add_column, add_row, add_to_a_reason, overrule_a_verdict])
@pytest.mark.parametrize("version", ["v1", "v2", None])
def test_a_changed_csv_is_kept(cli, version, change):
    if version:
        shutil.copy(SAMPLES / version / "grid.csv", "r.csv")
    else:
        cli("score", "run.json", "-o", "r.csv", exits=1)
    edit_csv(change)
    keeps(cli, "r.csv")
    keeps(cli, "json=r.csv")


def test_a_csv_that_was_only_sorted_and_saved_is_replaced(cli):
    def as_excel_saves(rows):
        rows[1:] = [["7" if cell == "007" else cell for cell in cells] for cells in reversed(rows[1:])]

    cli("score", "run.json", "-o", "r.csv", "--column", "Said=$.inputs.utterance", exits=1)
    edit_csv(as_excel_saves, delimiter=";")
    replaces(cli, "r.csv")


@pytest.mark.parametrize(
    "change",
    [
        lambda book: book.worksheets[0].cell(7, 20, "Ask Legal"),
        lambda book: book["Results"].cell(2, 3, "Reworded"),
        lambda book: book["Results"].cell(2, 200, "=1+1"),
        lambda book: book["Results"].delete_cols(book["Results"].max_column),
        lambda book: book["Summary"].append(["Signed off"]),
        lambda book: book.create_sheet("Notes"),
        lambda book: setattr(book["Results"]["A2"], "comment", Comment("Ask Legal", "Tester")),
    ],
)
def test_a_changed_workbook_is_kept(cli, change):
    cli("score", "run.json", "-o", "r.xlsx", exits=1)
    edit_workbook(change)
    keeps(cli, "r.xlsx")


def test_a_workbook_that_was_only_sorted_and_saved_is_replaced(cli):
    def swap_rows(book):
        for upper, lower in zip(book["Results"][2], book["Results"][3], strict=True):
            upper.value, lower.value = lower.value, upper.value

    cli("score", "run.json", "-o", "r.xlsx", exits=1)
    edit_workbook(swap_rows)
    replaces(cli, "r.xlsx")


@pytest.mark.parametrize("sample", ["v1/grid.csv", "v1/grid.xlsx", "v2/grid.csv", "v2/grid.xlsx", "v2/judged.csv"])
def test_an_unchanged_report_of_an_earlier_release_is_replaced(cli, sample):
    replaces(cli, shutil.copy(SAMPLES / sample, "r" + Path(sample).suffix))


def test_a_workbook_of_an_earlier_release_is_kept_once_it_was_saved(cli):
    shutil.copy(SAMPLES / "v2" / "grid.xlsx", "r.xlsx")
    edit_workbook(lambda book: book["Results"].cell(2, 3, "Reworded"))
    keeps(cli, "r.xlsx")
