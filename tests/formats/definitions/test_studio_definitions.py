"""What AiTestingDefinition asks of a suite, and what conversions and edits keep of one."""

import csv
import json
from dataclasses import replace
from pathlib import Path

import pytest
from builders import TOPIC, case, comparison, expect, read, suite, tags, texts, write

import aieval_meta
from aieval_meta.formats.definitions.editing import SuiteFile
from aieval_meta.model.changes import Insert, Replace, SetField

OLD = "Suite.aiEvaluationDefinition-meta.xml"
NEW = "Suite.aiTestingDefinition-meta.xml"
CHECK = expect(TOPIC, "Bookings")
SCORER = expect(TOPIC, "Bookings", tag="scorer")
HANDOFF = expect("agent_handoff_match", "Billing_Agent", tag="scorer")
AS_CHILD = expect(TOPIC, "Bookings", more=tags(scorerType="OOTB"), tag="scorer")
AS_ATTRIBUTE = SCORER.replace("<scorer>", "<scorer scorerType='OOTB'>")
SPEC = "name: Suite\nsubjectType: AGENT\nsubjectName: Trail_Agent\ntestCases:\n"


def studio(*cases, **fields):
    return suite(*cases, root="AiTestingDefinition", **fields)


def history(topic="Bookings", indexes=(None, None)):
    turns = [
        tags(role="user", message="Hi", index=indexes[0]),
        tags(role="agent", message="Hello", topic=topic, index=indexes[1]),
    ]
    return "".join(f"<conversationHistory>{turn}</conversationHistory>" for turn in turns)


def found(name):
    return {each.rule: each.severity for each in aieval_meta.validate(name).findings}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (studio(case(SCORER, inputs=history())), {}),
        (studio(case(SCORER), name="Gear tests"), {"studio-name": "warning"}),
        (studio(case(SCORER), name="Other"), {"studio-name": "warning"}),
        (studio(case(SCORER, inputs=history(None))), {"turn-without-topic": "error"}),
        (studio(case(SCORER, inputs=history(" "))), {"turn-without-topic": "error"}),
        (studio(case(SCORER, inputs=history(indexes=(0, None)))), {"partial-index": "warning"}),
        (studio(case(SCORER, inputs=history(indexes=(0, 1)))), {}),
        (studio(case(SCORER, inputs=history()), case(SCORER)), {"mixed-history": "warning"}),
        (studio(case()), {"checks-nothing": "warning"}),
        (studio(case(HANDOFF)), {"handoff-scorer": "note"}),
        (
            studio(case(HANDOFF), case(SCORER, utterance="Hi")),
            {"handoff-scorer": "warning", "uneven-scorers": "warning"},
        ),
        (studio(case(SCORER), subjectVersion="LATEST"), {"subject-version": "warning"}),
        (studio(case(expect("hallucination_score", tag="scorer"))), {"unknown-scorer": "warning"}),
        (studio(case(AS_CHILD)), {}),
        (studio(case(AS_ATTRIBUTE)), {}),
        (studio(case(AS_ATTRIBUTE.replace("OOTB", "Own"))), {"unknown-scorer-type": "warning"}),
        (studio(case(AS_ATTRIBUTE.replace(">", " id='1'>", 1))), {"stray-content": "warning"}),
        (studio(case(AS_CHILD.replace(">", " scorerType='Custom'>", 1))), {"doubled-element": "warning"}),
    ],
)
def test_studio_rules(text, expected):
    assert found(write(NEW, text)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (suite(case(CHECK, inputs=history(indexes=(0, None))), case(CHECK), name="Gear tests"), {}),
        (suite(case(CHECK, inputs=history(None))), {"turn-without-topic": "note"}),
        (suite(case(CHECK), subjectVersion="latest"), {"subject-version": "warning"}),
        (suite(case(CHECK), subjectVersion="newest"), {"subject-version": "error"}),
        (suite(case(expect("hallucination_score"))), {"unknown-expectation": "warning"}),
    ],
)
def test_the_older_type_is_held_to_less(text, expected):
    assert found(write(OLD, text)) == expected


@pytest.mark.parametrize(
    ("block", "scorer", "severity"),
    [
        ("connected_subagent", SCORER, "warning"),
        ("connected_subagent", HANDOFF, None),
        ("subagent", SCORER, None),
        ("subagent", HANDOFF, "note"),
    ],
)
def test_handoffs_go_by_the_script(block, scorer, severity):
    write("sfdx-project.json", {"packageDirectories": [{"path": "."}]})
    script = f'config:\n  developer_name: "Trail_Agent"\nsubagent Bookings:\n{block} Billing_Agent:\n'
    write("aiAuthoringBundles/Trail_Agent/Trail_Agent.agent", script)
    assert found(write(NEW, studio(case(scorer)))).get("handoff-scorer") == severity


def test_a_spec_with_an_index_on_one_turn():
    turns = "[{role: user, message: Hi, index: 0}, {role: agent, message: Hello, topic: Bookings}]"
    text = f"{SPEC}- inputs: [{{utterance: Sure, conversationHistory: {turns}}}]\n  scorers: [{{name: coherence}}]\n"
    assert found(write("spec.yaml", text)) == {"partial-index": "warning"}
    assert found(write("spec.yaml", text.replace(", index: 0", ""))) == {}


def test_a_table_without_topics_warns_and_does_not_become_xml(cli):
    turns = '"[{""role"":""user"",""message"":""Hi""},{""role"":""agent"",""message"":""Hello""}]"'
    write("t.csv", f"Utterance,Expected Output,Conversation History\nYes,Booked,{turns}\n")
    assert found("t.csv") == {"turn-without-topic": "warning"}
    assert "case 1" in cli("convert", "t.csv", NEW, "--subject-name", "Trail_Agent", exits=2).stderr


@pytest.mark.parametrize(
    ("suffix", "severity"),
    [
        ("AiEvaluationDefinition-meta.xml", "error"),
        ("aievaluationdefinition-meta.xml", "error"),
        ("aiEvaluationDefinitions-meta.xml", "error"),
        ("aiEvaluationDefinition-Meta.XML", "error"),
        ("aiEvaluationDefinitions", "error"),
        ("aiEvalDefinition-meta.xml", "warning"),
    ],
)
def test_a_wrong_suffix_is_found_in_a_folder(suffix, severity):
    write(f"tests/Suite.{suffix}", suite(case(CHECK)))
    (finding,) = aieval_meta.validate("tests").findings
    assert finding.severity == severity
    assert "Suite.aiEvaluationDefinition" in finding.hint


def test_convert_writes_no_wrong_suffix(cli):
    write(OLD, suite(case(CHECK)))
    assert NEW in cli("convert", OLD, "Suite.aiTestingDefinitions-meta.xml", exits=2).stderr


PROMPT_CASE = case(
    expect("coherence", tag="scorer"),
    utterance=None,
    inputs=f"<promptInput>{tags(referenceName='a', value='b')}</promptInput>",
)


@pytest.mark.parametrize(
    ("name", "text", "first"),
    [
        (OLD, suite(case(CHECK)), 63),
        (NEW, studio(case(SCORER)), 66),
        (NEW, studio(PROMPT_CASE, subjectType="PROMPT"), 68),
    ],
)
def test_the_first_api_version_of_each_type(name, text, first):
    write(name, text)
    for version in (first - 1, first):
        write("sfdx-project.json", {"packageDirectories": [{"path": "."}], "sourceApiVersion": f"{version}.0"})
        assert ("old-api-version" in found(name)) == (version < first)


@pytest.mark.parametrize(
    ("path", "warns"),
    [
        ("$.generatedData.Topic", True),
        ("$.generatedData.actions[0]", True),
        ("$.generatedData['reply']", True),
        ("$.generatedData['topic']", False),
        ("$.generatedData.invokedActions[0][0].anything", False),
        ("$.generatedData..days", False),
        ("$.generatedData.*", False),
        ("$.generatedData.length()", False),
    ],
)
def test_paths_into_generated_data(path, warns):
    write(OLD, suite(case(comparison("string", "equals", path, "x"))))
    assert ("unknown-generated-field" in found(OLD)) == warns


def test_migration_writes_what_the_rules_accept(cli):
    write(OLD, suite(case(CHECK, inputs=history(indexes=(None, 2))), name="Gear tests"))
    assert "Gear tests" in cli("convert", OLD, NEW).output
    assert found(NEW) == {}
    assert texts(NEW, "index") == ["1", "2"]
    assert "<name>Suite</name>" in cli("convert", OLD, "-", "--to", "testing-xml").stdout


def test_a_studio_suite_keeps_its_name_under_another_file_name(cli):
    write(NEW, studio(case(SCORER)))
    assert "--name Other" in cli("convert", NEW, NEW.replace("Suite", "Other")).output
    assert "<name>Suite</name>" in read(NEW.replace("Suite", "Other"))
    assert "--name" not in cli("convert", NEW, f"copy/{NEW}").output


def test_a_suite_from_python_with_an_index_on_one_turn():
    built = aieval_meta.read_suite(write(NEW, studio(case(SCORER, inputs=history(indexes=(0, None))))))
    assert [each.rule for each in aieval_meta.write_suite(built, f"copy/{NEW}").findings] == ["partial-index"]


def test_migration_invents_no_topic(cli):
    write(OLD, suite(case(CHECK, inputs=history()), case(CHECK, inputs=history(None))))
    assert "history of case 2," in cli("convert", OLD, NEW, "--allow-loss", exits=2).stderr
    assert not Path(NEW).exists()


@pytest.mark.parametrize(("layout", "topic"), [("studio", "Bookings"), ("testing-center", None)])
def test_only_the_studio_upload_has_topics(cli, layout, topic):
    write(OLD, suite(case(CHECK, inputs=history())))
    cli("convert", OLD, "up.csv", "--layout", layout, "--allow-loss")
    (row,) = csv.DictReader(read("up.csv").splitlines())
    assert json.loads(row["Conversation History"])[1].get("topic") == topic


@pytest.mark.parametrize("scorer", [AS_CHILD, AS_ATTRIBUTE])
@pytest.mark.parametrize("via", ["csv", "xlsx", "yaml", "xml"])
def test_scorer_type_survives_a_round_trip(cli, scorer, via):
    custom = expect("Tone", "Warm", more=tags(scorerType="Custom"), tag="scorer")
    metric = expect("coherence", more=tags(scorerType="Standard"), tag="scorer")
    write(NEW, studio(case(SCORER, scorer, metric, custom)))
    cli("convert", NEW, f"between.{via}")
    cli("convert", f"between.{via}", f"back/{NEW}")
    assert [each.scorer_type for each in scorers_of(opened(f"back/{NEW}"))] == [None, "OOTB", "Standard", "Custom"]
    assert ('<scorer scorerType="OOTB">' in read(f"back/{NEW}")) == (via == "xml" and scorer == AS_ATTRIBUTE)


def test_the_older_type_has_no_place_for_scorer_type(cli):
    write(NEW, studio(case(AS_ATTRIBUTE)))
    assert "scorerType" in cli("convert", NEW, OLD, exits=2).stderr


def test_a_scorer_type_without_its_scorer():
    assert found(write("t.csv", "Utterance,Expected Topic,Scorer Type coherence\nHi,Bookings,OOTB\n")) == {
        "invalid-value": "error"
    }


def opened(name):
    return SuiteFile.read(Path(name), Path(name).read_bytes())


def scorers_of(file):
    return file.document.definition.cases[0].expectations


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (NEW, studio(case(AS_CHILD))),
        (NEW, studio(case(AS_ATTRIBUTE))),
        (
            "spec.yaml",
            f"{SPEC}- inputs:\n  - utterance: Hi\n  scorers:\n"
            f"  - name: {TOPIC}\n    expected: Bookings\n    scorerType: OOTB\n",
        ),
    ],
)
def test_scorer_type_in_edits(name, text):
    file = opened(write(name, text))
    (scorer,) = scorers_of(file)
    assert file.edited([SetField(scorer, "value", "Returns")]).data.decode() == text.replace("Bookings", "Returns")
    changed = file.edited([Replace(scorer, replace(scorer, scorer_type="Custom"))])
    assert changed.data.decode() == text.replace("OOTB", "Custom")
    assert b"scorerType" not in file.edited([SetField(scorer, "scorer_type", None)]).data
    added = file.edited([Insert(file.document.definition.cases[0], "expectations", scorer)])
    assert [each.scorer_type for each in scorers_of(added)] == ["OOTB", "OOTB"]
