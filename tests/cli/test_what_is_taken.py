"""Which files a command takes, and what it says of the reports that it did not write."""

import os
from pathlib import Path

import pytest
from builders import FAILING, PASSING, SUITE, TOPIC, case, expect, read, result, run, suite, write

import aieval_meta
from aieval_meta.support.files import walk

links = pytest.mark.skipif(os.name == "nt", reason="links need extra rights on Windows")
OLDER = "old.json was not written"


@links
def test_a_linked_folder_is_searched_once():
    for name in ("top/z/own.txt", "shared/far.txt", "beside/other.txt"):
        write(name, "")
    for link, target in {
        "top/a": "z",
        "top/b": "../shared",
        "top/c": "../shared",
        "top/up": "..",
        "top/self": "self",
    }.items():
        os.symlink(target, link)
    os.symlink("../top", "shared/back")
    os.symlink(".", "shared/here")
    assert [path.as_posix() for path in walk(Path("top")) if path.suffix] == ["top/z/own.txt", "top/b/far.txt"]


@links
def test_a_suite_in_a_linked_folder_is_validated_unless_it_is_excluded(cli, monkeypatch):
    write(f"shared/{SUITE}", "<AiEvaluationDefinition")
    write(f"project/{SUITE}", suite(case(expect(TOPIC, "Hours"))))
    os.symlink("../shared", "project/linked")
    monkeypatch.chdir("project")
    assert f"linked/{SUITE}" in cli("validate", exits=1).stdout
    write("aieval-meta.toml", '[validate]\nexclude = ["linked/"]')
    cli("validate")


def test_exclude_holds_for_validate_alone(cli, report):
    write("sfdx-project.json", {})
    write("Trail_Agent.agent", 'config:\n  developer_name: Trail_Agent\n\ntopic Old:\n  description: "d"\n')
    write(f"drafts/{SUITE}", suite(case(expect(TOPIC, "Old"))))
    covered = report("coverage")
    write("aieval-meta.toml", '[validate]\nexclude = ["drafts/"]')
    assert report("coverage") == covered
    cli("rename", "topic", "Old", "New")
    assert "New" in read(f"drafts/{SUITE}")


@pytest.fixture
def two_suites(monkeypatch):
    write("sfdx-project.json", {})
    write("agent-test-runs/2026-01-01T000000Z/One-1.json", run(result(PASSING), subjectName="One"))
    for name in ("One", "Two"):
        write(f"force-app/{name}{SUITE[5:]}", suite(case(expect(TOPIC, "Returns"))))
        write(f"agent-test-runs/2026-01-02T000000Z/{name}-1.json", run(result(FAILING), subjectName=name, runId=name))
    monkeypatch.chdir("force-app")


@pytest.mark.usefixtures("two_suites")
def test_score_takes_the_latest_run(cli):
    assert "Taking the latest run: " in cli("score", exits=1).stderr
    assert [each.suite for each in aieval_meta.score().runs] == ["One", "Two"]
    with pytest.raises(aieval_meta.AievalError, match="No path was given"):
        aieval_meta.score([])


@pytest.mark.usefixtures("two_suites")
def test_accept_takes_the_latest_run_and_the_suite_that_is_named(cli):
    one, two = (f"{name}{SUITE[5:]}" for name in ("One", "Two"))
    assert "--definition FILE" in cli("accept", "--case", 1, exits=2).stderr
    assert "2026-01-02T000000Z" in cli("accept", "--case", 1, "--definition", two).stderr
    assert ("Bookings" in read(one), "Bookings" in read(two)) == (False, True)
    Path("../agent-test-runs/2026-01-02T000000Z/Two-1.json").unlink()
    aieval_meta.accept(cases=[1])
    assert "Bookings" in read(one)


@pytest.mark.parametrize("command", [["score"], ["accept", "--case", 1]])
def test_without_any_run_there_is_nothing_to_take(cli, command):
    assert "no saved run" in cli(*command, exits=2).stderr


@pytest.mark.parametrize(
    "command",
    [
        ["score", "gone.json"],
        ["score", "--no-such-flag"],
        ["score", "gone.json", "--min-pass-rate", "many"],
        ["run", "gone.xml"],
        ["compare", "--baseline", "gone.json", "--candidate", "gone.json"],
        ["trend"],
        ["validate", "gone.xml"],
    ],
)
def test_a_failed_command_names_the_older_report(cli, command):
    write("old.json", "{}")
    said = cli(*command, "-o", "json=old.json", "-o", "new.json", exits=2).stderr
    assert (OLDER in said, "new.json" in said) == (True, False)


def test_run_names_the_older_report_when_the_tests_have_errors(cli):
    write("old.json", "{}")
    assert OLDER in cli("run", write(SUITE, "<AiEvaluationDefinition"), "-o", "old.json", exits=1).stderr


def test_only_a_report_that_stays_is_named(cli, monkeypatch):
    write("run.json", run(result(FAILING)))
    arguments = ("score", "run.json", "-o", "old.json", "-o", "records/")
    for _ in range(2):
        assert "not written" not in cli(*arguments, exits=1).stderr
    assert "not written" not in cli(*arguments, "--help").stderr

    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr("aieval_meta.jobs.score.Scoring.score_files", interrupt)
    said = cli(*arguments, exits=130).stderr
    assert (OLDER in said, "records was not written" in said) == (True, True)
