"""What is no fault in a suite is none in its export, and does not stop a merge."""

import pytest
from builders import SUITE, TOPIC, case, comparison, expect, read, suite, texts, write

TEST = f"force-app/{SUITE}"
NEW_ROW = "Utterance,Expected Topic\nWhere do I park?,Shop\n"


def with_placeholders(pattern="%%[A-Z]+%%"):
    replacement = {"glob": "force-app/**", "regexToReplace": pattern, "replaceWithEnv": "VALUE"}
    write("sfdx-project.json", {"packageDirectories": [{"path": "force-app"}], "replacements": [replacement]})
    days = comparison("numeric", "equals", "$.generatedData.invokedActions[0][0].function.input.days", "%%DAYS%%")
    return read(write(TEST, suite(case(expect(TOPIC, "Bookings"), days, number=1), subjectVersion="%%VERSION%%")))


@pytest.mark.parametrize("export", ["t.csv", "t.xlsx", "t.yaml"])
@pytest.mark.parametrize("pattern", ["%%[A-Z]+%%", ">%%[A-Z]+%%<"])
def test_an_export_with_placeholders_merges_back(cli, export, pattern):
    before = with_placeholders(pattern)
    cli("convert", TEST, export)
    cli("merge", export, TEST, "--check")
    cli("merge", write("new.csv", NEW_ROW), TEST)
    assert read(TEST).startswith(before.rpartition("</testCase>")[0])
    assert texts(TEST, "number") == ["1", "2"]


def test_a_table_may_have_the_placeholders_of_the_projects_tests(cli):
    with_placeholders()
    cli("convert", TEST, "t.csv")
    cli("validate", "t.csv")
    cli("validate", "t.csv", "--no-project", exits=1)
    write("t.csv", read("t.csv").replace("%%DAYS%%", "many"))
    assert "not-a-number" in cli("validate", "t.csv", exits=1).stdout
    cli("merge", "t.csv", TEST, exits=1)


def test_a_silenced_error_does_not_stop_the_suites_export(cli):
    silence = "<!-- aieval-meta: ignore unknown-expectation -->"
    write(SUITE, suite(silence, case(expect(TOPIC, "Bookings"), expect("brand_new_metric"), number=1)))
    cli("convert", SUITE, "t.csv")
    write("t.csv", read("t.csv").replace("Bookings", "Boats"))
    cli("merge", "t.csv", SUITE)
    assert texts(SUITE, "expectedValue") == ["Boats"]


def test_a_sheet_is_not_blamed_for_the_suites_version(cli):
    write(SUITE, suite(case(expect(TOPIC, "Bookings"), number=1), subjectVersion="4"))
    assert "error" not in cli("merge", write("new.csv", NEW_ROW), SUITE).stderr
