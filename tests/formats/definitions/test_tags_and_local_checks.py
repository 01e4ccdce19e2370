"""Tags and local checks in each form of a suite."""

from dataclasses import replace
from pathlib import Path

import pytest

from aieval_meta.formats.definitions.additions import additions_of
from aieval_meta.formats.definitions.declared import DeclaredSuite
from aieval_meta.formats.definitions.editing import SuiteFile
from aieval_meta.formats.definitions.held import read_held_suite, write_held_suite
from aieval_meta.formats.definitions.xml import write_definition_xml
from aieval_meta.formats.definitions.yaml.writing import write_spec
from aieval_meta.model.changes import Insert, Remove, SetField
from aieval_meta.model.definition import EVALUATION, TESTING, Case, Definition, Expectation, Inputs

AWKWARD = (
    "a -- b --> c ---",
    "-",
    " x\ny\r",
    "null",
    "007",
    "é😀\x1b\x85\u2028\ufffe",
    "_x0041_",
    r"regex:\w, [a]",
    "",
)
SPEC = "name: Desk\nsubjectType: AGENT\nsubjectName: Shop\ntestCases:\n  - utterance: Hi\n    expectedTopic: Help\n"


def suite(kind=EVALUATION, **additions):
    case = Case(1, [Inputs("Hi")], [Expectation("topic_sequence_match", "Help")], **additions)
    return Definition(kind, name="Desk", subject_name="Shop", subject_type="AGENT", cases=[case])


def xml(comment, before="        <expectation>"):
    text = write_definition_xml(suite()).decode()
    return text.replace(before, f"        <!-- {comment} -->\n{before}", 1)


def read(text, name="Desk.xml", encoding="utf-8"):
    return SuiteFile.read(Path(name), text.encode(encoding))


def first(file):
    return file.document.definition.cases[0]


@pytest.mark.parametrize("kind", [EVALUATION, TESTING])
@pytest.mark.parametrize(("write", "name"), [(write_definition_xml, "Desk.xml"), (write_spec, "Desk.yaml")])
def test_any_text_survives_writing_editing_and_a_saved_run(kind, write, name):
    wanted = dict.fromkeys(("tags", "forbidden_actions", "response_contains", "response_excludes"), AWKWARD)
    file = SuiteFile.read(Path(name), write(suite(kind, **wanted)))
    assert (file.document.faults, additions_of(first(file))) == ([], wanted)
    held = read_held_suite(write_held_suite(DeclaredSuite(name, "Desk", file.document.definition, file.document)))
    assert additions_of(held.definition.cases[0]) == wanted
    for start in ({}, {"tags": ("a",)}):
        bare = SuiteFile.read(Path(name), write(suite(kind, **start)))
        edited = bare.edited([SetField(first(bare), field, texts) for field, texts in wanted.items()])
        assert additions_of(first(edited)) == wanted
    cleared = file.edited([SetField(first(file), field, ()) for field in wanted])
    assert cleared.data == write(suite(kind))
    added = file.edited(
        [Insert(file.document.definition, "cases", replace(first(file), number=2)), Remove(first(file))]
    )
    assert (added.document.faults, additions_of(first(added))) == ([], wanted)


def test_a_spec_takes_an_id_and_single_texts():
    file = read(SPEC + "    id: 007\n    forbiddenActions: A, B\n    responseContains: Yes, 30 days\n", "Desk.yaml")
    assert file.document.faults == []
    wanted = {"tags": ("007",), "forbidden_actions": ("A", "B"), "response_contains": ("Yes, 30 days",)}
    assert additions_of(first(file)) == wanted
    assert file.document.source.place(first(file), "response_contains").line == 9
    edited = file.edited([SetField(first(file), "tags", ("smoke", "007"))])
    assert edited.data == file.data.replace(b"007\n", b"007\n    tags:\n      - smoke\n")


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_an_edit_of_a_comment_touches_only_what_differs(line_end):
    text = xml("aieval-meta:\n\t\ttags: ['a']  # why\n\t\tforbiddenActions:\n\t\t  - Old\n\t\t  - Other")
    file = read(text.replace("\n", line_end))
    assert "- Old" in file.document.source.place(first(file), "forbidden_actions").source_line
    edited = file.edited([SetField(first(file), "forbidden_actions", ("New", "Other", "More"))])
    wanted = text.replace("Old", "New").replace("Other", "Other\n\t\t  - More")
    assert edited.data.decode() == wanted.replace("\n", line_end)


@pytest.mark.parametrize("space", ["\r", "\r\n", "\N{NO-BREAK SPACE}"])
def test_a_comment_is_read_after_any_white_space(space):
    assert first(read(xml(f"{space}aieval-meta: forbiddenActions: [A]"))).forbidden_actions == ("A",)


@pytest.mark.parametrize("prose", ["TODO: forbiddenActions: [A]", "Add responseContains: later", "tags: smoke"])
def test_prose_that_names_a_check_is_left_alone(prose):
    file = read(xml(prose))
    assert (file.document.faults, additions_of(first(file))) == ([], {})


def test_a_comment_is_read_on_one_line_and_in_utf_16():
    text = xml("aieval-meta: forbiddenActions: [A]").replace("UTF-8", "UTF-16")
    assert first(read(text, encoding="utf-16")).forbidden_actions == ("A",)


@pytest.mark.parametrize(
    "text",
    [
        xml("aieval-meta: forbiddenActions: [A"),
        xml("aieval-meta: forbiddenActions [A]"),
        xml("aieval-meta: forbidenActions: [A]"),
        xml("aieval-meta forbiddenActions: [A]"),
        xml("aiveal-meta: forbiddenActions: [A]"),
        xml("ai-eval-meta\n tags: [a]\n responseContains: [A]"),
        xml("aieval: forbiddenActions: [A]"),
        xml("forbiddenActions: [A]"),
        xml("tags: [a]\n responseExcludes: [A]"),
        xml("aieval-meta: responseExcludes: #1"),
        xml("aieval-meta: responseExcludes: !no way"),
        xml("aieval-meta: ignore empty-action-list\n forbiddenActions: [A]"),
        xml("aieval-meta: forbiddenActions: [A]", before="    <testCase>"),
    ],
)
def test_a_comment_that_is_not_read_is_a_warning_and_a_loss(text):
    document = read(text).document
    assert [fault.severity for fault in document.faults] == ["warning"]
    assert document.unread_checks == document.faults
    assert len(document.unread) == 1
