"""An Agent Script is the source, and the planners beside it are copies of what was once published."""

from pathlib import Path

import pytest
from builders import ACTIONS, NAMESPACE, SUITE, TOPIC, case, expect, suite, tags, write

SCRIPT = """\
config:
    developer_name: "Desk"
variables:
    shop: mutable string = ""
start_agent front:
    reasoning:
        actions:
            go_on: @utils.transition to @subagent.Repairs
subagent Repairs:
    actions:
        Get_Repair:
            description: "Finds a repair"
    reasoning:
        actions:
            look_up: @actions.Get_Repair
"""
RENAMED = SCRIPT.replace("Repairs", "Workshop").replace("Get_Repair", "Find_Job").replace("shop:", "store:", 1)


def metadata(path, content):
    write(f"force-app/{path}", f'<Metadata xmlns="{NAMESPACE}">{content}</Metadata>')


def script(text, name="Desk"):
    write(f"force-app/aiAuthoringBundles/{name}/{name}.agent", text)


def publish(version, topic="Repairs", action="Get_Repair"):
    variables = f"<conversationVariables>{tags(developerName='shop')}</conversationVariables>"
    metadata("bots/Desk/Desk.bot-meta.xml", "")
    metadata(f"bots/Desk/{version}.botVersion-meta.xml", tags(genAiPlannerName=f"Desk_{version}") + variables)
    actions = f"<localActions>{tags(localDeveloperName=action)}</localActions>"
    topics = [tags(localDeveloperName="front"), tags(localDeveloperName=topic, masterLabel="Fix It") + actions]
    content = "".join(f"<localTopics>{each}</localTopics>" for each in topics)
    metadata(f"genAiPlannerBundles/Desk_{version}/Desk_{version}.genAiPlannerBundle", content)


@pytest.fixture
def warnings(report):
    write("sfdx-project.json", {"packageDirectories": [{"path": "force-app"}]})

    def validate(topic="Repairs", action="Get_Repair", version=None, variable=None):
        inputs = ""
        if variable:
            inputs = f"<contextVariable>{tags(variableName=variable, variableValue='1')}</contextVariable>"
        one = case(expect(TOPIC, topic), expect(ACTIONS, f"['{action}']"), inputs=inputs)
        write(SUITE, suite(one, subjectName="Desk", subjectVersion=version))
        return [each["message"] for each in report("validate", SUITE)["findings"] if each["severity"] != "note"]

    return validate


def test_a_name_that_only_a_published_version_has_is_a_warning(warnings):
    publish("v1"), script(SCRIPT)
    assert warnings(variable="shop") == []
    script(RENAMED)
    assert sorted(warnings(variable="shop")) == [
        f"The script of Desk has no {name}. It is only in the published v1."
        for name in ("action Get_Repair", "topic Repairs", "variable shop")
    ]
    assert warnings("Workshop", "Find_Job", variable="store") == []
    assert warnings("Nowhere", "Find_Job") == ["Desk has no topic Nowhere."]


def test_an_older_version_is_named_too(warnings):
    publish("v1"), publish("v2", "Workshop", "Find_Job"), script(RENAMED)
    assert warnings(action="Find_Job") == ["The script of Desk has no topic Repairs. It is only in the published v1."]


def test_a_published_copy_of_the_script_hides_no_rename(warnings):
    script(SCRIPT, "Desk_1"), script(RENAMED)
    assert warnings(action="Find_Job") == ["The script of Desk has no topic Repairs. It is only in the published v1."]
    assert warnings(version="v1") == []


@pytest.mark.parametrize(("bundle", "found"), [("Desk_v1", 0), ("Desk_v2", 2), ("Desk_v3", 2)])
def test_a_numbered_script_alone_counts_unless_a_later_version_is_published(warnings, bundle, found):
    publish("v2"), script(RENAMED, bundle)
    assert len(warnings()) == found


def test_a_pinned_version_is_checked_against_that_version(warnings):
    publish("v1"), script(RENAMED)
    assert warnings(version="v1", variable="shop") == []
    assert warnings("Workshop", "Find_Job", "v1") == ["Desk has no topic Workshop.", "Desk has no action Find_Job."]


@pytest.mark.parametrize("action", ["look_up", "go_on"])
def test_a_pinned_version_keeps_the_aliases_and_transitions_of_the_script(warnings, action):
    publish("v1"), script(SCRIPT)
    assert warnings(action=action, version="v1") == []


def test_the_script_stands_in_for_a_version_without_a_planner(warnings):
    script(RENAMED)
    assert warnings("Workshop", "Find_Job", "v1") == []
    assert warnings(action="Find_Job", version="v1") == ["Desk has no topic Repairs."]


def test_coverage_and_its_draft_follow_the_script(warnings, report, cli):
    publish("v1"), script(RENAMED), warnings()
    (agent,) = [each for each in report("coverage")["agents"] if each["name"] == "Desk"]
    assert agent["topics"] + agent["actions"] == [{"name": "Workshop", "cases": 0}, {"name": "Find_Job", "cases": 0}]
    cli("coverage", SUITE, "--draft", "todo.csv")
    draft = Path("todo.csv").read_text(encoding="utf-8")
    assert "Workshop" in draft
    assert "Repairs" not in draft


@pytest.mark.parametrize(("text", "topic"), [(SCRIPT, "Repairs"), (RENAMED, "Fix It")], ids=["same", "renamed"])
def test_a_published_label_leads_only_to_a_topic_of_the_script(warnings, cli, text, topic):
    publish("v1"), script(text)
    write("new.csv", "Utterance,Expected Topic\nIs it done?,Fix It\n")
    cli("convert", "new.csv", "new.yaml", "--subject-name", "Desk")
    assert f"expectedTopic: {topic}\n" in Path("new.yaml").read_text(encoding="utf-8")
