"""Seeded property tests: generated suites and runs come back from every form as they went in."""

import pytest
from builders import (
    ACTIONS,
    RESPONSE,
    SUITE,
    TOPIC,
    case,
    comparison,
    expect,
    meaning,
    result,
    row,
    run,
    suite,
    tags,
    write,
)
from hypothesis import given
from hypothesis import strategies as st

import aieval_meta

AWKWARD = [
    "007", "+1415", "=1+1", "'=1", "'", "-", "@a", "1e3", "0x1F", "no", "null", "~", "2026-01-02", "a: b", " #c", "- d",
    '"', ",", ";", "\t", "\n", "\r\n", "\r", " ", "&amp;", "<b>", "]]>", "\\", "\\n", "(empty)", "(no value)", "sep=;",
    "é", "日本語", "🙂", "\u2028", "\x85", "\xa0", "\ufeff", "_x000D_", "[1]", "{", "Utterance",
]  # fmt: skip
text = st.lists(st.sampled_from(AWKWARD), min_size=1, max_size=4).map("".join)
words = text.filter(str.strip)
name = st.sampled_from(["Bookings", "Find_Gear", "ns__Act", "A1"])
variables = st.dictionaries(name, text, max_size=2).map(
    lambda pairs: "".join(
        f"<contextVariable>{tags(variableName=key, variableValue=value)}</contextVariable>"
        for key, value in pairs.items()
    )
)


def turn(index, message):
    role = ("user", "agent")[index % 2]
    return f"<conversationHistory>{tags(index=index, message=message, role=role)}</conversationHistory>"


history = st.lists(text, max_size=4).map(lambda said: "".join(map(turn, range(len(said) // 2 * 2), said)))


def core(label):
    return [
        st.builds(expect, st.just(TOPIC), name | words, label),
        st.builds(expect, st.just(ACTIONS), st.lists(name, max_size=3).map(str), label),
        st.builds(expect, st.just(RESPONSE), words, label),
        st.builds(expect, st.just("coherence"), st.none(), label),
        st.builds(
            comparison, st.just("string"), st.just("equals"), st.just("$.generatedData.topic"), text, st.none() | text
        ),
    ]


@st.composite
def suites(draw, everything):
    """Without `everything`, only what a YAML spec has a place for."""
    size = draw(st.integers(1, 3))
    numbers = (
        draw(st.lists(st.none() | st.integers(0, 50), min_size=size, max_size=size, unique=True))
        if everything
        else range(1, size + 1)
    )
    cases = []
    for number in numbers:
        if everything:
            checks = draw(
                st.lists(
                    st.one_of(*core(st.none() | text), st.builds(expect, st.just(RESPONSE), st.none() | text)),
                    max_size=5,
                )
            )
        else:
            checks = [draw(each) for each in core(st.none()) if draw(st.booleans())]
        cases.append(case(*checks, utterance=draw(words), number=number, inputs=draw(variables) + draw(history)))
    return suite(*cases, name=draw(words), subjectName=draw(words), description=draw(st.none() | words))


def assert_comes_back(xml, form):
    aieval_meta.convert(write(SUITE, xml), f"middle.{form}", force=True)
    aieval_meta.convert(f"middle.{form}", "back.xml", force=True)
    assert meaning("back.xml") == meaning(SUITE)


@pytest.mark.parametrize("form", ["xml", "csv", "xlsx"])
@given(xml=suites(everything=True))
def test_any_suite_survives(form, xml):
    assert_comes_back(xml, form)


@given(xml=suites(everything=False))
def test_what_a_spec_can_hold_survives_yaml(xml):
    assert_comes_back(xml, "yaml")


reply = st.lists(st.sampled_from([*AWKWARD, "\x00", "\x1b[2J", "\uffff"]), min_size=1, max_size=4).map("".join)
rows = st.builds(
    row,
    st.sampled_from(
        ["topic_assertion", ACTIONS, RESPONSE, "coherence", "instruction_adherence", "Tone: warm", "latency"]
    ),
    st.sampled_from([None, 0, 1, 0.6, 4, -1, "n/a"]),
    st.sampled_from([None, "PASS", "FAILURE", "HIGH"]),
    st.none() | reply,
    st.none() | reply,
    status=st.sampled_from(["COMPLETED", "COMPLETED", "ERROR"]),
    metricExplainability=reply,
    newField=st.lists(reply, max_size=1),
)
cases = st.builds(
    lambda held, **more: result(*held, **more),
    st.lists(rows, max_size=4),
    utterance=reply,
    generatedData=st.fixed_dictionaries({"outcome": reply}),
)
runs = st.builds(
    lambda held, **more: run(*held, **more),
    st.lists(cases, max_size=3),
    status=st.sampled_from(["COMPLETED", "IN_PROGRESS"]),
)


@pytest.mark.parametrize("form", ["run.xml", "records/", "grid.csv", "grid.xlsx", "again.json"])
@given(raw=runs)
def test_any_run_survives_and_scores_the_same(form, raw):
    def outcome(card):
        (scored,) = card.runs
        held = [
            (
                each.verdict,
                each.result.inputs,
                each.result.generated_data,
                sorted((repr(check.row), check.verdict) for check in each.checks),
            )
            for each in scored.cases
        ]
        return card.gate, scored.suite, scored.unfinished, held

    aieval_meta.convert(write("run.json", raw), form, to="xml" if form == "records/" else None, force=True)
    assert outcome(aieval_meta.score(form)) == outcome(aieval_meta.score("run.json"))
    assert form not in ("run.xml", "records/") or aieval_meta.validate(form).findings == []
