"""`replacements` and `.forceignore`, which sf applies before a deploy."""

import os
from pathlib import Path

import pytest
from builders import ACTIONS, SUITE, TOPIC, case, comparison, expect, read, result, row, rules, run, suite, write

from aieval_meta.project.replacements import apply_replacements
from aieval_meta.project.sfdx import Project
from aieval_meta.support.errors import AievalError

TEST = f"force-app/tests/{SUITE}"
BASE = {"glob": "force-app/**/*.xml", "stringToReplace": "%%X%%", "replaceWithEnv": "TRAIL_VALUE"}


@pytest.fixture(autouse=True)
def variable_is_unset(monkeypatch):
    monkeypatch.delenv("TRAIL_VALUE", raising=False)


def project(*replacements):
    write("sfdx-project.json", {"packageDirectories": [{"path": "force-app"}], "replacements": list(replacements)})
    return Project(Path())


def as_deployed(project, text):
    project.check_replacements()
    return apply_replacements(text, project.replacements_for(Path(TEST)), os.environ)


@pytest.mark.parametrize(
    ("change", "value", "deployed"),
    [
        ({}, "v2", "a v2 v2"),
        ({}, "", "a  "),
        ({}, r"\1$$$&$1", r"a \1$%%X%%$1 \1$%%X%%$1"),
        ({"allowUnsetEnvVariable": True}, None, "a  "),
        ({"glob": "*.{xml,cls}"}, "v2", "a v2 v2"),
        ({"glob": "force-app/*.xml"}, None, "a %%X%% %%X%%"),
        ({"glob": None, "filename": f"tests/{SUITE}"}, "v2", "a v2 v2"),
        ({"glob": None, "filename": "Other.xml"}, None, "a %%X%% %%X%%"),
        ({"stringToReplace": "."}, "v2", "a %%X%% %%X%%"),
        ({"stringToReplace": None, "regexToReplace": r"%%(?<n>\w)%%$"}, "$1$<n>$12", "a %%X%% XXX2"),
        ({"replaceWithEnv": None, "replaceWithFile": "value.txt"}, None, "a v3 v3"),
        ({"replaceWhenEnv": [{"env": "TRAIL_VALUE", "value": True}]}, "true", "a true true"),
        ({"replaceWhenEnv": [{"env": "TRAIL_VALUE", "value": "prod"}]}, None, "a %%X%% %%X%%"),
    ],
)
def test_text_is_replaced_as_sf_does(monkeypatch, change, value, deployed):
    write("value.txt", " v3\r\n")
    if value is not None:
        monkeypatch.setenv("TRAIL_VALUE", value)
    assert as_deployed(project(BASE | change), "a %%X%% %%X%%") == deployed


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({}, "TRAIL_VALUE, which is not set"),
        ({"replaceWithEnv": None, "replaceWithFile": "gone.txt"}, "gone.txt"),
        ({"replaceWithEnv": None, "replaceWithFile": "empty.txt"}, "which is empty"),
        ({"stringToReplace": None, "regexToReplace": "("}, "Replacement 1 .* regexToReplace"),
        ({"glob": None}, "no filename or glob"),
        ({"replaceWhenEnv": ["prod"]}, "replaceWhenEnv"),
    ],
)
def test_a_replacement_that_cannot_be_made_names_the_cause(change, cause):
    write("empty.txt", "\n")
    with pytest.raises(AievalError, match=cause):
        as_deployed(project(BASE | change), "%%X%%")


@pytest.mark.parametrize(
    "text",
    [
        suite(case(expect(TOPIC, "Bookings")), subjectVersion="%%X%%"),
        suite(case(expect(TOPIC, "%%X%%Bookings"))),
        suite(case(expect(ACTIONS, "['%%X%%Find_Gear']"))),
        suite(case(expect(TOPIC, "Bookings"), number="%%X%%")),
        suite(case(comparison("numeric", "equals", "$.generatedData.invokedActions[0]", "%%X%%"))),
    ],
)
def test_a_placeholder_is_no_fault_only_in_a_file_that_is_named(example, cli, report, text):
    write(TEST, text)
    project(BASE)
    assert rules(report("validate", TEST)) == []
    project(BASE | {"glob": "other/*"})
    cli("validate", TEST, "--strict", exits=1)


def test_faults_beside_a_placeholder_stay(example, report):
    project(BASE)
    write(TEST, suite(case(expect(ACTIONS, "['%%X%%', 'Gone']")), subjectVersion="%%X%%", subjectType="BOT"))
    assert rules(report("validate", TEST, exits=1)) == ["subject-type", "unknown-action"]


def test_fix_leaves_a_value_that_is_replaced_with_its_tags(example, cli):
    project(BASE | {"stringToReplace": "<subjectVersion>1</subjectVersion>"})
    text = suite(case(expect(TOPIC, "Bookings")), subjectVersion="1")
    cli("validate", write(TEST, text), "--fix")
    assert read(TEST) == text


def score_orders(cli, *utterances, exits=0):
    project(BASE)
    write(TEST, suite(*(case(expect(TOPIC, "T%%X%%"), utterance=f"{verb} %%X%%.") for verb in ("Find", "Stop"))))
    write("run.json", run(*(result(row(TOPIC, 1, "PASS", "T7", "T7"), utterance=each) for each in utterances)))
    return cli("score", "run.json", "--definition", "force-app", exits=exits).stderr


@pytest.mark.parametrize("environment", [{}, {"TRAIL_VALUE": "7"}])
def test_a_placeholder_is_no_missing_case_and_no_change(cli, monkeypatch, environment):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    assert "warning" not in score_orders(cli, "Find 7.", "Stop 7.")


def test_a_case_with_a_placeholder_can_still_be_missing(cli, monkeypatch):
    score_orders(cli, "Find 7.", exits=3)
    assert "%%X%% is not known" in score_orders(cli, "Find 7.", "Stop 8.", exits=3)
    monkeypatch.setenv("TRAIL_VALUE", "9")
    score_orders(cli, "Find 7.", "Stop 7.", exits=0)  # the value has changed since
    score_orders(cli, "Find 7.", "Stop 8.", exits=3)


@pytest.mark.parametrize(
    ("lines", "ignored"),
    [
        ("**/TESTS/**", True),
        ("*.aievaluationdefinition-meta.xml", True),
        ("/tests", False),
        ("tests\n!force-app/tests/", False),
        ("tests/\n!/force-app", True),
        ("*\n!*/\n!*.xml", False),
        (f"tests/\n!{SUITE}", True),
        (f"**/tests/**\n!{SUITE}", False),
        (f"**/tests/*\n!{SUITE}", False),
        ("bad\\\n!\r\ntests\r\n", True),
    ],
)
def test_forceignore_follows_gitignore_in_any_letter_case(lines, ignored):
    write(".forceignore", lines)
    assert project().ignores(Path(TEST)) == ignored


def test_the_nearest_forceignore_of_a_package_counts():
    write(".forceignore", "other")
    write("force-app/.forceignore", "/tests")
    assert project().ignores(Path(TEST))


def test_ignored_files_are_counted_by_each_command(example, cli):
    write(".forceignore", "drafts")
    write("force-app/drafts/Draft.aiEvaluationDefinition-meta.xml", "<broken")
    assert "1 file ignored by .forceignore" in cli("validate", "force-app").stderr
    assert "1 file ignored by .forceignore" in cli("validate", "force-app/drafts", exits=2).stderr
    assert "1 file that .forceignore matches" in cli("coverage").stderr
    write(TEST, suite(case(expect(TOPIC, "Bookings"))))
    write(f"force-app/drafts/{SUITE}", read(TEST))
    write("run.json", run(result(row(TOPIC, 1, "PASS", "Bookings", "Bookings"))))
    assert "2 files ignored by .forceignore" in cli("score", "run.json", "--definition", "force-app").stderr
