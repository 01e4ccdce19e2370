"""The folder that `run` saves, in each version of its format."""

import json
import shutil
from pathlib import Path

from builders import ROOT, read, verdicts

from aieval_meta.formats.results.json.org_runs import write_org_run
from aieval_meta.org.run_folder import folder_to_resume

SAMPLE = ROOT / "fixtures" / "formats" / "run-folder-v1"


def test_it_is_scored_and_the_unfetched_run_makes_it_inconclusive(report):
    assert verdicts(report("score", SAMPLE, exits=3)) == ["pass", "pass"]
    report("score", *SAMPLE.glob("*/[CS]*.json"))


def test_deleting_a_run_does_not_make_its_folder_pass(cli):
    shutil.copytree(SAMPLE, "runs")
    next(Path("runs").glob("*/Waiting-1.json")).unlink()
    assert "only 2 of its 3 runs" in cli("score", "runs", exits=3).stdout


def test_its_trend_has_the_agents_version(report):
    runs = report("trend", SAMPLE)["runs"]
    assert {run["suite"]: run["agent_version"] for run in runs} == {"Center": "v3", "Studio": "v3", "Waiting": "v3"}


def test_it_can_be_resumed():
    folder = folder_to_resume(SAMPLE, ["Center", "Studio", "Waiting"], "uat")
    assert [run.run_id for run in folder.runs if run.can_be_resumed] == ["4KB000000000003AAA"]


def test_version_2_holds_its_suite_and_is_still_written_alike(report):
    sample = SAMPLE.with_name("run-folder-v2")
    assert verdicts(report("score", sample, exits=3)) == ["pass", "error"]
    folder = folder_to_resume(sample, ["Suite"], "uat")
    stored = json.loads(read(folder.files[0]))
    del stored["result"]
    assert json.loads(write_org_run(folder.runs[0])) == stored
