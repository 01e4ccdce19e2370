"""Inputs that fuzzing and file variants turned up."""

import json
import subprocess
import sys

import openpyxl
import pytest
from builders import (
    GEAR_RENTAL,
    LATENCY,
    PASSING,
    SUITE,
    case,
    checks_of,
    comparison,
    read,
    result,
    row,
    rules,
    run,
    suite,
    write,
)


@pytest.mark.parametrize("cell", ['"2,140"', "2.140", "2 140"])
def test_a_thousands_separator_in_a_grid_is_no_decimal_mark(cli, cell):
    write("g.csv", f"Test Number,Suite Case Count,Check Count,Latency: Name,Latency: Score\n1,1,1,{LATENCY},{cell}\n")
    cli("score", "g.csv", "--threshold", "latency=2000", exits=1)


@pytest.mark.parametrize("form", ["csv", "xlsx", "json", "xml"])
@pytest.mark.parametrize(
    "raw",
    [
        run(result(row("coherence", "4,5"), row(LATENCY, 123.456))),
        run(result(row("coherence", 1, "MAYBE"), utterance="a\nsubjectName: x")),
        {"tests": [{"evaluations": [{"type": "coherence", "score": 9}]}], "summary": {}},
        {
            "status": "SUCCESS",
            "testCases": [{"subjectResponse": "{}", "testScorerResults": [{"scorerName": "Coherence"}]}],
        },
    ],
)
def test_odd_runs_score_the_same_after_converting(cli, report, raw, form):
    cli("convert", write("in.json", raw), f"out.{form}")
    assert checks_of(report("score", f"out.{form}", exits=3)) == checks_of(report("score", "in.json", exits=3))


def test_colour_codes_in_saved_output(cli):
    cli("score", write("r.json", "\x1b[1mWarning\x1b[0m\n" + json.dumps(run(result(PASSING)))))


def test_a_number_too_large_for_a_float_is_not_written_as_infinity(cli):
    cli("convert", write("in.json", json.dumps(run(result(PASSING, x="?"))).replace('"?"', "1e999")), "out.json")
    assert json.loads(read("out.json"))["testCases"][0]["x"] == "1e999"


def test_deep_json_in_an_unknown_field_is_refused(cli):
    write("r.json", json.dumps(run(result(PASSING, x="?"))).replace('"?"', "[" * 400 + "]" * 400))
    assert "100 levels" in cli("score", "r.json", "-o", "r.html", exits=2).stderr


def test_a_fix_does_not_double_a_misspelt_flag(report):
    write(SUITE, suite(case(comparison("string", "equals", "$.generatedData.topic", "A").replace(">true<", ">True<"))))
    assert rules(report("validate", "--fix", exits=1)) == ["invalid-value"]


def test_a_declared_encoding_that_is_none(report):
    assert rules(report("validate", write(SUITE, '<?xml version="1.0" encoding="idna"?><a/>'), exits=1)) == [
        "xml-syntax"
    ]


def test_the_limit_on_cells_is_for_the_whole_workbook(cli):
    book = openpyxl.Workbook()
    for _ in range(3):
        book.create_sheet()["XFD200"] = "x"
    book.save("t.xlsx")
    assert "5,000,000 cells" in cli("validate", "t.xlsx", exits=1).stdout


@pytest.mark.skipif(sys.platform == "win32", reason="needs sh")
@pytest.mark.parametrize("closed", ["<&-", ">&-", "2>&-"])
def test_a_closed_stream_does_not_change_the_gate(closed):
    command = [sys.executable, "-m", "aieval_meta", "score", write("r.json", run(result(PASSING))), "-o", "r.md"]
    assert subprocess.run(["sh", "-c", f'exec "$@" {closed}', "sh", *command], capture_output=True).returncode == 0


@pytest.mark.parametrize("kept", [0, 500])
def test_rename_names_a_suite_that_was_cut_short(cli, example, kept):
    write("force-app/Cut.aiEvaluationDefinition-meta.xml", read(GEAR_RENTAL)[:kept])
    said = cli("rename", "topic", "Returns", "Refunds").stderr
    assert "Cut.aiEvaluationDefinition-meta.xml cannot be read, and was left as it is." in said


def test_known_failures_are_not_saved_into_the_report(cli, example):
    refusal = cli("score", "results/main", "--known", "-", "--update-known", exits=2)
    assert "Give --known a file's name" in refusal.stderr
    assert refusal.stdout == ""
