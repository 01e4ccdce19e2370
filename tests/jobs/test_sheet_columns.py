"""A test table's other columns follow their cases into the results."""

import csv
import io

import pytest
from builders import FAILING, PASSING, read, result, run, write

import aieval_meta

SHEET = """ID,Utterance,Expected Topic,Owner
T-1,Canoe?,Bookings,<b>Sales</b>

T-2,"Two
lines",Returns,
T-3,Tent?,Bookings,Care
"""
CASES = [
    result(PASSING, utterance="Tent?"),
    result(FAILING, utterance="Two\nlines"),
    result(PASSING, utterance="Canoe?"),
]


def columns(report):
    return [case.get("columns") for case in report["runs"][0]["cases"]]


def rows(name):
    return list(csv.DictReader(io.StringIO(read(name))))


def test_cells_follow_their_case_and_not_its_position(report):
    write("Suite.csv", SHEET)
    found = report(
        "score", write("r.json", run(*CASES)), "--definition", "Suite.csv", "-o", "o.csv", "-o", "o.html", exits=1
    )
    assert columns(found) == [
        {"ID": "T-3", "Owner": "Care"},
        {"ID": "T-2", "Owner": ""},
        {"ID": "T-1", "Owner": "<b>Sales</b>"},
    ]
    assert [row["ID"] for row in rows("o.csv")] == ["T-3", "T-2", "T-1"]
    assert '<td class="text">&lt;b&gt;Sales&lt;/b&gt;</td>' in read("o.html")


def test_a_case_without_a_result_has_its_cells():
    card = aieval_meta.score(write("r.json", run(*CASES[:2])), definition=write("Suite.csv", SHEET))
    assert [case.columns["ID"] for case in card.cases()] == ["T-3", "T-2", "T-1"]


def test_with_pass_if_each_attempt_has_them(report):
    write("Suite.csv", SHEET)
    write("runs/1.json", run(*CASES, runId="1"))
    write("runs/2.json", run(*reversed(CASES), runId="2"))
    found = report("score", "runs", "--definition", "Suite.csv", "--pass-if", "any", "-o", "o.csv", exits=1)
    assert [each["ID"] for each in columns(found)] == ["T-3", "T-2", "T-1"]
    assert [row["ID"] for row in rows("o.csv")] == ["T-3", "T-2", "T-1", "T-1", "T-2", "T-3"]


@pytest.mark.parametrize("results", [1, 2, 3])
def test_cases_that_cannot_be_told_apart_get_none(results):
    write("Suite.csv", "ID,Utterance,Expected Topic\nA,Tent?,Bookings\nB,Canoe?,Bookings\nC,Canoe?,Bookings\n")
    write("r.json", {"testCases": [CASES[0], *[CASES[2]] * results]})
    first, *others = aieval_meta.score("r.json", definition="Suite.csv").cases()
    assert first.columns == {"ID": "A"}
    assert [case.columns for case in others] == [{}] * max(results, 2)


@pytest.mark.parametrize("export", ["o.csv", "o.xlsx"])
def test_an_export_reads_back_whatever_they_are_called(report, export):
    names = [
        "Verdict",
        "Verdict (column)",
        "Topic: Score",
        "Suite Status",
        "Run Status",
        "Agent Response",
        "Check Count",
    ]
    names += ["Notes", "Notes", "Reason (continued 2)", "Suite Ordinal", "Topic Evaluation", "=1+1", "優先度", "a;b;c"]
    values = [f"v{index}" for index in range(len(names))]
    write("Suite.csv", f"Utterance,Expected Topic,{','.join(names)}\nTent?,Bookings,{','.join(values)}\n")
    write("r.json", run(CASES[0]))
    found = report(
        "score", "r.json", "--definition", "Suite.csv", "--column", "Notes=$.status", "-o", export, "-o", "all.csv"
    )
    assert list(columns(found)[0].values()) == [*values, "COMPLETED"]
    assert columns(found)[0]["Notes"] == "COMPLETED"
    assert set(values) <= set(rows("all.csv")[0].values())
    assert report("score", export)["runs"][0]["cases"] == report("score", "r.json")["runs"][0]["cases"]
