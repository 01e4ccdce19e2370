import json
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from builders import (
    ACTIONS,
    GEAR_RENTAL,
    RESPONSE,
    ROOT,
    STUDIO_SUITE,
    SUITE,
    TOPIC,
    case,
    comparison,
    expect,
    meaning,
    read,
    suite,
    texts,
    write,
)

import aieval_meta

CHECK = expect(TOPIC, "Bookings")
HEADER = "Utterance,Expected Topic,Expected Actions,Expected Response"
STUDIO_SPEC = """\
name: Summary
subjectType: PROMPT
subjectName: Case_Summary
testCases:
  - inputs:
      - promptInput: [{referenceName: Case, value: "007"}]
      - promptInput: [{referenceName: Case, value: "008"}]
    scorers:
      - {name: response_match, expected: A short summary}
      - name: coherence
"""


@pytest.mark.parametrize("via", ["xml", "csv", "xlsx", "yaml"])
def test_a_retrieved_file_comes_back_byte_for_byte(example, cli, via):
    cli("convert", GEAR_RENTAL, f"middle.{via}")
    assert cli("convert", f"middle.{via}", "-", "--to", "xml").stdout_bytes == Path(GEAR_RENTAL).read_bytes()


def test_xml_keeps_its_spellings(cli):
    plural = "<contextVariables><variableName>X</variableName></contextVariables>"
    cli("convert", write(SUITE, suite(case(expect("topic_assertion", "A"), inputs=plural))), "out.xml")
    assert meaning("out.xml") == meaning(SUITE)


def test_an_upload_csv_needs_only_the_agent(cli):
    write("t.csv", f"{HEADER}\n007,Bookings,,\n")
    assert "--subject-name" in cli("convert", "t.csv", SUITE, exits=2).stderr
    cli("convert", "t.csv", SUITE, "--subject-name", "Trail_Agent")
    assert meaning(SUITE) == meaning(write("want.xml", suite(case(CHECK, utterance="007", number=1))))


def test_errors_and_existing_files_stop_it(cli):
    write("t.csv", f"{HEADER}\nHi,,[A,\n")
    assert "t.csv:C2: error" in cli("convert", "t.csv", "out.xlsx", exits=1).stderr
    with pytest.raises(aieval_meta.AievalError) as refusal:
        aieval_meta.convert("t.csv", "out.xlsx")
    assert [finding.rule for finding in refusal.value.findings] == ["unreadable-action-list"]
    assert not Path("out.xlsx").exists()
    write(SUITE, suite(case(CHECK)))
    assert "--force" in cli("convert", SUITE, "t.csv", exits=2).stderr
    assert "[A" in read("t.csv")
    assert "A2" in cli("convert", SUITE, "t.csv", "--force", exits=2).stderr
    cli("convert", SUITE, "t.csv", "--force", "--allow-loss")
    assert "not an API name" in cli("convert", SUITE, "my tests.aiEvaluationDefinition-meta.xml", exits=2).stderr


def test_a_spec_gets_no_expectation_that_it_did_not_ask_for(cli):
    write(
        "s.yaml", "name: S\nsubjectType: AGENT\nsubjectName: A\ntestCases:\n- utterance: +1415\n  expectedOutcome: no\n"
    )
    cli("convert", "s.yaml", SUITE)
    assert (texts(SUITE, "name"), texts(SUITE, "utterance"), texts(SUITE, "expectedValue")) == (
        ["S", RESPONSE],
        ["+1415"],
        ["no"],
    )


def test_a_studio_spec_gives_a_case_for_each_input(cli):
    cli("convert", write("s.yaml", STUDIO_SPEC), STUDIO_SUITE)
    assert texts(STUDIO_SUITE, "value") == ["007", "008"]
    for via in ("csv", "yaml"):
        cli("convert", STUDIO_SUITE, f"middle.{via}")
        assert cli("convert", f"middle.{via}", "-", "--to", "xml").stdout == read(STUDIO_SUITE)
    assert "prompt template" in cli("convert", "s.yaml", SUITE, "--allow-loss", exits=2).stderr


def test_each_loss_is_listed_with_its_case(cli):
    write(SUITE, suite(case(expect(RESPONSE, "One", "Tone"), expect(RESPONSE, "Two"), number=7)))
    said = cli("convert", SUITE, "s.yaml", exits=2).stderr
    assert all(
        f"case 7: {loss}" in said
        for loss in ("its number", f'the {RESPONSE} label "Tone"', f'the expectation {RESPONSE} "Two"')
    )
    assert not Path("s.yaml").exists()
    assert '"Two"' in cli("convert", SUITE, "s.yaml", "--allow-loss").stderr


def test_what_the_model_has_no_place_for_is_a_loss(cli):
    write(
        STUDIO_SUITE,
        suite(case(expect("coherence", tag="scorer", more="<weight>2</weight>")), root="AiTestingDefinition"),
    )
    assert "<weight>" in cli("convert", STUDIO_SUITE, "t.csv", exits=2).stderr


def test_migration_goes_both_ways(cli):
    kept = [expect("topic_assertion", "Bookings"), expect(ACTIONS, "['A']"), expect("coherence")]
    write(SUITE, suite(case(*kept, comparison("string", "equals", "a", "b"))))
    assert "string_comparison" in cli("convert", SUITE, STUDIO_SUITE, exits=2).stderr
    cli("convert", SUITE, STUDIO_SUITE, "--allow-loss")
    assert texts(STUDIO_SUITE, "name") == ["Suite", TOPIC, ACTIONS, "coherence"]
    write(STUDIO_SUITE, read(STUDIO_SUITE).replace("[&apos;A&apos;]", "A"))
    cli("convert", STUDIO_SUITE, "back.xml", "--to", "evaluation-xml")
    assert meaning("back.xml") == meaning(write("want.xml", suite(case(CHECK, *kept[1:]))))


def test_a_migrated_folder_is_named_for_the_new_type(example, cli):
    cli("convert", "force-app", "new", "--to", "testing-xml", "--allow-loss")
    assert Path("new/main/default/aiTestingDefinitions/Gear_Rental.aiTestingDefinition-meta.xml").is_file()


def test_upload_layouts(cli):
    write("t.csv", f"{HEADER}\n+1415,Bookings,,\n")
    said = cli("convert", "t.csv", "up.csv", "--layout", "testing-center").stderr
    assert Path("up.csv").read_bytes() == f"{HEADER}\r\n'+1415,Bookings,,\r\n".encode()
    assert "A2" in said and "--no-formula-guard" in said
    cli("convert", "t.csv", "studio.csv", "--layout", "studio", "--no-formula-guard")
    assert read("studio.csv") == f"{HEADER.replace('Topic', 'Subagent')}\r\n+1415,Bookings,[],\r\n"
    write(SUITE, suite(case(CHECK, expect("coherence"))))
    said = cli("convert", SUITE, "more.csv", "--layout", "studio", exits=2).stderr
    assert "coherence" in said and "subjectName" in said


def test_many_suites_go_to_one_workbook_and_back(cli):
    stems = ["History", "A_" + "long_" * 8 + "one", "A_" + "long_" * 8 + "two", "Short"]
    for stem in stems:
        write(f"in/{stem}.aiEvaluationDefinition-meta.xml", suite(case(CHECK, utterance=stem, number=1)))
    cli("convert", "in", "all.xlsx")
    assert "4 suites" in cli("convert", "all.xlsx", "one.csv", exits=2).stderr
    cli("convert", "all.xlsx", "tables/", "--to", "csv")
    cli("convert", "tables", "out", "--to", "xml")
    assert {path.name: meaning(path) for path in Path("out").iterdir()} == {
        path.name: meaning(path) for path in Path("in").iterdir()
    }


def test_one_bad_file_keeps_a_whole_folder_from_being_written(cli):
    write(f"in/{SUITE}", suite(case(CHECK)))
    write("in/Bad.aiEvaluationDefinition", "<")
    cli("convert", "in", "out/", "--to", "yaml", exits=1)
    assert not Path("out").exists()


def test_salesforces_library_reads_our_specs_with_the_same_meaning(example, cli, tool):
    node, package = tool("node"), tool("@salesforce/agents")
    if int(subprocess.check_output([node, "-p", "parseInt(process.versions.node)"])) < 22:
        pytest.skip("@salesforce/agents needs Node 22")
    awkward = ["007", "+1415", "12e3", "0o17", "no", "null", "1_000", ".inf", "a: b #c", "two\nlines", " padded ", "🙂"]
    write(SUITE, suite(*(case(expect(RESPONSE, text), utterance=text) for text in awkward)))
    shutil.copy(ROOT / "tests" / "helpers" / "read_specs.cjs", ".")
    for source, spec in (
        (SUITE, "awkward.yaml"),
        (GEAR_RENTAL, "legacy.yaml"),
        (write("s.yaml", STUDIO_SPEC), "studio.yaml"),
    ):
        cli("convert", source, spec)
    specs = json.loads(subprocess.check_output([node, "read_specs.cjs", package]))
    assert [(each["utterance"], each["expectedOutcome"]) for each in specs["awkward"]["testCases"]] == list(
        zip(awkward, awkward, strict=True)
    )
    assert specs["legacy"] == yaml.safe_load(read("legacy.yaml"))
    cli("convert", "studio.yaml", STUDIO_SUITE)
    assert meaning(write("theirs.xml", specs["studioXml"])) == meaning(STUDIO_SUITE)


def test_a_warning_that_is_an_error_in_the_new_type_stops_a_migration(cli):
    write(
        STUDIO_SUITE, suite(case(expect("coherence", tag="scorer")), root="AiTestingDefinition", description="x" * 256)
    )
    assert "the limit is 255" in cli("convert", STUDIO_SUITE, SUITE, exits=2).stderr
    assert not Path(SUITE).exists()


def test_an_empty_folder_is_named_without_another_commands_hint(cli):
    Path("none").mkdir()
    assert "--definition" not in cli("convert", "none", "out.xlsx", exits=2).stderr
