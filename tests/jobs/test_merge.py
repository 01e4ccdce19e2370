"""`merge`: the diff is what the person changed, and nothing else."""

import difflib
import subprocess
from pathlib import Path

import openpyxl
import pytest
from builders import (
    ACTIONS,
    GEAR_RENTAL,
    RESPONSE,
    STUDIO_SUITE,
    SUITE,
    TOPIC,
    case,
    comparison,
    expect,
    read,
    suite,
    tags,
    texts,
    write,
)

import aieval_meta

CANOE, TENT = "Is the canoe free?", "Is the tent dry today?"
OWN = "Utterance,Expected Topic,Test Number,Suite Name\n"
SPEC = """# kept
name: Suite
subjectType: AGENT
subjectName: Trail_Agent
testCases:
- utterance: "Is the canoe free?"   # daily
  expectedTopic: Bookings
  expectedOutcome: >
    Says
    yes
"""


def variable(name, value):
    return f"<contextVariable>{tags(variableName=name, variableValue=value)}</contextVariable>"


def history(first_index):
    user = tags(index=first_index, message="Hi", role="user")
    agent = tags(index=first_index + 1, message="Hello", role="agent", topic="Greeting")
    return f"<conversationHistory>{user}</conversationHistory><conversationHistory>{agent}</conversationHistory>"


def two_cases():
    canoe = case(expect(TOPIC, "Bookings"), expect(RESPONSE, "Says yes"), expect("coherence"), number=1)
    return write(SUITE, suite(canoe, "<!-- kept -->\n", case(expect(TOPIC, "Care"), utterance=TENT, number=5)))


def merged(sheet, target=SUITE, **options):
    return aieval_meta.merge(write("t.csv", sheet), target, **options)


def changed_lines(before, after):
    lines = difflib.unified_diff(before.splitlines(), after.splitlines(), n=0)
    return [line[0] + line[1:].strip() for line in lines if line[0] in "+-" and line[:3] not in ("+++", "---")]


def test_one_cell_changes_one_value():
    before = read(two_cases())
    done = merged(f"Utterance,Expected Topic\n{CANOE},Boats\n")
    assert read(SUITE) == before.replace("Bookings", "Boats")
    assert (done.files, done.changes, done.differs) == (
        [SUITE],
        [f'Updated case 1, "{CANOE}": Expected Topic from "Bookings" to "Boats"'],
        True,
    )


def test_an_emptied_cell_removes_only_its_expectation(cli):
    assert merged(f"Utterance,Expected Response\n{CANOE},\n", two_cases()).changes == []
    merged(cli("convert", SUITE, "-", "--to", "csv").stdout.replace("Says yes", ""))
    assert texts(SUITE, "name") == ["Suite", TOPIC, "coherence", TOPIC]


def test_only_delete_removes_and_a_removed_number_is_not_used_again():
    sheet = f"Utterance,Expected Topic\n{CANOE},Bookings\nWhere do I park?,Shop\n"
    merged(sheet, two_cases())
    assert texts(SUITE, "number") == ["1", "5", "6"]
    merged(sheet, two_cases(), delete=True)
    assert texts(SUITE, "number") == ["1", "6"]


def test_other_spellings_change_nothing():
    checks = expect("topic_assertion", "\n  Bookings\n"), expect("actions_assertion", '["A","B"]')
    wrapped = expect("output_validation", "Says that\n      it is free", label="kept")
    inputs = variable("$Context.Shop", "7") + variable("Other", "x") + history(1)
    before = read(write(SUITE, suite(case(*checks, wrapped, inputs=inputs, utterance="It's free?"))))
    turns = '"[{""role"": ""user"", ""message"": ""Hi""}, {""role"": ""agent"", ""message"": ""Hello""}]"'
    header = "Utterance,Expected Topic,Expected Actions,Expected Response,Context Variable Shop,Conversation History"
    done = merged(f"{header}\nIt’s free?,Bookings,A; B,Says that it is free ,7,{turns}\n")
    assert (done.differs, read(SUITE)) == (False, before)


def test_new_text_follows_the_suites_spelling():
    inputs = variable("$Context.Shop", "7")
    write(SUITE, suite(case(expect("actions_assertion", '["A","B"]'), inputs=inputs, number=1)))
    merged("Utterance,Expected Actions,Context Variable Shop\nWhere do I park?,C; D,8\n")
    assert texts(SUITE, "expectedValue") == ['["A","B"]', '["C","D"]']
    assert texts(SUITE, "name")[1:] == ["actions_assertion"] * 2
    assert texts(SUITE, "variableName") == ["$Context.Shop"] * 2


@pytest.mark.parametrize(
    ("sheet", "utterances"),
    [
        (f"{OWN}Is the tent dry now?,Care,5,Suite\n", [CANOE, "Is the tent dry now?"]),
        (f"{OWN}Is the tent dry now?,Care,5,Other\n", [CANOE, TENT, "Is the tent dry now?"]),
        ("Utterance,Expected Topic,Test Number\nWhere?,Care,5\n", [CANOE, TENT, "Where?"]),
        (f"{OWN}{TENT},Care,1,Suite\nWhere?,Care,2,Suite\nWhen?,Care,5,Suite\n", [CANOE, TENT, "Where?", "When?"]),
        (f"{OWN}Where?,Care,4,Suite\nWhen?,Care,,Suite\n", [CANOE, TENT, "Where?", "When?"]),
        (f"{OWN}{TENT},Care,5,Suite\nWhere?,Care,5,Suite\n", [CANOE, TENT, "Where?"]),
    ],
    ids=["own", "other suite", "no suite", "renumbered", "blank number", "copied row"],
)
def test_numbers_pair_only_in_the_suites_own_sheet(sheet, utterances):
    merged(sheet, two_cases(), force=True)
    assert texts(SUITE, "utterance") == utterances


def test_renumbered_rows_do_not_overwrite_cases():
    write(SUITE, suite(*(case(expect(TOPIC, "A"), utterance=text, number=n) for n, text in enumerate("abc", 1))))
    done = merged(f"{OWN}c,A,1,Suite\nnew,A,2,Suite\n")
    assert texts(SUITE, "utterance") == ["a", "b", "c", "new"]
    assert "are not those of the suite" in done.warnings[0]


def test_a_case_without_a_number_is_known_by_its_position(cli):
    before = read(write(SUITE, suite(case(expect(TOPIC, "A")), case(expect(TOPIC, "B"), utterance=TENT))))
    merged(cli("convert", SUITE, "-", "--to", "csv").stdout.replace(TENT, "Dry?"))
    assert read(SUITE) == before.replace(TENT, "Dry?")


def test_a_near_case_is_pointed_out():
    done = merged("Utterance,Expected Topic\nIs the tent dry todya?,Care\nWhere do I park?,Shop\n", two_cases())
    assert len(done.warnings) == 1
    assert "is nearly case 5" in done.warnings[0]


def test_a_variable_tells_cases_apart_only_where_it_has_a_column(cli):
    cases = [case(expect(TOPIC, "A"), inputs=variable("Shop", shop), number=shop) for shop in (1, 2)]
    before = read(write(SUITE, suite(*cases)))
    write("t.csv", f"Utterance,Expected Topic\n{CANOE},B\n")
    assert "could be any of cases 1, 2" in cli("merge", "t.csv", SUITE, exits=2).stderr
    assert read(SUITE) == before
    merged(f"Utterance,Expected Topic,Context Variable Shop\n{CANOE},B,2\n")
    assert texts(SUITE, "expectedValue") == ["A", "B"]


def test_one_empty_cell_for_two_checks_is_refused(cli):
    write(SUITE, suite(case(expect(RESPONSE, "One"), expect(RESPONSE, "Two"))))
    write("t.csv", f"Utterance,Expected Response,Suite Name\n{CANOE},,Suite\n")
    assert "t.csv:A2: Case 1 has more Response checks" in cli("merge", "t.csv", SUITE, exits=2).stderr
    merged(f"Utterance,Expected Response\n{CANOE},First\n")
    assert texts(SUITE, "expectedValue") == ["First", "Two"]


def test_one_part_of_a_comparison_changes(cli):
    checks = [comparison("string", "equals", f"$.generatedData.{name}", name) for name in ("topic", "outcome")]
    before = read(write(SUITE, suite(case(*checks, number=1))))
    merged(cli("convert", SUITE, "-", "--to", "csv").stdout.replace("equals,outcome", "contains,outcome"))
    assert read(SUITE) == "contains".join(before.rsplit("equals", 1))


def test_a_source_with_an_error_changes_nothing(cli):
    before = read(two_cases())
    write("t.csv", "Utterance,Expected Actions\nFine?,A\nBroken?,['A'\n")
    assert "B3" in cli("merge", "t.csv", SUITE, exits=1).stderr
    assert read(SUITE) == before


def test_diff_and_check_write_nothing(cli):
    before = read(two_cases())
    write("t.csv", f"Utterance,Expected Topic\n{CANOE},Boats\n")
    assert "Boats" in cli("merge", "t.csv", SUITE, "--diff").stdout
    cli("merge", "t.csv", SUITE, "--check", exits=1)
    assert read(SUITE) == before
    cli("merge", "t.csv", SUITE)
    cli("merge", "t.csv", SUITE, "--check")
    cli("merge", "t.csv", SUITE, "--check", "--delete", exits=1)


@pytest.mark.parametrize(
    ("old", "new"),
    [("Bookings", "Boats"), ("Trail_Agent", "Other"), (f"  - utterance: {TENT}\n    expectedTopic: Care\n", "")],
)
def test_check_catches_a_spec_that_drifted(cli, old, new):
    cli("convert", two_cases(), "spec.yaml", "--allow-loss")
    cli("merge", "spec.yaml", SUITE, "--check")
    write("spec.yaml", read("spec.yaml").replace(old, new))
    cli("merge", "spec.yaml", SUITE, "--check", exits=1)


def test_a_spec_keeps_its_comments_and_style():
    sheet = f"Utterance,Expected Topic,Expected Response\n{CANOE},Boats,Says yes\n007,Shop,\n"
    merged(sheet, write("s.yaml", SPEC))
    assert read("s.yaml").startswith(SPEC.replace("Bookings", "Boats"))
    assert aieval_meta.read_suite("s.yaml").cases[1].inputs[0].utterance == "007"


def test_a_studio_suite_gets_scorers():
    write(STUDIO_SUITE, suite(case(expect(TOPIC, "A", tag="scorer"), number=1), root="AiTestingDefinition"))
    merged(f"Utterance,Expected Actions\n{CANOE},Find\n{TENT},Dry\n", STUDIO_SUITE)
    assert read(STUDIO_SUITE).count("<scorer>") == 3
    assert texts(STUDIO_SUITE, "name")[1:] == [TOPIC, ACTIONS, ACTIONS]


def test_a_workbook_merges_into_a_folder_whole_or_not_at_all(cli):
    names = [f"{name}.aiEvaluationDefinition-meta.xml" for name in ("One", "Two")]
    for name in names:
        write(f"new/{name}", suite(case(expect(TOPIC, "New"), number=1), name=name[:3]))
    cli("convert", "new", "all.xlsx")
    workbook = openpyxl.load_workbook("all.xlsx")
    for name in names:
        workbook[name[:3]]["B2"] = "Newer"
    workbook.save("all.xlsx")
    first = write(f"old/{names[0]}", read(f"new/{names[0]}"))
    said = cli("merge", "all.xlsx", "old", exits=2).stderr
    assert f"aieval-meta convert all.xlsx old/{names[1]} --sheet Two\n" in said
    assert "aieval-meta merge all.xlsx old --sheet One\n" in said
    assert "Newer" in cli("merge", "all.xlsx", "old", "--sheet", "one", "--diff").stdout
    assert '"One", "Two"' in cli("merge", "all.xlsx", "old", "--sheet", "Notes", exits=2).stderr
    assert "holds 2 suites" in cli("merge", "all.xlsx", first, exits=2).stderr
    assert "Newer" not in read(first)
    write(f"old/below/{names[1]}", read(f"new/{names[1]}"))
    assert "Two: Updated case 1" in cli("merge", "all.xlsx", "old").stderr
    assert [read(first), read(f"old/below/{names[1]}")] == [
        read(f"new/{name}").replace("New", "Newer") for name in names
    ]


def test_the_wrong_command_or_order_names_the_way_out(cli):
    write("t.csv", "Utterance,Expected Topic\nHi,A\n")
    assert "aieval-meta merge" in cli("convert", "t.csv", two_cases(), "--subject-name", "A", exits=2).stderr
    assert "Give the table first" in cli("merge", SUITE, "t.csv", exits=2).stderr
    assert "aieval-meta convert" in cli("merge", "t.csv", "missing.yaml", exits=2).stderr


def test_a_sheet_from_outside_is_read_with_the_suites_project(example, cli, tmp_path_factory):
    sheet = write(tmp_path_factory.mktemp("mail") / "t.csv", "Question,Expected Topic\nWhere do I park?,Shop Info\n")
    assert "Shop_Info" in cli("merge", sheet, GEAR_RENTAL, "--map", "Question=Utterance").stderr
    assert texts(GEAR_RENTAL, "expectedValue")[-1] == "Shop_Info"


def test_a_workbook_edited_in_libreoffice_gives_only_those_edits(example, cli, tool, tmp_path):
    """LibreOffice opens the workbook, its own document gets the edits, and it saves that as a workbook."""
    office = [tool("soffice"), f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", "--headless", "--convert-to"]
    before = read(GEAR_RENTAL)
    cli("convert", GEAR_RENTAL, "t.xlsx")
    subprocess.run([*office, "fods", "t.xlsx"], check=True, capture_output=True)
    edits = {"Gives the closing time": "Says 6 & no later", "Can I drop the bike off tonight?": "Bike back tonight?"}
    document = read("t.fods")
    for old, new in edits.items():
        document = document.replace(old, new.replace("&", "&amp;"))
    Path("t.xlsx").unlink()
    subprocess.run([*office, "xlsx", write("t.fods", document)], check=True, capture_output=True)
    cli("merge", "t.xlsx", GEAR_RENTAL)
    assert changed_lines(before, read(GEAR_RENTAL)) == [
        "-<utterance>Can I drop the bike off tonight?</utterance>",
        "+<utterance>Bike back tonight?</utterance>",
        "-<expectedValue>Gives the closing time</expectedValue>",
        "+<expectedValue>Says 6 &amp; no later</expectedValue>",
    ]


def test_a_new_case_of_a_spec_is_named_by_its_position():
    done = merged("Utterance,Expected Topic\nWhere?,Shop\n", write("s.yaml", SPEC), delete=True)
    assert done.changes == [f'Removed case 1: "{CANOE}"', 'Added case 1: "Where?"']


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (",007,", ",8,", 'Context Variable ShopCode from "007" to "8"'),
        (",007,", ",,", 'Context Variable ShopCode from "007" to blank'),
        (",007,", ",007,de", 'Context Variable EndUserLanguage from blank to "de"'),
        ("Shall I book one?", "Book one?", "Saturday. Book one?"),
    ],
)
def test_a_merge_says_what_became_of_each_value(example, cli, old, new, said):
    cli("convert", GEAR_RENTAL, "export.csv")
    write("export.csv", read("export.csv").replace(old, new))
    assert said in cli("merge", "export.csv", GEAR_RENTAL).stderr


@pytest.mark.parametrize(
    ("header", "tag"), [("Expected Response", "expectedValue"), ("Context Variable ShopCode", "variableValue")]
)
def test_not_applicable_where_it_could_be_meant_is_kept_and_reported(example, cli, header, tag):
    write("more.csv", f"Utterance,{header}\nAny skis?,N/A\nAny boots?,Yes\n")
    said = cli("merge", "more.csv", GEAR_RENTAL).stderr
    assert f'more.csv:B2: note: "N/A" is kept as the text of {header}.' in said
    assert "B3" not in said
    assert texts(GEAR_RENTAL, tag)[-2:] == ["N/A", "Yes"]


def test_a_partly_filled_draft_merges_and_its_empty_rows_are_counted(example, cli):
    cli("coverage", "--draft", "todo.csv")
    write("todo.csv", read("todo.csv").replace("\n,", "\nCan I move it?,", 1))
    said = cli("merge", "todo.csv", GEAR_RENTAL).stderr
    assert said.lower().count("skipped 1 row") == 1
    assert texts(GEAR_RENTAL, "utterance")[6:] == ["Can I move it?"]


def test_a_changed_suite_name_is_not_dropped_in_silence():
    done = merged(f"{OWN}{TENT},Care,5,Renamed\n", two_cases())
    assert done.warnings[0].startswith('The Suite Name in t.csv is "Renamed", not "Suite".')
    assert merged(f"{OWN}{TENT},Care,5,Suite\n").warnings == []


def test_another_version_in_a_list_of_cases_is_pointed_out():
    done = merged(f"Utterance,Expected Topic,Subject Version\n{TENT},Care,v9\n", two_cases())
    assert done.warnings == ["t.csv tests v9, and the suite tests the newest version."]


def test_a_changed_number_is_not_dropped_in_silence():
    done = merged(f"{OWN}{CANOE},Bookings,1,Suite\n{TENT},Care,9,Suite\n", two_cases())
    assert done.warnings == ["A merge keeps the suite's numbers, and t.csv has others: its 9 is case 5."]


@pytest.mark.parametrize("row", ["Where do I park?,Shop", "Has it dried out?,Care"])
def test_a_row_that_shares_only_its_number_with_a_case_is_new(row):
    merged(f"{OWN}{row},5,Suite\n", two_cases())
    assert texts(SUITE, "utterance") == [CANOE, TENT, row.partition(",")[0]]


def test_an_emptied_suite_field_is_said_to_be_removed():
    write(SUITE, suite(case(expect(TOPIC, "A"), number=1), subjectVersion="v1"))
    assert merged(f"Utterance,Suite Name,Subject Version\n{CANOE},Suite,\n", force=True).changes == [
        'Updated the suite\'s version from "v1" to blank'
    ]


def test_a_doubtful_name_is_shown_at_its_cell(example):
    done = merged("Utterance,Expected Topic\nAny skis?,Bookings\nAny boots?,Boking\n", GEAR_RENTAL)
    assert [(each.location, each.rule) for each in done.findings] == [("t.csv:B3", "unknown-topic")]
    done = merged("Utterance,Expected Topic\nAny boots?,Boking\nAny poles?,Boking\n", GEAR_RENTAL)
    assert [each.path for each in done.findings] == [GEAR_RENTAL]


def test_every_kind_of_reading_is_shown(example, cli):
    rows = ["a,Shop Info,Get Hours", "b,Bookings,Find Gear", "c,Bookings,Book Gear", "d,N/A,none", "e,N/A,Find_Gear"]
    write("t.csv", "\n".join(["Utterance,Expected Topic,Expected Actions", *rows]))
    said = cli("merge", "t.csv", GEAR_RENTAL).stderr
    assert 't.csv:C4: The label "Book Gear" is read as the action Book_Gear.\n' in said
    assert 't.csv:B5: "N/A" is read as no expectation. (2 times)\n' in said


@pytest.mark.parametrize("header", ["Expected Answer", "Expected Output", "Expected Respons"])
def test_the_mapping_that_a_refusal_suggests_works(cli, header):
    write("t.csv", f"Utterance,{header}\n{CANOE},Says no\n")
    mapping = f"{header}=Expected Response"
    assert f'--map "{mapping}"' in cli("merge", "t.csv", two_cases(), exits=1).stderr
    assert 'from "Says yes" to "Says no"' in cli("merge", "t.csv", SUITE, "--map", mapping).stderr


def merged_spec(cases, rows, **options):
    """The text of a spec's cases after the merge."""
    head = SPEC[: SPEC.index("- utterance")]
    write("s.yaml", head + cases)
    write("t.csv", rows)
    aieval_meta.merge("t.csv", "s.yaml", **options)
    return read("s.yaml").removeprefix(head)


@pytest.mark.parametrize("block", [">", "|", "|+", ">-", ">2-", "> # a-b"])
def test_a_block_may_end_a_spec_that_has_no_last_line_break(block):
    first = f"- utterance: a\n  expectedOutcome: {block}\n    Says\n    yes"
    both = f"{first}\n- utterance: b"
    assert merged_spec(first, "Utterance\na\nb\n") == both
    assert merged_spec(both, "Utterance\na\n", delete=True) == first
    assert merged_spec(first, 'Utterance,Expected Response\na,"Says no\n"\n').endswith(" no")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("\n    [\n      Find_Gear,\n      Book_Gear,\n    ]", "\n    []"),
        (" [ Find_Gear, ] # kept", " [] # kept"),
        (" [ # kept\n    Find_Gear,\n    ]", " [ # kept\n    \n    ]"),
    ],
)
def test_a_list_that_ends_in_a_comma_can_be_emptied(before, after):
    one = "- utterance: a\n  expectedActions:%s\n"
    assert merged_spec(one % before, "Utterance,Expected Actions\na,[]\n") == one % after


def test_a_removed_first_key_leaves_no_space_after_the_dash():
    rest = "\n  # kept\n  utterance: a\n"
    assert merged_spec(f"- expectedTopic: A{rest}", f"{OWN}a,,,Suite\n", force=True) == f"-{rest}"


def test_a_wrong_name_in_place_of_another_is_pointed_out(example):
    merged("Utterance,Expected Topic\nAny boots?,Rentals\n", GEAR_RENTAL)
    done = merged("Utterance,Expected Topic\nAny boots?,Boking\n", GEAR_RENTAL)
    assert [(each.location, each.rule) for each in done.findings] == [("t.csv:B2", "unknown-topic")]
    assert not merged("Utterance,Expected Response\nAny boots?,Says yes\n", GEAR_RENTAL).findings
    renamed = aieval_meta.rename("topic", "Boking", "Bokings", GEAR_RENTAL)
    assert [each.message for each in renamed.findings] == ["Trail_Agent has no topic Bokings."]
