"""How known failures, must-pass cases and repeats show in each report of a score."""

import csv
import xml.etree.ElementTree as ET

import openpyxl
import pytest
from builders import FAILING, PASSING, RESPONSE, read, result, row, run, write
from tap.parser import Parser

KNOWN = ("--known", "known.toml")
BROKEN = row(RESPONSE, status="ERROR", errorMessage="The judge timed out")
GOOD = result(PASSING, utterance="Hello")
BAD = result(FAILING, utterance="Refund?")


@pytest.fixture(autouse=True)
def files(in_empty_folder):
    write("known.toml", '[[failure]]\nutterance = "Refund?"\nreason = "Ticket 412 <b>"\n')
    write("run.json", run(GOOD, BAD))


@pytest.fixture
def repeats():
    passing = result(row(FAILING["name"], 1, "PASS", "Returns", "Returns"), utterance="Refund?")
    names = [write(f"{n}.json", run(GOOD, each, runId=f"r{n}")) for n, each in enumerate([passing, BAD, passing])]
    return [*names, "--pass-if", "most"]


def table(name):
    return list(csv.DictReader(read(name).splitlines()))


def totals(name):
    suite = ET.parse(name).find("testsuite")
    figures = [int(suite.get(key)) for key in ("tests", "failures", "errors", "skipped")]
    assert figures == [len(list(suite.iter(tag))) for tag in ("testcase", "failure", "error", "skipped")]
    return figures


def red_points(name):
    points = [line for line in Parser().parse_text(read(name)) if line.category == "test"]
    return [point.number for point in points if not point.ok and not point.todo]


@pytest.mark.parametrize("name", ["r.txt", "r.md", "r.junit.xml", "r.tap", "r.html"])
def test_a_known_failure_shows_its_reason(cli, name):
    cli("score", "run.json", *KNOWN, "-o", name)
    assert "Known failure: Ticket 412" in read(name)
    assert "known failures from known.toml" in read(name)
    if name in ("r.md", "r.html"):
        assert "412 <b>" not in read(name)


def test_a_known_failure_is_not_red(report):
    card = report("score", "run.json", *KNOWN, "-o", "r.junit.xml", "-o", "r.tap")
    case = card["runs"][0]["cases"][1]
    assert (case["verdict"], case["counts_as"], case["known"]) == ("fail", "known", "Ticket 412 <b>")
    assert totals("r.junit.xml") == [2, 0, 0, 1]
    assert red_points("r.tap") == []
    assert "not ok 2" in read("r.tap")


@pytest.mark.parametrize(
    ("cases", "flags", "junit", "red", "shown"),
    [
        ([GOOD, BAD], ["--must-pass", "utterance=Refund?"], [2, 1, 0, 0], [2], "fail"),
        ([GOOD, result(FAILING, BROKEN, utterance="Refund?")], [], [2, 0, 1, 0], [2], "error"),
        ([BAD], [], [2, 0, 1, 1], [2], "known"),
        ([GOOD, BAD], ["--must-pass", "topic=Nothing"], [3, 0, 1, 1], [3], "known"),
    ],
)
def test_a_gate_that_is_not_passed_is_red(cli, cases, flags, junit, red, shown):
    write("run.json", run(*cases))
    outputs = ["-o", "r.junit.xml", "-o", "r.tap", "-o", "r.csv", "-o", "r.html"]
    text = cli("score", "run.json", *KNOWN, *flags, *outputs, exits=1 if shown == "fail" else 3).stdout
    assert totals("r.junit.xml") == junit
    assert red_points("r.tap") == red
    assert table("r.csv")[-1]["Case Counts As"] == shown
    assert f'<td data-verdict="{shown}">' in read("r.html")
    assert f"\n{shown.upper()} Suite case" in text
    assert ("Not excused" in text) == (shown != "known")


@pytest.mark.parametrize("name", ["r.txt", "r.md", "r.junit.xml", "r.tap", "r.html"])
def test_a_passing_case_shows_its_failing_attempt(cli, repeats, name):
    cli("score", *repeats, "--must-pass", "topic=Returns", "-o", name)
    assert "Attempts: pass, fail, pass. Passed 2 of 3 attempts. Attempt 2 failed Topic" in read(name)
    assert "This is a must-pass case." in read(name)
    assert "must pass topic=Returns; pass if most" in read(name)


def test_scorers_and_tables_cover_every_attempt(report, repeats):
    card = report(
        "score", *repeats, "--must-pass", "topic=Returns", "-o", "r.csv", "-o", "r.xlsx", "--column", "N=$.testNumber"
    )
    assert [case["attempts"] for case in card["runs"][0]["cases"]] == [["pass"] * 3, ["pass", "fail", "pass"]]
    assert (card["scorers"][0]["passed"], card["scorers"][0]["judged"]) == (5, 6)
    assert [each["Must-Pass Case"] for each in table("r.csv")] == ["", "yes"] * 3
    failing = table("r.csv")[3]
    assert (failing["Verdict"], failing["Case Counts As"], failing["N"]) == ("fail", "pass", "2")
    assert ("Run", "Suite", "2 cases", "2 passed; over 3 runs") in openpyxl.load_workbook("r.xlsx")["Summary"].values


def test_a_row_has_the_attempts_of_its_own_case_in_whatever_order_they_ran(cli):
    write("other.json", run(result(PASSING, utterance="New"), BAD, GOOD))
    cli("score", "run.json", "other.json", "--pass-if", "all", "-o", "r.csv", exits=1)
    assert [(each["Utterance"], each["Case Attempts"]) for each in table("r.csv")] == [
        ("Hello", "pass, pass"),
        ("Refund?", "fail, fail"),
        ("New", "missing, pass"),
        ("Refund?", "fail, fail"),
        ("Hello", "pass, pass"),
    ]


@pytest.mark.parametrize("name", ["r.csv", "r.xlsx"])
def test_a_table_excuses_nothing_when_it_is_read(cli, report, name):
    cli("score", "run.json", *KNOWN, "-o", name)
    card = report("score", name, exits=1)
    assert "known" not in card["runs"][0]["cases"][1]
    assert card["runs"][0]["unfinished"] == []


def test_recurring_failures_leave_out_known_ones(report):
    write("run.json", run(BAD, result(FAILING, utterance="Two"), result(FAILING, utterance="Three")))
    assert report("score", "run.json", *KNOWN, exits=1)["recurring"][0]["count"] == 2
    assert report("score", "run.json", *KNOWN, "--must-pass", "suite=Suite", exits=1)["recurring"][0]["count"] == 3
