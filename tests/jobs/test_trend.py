"""`trend` on the example's fortnight of runs."""

import json
import shutil
from pathlib import Path

import pytest
from builders import FAILING, PASSING, read, result, run, write

import aieval_meta

NIGHTS = "results/nightly"
FIRST = f"{NIGHTS}/2026-11-02.json"
pytestmark = pytest.mark.usefixtures("example")


def test_states_and_versions(report):
    found = report("trend", NIGHTS)
    assert [case["state"] for case in found["cases"]] == ["passing", "flaky", "passing", "broke", "fixed", "failing"]
    broke_in = found["runs"][found["cases"][3]["since"]]
    assert (broke_in["start"], broke_in["agent_version"]) == ("2026-11-11T02:00:00Z", "v2")
    assert found["runs"][5]["pass_rate"] is None


def test_each_finished_run_has_the_pass_rate_that_score_gives():
    for night in aieval_meta.trend(NIGHTS, known="known-failures.toml").runs:
        if not night.unfinished:
            assert night.pass_rate == aieval_meta.score(night.source, known="known-failures.toml").pass_rate


@pytest.mark.parametrize("saved", ["run.xml", "run.csv", "run.xlsx", "records/"])
def test_a_saved_run_keeps_its_version_and_its_place(saved):
    aieval_meta.score(FIRST, outputs=saved)
    Path(FIRST).unlink()
    trend = aieval_meta.trend([NIGHTS, saved])
    assert (trend.runs[0].agent_version, trend.runs[0].start.day, len(trend.cases)) == ("v1", 2, 6)


def test_every_report_has_the_known_reason(cli):
    cli("trend", NIGHTS, "--known", "known-failures.toml", "-o", "t.md", "-o", "t.json", "-o", "t.txt")
    for name in ("t.md", "t.json", "t.txt"):
        assert "the agent has no French yet" in read(Path(name))


def test_a_report_on_standard_output_stands_alone(cli):
    assert len(json.loads(cli("trend", NIGHTS, "-o", "json=-").stdout)["runs"]) == 14


def test_a_report_never_replaces_a_run(cli):
    assert "is an input" in cli("trend", NIGHTS, "-o", FIRST, exits=2).stderr


def test_damaged_files_are_not_overlooked(cli):
    write(f"{NIGHTS}/lost.zip", "PK")
    assert "15 runs (2 did not finish)" in cli("trend", NIGHTS).stdout
    write(f"{NIGHTS}/empty.json", "")
    assert "empty.json: it is empty" in cli("trend", NIGHTS, exits=2).stderr


def test_a_run_that_is_there_twice_is_named():
    write("twice/a.json", json.dumps(json.loads(read(Path(FIRST))) | {"runId": "4KB1"}))
    shutil.copy("twice/a.json", "twice/b.json")
    assert "counts once" in aieval_meta.trend("twice").warnings[0]


@pytest.mark.parametrize("later", ["run (1).json", "run-2.json", "run 2.json"])
def test_a_first_file_is_before_those_numbered_after_it(report, later):
    write("saved/run.json", run(result(PASSING)))
    write(f"saved/{later}", run(result(FAILING)))
    assert report("trend", "saved")["cases"][0]["state"] == "broke"


@pytest.mark.parametrize("name", ["saved/", "saved.csv", "saved.xlsx"])
def test_runs_that_no_time_tells_apart_keep_the_order_that_they_were_saved_in(cli, report, name):
    first, second = write("1.json", run(result(PASSING))), write("2.json", run(result(FAILING)))
    cli("score", first, second, "-o", name, exits=1)
    assert report("trend", name)["cases"][0]["state"] == "broke"
