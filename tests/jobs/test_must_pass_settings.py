"""A must-pass selector of the settings is looked for in the project."""

import pytest
from builders import FAILING, PASSING, SUITE, TOPIC, case, expect, result, run, suite, write
from shapes import Asked, Sample, studio_json

SAFETY = "force-app/Safety.aiEvaluationDefinition-meta.xml"


def settings(selector):
    write("aieval-meta.toml", f'[score]\nmin-pass-rate = 0\nmust-pass = ["{selector}"]')
    return write("run.json", run(result(PASSING)))


@pytest.fixture
def project():
    write("sfdx-project.json", {"packageDirectories": [{"path": "force-app"}]})
    write(f"force-app/{SUITE}", suite(case(expect(TOPIC, "Bookings"))))
    write(SAFETY, suite(case(expect(TOPIC, "Refunds"), utterance="Refund me")))


@pytest.mark.usefixtures("project")
class TestInAProject:
    @pytest.mark.parametrize("selector", ["suite=safety", "topic=Refunds", "utterance=refund  me"])
    def test_a_case_that_is_not_among_the_runs_is_left_alone(self, cli, selector):
        cli("score", settings(selector))
        cli("score", "run.json", "--must-pass", selector, exits=3)

    @pytest.mark.parametrize(
        ("selector", "meant"),
        [("suite=Safty", "Safety"), ("topic=Refund", "Refunds"), ("utterance=Refnd me", "Refund me")],
    )
    def test_a_misspelt_selector_stops_score_and_run(self, cli, selector, meant):
        assert f'Did you mean "{meant}"?' in cli("score", settings(selector), exits=2).stderr
        assert f'Did you mean "{meant}"?' in cli("run", "Suite", exits=2).stderr

    def test_a_suite_that_cannot_be_read_may_hold_it(self, cli):
        write(SAFETY, "<AiEvaluationDefinition")
        assert SAFETY in cli("score", settings("topic=Refunds"), exits=3).stdout

    def test_a_case_that_ran_with_another_topic_is_not_left_alone(self, cli):
        write(f"force-app/{SUITE}", suite(case(expect(TOPIC, "Refunds"))))
        assert "ran without that expectation" in cli("score", settings("topic=Refunds"), exits=3).stdout

    @pytest.mark.parametrize(
        ("checked", "utterance", "exits"), [(FAILING, "Refund me", 3), (PASSING, "Refund me", 0), (FAILING, "Hi", 0)]
    )
    def test_a_run_without_a_name_may_be_of_the_suite(self, cli, checked, utterance, exits):
        write(settings("suite=Safety"), run(result(checked, utterance=utterance), subjectName=None))
        cli("score", "run.json", exits=exits)

    def test_a_prompt_test_is_not_taken_for_a_case_of_an_agent(self, cli):
        settings("suite=Safety")
        cli("score", studio_json([Sample(1, None, (Asked("coherence", score=2),), prompt="Acme")]))

    def test_a_suite_outside_the_project_counts_if_it_is_the_definition(self, cli, tmp_path_factory):
        folder = tmp_path_factory.mktemp("outside")
        for name in ("Suite", "Far"):
            write(folder / f"{name}{SUITE[5:]}", suite(case(expect(TOPIC, "Bookings"))))
        cli("score", settings("suite=Far"), "--definition", folder)


def test_without_suites_it_cannot_be_told(cli):
    assert "no project that has suites" in cli("score", settings("suite=Safety"), exits=3).stdout
    cli("score", settings("suite=Suite"))
