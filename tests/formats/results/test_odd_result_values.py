"""Results with odd values: separators in numbers, colour codes, huge numbers, deep JSON and masked ids."""

import json

import pytest
from builders import (
    LATENCY,
    PASSING,
    checks_of,
    read,
    result,
    row,
    run,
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


def test_a_masked_id_does_not_make_two_runs_one(cli):
    one = write("one.json", run(result(PASSING), runId="4KBxxx", startTime="2026-01-01T00:00:00Z"))
    later = write("later.json", run(result(PASSING), runId="4KBxxx", startTime="2026-01-02T00:00:00Z"))
    other = write("other.json", run(result(PASSING, utterance="Hi"), runId="4KBxxx", startTime="2026-01-01T00:00:00Z"))
    assert "counts" not in cli("score", one, later, other, "-o", "report.json").stderr
    assert "both sides" not in cli("compare", "--baseline", one, "--candidate", later).stderr
    cli("score", one, "-o", "one.csv")
    assert "is in both one.json and one.csv, and counts once." in cli("score", one, later, "one.csv").stderr
    assert "both sides" in cli("compare", "--baseline", one, "--candidate", "one.csv", exits=3).stderr
