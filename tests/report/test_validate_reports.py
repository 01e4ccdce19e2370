"""What `validate` prints and writes, for people and for the tools around it."""

import re
from pathlib import Path

import yaml
from builders import ROOT, SUITE, TOPIC, case, expect, read, suite, write

import aieval_meta

BROKEN = suite(case(expect("coherance")))


def test_one_cause_is_shown_once_across_files(cli, report):
    for name in "AB":
        cases = [case(expect("coherance"), utterance=f"Hi {n}") for n in range(10)]
        write(f"{name}.aiEvaluationDefinition-meta.xml", suite(*cases, case(expect("completness"))))
    text = cli("validate", exits=1).stdout
    assert (text.count("[unknown-expectation]"), text.count("20 times in 2 files")) == (2, 1)
    assert "and 15 more" in text
    assert "completness" in text
    assert [each["rule"] for each in report("validate", exits=1)["findings"]].count("unknown-expectation") == 22
    assert cli("validate", "--format", "github", exits=1).stdout.count("title=unknown-expectation") == 22


def test_annotations_have_paths_from_the_repositorys_root(cli, monkeypatch):
    Path(".git").mkdir()
    write("app/a.yaml", "name: 007\nsubjectType: AGENT\nsubjectName: A\ntestCases: [{utterance: Hi, expectedTopic: T}]")
    write(f"app/tests/{SUITE}", BROKEN)
    monkeypatch.chdir("app")
    for path in (".", Path.cwd()):
        first, *rest = cli("validate", path, "--format", "github", exits=1).stdout.splitlines()
        assert first.startswith(f"::error file=app/tests/{SUITE},line=4,")
        assert f"::app/tests/{SUITE}:4:18: " in first
        assert rest[0].startswith("::warning file=app/a.yaml,")


def test_the_hook_chooses_files_by_content(cli):
    (hook,) = yaml.safe_load(read(ROOT / ".pre-commit-hooks.yaml"))
    command = hook["entry"].split()[1:]
    others = [write("ci.yml", "on: [push"), write("pom.xml", "<project/>"), write("A.cls-meta.xml", "<ApexClass/>")]
    tests = [write("smoke.yml", "subjectName: A\ntestCases:\n"), write("plain.xml", BROKEN), write(SUITE, "<")]
    assert all(re.search(hook["files"], name) for name in others + tests)
    cli(*command, "--strict", *others)
    assert "3 files checked" in cli(*command, *others, *tests, exits=1).stderr


def test_reports_are_written_beside_the_text(cli):
    write(SUITE, BROKEN)
    shown = cli("validate", "-o", "out/a.sarif.json", "-o", "a.json", "-o", "a.txt", "-o", "github=log", exits=1).stdout
    assert read("a.txt").startswith(f"{shown}1 file checked: 1 error")
    for form, name in {"sarif": "out/a.sarif.json", "json": "a.json", "github": "log"}.items():
        assert read(name) == cli("validate", "--format", form, exits=1).stdout
    assert cli("validate", "-o", "json=-", exits=1).stdout == read("a.json")
    aieval_meta.validate(outputs=[Path("b.json")])
    assert read("b.json") == read("a.json")


def test_a_report_that_cannot_go_there_stops_before_any_fix(cli):
    text = suite(case(expect(TOPIC, "T")), subjectVersion="4")
    write(SUITE, text)
    for wrong in (["-o", f"json={SUITE}"], ["-o", "a.pdf"], ["-o", "json=-", "--diff"], ["-o", "a.txt", "-o", "a.txt"]):
        cli("validate", "--fix", *wrong, exits=2)
        assert read(SUITE) == text


def test_a_text_report_says_what_was_not_checked(cli, example):
    write(f"force-app/{SUITE}", "")
    write(".forceignore", f"{SUITE}\nbots\n")
    said = cli("validate", "-o", "a.txt").stderr
    assert "1 file ignored by .forceignore.\nNames were not checked in 1 file" in read("a.txt")
    assert read("a.txt").endswith(said.removeprefix("Wrote a.txt\n"))
