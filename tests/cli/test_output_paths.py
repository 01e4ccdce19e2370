"""What a report may replace, and what a command says of the reports that it did not write."""

from pathlib import Path

import pytest
from builders import (
    FAILING,
    PASSING,
    SUITE,
    case,
    expect,
    read,
    result,
    run,
    suite,
    write,
)

SOUND = suite(case(expect("topic_sequence_match", "Bookings")))
SPEC = "name: Suite\nsubjectType: AGENT\nsubjectName: A\ntestCases:\n  - utterance: Hi\n"
OLDER = "old.json was not written"


@pytest.fixture(autouse=True)
def a_run(in_empty_folder):
    write("run.json", run(result(PASSING)))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (SUITE, SOUND),
        ("plain.xml", SOUND[:-30]),
        ("spec.yaml", SPEC),
        ("spec.txt", SPEC),
        ("tests.csv", "Utterance,Expected Topic\nHi,Bookings\n"),
        ("download.csv", "Utterance,Expected Topic,Actual Topic,Topic Test Result\nHi,A,A,PASS\n"),
        ("old.json", run(result(FAILING))),
        ("old.txt", {"status": 0, "result": run(result(FAILING))}),
        ("cut.json", '{"status": "COMPLETED", "testCases": [{"inp'),
        ("record.xml", "<AiEvalTestCaseCritRslt><name>coherence</name></AiEvalTestCaseCritRslt>"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_report_never_replaces_tests_or_a_raw_run(cli, name, content, encoding):
    before = Path(write(name, content, encoding)).read_bytes()
    assert "never replaces" in cli("score", "run.json", "-o", "new.md", "-o", f"json={name}", exits=2).stderr
    assert Path(name).read_bytes() == before and not Path("new.md").exists()


def test_a_workbook_of_tests_is_kept(cli):
    cli("convert", write(SUITE, SOUND), "tests.xlsx")
    assert "a test definition" in cli("score", "run.json", "-o", "tests.xlsx", exits=2).stderr


def test_every_report_replaces_its_older_self(cli):
    outputs = [f"-or{end}" for end in (".txt", ".json", ".junit.xml", ".xml", ".tap", ".md", ".html", ".csv", ".xlsx")]
    cli("score", write("bad.json", run(result(FAILING))), *outputs, "-or/", exits=1)
    cli("score", "run.json", *outputs, "-or/")
    assert "Returns" not in read("r.csv")


def test_two_spellings_of_one_path_are_refused(cli):
    for other in ("sub/../r.md", Path("r.md").absolute()):
        assert "Two reports" in cli("score", "run.json", "-or.md", f"-ojson={other}", exits=2).stderr
    assert not Path("r.md").exists()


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


def test_known_failures_are_not_saved_into_the_report(cli, example):
    refusal = cli("score", "results/main", "--known", "-", "--update-known", exits=2)
    assert "Give --known a file's name" in refusal.stderr
    assert refusal.stdout == ""
