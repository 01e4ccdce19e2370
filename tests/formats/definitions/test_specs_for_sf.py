"""YAML that sf would change or refuse, and specs that are hard to find or to read."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from builders import SUITE, TOPIC, case, expect, read, rules, suite, write

from aieval_meta.formats.definitions.yaml.sf import as_sf_reads

HEAD = "name: S\nsubjectType: AGENT\nsubjectName: A\n"
SPEC = HEAD + "testCases:\n  - utterance: Hi\n    expectedTopic: T\n    expectedActions: [Find]\n"
VARIABLE = SPEC + "    contextVariables:\n      - name: Code\n        value: {}\n"
CHANGED = ["00001026", "+14155550100", "12.50", "1e3", "0x1F", "0o7", ".5", "1.", "-0", "True", "-.inf", ".NaN"]
CHANGED += ["9007199254740993", "0.0000001", "1" + "0" * 21, "1e999"]
KEPT = ["0", "100", "-3", "12.5", "0.000001", "1e-7", "true", "no", "1_000", "2026-01-02", "12:30", "9007199254740992"]
REFUSED = [
    VARIABLE.format('"x"# why'),
    VARIABLE.format('"two\n        lines"'),
    SPEC.replace("[Find]", "[Find,\n    Book]"),
    SPEC.replace("[Find]", "[\n      Find\n   ]"),
    SPEC.replace("[Find]", '\n      - "Find\\\n      Gear"'),
    SPEC.replace("\n", "\r"),
]
ACCEPTED = [VARIABLE.format('"two\n\n         lines"'), SPEC.replace("[Find]", "[\n# why\n     Find\n    ]")]


def aliased(uses):
    more = "".join(f"  - {{utterance: Hi {n}, expectedTopic: *t}}\n" for n in range(uses))
    return SPEC.replace(": T", ": &t T") + more


@pytest.mark.parametrize("value", CHANGED)
def test_a_value_that_sf_changes_is_quoted(cli, report, value):
    assert rules(report("validate", write("s.yaml", VARIABLE.format(value)))) == ["unquoted-value"]
    cli("validate", "--fix", "--strict")
    assert read("s.yaml") == VARIABLE.format(f'"{value}"')


@pytest.mark.parametrize("text", [*map(VARIABLE.format, [*KEPT, "'007'", "!!str 007"]), *ACCEPTED])
def test_what_sf_keeps_draws_nothing(report, text):
    assert rules(report("validate", write("s.yaml", text))) == []


def test_a_word_read_as_a_tag_and_too_many_aliases_warn(report):
    assert rules(report("validate", write("s.yaml", VARIABLE.format("!help me")))) == ["unquoted-value"]
    assert "yaml-refused-by-sf" not in rules(report("validate", write("s.yaml", aliased(99))))
    assert "yaml-refused-by-sf" in rules(report("validate", write("s.yaml", aliased(100))))


@pytest.mark.parametrize("text", REFUSED)
def test_what_sf_refuses_is_fixed(report, text):
    assert rules(report("validate", write("s.yaml", text))) == ["yaml-refused-by-sf"]
    assert rules(report("validate", "s.yaml", "--fix")) == []


def test_sf_agrees(cli, tool):
    fixed = []
    for text in REFUSED:
        cli("validate", write("s.yaml", text), "--fix")
        fixed.append(read("s.yaml"))
    script = """
        const { parse } = require(require.resolve("yaml", { paths: [process.argv[1]] }));
        const read = (text) => { try { return String(parse(text)); } catch { return null; } };
        console.log(JSON.stringify(JSON.parse(require("fs").readFileSync(0, "utf-8")).map((list) => list.map(read))));
    """
    given = json.dumps([CHANGED + KEPT, [*REFUSED, aliased(100)], [*ACCEPTED, *fixed, aliased(99)]])
    command = [tool("node"), "-e", script, tool("@salesforce/agents")]
    values, refused, accepted = json.loads(subprocess.check_output(command, input=given, encoding="utf-8"))
    assert values == list(map(as_sf_reads, CHANGED + KEPT))
    assert not any(refused)
    assert all(accepted)


def test_a_spec_is_saved_as_utf8_unless_its_encoding_is_a_guess(cli, report):
    text = VARIABLE.format("¿Está libre la canoa el sábado?")
    assert "would be saved as UTF-8" in cli("validate", write("s.yaml", text, "utf-16"), "--diff").stdout
    cli("validate", "--fix", "--strict")
    assert Path("s.yaml").read_bytes() == text.encode()
    assert "spec-not-utf8" in rules(report("validate", write("s.yaml", text, "cp1252"), "--fix"))
    cli("validate", "--fix", "--strict", "--encoding", "cp1252")
    assert Path("s.yaml").read_bytes() == text.encode()
    assert rules(report("validate", write("s.yaml", text, "utf-8-sig"))) == []


def test_the_xmls_variable_keys_are_one_finding(cli, report):
    variables = "".join(f"      - variableName: V{n}  # kept\n        'variableValue': x\n" for n in range(3))
    text = f"{SPEC}    contextVariables:\n{variables}"
    assert rules(report("validate", write("s.yaml", text), exits=1)) == ["xml-variable-keys"]
    cli("validate", "--fix", "--strict")
    assert read("s.yaml") == text.replace("variableName", "name").replace("variableValue", "value")


def test_conversion_names_comments(cli):
    write("s.yaml", VARIABLE.format("| # first\n          # text") + "    expectedOutcome: 'a # b' # second\n")
    said = cli("convert", "s.yaml", "s.csv").stderr
    assert '2 comments not carried over: line 10 "first", line 12 "second".' in said
    write(SUITE, suite("<!-- aieval-meta: ignore unknown-topic --><!-- why -->" + case(expect(TOPIC, "T"))))
    said = cli("convert", SUITE, "t.csv").stderr
    assert "the comment that silences unknown-topic (line" in said
    assert "1 comment not carried over" in said


def test_a_cut_spec_is_found_in_a_folder(cli):
    for end in range(len("name: S\nsubject"), len(HEAD + "testCases:")):
        write("s.yaml", SPEC[:end])
        cli("validate", exits=1)
    write("s.yaml", SPEC)
    write("A-testSpec.yaml", "name: S")
    assert "2 files checked" in cli("validate", exits=1).stderr


@pytest.mark.parametrize(
    "text",
    [
        "",
        "name: CI\ndescription: Builds\n",
        "agentType: customer\nname: A\nrole: helper\n",
        "name: cert\nsubjectName: CN=shop\n",
        "name: binding\nsubjectType: User\n",
        "subjectName: Maths\nteacher: Lee\n",
    ],
)
def test_other_yaml_is_left_out(cli, text):
    write("other.yaml", text)
    assert "No test files found" in cli("validate", exits=2).stderr


def test_pyyaml_without_libyaml(report):
    texts = [*REFUSED, *ACCEPTED, VARIABLE.format("007"), VARIABLE.format("ééé\x01"), SPEC + "  - utterance: 'open"]
    for number, text in enumerate([*texts, VARIABLE.format(r'"\UFFFFFFFF"')]):
        write(f"{number}.yaml", text)
    script = "import sys; sys.modules['yaml._yaml'] = None; from aieval_meta.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", script, "validate", "--format", "json"], capture_output=True)
    assert json.loads(done.stdout) == report("validate", exits=1)


@pytest.mark.parametrize(
    ("values", "said"),
    [(["007", "0042"], "zeros at its start"), (["+1", "+44"], "drops the +"), (["1.50", "2.0"], "its decimals")],
)
def test_values_changed_in_one_way_are_one_cause(cli, values, said):
    for value in values:
        write(f"{value}.yaml", VARIABLE.format(value))
    text = cli("validate").stdout
    assert text.count(said) == 1
    assert "2 times in 2 files" in text
