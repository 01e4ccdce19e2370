"""Without results, `score` and `accept` take the project's latest run."""

from pathlib import Path

import pytest
from builders import (
    FAILING,
    PASSING,
    SUITE,
    TOPIC,
    case,
    expect,
    read,
    result,
    run,
    suite,
    write,
)

import aieval_meta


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
