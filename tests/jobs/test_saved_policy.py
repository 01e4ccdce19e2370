"""A saved run tells how it was scored, and is scored afresh all the same."""

import shutil
from pathlib import Path

import pytest
from builders import FAILING, PASSING, ROOT, TOPIC, case, checks_of, expect, read, result, row, run, suite, write

SAVED = ["saved.xml", "saved/", "saved.csv", "saved.xlsx"]
DEFINITION = "Suite.aiEvaluationDefinition-meta.xml"


def saved_note(report, *arguments, exits=0):
    return report("score", *arguments, exits=exits)["runs"][0].get("saved")


@pytest.fixture
def lenient(cli):
    write("run.json", run(result(PASSING, row("coherence", 2, "FAILURE"))))
    return lambda name: cli("score", "run.json", "--threshold", "coherence=2", "-o", name)


@pytest.mark.parametrize("name", SAVED)
def test_the_saved_policy_is_shown_and_never_applied(cli, report, lenient, name):
    lenient(name)
    said = "was saved with the gate passed, under another policy (threshold coherence=2)."
    assert said in cli("score", name, exits=1).stdout
    assert {"name": "min-pass-rate", "value": "100"} in saved_note(report, name, exits=1)["settings"]
    assert "was saved" not in cli("score", name, "--threshold", "coherence=2").stdout


@pytest.mark.parametrize("name", ["r.txt", "r.md", "r.html", "r.junit.xml", "r.tap"])
def test_each_report_tells_of_another_policy(cli, lenient, name):
    lenient("saved.xml")
    cli("score", "saved.xml", "-o", name, exits=1)
    assert "under another policy" in read(name)


def test_a_run_saved_under_the_defaults(cli):
    cli("score", write("run.json", run(result(FAILING))), "-o", "saved.xml", exits=1)
    said = "gate failed, under another policy (the defaults)"
    assert said in cli("score", "saved.xml", "--min-pass-rate", "50", exits=1).stdout


def test_converting_keeps_the_note_and_adds_none(cli, report, lenient):
    lenient("saved.xml")
    cli("convert", "saved.xml", "again.csv")
    assert saved_note(report, "again.csv", exits=1) == saved_note(report, "saved.xml", exits=1)
    cli("convert", "saved.xml", "again.json")
    assert saved_note(report, "again.json", exits=1) == saved_note(report, "saved.xml", exits=1)
    cli("convert", "run.json", "plain.xml")
    assert saved_note(report, "plain.xml", exits=1) is None


@pytest.mark.parametrize("name", SAVED)
def test_a_rescored_run_says_so(cli, name):
    write(DEFINITION, suite(case(expect(TOPIC, "Bookings"))))
    cli("score", write("run.json", run(result(FAILING))), "--definition", DEFINITION, "--rescore", "-o", name)
    assert "gate passed, rescored from the definition" in cli("score", name).stdout


def test_a_setting_of_a_later_release_is_shown(cli, lenient):
    lenient("saved.xml")
    write("saved.xml", read("saved.xml").replace("<name>threshold<", "<name>later-setting<"))
    assert "(later-setting coherence=2)" in cli("score", "saved.xml", exits=1).stdout


@pytest.mark.parametrize(
    ("old", "new", "message"), [('}]}",3,', '}]}",4,', "Upgrade"), ('""gate""', '""gait""', "is damaged")]
)
def test_a_newer_or_damaged_table_is_refused(cli, lenient, old, new, message):
    lenient("saved.csv")
    Path("saved.csv").write_bytes(Path("saved.csv").read_bytes().replace(old.encode(), new.encode()))
    assert message in cli("score", "saved.csv", exits=2).stderr


@pytest.mark.parametrize("name", ["judged.xml", "judged", "judged.csv", "judged.xlsx"])
def test_version_2_still_opens(report, name):
    shutil.copytree(ROOT / "fixtures" / "formats" / "v2", "v2")
    scored = report("score", f"v2/{name}", exits=1)
    saved = scored["runs"][0]["saved"]
    assert {"name": "min-pass-rate", "value": "80"} in saved.pop("settings")
    assert saved == {"gate": "failed", "definition_used": True, "rescored": True, "cases_with_missing_results": 1}
    assert checks_of(scored)[-1]["reason"] == "7 of 10 is below the threshold of 7.5. Judged by my-model."


@pytest.mark.parametrize("name", ["saved.csv", "saved.xlsx"])
def test_a_table_of_several_runs_tells_of_its_policy_once(cli, name):
    runs = [write(f"{number}.json", run(result(PASSING))) for number in (1, 2, 3)]
    cli("score", *runs, "--pass-if", "most", "-o", name)
    assert cli("score", name).stdout.count("was saved with") == 1
