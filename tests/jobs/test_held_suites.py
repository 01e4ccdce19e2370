"""A saved run holds its suite, in every stored form."""

import csv
import hashlib
import io
import json
import shutil

import pytest
import shapes
from builders import PASSING, ROOT, SUITE, TOPIC, case, expect, read, result, run, suite, tags, write
from shapes import Asked, Sample

import aieval_meta
from aieval_meta.model import results as model

SAVED = ["saved.xml", "saved/", "saved.csv", "saved.xlsx"]
CASES = [Sample(number, f"Is bike {number} ready?", (Asked(TOPIC, "Bookings"),)) for number in range(1, 6)]


def verdicts(*paths, **options):
    return [each.verdict for each in aieval_meta.score(*paths, **options).cases()]


def save_without_last_case(name):
    return shapes.saved(shapes.sf_json(CASES[:-1]), name, definition=shapes.xml_definition(CASES))


def edit_table(name, edit):
    rows = edit(list(csv.DictReader(io.StringIO(read(name)))))
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    write(name, text.getvalue())


@pytest.mark.parametrize("name", SAVED)
def test_a_missing_case_is_an_error_in_every_command(cli, name):
    save_without_last_case(name)
    assert "Is bike 5 ready?" in cli("score", name, "-o", "again.xml", exits=3).stdout
    assert verdicts("again.xml") == ["pass"] * 4 + ["error"]
    cli("compare", "--baseline", shapes.sf_json(CASES), "--candidate", name, exits=3)
    assert aieval_meta.trend(name).runs[0].pass_rate == 80
    assert "Another tool will not" in cli("convert", name, "platform.json").output
    cli("score", "platform.json", exits=3)


def test_a_definition_that_is_given_wins_and_is_saved():
    save_without_last_case("saved.xml")
    shapes.saved("saved.xml", "again.xml", definition=shapes.xml_definition(CASES[:-1]))
    assert verdicts("again.xml") == ["pass"] * 4


def test_no_report_points_at_a_line_of_the_held_suite():
    assert {each.location for each in aieval_meta.score(save_without_last_case("saved.xml")).cases()} == {None}


def test_a_sorted_table_keeps_its_suite_and_so_does_one_without_a_row():
    edit_table(save_without_last_case("saved.csv"), lambda rows: rows[::-1])
    assert verdicts("saved.csv") == ["pass"] * 4 + ["error"]
    edit_table("saved.csv", lambda rows: rows[:-1])
    assert verdicts("saved.csv") == ["pass"] * 3 + ["error"] * 2


@pytest.mark.parametrize("spoil", [lambda cell: "", lambda cell: cell[:-8], str.lower])
def test_a_table_whose_suite_is_damaged_is_not_green(cli, spoil):
    shapes.saved(shapes.sf_json(CASES), "saved.csv", definition=shapes.xml_definition(CASES))
    edit_table("saved.csv", lambda rows: [row | {"Suite Definition": spoil(row["Suite Definition"])} for row in rows])
    assert "Suite Definition column" in cli("score", "saved.csv", exits=3).stdout


def test_records_whose_suite_is_damaged_are_refused(cli):
    write("saved.xml", read(save_without_last_case("saved.xml")).replace("&lt;/testCase&gt;", "", 1))
    assert "the suite that it holds is damaged" in cli("score", "saved.xml", exits=2).stderr
    cli("score", "saved.xml", "--definition", SUITE, exits=3)


@pytest.mark.parametrize("name", ["saved.xml", "saved.xlsx"])
def test_a_suite_longer_than_a_cell_or_an_element(name):
    long_text = "".join(hashlib.sha256(str(number).encode()).hexdigest() for number in range(1000)) + "x" * 10**6
    write(SUITE, suite(case(expect(TOPIC, "Bookings")), case(expect(TOPIC, "Hours"), utterance=long_text)))
    shapes.saved(write("run.json", run(result(PASSING))), name, definition=SUITE)
    assert [each.utterance for each in aieval_meta.score(name).cases()] == ["Is the canoe free?", long_text]


@pytest.mark.parametrize("name", SAVED)
def test_a_tables_characters_that_xml_forbids(name):
    cases = [CASES[0], CASES[1]._replace(utterance="Bell \x07 and _x0041_")]
    shapes.saved(shapes.sf_json(cases[:1]), name, definition=shapes.upload_table(cases))
    assert [each.utterance for each in aieval_meta.score(name).cases()] == [each.utterance for each in cases]


def test_a_metric_that_an_upload_table_has_no_place_for_still_fails_after_rescoring():
    cases = [CASES[0]._replace(checks=(*CASES[0].checks, Asked("coherence", score=2)))]
    shapes.saved(shapes.sf_json(cases), "saved.xml", definition=shapes.upload_table(cases), rescore=True)
    assert verdicts(shapes.saved("saved.xml", "again.xml")) == verdicts("again.xml") == ["fail"]


def test_a_replaced_value_that_the_run_does_not_show_is_not_saved(monkeypatch):
    rules = [{"glob": "**/*.xml", "stringToReplace": f"__{key}__", "replaceWithEnv": key} for key in ("PIN", "BOAT")]
    write("sfdx-project.json", {"packageDirectories": [{"path": "force-app"}], "replacements": rules})
    monkeypatch.setenv("PIN", "SECRET-4417")
    monkeypatch.setenv("BOAT", "canoe")
    pin = f"<contextVariable>{tags(variableName='Pin', variableValue='__PIN__')}</contextVariable>"
    write(f"force-app/{SUITE}", suite(case(expect(TOPIC, "Bookings"), utterance="Is the __BOAT__ free?", inputs=pin)))
    shapes.saved(write("run.json", run(result(PASSING))), "saved.xml", definition="force-app")
    assert "SECRET" not in read("saved.xml")
    assert verdicts("saved.xml") == ["pass"]


@pytest.mark.parametrize("name", ["held.xml", "held", "held.csv", "held.xlsx", "held.json"])
def test_version_3_still_opens(name):
    shutil.copytree(ROOT / "fixtures" / "formats" / "v3", "v3")
    card = aieval_meta.score(f"v3/{name}", min_pass_rate=50)
    assert [each.verdict for each in card.cases()] == ["pass", "pass", "error"]
    assert card.runs[0].run.tested == model.Tested("qa", "Trail_Agent", False, "The project has no source for it.")
    assert card.gate == "inconclusive"  # `run` made it, so no pass rate excuses the missing case


@pytest.mark.parametrize("note", [{"casesWithMissingResults": "1", "gate": "passed"}, {"rescored": "true"}])
def test_version_2_that_lacked_results_or_failed_its_rescoring_is_not_green(cli, note):
    def as_version_2(row):
        under = json.loads(row["Suite Scored Under"]) | {"definitionUsed": "true", "gate": "failed"} | note
        return row | {"Suite Scored Under": json.dumps(under), "Suite Format Version": "2"}

    edit_table(shapes.saved(shapes.sf_json(CASES), "old.csv"), lambda rows: list(map(as_version_2, rows)))
    cli("score", "old.csv", "-o", "again.xml", exits=3)
    cli("convert", "old.csv", "again.json")
    for name in ("old.csv", "again.xml", "again.json"):
        cli("score", name, exits=3)
        cli("compare", "--baseline", "sf.json", "--candidate", name, exits=3)
        assert aieval_meta.trend(name).runs[0].pass_rate is None
