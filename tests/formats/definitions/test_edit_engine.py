"""The edit engine: changes read back as intended, in the file's own style, and touch no other line."""

import codecs
import random
import re
from copy import copy
from difflib import ndiff
from pathlib import Path

import pytest
import yaml
from builders import (
    ACTIONS,
    EXAMPLE,
    GEAR_RENTAL,
    RESPONSE,
    STUDIO_SUITE,
    SUITE,
    TOPIC,
    case,
    expect,
    read,
    suite,
    write,
)

from aieval_meta.formats.definitions.editing import SuiteFile
from aieval_meta.formats.definitions.xml import write_definition_xml
from aieval_meta.formats.definitions.yaml.writing import write_spec
from aieval_meta.formats.splices import EditError
from aieval_meta.model.changes import Insert, Remove, Replace, SetField
from aieval_meta.model.definition import TESTING, Case, Expectation, Inputs, Turn, Variable

HEAD = "name: S\nsubjectType: AGENT\nsubjectName: Trail_Agent\ntestCases:\n"
TEXTS = [
    "plain",
    "007",
    "no",
    "a: b",
    "x #y",
    "it's",
    '"q"',
    "a, [b]",
    "two\nlines\n",
    " <&> ",
    "日本🙂",
    "\r\t",
    "- d",
]


def opened(text, name="s.yaml"):
    if isinstance(text, str):
        text = text.encode()
    return SuiteFile.read(Path(name), text)


def edited(text, changes, name="s.yaml"):
    file = opened(text, name)
    return file.edited(changes(file.document.definition)).data.decode()


def new_case(utterance, *expectations):
    return Case(inputs=[Inputs(utterance)], expectations=list(expectations))


def layouts():
    data = (EXAMPLE / GEAR_RENTAL).read_bytes()
    legacy = opened(data, SUITE).document.definition
    studio = opened(data, SUITE).document.definition
    studio.type = TESTING
    for each in studio.cases:
        each.expectations = [check for check in each.expectations if not check.parameters]
    yield "fixture", SUITE, data
    yield "studio xml", STUDIO_SUITE, write_definition_xml(studio)
    yield "tabs", SUITE, codecs.BOM_UTF8 + data.replace(b"    ", b"\t").replace(b"\n", b"\r\n")
    yield "one line", SUITE, re.sub(rb">\s+<", b"><", data)
    yield "comments", SUITE, re.sub(rb"(</\w+>)\n", rb"\1 <!-- note -->\n", data)
    yield "prettier", SUITE, re.sub(rb"<(utterance|expectedValue)>", rb"<\1\n      >", data)
    for kind, definition in (("legacy", legacy), ("studio", studio)):
        spec = write_spec(definition)
        tree = yaml.safe_load(spec)
        yield kind, "s.yaml", spec
        yield f"{kind} comments", "s.yaml", spec.replace(b"\n", b"  # note\r\n").rstrip()
        for style in ({}, {"default_flow_style": None}, {"default_flow_style": True}, {"indent": 4, "width": 30}):
            yield f"{kind} {style}", "s.yaml", yaml.safe_dump(tree, sort_keys=False, **style).encode()


LAYOUTS = {title: (name, data) for title, name, data in layouts()}


def random_change(rng, target, model):
    """A change to the case `target`, which is also made by hand to its twin `model`."""
    text = rng.choice(TEXTS)
    inputs, twin = target.inputs[0], model.inputs[0]
    position = rng.randrange(len(target.expectations))
    kind = rng.choice(["utterance", "variable", "turn", "remove", "metric", "value", "replace"])
    if kind == "variable":
        twin.variables.insert(0, Variable("V", text))
        return Insert(inputs, "variables", Variable("V", text), next(iter(inputs.variables), None))
    if kind == "turn":
        twin.history.append(Turn("user", text, None, len(twin.history)))
        return Insert(inputs, "history", copy(twin.history[-1]))
    if kind == "remove":
        del model.expectations[position]
        return Remove(target.expectations[position])
    if kind == "metric":
        model.expectations.append(Expectation("completeness"))
        return Insert(target, "expectations", Expectation("completeness"))
    if kind == "value" and target.expectations[position].value:
        if target.expectations[position].scorer == ACTIONS:
            text = str(rng.sample(["Find_Gear", "Book_Gear", "A", "B"], rng.randrange(4)))
        model.expectations[position].value = text
        return SetField(target.expectations[position], "value", text)
    twin.utterance = text
    if kind == "replace":
        twin.variables = []
        del twin.history[1:]
        del model.expectations[0]
        return Replace(target, model)
    return SetField(inputs, "utterance", text)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_random_changes_read_back_and_touch_no_other_line(layout):
    name, data = LAYOUTS[layout]
    for seed in range(25):
        rng = random.Random(seed)
        file, model = opened(data, name), opened(data, name).document.definition
        definition = file.document.definition
        first, second, third = rng.sample(range(len(model.cases)), 3)
        changes = [random_change(rng, definition.cases[at], model.cases[at]) for at in (first, second)]
        added = new_case(rng.choice(TEXTS), Expectation(TOPIC, "T"), Expectation(ACTIONS, "['A', 'B']"))
        changes += [Insert(definition, "cases", added, definition.cases[third]), Remove(definition.cases[third])]
        model.cases[third] = added
        result = file.edited(changes)
        got = result.document.definition.cases
        assert [(each.inputs, each.expectations) for each in got] == [
            (each.inputs, each.expectations) for each in model.cases
        ]
        assert result.data.count(b"note") == data.count(b"note")
        assert (b"\r\n" not in data) or b"\n" not in result.data.replace(b"\r\n", b"")
        # Every line outside the three cases is still there, in order.
        touched = set()
        for at in (first, second, third):
            place = file.document.source.place(definition.cases[at], "item")
            touched.update(range(place.line, place.end_line + 1))
        remaining = iter(result.data.splitlines())
        for number, line in enumerate(data.splitlines(), 1):
            assert number in touched or line in remaining, (seed, line)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_replacing_a_suite_with_itself_or_undoing_a_change_keeps_every_byte(layout):
    name, data = LAYOUTS[layout]
    file = opened(data, name)
    definition = file.document.definition
    assert file.edited([Replace(definition, opened(data, name).document.definition)]).data == data
    longer = file.edited([Insert(definition, "cases", new_case("Hi", Expectation(TOPIC, "T")))])
    assert longer.edited([Remove(longer.document.definition.cases[-1])]).data == data


def test_new_yaml_follows_the_files_style():
    one = "- utterance: '{}'\n  expectedActions: [{}]\n  metrics:\n  - coherence\n"
    text = HEAD + one.format("a", "A") + "\n" + one.format("b", "B")
    added = new_case("it's", Expectation("coherence"), Expectation(ACTIONS, "['C', 'D']"))
    assert edited(text, lambda d: [Insert(d, "cases", added)]) == text + "\n" + one.format("it''s", "C, D")


def test_a_block_of_text_stays_a_block():
    text = HEAD + "  - utterance: a\n    expectedOutcome: |  # why\n       old\n\n  - utterance: b\n"
    after = edited(text, lambda d: [SetField(d.cases[0].expectations[0], "value", "new\ntext")])
    assert after == text.replace("|", "|-").replace("old", "new\n       text")


def test_new_xml_follows_prettier():
    text = LAYOUTS["prettier"][1].decode().replace("&apos;", "'").replace("&quot;", '"')
    after = edited(text, lambda d: [Insert(d, "cases", new_case("it's " * 20))], SUITE)
    assert [line[2:] for line in ndiff(text.split("\n"), after.split("\n")) if line[0] in "+-"] == [
        "    <testCase>",
        "        <inputs>",
        "            <utterance",
        "      >" + "it's " * 20 + "</utterance>",
        "        </inputs>",
        "    </testCase>",
    ]


@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_spec_keeps_its_encoding_and_byte_order_mark(codec):
    text = "\ufeff" + HEAD + "  - utterance: café 🙂\n    expectedTopic: Old\n"
    file = opened(text.encode(codec))
    change = SetField(file.document.definition.cases[0].expectations[0], "value", "Né")
    assert file.edited([change]).data == text.replace("Old", "Né").encode(codec)


STUDIO = (
    HEAD + f"  - inputs: [{{utterance: a}}, {{utterance: b}}]\n    scorers:\n      - {{name: {TOPIC}, expected: T}}\n"
)
ANCHORED = HEAD + "  - utterance: a\n    expectedTopic: &t T\n  - utterance: b\n    expectedTopic: *t\n"


@pytest.mark.parametrize(
    ("text", "changes", "said"),
    [
        (STUDIO, lambda d: [SetField(d.cases[1].expectations[0], "value", "U")], "s.yaml:5: .*share their scorers"),
        (ANCHORED, lambda d: [SetField(d.cases[0].expectations[0], "value", "U")], "s.yaml:6: .*anchor"),
        (ANCHORED, lambda d: [SetField(d.cases[1].expectations[0], "value", "U")], "s.yaml:8: .*alias"),
        (ANCHORED, lambda d: [Remove(d.cases[0])], "s.yaml:6: .*anchor"),
        (ANCHORED, lambda d: [Insert(d.cases[1], "expectations", Expectation(RESPONSE, "x", "L"))], ":7: .*label"),
        (ANCHORED, lambda d: [SetField(d, "name", None)], "name is missing"),
        (ANCHORED, lambda d: [SetField(d, "name", "A"), SetField(d, "name", "B")], "disagree"),
        (ANCHORED, lambda d: [Remove(d.cases[1]), SetField(d.cases[1].inputs[0], "utterance", "c")], ":7: .*disagree"),
    ],
)
def test_what_has_no_safe_place_is_refused_with_its_line(text, changes, said):
    with pytest.raises(EditError, match=said):
        edited(text, changes)


def test_shared_scorers_change_when_all_their_cases_do():
    after = edited(STUDIO, lambda d: [SetField(each.expectations[0], "value", "U") for each in d.cases])
    assert after == STUDIO.replace("expected: T", "expected: U")


def test_a_character_that_xml_forbids_is_refused():
    with pytest.raises(EditError, match="would break the file"):
        edited(suite(case(expect(TOPIC, "T"))), lambda d: [SetField(d, "name", "\x01")], SUITE)


def test_fix_quotes_what_it_writes_and_skips_anchors(cli):
    one = "  - inputs: [{utterance: a}, {utterance: b}]\n    scorers:\n      - name: %s\n        expected: %s\n"
    anchored = (one % (ACTIONS, '&x "[‘C’]"')).replace(": a}", ": c}").replace(": b}", ": d}")
    write("s.yaml", HEAD + one % (ACTIONS, r"'[‘A\q’, B]'") + anchored)
    cli("validate", "s.yaml", "--fix")
    assert read("s.yaml") == HEAD + one % (ACTIONS, r"'[''A\q'', ''B'']'") + anchored


def with_response(text, response):
    def change(suite):
        return [SetField(suite.cases[0].expectations[0], "value", response)]

    return edited(text, change)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(("start", "end"), [("", ""), ('"', '"'), ("'", "'"), (">-\n    ", "")])
@pytest.mark.parametrize(
    ("old", "new"), [("the price", "the full daily price"), ("price and ", ""), ("hours", "day, too.")]
)
def test_reworded_text_keeps_its_line_breaks(newline, start, end, old, new):
    lines = "Says that a canoe is free,\n    gives the price and the size\n    of it, and the hours"
    text = f"{HEAD}- utterance: Hi\n  expectedOutcome: {start}{lines}{end}\n".replace("\n", newline)
    assert with_response(text, " ".join(lines.split()).replace(old, new)) == text.replace(old, new)


@pytest.mark.parametrize(
    "written", ["a b\n    c d\n    e", '"a\\\n    b\n\n    c"', ">\n    a\n      b\n    c\n\n    d"]
)
def test_any_text_can_replace_wrapped_text(written):
    chance = random.Random(written)
    for _ in range(150):
        response = " ".join(chance.choices([*TEXTS, *"abcde", "", "#", "\\", "---", "\u00a0"], k=chance.randint(1, 6)))
        after = with_response(f"{HEAD}- utterance: Hi\n  expectedOutcome: {written}\n", f"{response}.")
        assert yaml.safe_load(after)["testCases"][0]["expectedOutcome"] == f"{response}."


def test_a_new_case_goes_below_the_comments_of_the_last_one():
    text = f"{HEAD}- utterance: Hi\n  # expectedTopic: Later\n\n  # ask the shop\n"
    after = edited(f"{text}# end\n", lambda suite: [Insert(suite, "cases", Case(None, [Inputs("Bye")], []))])
    assert after == f"{text}- utterance: Bye\n# end\n"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("kept", ["bc", "ac", "ab", "a", "b", "c"])
def test_a_removed_case_takes_its_blank_line_along(newline, kept):
    def spec(names):
        return (HEAD + "\n".join(f"- utterance: {name}\n" for name in names)).replace("\n", newline)

    def removals(suite):
        return [Remove(each) for each in suite.cases if each.inputs[0].utterance not in kept]

    assert edited(spec("abc"), removals) == spec(kept)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(("start", "end"), [("", ""), ('"', '"'), ("'", "'"), (">-\n    ", ""), (">\n    ", "")])
def test_reworded_paragraphs_keep_their_lines(newline, start, end):
    lines = "Says that a canoe\n    is free.\n\n    Gives the price\n    of it.\n\n\n    Asks for\n    a day."
    text = f"{HEAD}- utterance: Hi\n  expectedOutcome: {start}{lines}{end}\n".replace("\n", newline)
    response = yaml.safe_load(text)["testCases"][0]["expectedOutcome"].replace("the price", "the full price")
    assert with_response(text, response) == text.replace("the price", "the full price")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_line_break_typed_into_wrapped_quotes_is_an_escape(newline):
    text = f'{HEAD}- utterance: Hi\n  expectedOutcome: "a b\n    c"\n'.replace("\n", newline)
    assert with_response(text, "a\nb c") == text.replace("a b", r"a\nb")


def test_removed_cases_leave_whole_line_ends_where_only_some_are_spaced():
    text = f"{HEAD}- utterance: a\n\n- utterance: b\n- utterance: c\n".replace("\n", "\r\n")
    after = edited(text, lambda suite: [Remove(each) for each in suite.cases[:2]])
    assert after == f"{HEAD}- utterance: c\n".replace("\n", "\r\n")
