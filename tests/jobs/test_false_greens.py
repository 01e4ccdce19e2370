"""Runs that must not pass the gate, and sound ones that must, as a user gives them on the command line."""

import shutil
from pathlib import Path

import pytest
import shapes
from builders import ACTIONS, PASSING, RESPONSE, TOPIC, comparison, read, result, row, run, verdicts, write
from builders import case as xml_case
from builders import suite as xml_suite
from shapes import Asked, Sample

GOOD = Sample(1, "Is the canoe free?", (Asked(TOPIC, "Bookings"),))
OTHER = GOOD._replace(utterance="When do you open?")
SHAPES = [shapes.raw_json, shapes.sf_json, shapes.studio_json, shapes.run_eval_json, shapes.download_csv]
DEFINITIONS = [shapes.xml_definition, shapes.yaml_definition, shapes.upload_table]


def into(folder, name, new_name=None):
    Path(folder).mkdir(exist_ok=True)
    return shutil.move(name, Path(folder, new_name or name))


@pytest.mark.parametrize("definition", DEFINITIONS)
@pytest.mark.parametrize("shape", SHAPES)
def test_two_wrong_answers_to_yes_do_not_pass_by_changing_places(cli, shape, definition):
    book = Sample(1, "Yes", (Asked(TOPIC, "Bookings", 0),), earlier="Book it", topic="Returns")
    give_back = Sample(2, "Yes", (Asked(TOPIC, "Returns", 0),), earlier="Take it back", topic="Bookings")
    results = shape([give_back._replace(number=1), book._replace(number=2)])
    cli("score", results, "--definition", definition([book, give_back]), "--rescore", exits=1)


def test_a_case_without_variables_hides_no_regression(cli):
    def save(name, *shops_and_scores):
        samples = [OTHER]
        for number, (shop, score) in enumerate(shops_and_scores, 2):
            samples.append(Sample(number, "Yes", (Asked(RESPONSE, "Greets", score),), shop=shop))
        return into(name, shapes.raw_json(samples))

    before, after = save("before", ("North", 5), ("South", 1)), save("after", ("South", 5), ("North", 1))
    cli("compare", "--baseline", before, "--candidate", after, exits=1)


@pytest.mark.parametrize("check", [Asked("coherence", None, 2), Asked(shapes.COMPARISON, "Returns", 0)])
def test_an_upload_table_removes_no_check_that_it_has_no_place_for(cli, check):
    results = shapes.sf_json([GOOD._replace(checks=(*GOOD.checks, check))])
    cli("score", results, "--definition", shapes.upload_table([GOOD]), "--rescore", exits=1)


@pytest.mark.parametrize("definition", DEFINITIONS)
@pytest.mark.parametrize("stored", [None, "saved.xml", "saved/", "saved.csv", "saved.xlsx"])
def test_a_downloads_failed_empty_list_stays_failed(cli, definition, stored):
    sample = GOOD._replace(checks=(*GOOD.checks, Asked(ACTIONS, ())), actions=("Find",))
    results = shapes.download_csv([sample])
    if stored:
        results = shapes.saved(results, stored)
    cli("score", results, "--action-match", "ordered", exits=1)
    for declared in (sample, GOOD):
        cli("score", results, "--definition", definition([declared]), "--rescore", exits=1)


@pytest.mark.parametrize("mode", ["contains", "ordered", "exact"])
@pytest.mark.parametrize("shape", [shapes.sf_json, shapes.studio_json])
@pytest.mark.parametrize(("expected", "ran"), [("Get_Repair", "acme__Get_Repair"), ("Order", "Cancel__Order")])
def test_a_prefix_makes_another_action(cli, shape, mode, expected, ran):
    sample = GOOD._replace(checks=(Asked(ACTIONS, (expected,), 0),), actions=(ran,))
    cli("score", shape([sample]), "--action-match", mode, exits=1)


@pytest.mark.parametrize("stored", ["saved.xml", "saved/", "saved.csv", "saved.xlsx"])
def test_a_completed_run_with_an_error_message_is_inconclusive_even_when_saved(cli, stored):
    write("run.json", run(result(PASSING), errorMessage="Limit reached"))
    assert "Limit reached" in cli("score", "run.json", "-o", stored, exits=3).stdout
    cli("score", stored, exits=3)


def test_failed_comparisons_are_not_taken_for_each_other_when_numbers_are_spelt_differently(cli):
    declared = [comparison("numeric", "greater_than", "$.generatedData.outcome", limit) for limit in ("3", "5")]
    rows = [row("numeric_comparison", 1, "PASS", "3.0"), row("numeric_comparison", 0, "FAILURE", "5.0")]
    write("run.json", run(result(*rows, generatedData={"outcome": "9"})))
    cli("score", "run.json", "--definition", write("Suite.xml", xml_suite(xml_case(*declared))), "--rescore", exits=1)


@pytest.mark.parametrize("definition", DEFINITIONS)
@pytest.mark.parametrize("shape", SHAPES)
def test_a_folder_may_hold_any_form_of_definition(report, shape, definition):
    into("tests", definition([GOOD, OTHER._replace(number=2)]))
    assert verdicts(report("score", shape([GOOD]), "--definition", "tests", exits=3)) == ["pass", "error"]


@pytest.mark.parametrize("flags", [[], ["--rescore"]])
def test_run_eval_passes_with_its_own_spec(cli, flags):
    more = (Asked(ACTIONS, ()), Asked("coherence"), Asked(RESPONSE, "Greets", 5), Asked(shapes.COMPARISON, "Bookings"))
    samples = [GOOD._replace(checks=(*GOOD.checks, *more))]
    cli("score", shapes.run_eval_json(samples), "--definition", shapes.yaml_definition(samples), *flags)


def test_the_junit_file_beside_its_json_is_skipped(cli):
    into("out", shapes.sf_json([GOOD]), "test-result-4KB000000000001.json")
    junit = '<?xml version="1.0"?>\n<testsuites name="Suite" tests="1"><testsuite name="1"/></testsuites>'
    write("out/test-result-4KB000000000001.xml", junit)
    cli("score", "out")
    write("out/test-result-4KB000000000002.xml", junit)
    cli("score", "out", exits=2)


@pytest.mark.parametrize("stored", ["saved.xml", "saved/", "saved.csv", "saved.xlsx"])
def test_a_missing_case_is_still_missing_once_saved(cli, report, stored):
    definition = shapes.xml_definition([GOOD, OTHER._replace(number=2)])
    cli("score", shapes.sf_json([GOOD]), "--definition", definition, "-o", stored, exits=3)
    assert verdicts(report("score", stored, exits=3)) == ["pass", "error"]


@pytest.mark.parametrize("other", DEFINITIONS)
@pytest.mark.parametrize("own", DEFINITIONS)
def test_the_gates_reason_names_a_suite_without_a_run(cli, own, other):
    into("tests", own([GOOD]))
    name = other([OTHER])
    if name.endswith((".xml", ".yaml")):  # with one label, a spec and its XML would be one suite
        write(name, read(name).replace("Suite", "Hours"))
    into("tests", name, name.replace("Suite", "Hours"))
    printed = cli("score", shapes.sf_json([GOOD]), "--definition", "tests").stdout
    assert "Hours" in printed.splitlines()[0]
