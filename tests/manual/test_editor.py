"""The editor's settings in docs/setup.md: the schemas, and the task."""

import json
import re
from pathlib import Path

import jsonschema
import pytest
import yaml
from builders import GEAR_RENTAL, ROOT, read, write
from lxml import etree
from yaml_server import yaml_server

SETTINGS, TASKS = map(json.loads, re.findall(r"(?s)```json\n(.*?)```", read(ROOT / "docs" / "setup.md")))
HEAD = "name: Shop\nsubjectType: AGENT\nsubjectName: Shop\ntestCases:\n"
LEGACY = f"""{HEAD}\
  - utterance: 1026
    id: 7
    tags: smoke
    forbiddenActions: [Refund]
    responseContains: [12, true]
    responseExcludes:
    expectedTopic: Orders
    expectedActions:
    expectedOutcome: Gives the status
    metrics: [coherence]
    contextVariables: [{{name: Shop, value: 7}}]
    conversationHistory:
      - {{role: user, message: Hi, index: "0"}}
      - {{role: agent, message: Hello, topic: Orders, index: 1}}
    customEvaluations:
      - name: string_comparison
        label: Status
        parameters:
          - {{name: operator, value: contains, isReference: "false"}}
          - {{name: actual, value: $.generatedData.outcome, isReference: true}}
          - {{name: expected, value: ready}}
"""
STUDIO = f"""{HEAD}\
  - inputs: [{{utterance: Hi}}]
    tags: [smoke]
    scorers:
      - {{name: action_sequence_match, expected: [Greet]}}
      - {{name: My_Scorer, scorerType: Custom}}
"""
PROMPT = f"""{HEAD.replace("AGENT", "PROMPT")}\
  - inputs: [{{promptInput: [{{referenceName: "Input:Shop", value: 7}}]}}]
    scorers: [{{name: coherence}}]
"""
SOUND = {"legacy": LEGACY, "studio": STUDIO, "prompt": PROMPT}
FAULTY = {
    "unknown key": LEGACY.replace("expectedTopic", "expectedTopik"),
    "no subject": LEGACY.replace("subjectName: Shop\n", ""),
    "no utterance": LEGACY.replace("1026", ""),
    "text for a list": LEGACY.replace("[coherence]", "coherence"),
    "list for a text": LEGACY.replace("Gives the status", "[Gives]"),
    "keys of the XML": LEGACY.replace("{name: Shop", "{variableName: Shop"),
    "both kinds": STUDIO + "    expectedTopic: Orders\n",
    "nameless scorer": STUDIO.replace("name: My_Scorer, ", ""),
}


@pytest.mark.parametrize("name", SOUND | FAULTY)
def test_the_schema_agrees_with_validate(cli, name):
    text = (SOUND | FAULTY)[name]
    schema = json.loads(cli("explain", "schema").stdout)
    jsonschema.Draft7Validator.check_schema(schema)
    cli("validate", write("Shop.yaml", text), exits=int(name in FAULTY))
    assert jsonschema.Draft7Validator(schema).is_valid(yaml.safe_load(text)) == (name in SOUND)


def test_the_language_server_checks_completes_and_explains(cli, tool):
    cli("explain", "schema", "--save", ".vscode")
    with yaml_server(tool("node"), tool("yaml-language-server"), SETTINGS["yaml.schemas"]) as server:

        def offered(name, *typed):
            lines = [*HEAD.splitlines(), "  - utterance: Hi", *typed]
            server.open(name, "\n".join(lines))
            return {item["label"] for item in server.at("completion", name, len(lines), len(lines[-1]) + 1)["items"]}

        assert {"expectedTopic", "forbiddenActions"} <= offered("specs/key.yaml", "    ")
        assert "coherence" in offered("specs/value.yaml", "    metrics:", "      - ")
        for name, text in SOUND.items():
            assert server.open(f"specs/{name}.yaml", text) == []
        problems = {name: server.open(f"specs/{at}.yaml", text) for at, (name, text) in enumerate(FAULTY.items())}
        assert all(problems.values()), problems
        assert problems["unknown key"] == [(11, "Property expectedTopik is not allowed.")]
        assert "must not run" in server.at("hover", "specs/legacy.yaml", 8, 7)["contents"]["value"]


def test_the_saved_xsds_are_those_of_the_settings(example, cli):
    cli("explain", "schema", "--save", ".vscode")
    legacy, studio = (etree.XMLSchema(file=each["systemId"]) for each in SETTINGS["xml.fileAssociations"])
    assert legacy.validate(etree.parse(GEAR_RENTAL))
    assert not studio.validate(etree.parse(GEAR_RENTAL))


def test_only_the_schema_can_be_saved(cli):
    assert "explain schema" in cli("explain", "columns", "--save", "out", exits=2).stderr
    assert not Path("out").exists()


def test_the_tasks_pattern_finds_every_finding(cli, report):
    write("my specs/Shop.yaml", HEAD + "  - {utterance: 007, expectedTopik: Orders}\n" * 7)
    write("my specs/Cut.yaml", HEAD + '  - {utterance: Hi, "two\\nlines": 1}\n')
    write("tests.csv", "Utterance,Expected Topic,Owner\n,Orders,Ann\nHi,Orders,Ann\n")
    [task] = TASKS["tasks"]
    pattern = task["problemMatcher"]["pattern"]
    matched = []
    for line in cli(*task["args"], ".", "tests.csv", exits=1).stdout.splitlines():
        found = re.search(pattern["regexp"], line)
        matched.append([found[pattern[part]] for part in ("file", "line", "severity", "code")])
    findings = report("validate", ".", "tests.csv", exits=1)["findings"]
    assert matched == [[each["path"], str(each["line"]), each["severity"], each["rule"]] for each in findings]
    assert {each["severity"] for each in findings} == {"error", "warning", "note"}
    assert any(each["cell"] for each in findings)


def test_lines_do_not_share_standard_output(cli):
    assert "both go" in cli("validate", "--format", "lines", "-o", "json=-", exits=2).stderr
