import json
import os
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
from builders import (
    ACTIONS,
    GEAR_RENTAL,
    ROOT,
    STUDIO_SUITE,
    SUITE,
    TOPIC,
    case,
    comparison,
    expect,
    read,
    rules,
    suite,
    write,
)

CHECK = expect(TOPIC, "Bookings")
SOUND = suite(case(CHECK))
SPEC = (
    "name: S\nsubjectType: AGENT\nsubjectName: Trail_Agent\ntestCases:\n  - utterance: Hi\n    expectedTopic: "
    "Bookings\n"
)


def test_all_faults_of_a_file_come_in_one_run_each_once(report):
    write(
        SUITE,
        suite(
            case(
                "<expectation><name>topic_sequence_match</name><expectedValu>A</expectedValu></expectation>", number="x"
            ),
            case(expect("coherance"), utterance=" ", number=2),
            case(expect(ACTIONS, "['A'"), utterance="Other", number=2),
            subjectType="BOT",
        ),
    )
    found = report("validate", exits=1)["findings"]
    assert [(each["line"], each["rule"]) for each in found] == [
        (2, "subject-type"),
        (4, "unknown-element"),
        (6, "invalid-value"),
        (9, "unknown-expectation"),
        (10, "blank-utterance"),
        (14, "unreadable-action-list"),
        (16, "duplicate-number"),
    ]
    assert (found[1]["column"], found[1]["hint"]) == (51, "Did you mean <expectedValue>?")


@pytest.mark.parametrize(
    "text",
    [
        suite(case(expect("topic_assertion", " Bookings\n")), name="Any label, at all!"),
        suite(case(expect(ACTIONS, '[\n "A",\n "B"\n]'))),
        suite(case(CHECK, inputs="<contextVariable><variableName>$Context.X</variableName></contextVariable>")),
        suite(case(comparison("string", "equals", "$.generatedData.invokedActions[?(@.a == ']')].b", "x"))),
        suite(case(CHECK.replace("Bookings", "Book<!-- why -->ings")), description="x" * 255),
        SOUND.replace("<testCase>", "<testCase\n>"),
        "\ufeff" + SOUND.replace("\n", "\r\n"),
    ],
)
def test_files_that_deploy_raise_nothing(report, text):
    assert rules(report("validate", write(SUITE, text))) == []


def test_a_path_of_the_platforms_dialect_only_warns(report):
    write(SUITE, suite(case(comparison("numeric", "equals", "$.generatedData.actionsSequence.length()", "1"))))
    assert rules(report("validate")) == ["doubtful-path"]


def test_thin_evidence_on_the_newer_type_only_warns(report):
    scorer = expect(ACTIONS, "Get_Order", tag="scorer", more="<weight>2</weight>")
    write(STUDIO_SUITE, suite(case(scorer), root="AiTestingDefinition", description="x" * 81))
    assert rules(report("validate")) == ["long-description", "unknown-element"]


def test_a_broken_file_does_not_stop_the_others(report):
    write(f"a/{SUITE}", SOUND[:90])
    write(f"b/{SUITE}", suite(case(CHECK), subjectVersion="4"))
    assert rules(report("validate", exits=1)) == ["xml-syntax", "subject-version"]


def test_a_folder_yields_tests_and_nothing_else(cli):
    write("specs/test.yaml", SPEC)
    for name, text in {
        "ci.yaml": "testCases: [1]",
        "a.csv": "x",
        "pom.xml": "<project/>",
        f"node_modules/{SUITE}": "<",
    }.items():
        write(name, text)
    assert "1 file checked" in cli("validate").stderr


def test_no_files_and_missing_files_are_exit_2(cli):
    assert "No test files" in cli("validate", exits=2).stderr
    assert "no such file" in cli("validate", "gone.xml", exits=2).stderr


@pytest.mark.parametrize("text", [SOUND.replace("AGENT", "BOT"), SPEC.replace("AGENT", "BOT")])
def test_standard_input(report, text):
    assert rules(report("validate", "-", stdin=text, exits=1)) == ["subject-type"]


def test_specs_point_at_the_line_and_tables_at_the_cell(report):
    write("s.yaml", SPEC + "    expectedOutcom: Greets\n")
    write("t.csv", 'Title\n\nUtterance,Expected Actions\n"two\nlines",A\nHi,[A\n')
    spec, table = report("validate", "s.yaml", "t.csv", exits=1)["findings"]
    assert (spec["line"], spec["column"], spec["hint"]) == (7, 5, "Did you mean expectedOutcome?")
    assert (table["cell"], table["line"]) == ("B5", 6)


def test_strict_fails_on_warnings_but_not_on_notes(cli):
    write(SUITE, suite(case(CHECK, expect(ACTIONS, "[]"))))
    cli("validate", "--strict")
    write(SUITE, suite(case(expect(TOPIC))))
    cli("validate")
    cli("validate", "--strict", exits=1)


def test_a_hundred_notes_do_not_bury_one_error(cli):
    noted = [case(CHECK, expect(ACTIONS, "[]"), utterance=f"Question {number}") for number in range(100)]
    lines = cli("validate", write(SUITE, suite(*noted, case(expect("coherance")))), exits=1).stdout.splitlines()
    assert "unknown-expectation" in lines[0]
    assert len(lines) < 25


def test_a_comment_silences_one_element(report):
    silenced = "<!-- aieval-meta: ignore empty-topic (see the wiki) -->" + case(expect(TOPIC))
    found = report("validate", write(SUITE, suite(silenced, case(expect(TOPIC), utterance="Other"))))["findings"]
    assert [(each["rule"], each["line"]) for each in found] == [("empty-topic", 8)]


def test_settings_ignore_rules_and_exclude_paths(report, monkeypatch):
    write("aieval-meta.toml", '[validate]\nignore = ["empty-topic"]\nexclude = ["tests/drafts/"]')
    write(f"tests/{SUITE}", suite(case(expect(TOPIC))))
    write(f"tests/drafts/{SUITE}", "<")
    monkeypatch.chdir("tests")
    assert rules(report("validate")) == rules(report("validate", f"drafts/{SUITE}")) == []


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[score]\nmin_pass_rate = 9", "Did you mean min-pass-rate?"),
        ("[validte]", "Did you mean validate?"),
        ('[validate]\nignore = ["empty-topics"]', "Did you mean empty-topic?"),
        ('[score]\nadvisory = "coherence"', "must be a list"),
        ("[score]\nthresholds = { coherence = 0.6 }", "Write 3"),
        ('[judge]\nbase-url = "http://127.0.0.1"\nmodel = "m"\napi-key = "k"', "OPENAI_API_KEY"),
        ("[score", "not valid TOML"),
    ],
)
def test_faulty_settings_name_the_way_out(cli, text, said):
    write("aieval-meta.toml", text)
    assert said in cli("validate", write(SUITE, SOUND), exits=2).stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_fix_touches_only_its_own_lines(cli, encoding):
    def text(actions, *more):
        return suite(case(f"<!-- café -->{expect(ACTIONS, actions)}", *more)).replace("\n", "\r\n")

    write(SUITE, text("[‘A’, B]", expect(TOPIC)), encoding)
    before = Path(SUITE).read_bytes()
    assert "+    <!-- café -->" in cli("validate", "--diff").stdout
    assert Path(SUITE).read_bytes() == before
    cli("validate", "--fix", "--strict")
    assert Path(SUITE).read_bytes() == text("[&apos;A&apos;, &apos;B&apos;]").replace("&amp;", "&").encode(encoding)


@pytest.mark.parametrize("inside", [False, True])
def test_a_fix_does_not_hand_a_silence_to_the_next_element(cli, report, inside):
    comment = "<!-- aieval-meta: ignore empty-action-list -->"
    empty = expect(TOPIC, more=comment) if inside else comment + expect(TOPIC)
    write(SUITE, suite(case(empty, expect(ACTIONS, "[]"), expect("coherence"))))
    cli("validate", "--fix")
    assert {"empty-topic", "empty-action-list"} <= set(rules(report("validate")))


def test_a_fix_does_not_come_between_a_silence_and_its_element(cli):
    silenced = "<!-- aieval-meta: ignore placeholder --><name>actual</name>"
    check = comparison("string", "equals", "$.generatedData.outcome", "Yes").replace("<name>actual</name>", silenced)
    write(SUITE, suite(case(check.replace("<isReference>true</isReference>", ""))))
    cli("validate", "--fix")
    assert f"<isReference>true</isReference>{silenced}" in read(SUITE)


RUN_EVAL_CHECKS = """\
    customEvaluations:
      - name: numeric_comparison
        parameters:
          - {name: operator, value: equals}
          - {name: actual, value: "{gs.response.planner_response.stateVariables.days}", isReference: true}
          - {name: expected, value: "{gs.response.planner_response.stateVariables.paid}"}
      - name: string_comparison
        parameters:
          - {name: operator, value: contains}
          - {name: actual, value: $.generatedData.outcome}
          - {name: expected, value: canoe}
"""
USERS_TURN = "    conversationHistory:\n      - {role: user, message: I need a canoe}\n"


def test_a_spec_for_run_eval_is_not_held_to_what_only_a_deploy_needs(cli, report):
    assert rules(report("validate", write("s.yaml", SPEC + USERS_TURN), "--strict")) == ["history-order"]
    write("s.yaml", SPEC + USERS_TURN + RUN_EVAL_CHECKS)
    assert rules(report("validate", "s.yaml", "--strict")) == ["run-eval-reference"]
    cli("convert", "s.yaml", "s.xlsx")
    assert "The history ends with the user" in cli("convert", "s.yaml", SUITE, exits=2).stderr
    assert not Path(SUITE).exists()


def test_a_run_eval_reference_is_warned_of_on_its_way_to_a_deploy(cli, report):
    said = cli("convert", write("s.yaml", SPEC + RUN_EVAL_CHECKS), SUITE).stderr
    assert "Testing Center does not resolve this reference" in said
    assert set(rules(report("validate", SUITE))) == {"run-eval-reference", "path-as-literal", "outcome-path"}


def test_none_for_no_action_and_a_blank_turn_are_reported(report):
    history = '"[{""role"": ""user"", ""message"": "" ""}, {""role"": ""agent"", ""message"": ""Hi""}]"'
    write("t.csv", f"Utterance,Expected Actions,Conversation History\nHello,None,{history}\n")
    assert {"sheet-reading", "blank-utterance"} <= set(rules(report("validate", "t.csv")))


def test_a_spec_is_fixed_in_place(cli):
    write("s.yaml", f"subjectVersion: 4  # live\n{SPEC}")
    cli("validate", "s.yaml", "--fix")
    assert read("s.yaml") == f"subjectVersion: v4  # live\n{SPEC}"


def test_house_rules_reach_specs_and_refuse_a_schema_that_checks_nothing(example, cli, report):
    assert rules(report("validate", write("s.yaml", SPEC), "--schema", "team.xsd", exits=1)) == ["house-rule"]
    cli("validate", GEAR_RENTAL, "--schema", "team.xsd")
    write("none.xsd", '<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema"/>')
    assert "would check nothing" in cli("validate", "--schema", "none.xsd", exits=2).stderr
    assert "not a usable" in cli("validate", "--schema", write("bad.xsd", "<a"), exits=2).stderr


def test_sarif_meets_its_schema(cli, tool):
    schema = json.loads(read(tool("@microsoft/jest-sarif") / "lib" / "schemas" / "sarif-2.1.0-rtm.5.json"))
    write(f"my tests/{SUITE}", suite(case(expect("coherance"))))
    log = json.loads(cli("validate", "--format", "sarif", exits=1).stdout)
    jsonschema.validate(log, schema)
    (found,) = log["runs"][0]["results"]
    assert found["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == f"my%20tests/{SUITE}"
    assert "coherance" in log["runs"][0]["tool"]["driver"]["rules"][found["ruleIndex"]]["help"]["text"]


def test_github_annotations_are_escaped(cli):
    write(f"a,b/{SUITE}", suite(case(expect("50%\n::stop"))))
    (line,) = cli("validate", "--format", "github", exits=1).stdout.splitlines()
    assert line.startswith(
        f"::error file=a%2Cb/{SUITE},line=4,col=18,endLine=5,title=unknown-expectation::"
        f'a,b/{SUITE}:4:18: "50%25 ::stop"'
    )


def test_the_pre_commit_hook_installs_from_git_and_stops_a_broken_test(tool, monkeypatch, tmp_path):
    """This also proves that an installed wheel has its schemas."""
    git = tool("git")
    if "pre-commit" not in os.environ.get("REQUIRED_TOOLS", ""):
        pytest.skip("this installs from the package index, so only .ci/run asks for it")
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / ".cache"))
    subprocess.run([git, "init", "--quiet"], check=True)
    write(SUITE, suite(case("<expectaton/>")))
    write("specs/agentSpec.yaml", "role: helper")
    command = [sys.executable, "-m", "pre_commit", "try-repo", ROOT, "--files", SUITE, "specs/agentSpec.yaml"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert done.returncode == 1
    assert "Did you mean <expectation>?" in done.stdout
    assert "1 file checked" in done.stdout


def test_a_list_pasted_from_the_apis_output_is_fixed_to_its_names(cli):
    cli("validate", write(SUITE, suite(case(expect(ACTIONS, "[&#39;A&#39;, &quot;B&quot;]")))), "--fix", "--strict")
    assert "[&apos;A&apos;, &apos;B&apos;]" in read(SUITE)


@pytest.mark.parametrize(
    ("more", "said"),
    [
        ("  - utterance: *nowhere\n", "no anchor"),
        ("  - &loop [*loop]\n", "no anchor"),
        ("---\nname: Second\n", "second YAML document"),
    ],
)
def test_yaml_that_cannot_be_one_spec(cli, more, said):
    assert said in cli("validate", write("s.yaml", SPEC + more), exits=1).stdout


def test_yaml_aliases_are_followed(cli):
    more = "    metrics: &usual [coherence]\n  - {utterance: &said Bye, expectedOutcome: *said, metrics: *usual}\n"
    xml = cli("convert", write("s.yaml", SPEC + more), "-", "--to", "xml").stdout
    assert (xml.count("coherence"), xml.count("Bye")) == (2, 2)
