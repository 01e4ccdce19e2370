"""Tags and local checks through convert, merge and rename, and between a spec and its XML."""

import csv
from pathlib import Path

import pytest
from builders import TOPIC, result, row, run, write

import aieval_meta
from aieval_meta.jobs.arguments import open_workspace

XML = "Desk.aiEvaluationDefinition-meta.xml"
BARE = "name: Desk\nsubjectType: AGENT\nsubjectName: Shop\ntestCases:\n  - utterance: Hi\n    expectedTopic: Help\n"
SPEC = BARE + "    tags: [smoke]\n    forbiddenActions: [Issue_Refund, Wipe]\n    responseContains: 30 days\n"


def only_case(path):
    (case,) = aieval_meta.read_suite(path).cases
    return case


def edit_sheet(path, **cells):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        (row,) = csv.DictReader(file)
    row |= {header.replace("_", " "): cell for header, cell in cells.items()}
    row = {header: cell for header, cell in row.items() if cell is not None}
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([row, row.values()])


def replace_in(path, old, new):
    write(path, Path(path).read_text(encoding="utf-8").replace(old, new))


@pytest.fixture
def pair():
    write("sfdx-project.json", {"packageDirectories": [{"path": "."}]})
    aieval_meta.convert(write("Desk.yaml", BARE + "    responseExcludes: [secret]\n"), XML)
    write("Desk.yaml", SPEC)


@pytest.mark.parametrize("cell", ["A, B", '"A\nB"', "['A'; 'B']", "[A, B]"])
def test_a_sheet_takes_names_as_testers_type_them(cell):
    quoted = '"' + cell.strip('"') + '"'
    write("t.csv", f'Test ID,Utterance,forbidden actions,Response Contains\nR2,Hi,{quoted},"Yes, sir\n[link]"\n')
    case = only_case("t.csv")
    assert (case.tags, case.forbidden_actions, case.response_contains) == (("R2",), ("A", "B"), ("Yes, sir", "[link]"))


def test_an_upload_layout_names_the_loss_but_not_a_testers_id():
    with pytest.raises(aieval_meta.AievalError, match='the forbidden action "Wipe"'):
        aieval_meta.convert(write("Desk.yaml", SPEC), "up.csv", layout="testing-center")
    write("t.csv", "ID,Utterance,Expected Topic\nR2,Hi,Help\n")
    assert aieval_meta.convert("t.csv", "up.csv", layout="testing-center").losses == []


def test_migration_keeps_them_and_calls_no_comment_lost():
    aieval_meta.convert(write("Desk.yaml", SPEC), XML)
    done = aieval_meta.convert(XML, "Desk.aiTestingDefinition-meta.xml")
    assert not any("comment" in note for note in done.notes)
    assert only_case("Desk.aiTestingDefinition-meta.xml").forbidden_actions == ("Issue_Refund", "Wipe")


@pytest.mark.parametrize("target", [XML, "Desk.yaml"])
def test_a_merge_takes_the_edited_cells_and_keeps_what_others_changed(target):
    aieval_meta.convert(write("first.yaml", SPEC), target)
    aieval_meta.convert(target, "Desk.csv")
    replace_in(target, "30 days", "14 days")
    before = Path(target).read_text(encoding="utf-8")
    edit_sheet("Desk.csv", Forbidden_Actions="Issue_Refund, Erase")
    aieval_meta.merge("Desk.csv", target)
    assert Path(target).read_text(encoding="utf-8") == before.replace("Wipe", "Erase")
    edit_sheet("Desk.csv", Response_Contains="7 days")
    with pytest.raises(aieval_meta.AievalError, match="Both were changed"):
        aieval_meta.merge("Desk.csv", target)


def test_a_testers_id_never_replaces_tags():
    write("Desk.yaml", SPEC)
    aieval_meta.convert("Desk.yaml", "Desk.csv")
    edit_sheet("Desk.csv", Tags=None, ID="R1")
    assert aieval_meta.merge("Desk.csv", "Desk.yaml").changes == []
    aieval_meta.merge(write("list.csv", "ID,Utterance\nR2,Hi\n"), "Desk.yaml")
    assert only_case("Desk.yaml").tags == ("smoke", "R2")


def test_rename_changes_forbidden_actions_in_both_forms():
    aieval_meta.convert(write("Desk.yaml", SPEC), XML)
    before = {path: Path(path).read_text(encoding="utf-8") for path in (XML, "Desk.yaml")}
    aieval_meta.rename("action", "Wipe", "Erase", ".")
    for path, text in before.items():
        assert Path(path).read_text(encoding="utf-8") == text.replace("Wipe", "Erase")


@pytest.mark.parametrize("path", [XML, "Desk.yaml"])
def test_a_pair_has_the_checks_of_both(pair, path):
    workspace = open_workspace()
    (case,) = workspace.with_both_copies(workspace.load(Path(path)).suites[0]).definition.cases
    assert (case.tags, case.response_contains, case.response_excludes) == (("smoke",), ("30 days",), ("secret",))
    assert not workspace.pairs([Path(path)])[0].differs


def test_a_pair_differs_where_both_have_a_key_with_other_texts(pair):
    write("Desk.yaml", SPEC + "    responseExcludes: [other]\n")
    assert open_workspace().pairs([Path(XML)])[0].differs


def test_a_merge_of_one_copy_keeps_what_only_the_other_has(pair):
    aieval_meta.merge("Desk.yaml", XML)
    assert (only_case(XML).response_excludes, only_case(XML).tags) == (("secret",), ("smoke",))


def test_an_unread_comment_in_the_other_copy_is_refused(pair):
    replace_in(XML, "[secret]", "[secret")
    workspace = open_workspace()
    with pytest.raises(aieval_meta.AievalError, match="cannot be read"):
        workspace.with_both_copies(workspace.load(Path("Desk.yaml")).suites[0])


def test_scoring_refuses_an_unread_comment_that_validate_only_warns_of():
    aieval_meta.convert(write("first.yaml", SPEC), XML)
    replace_in(XML, "forbiddenActions", "mustNotRun")
    assert {finding.severity for finding in aieval_meta.validate(XML).findings} == {"warning"}
    with pytest.raises(aieval_meta.AievalError, match="mustNotRun"):
        aieval_meta.score(write("run.json", run(result(row(TOPIC, 1, "PASS"), utterance="Hi"))), definition=XML)
