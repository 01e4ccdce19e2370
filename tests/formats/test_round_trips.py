"""Seeded property tests: generated suites and runs come back from every form as they went in."""

import pytest
from builders import (
    ACTIONS,
    RESPONSE,
    SUITE,
    meaning,
    result,
    row,
    run,
    write,
)
from hypothesis import given
from hypothesis import strategies as st
from strategies import AWKWARD, suites

import aieval_meta


def additions(path):
    return [case.other_content() for case in aieval_meta.read_suite(path).cases]


def assert_comes_back(xml, form):
    aieval_meta.convert(write(SUITE, xml), f"middle.{form}", force=True)
    aieval_meta.convert(f"middle.{form}", "back.xml", force=True)
    assert meaning("back.xml") == meaning(SUITE)
    assert additions("back.xml") == additions(SUITE)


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
