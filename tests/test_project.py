import base64

import pytest
from builders import ACTIONS, NAMESPACE, STUDIO_SUITE, SUITE, TOPIC, case, expect, rules, suite, tags, write

SCRIPT = """\
config:
    developer_name: "Script_Agent"
variables:
    shop: mutable string = ""
start_agent router:
    reasoning:
        actions:
            go_rent: @utils.transition to @subagent.rentals
subagent rentals:
    actions:
        find_gear:
            inputs:
                day: string
    reasoning:
        instructions: ->
            | Never say this:
              fake_action: no
        actions:
            look_up: @actions.find_gear
topic hours:
    actions:
        get_hours:
            target: "flow://Hours"
"""


def metadata(name, body):
    return write(f"force-app/{name}", f'<Any xmlns="{NAMESPACE}">{body}</Any>')


@pytest.fixture(autouse=True)
def three_generations(example):
    write("force-app/aiAuthoringBundles/Any/Any.agent", SCRIPT)
    planner = (
        "<conversationDefinitionPlanners><genAiPlannerName>Old</genAiPlannerName></conversationDefinitionPlanners>"
    )
    metadata("bots/Old_Agent.bot", f"<botVersions><fullName>v2</fullName>{planner}</botVersions>")
    plugins = (
        f"<genAiPlugins>{tags(genAiPluginName=name)}</genAiPlugins>"
        for name in ("Orders", "EmployeeCopilot__GeneralCRM")
    )
    metadata("Old.genAiPlanner-meta.xml", "".join(plugins))
    metadata("Orders.genAiPlugin-meta.xml", "<genAiFunctions><functionName>Get_Order</functionName></genAiFunctions>")


def write_test(agent, topic, *actions, name=SUITE):
    checks = [expect(TOPIC, topic), *([expect(ACTIONS, list(actions))] if actions else [])]
    return write(name, suite(case(*checks), subjectName=agent))


@pytest.mark.parametrize(
    ("agent", "topic", "actions", "found"),
    [
        ("Trail_Agent", "Bookings", ["Find_Gear"], []),
        ("Trail_Agent", "Off_Topic", [], []),
        ("Trail_Agent", "p_16jAB0000001CdE_Any", [], []),
        ("Trail_Agent", "bookings", [], ["unknown-topic"]),
        ("Trail_Agent", "Bookings", ["Get_Hours"], ["action-of-other-topic"]),
        ("Old_Agent", "Orders", ["Get_Order"], []),
        ("Old_Agent", "Orders", ["Get_Invoice"], ["unknown-action"]),
        ("Old_Agent", "GeneralCRM", ["QueryRecords"], []),
        ("Script_Agent", "rentals", ["go_rent", "look_up", "find_gear"], []),
        ("Script_Agent", "rentals", ["fake_action"], ["unknown-action"]),
        ("Script_Agent", "rentals", ["day"], ["unknown-action"]),
        ("Script_Agent", "hours", ["look_up"], ["action-of-other-topic"]),
    ],
)
def test_names_resolve_in_each_generation(report, agent, topic, actions, found):
    assert rules(report("validate", write_test(agent, topic, *actions))) == found


def test_an_absent_agent_is_noted_once(report):
    names = [write_test("Payroll", "Any", name=f"{stem}.aiEvaluationDefinition") for stem in "AB"]
    assert rules(report("validate", *names)) == ["names-not-checked"]


def test_a_broken_agent_file_does_not_stop_validation(report):
    write("force-app/Orders.genAiPlugin-meta.xml", "<broken")
    assert rules(report("validate", write_test("Old_Agent", "Anything"))) == ["unreadable-project"]


def test_only_what_deploys_counts(report):
    write(".forceignore", "**/drafts/**\n**/*.agent")
    write_test("Trail_Agent", "Bookings", name=f"force-app/{SUITE}")
    write(f"force-app/drafts/{SUITE}", "<broken")
    write_test("Script_Agent", "absent", name=f"outside/{SUITE}")
    assert rules(report("validate")) == ["names-not-checked"]


def test_the_project_can_be_named_or_turned_off(report, tmp_path, monkeypatch, tmp_path_factory):
    assert rules(report("validate", write_test("Trail_Agent", "Gone"), "--no-project")) == []
    monkeypatch.chdir(tmp_path_factory.mktemp("elsewhere"))
    assert rules(report("validate", write_test("Trail_Agent", "Gone"), "--project", tmp_path)) == ["unknown-topic"]


def test_a_custom_scorer_of_the_project_is_known(report):
    write(STUDIO_SUITE, suite(case(expect("Tone", tag="scorer")), root="AiTestingDefinition"))
    assert rules(report("validate", STUDIO_SUITE)) == ["unknown-scorer"]
    metadata("Tone.aiAgentScorerDefinition-meta.xml", "")
    assert rules(report("validate", STUDIO_SUITE)) == []


def test_coverage_counts_cases_and_leaves_transitions_out(cli, report):
    write_test("Script_Agent", "rentals", "go_rent", "look_up", "find_gear")
    agents = {agent["name"]: agent for agent in report("coverage")["agents"]}
    assert agents["Script_Agent"]["actions"] == [{"name": "get_hours", "cases": 0}, {"name": "find_gear", "cases": 1}]
    assert agents["Old_Agent"]["percent"] == 0
    assert "| action | get_hours | untested |" in cli("coverage", "--format", "markdown").stdout
    cli("coverage", SUITE, "--min", "40")
    cli("coverage", SUITE, "--min", "41", exits=1)
    cli("coverage", "--min", "0.8", exits=2)


def test_the_encoded_script_in_a_retrieved_planner_is_no_agent(report):
    copy = "force-app/genAiPlannerBundles/Script_Agent_v2/agentScript/Script_Agent_v2_definition.agent"
    write(copy, base64.b64encode(SCRIPT.encode("utf-8")).decode("ascii"))
    covered = report("coverage", "--min", "0")
    assert [agent["name"] for agent in covered["agents"]] == ["Old_Agent", "Script_Agent", "Trail_Agent"]
