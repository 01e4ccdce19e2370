"""Following cases through several runs."""

import pytest
from builders import TOPIC

from aieval_meta.matching.keys import CaseInputs, CaseKey
from aieval_meta.matching.lineup import case_lineup, choice_matters


def keys(utterances):
    return [CaseKey(CaseInputs(utterance)) for utterance in utterances]


@pytest.mark.parametrize(
    ("runs", "lines", "groups"),
    [
        ("ab cb a", [[0, 1], [2, 1], [0]], [[0], [1], [2]]),
        ("aab baa", [[0, 1, 2], [2, 0, 1]], [[0, 1], [2]]),
        ("ab aa", [[0, 1], [0, 2]], [[0, 2], [1]]),
        ("aa a aaa", [[0, 1], [0], [0, 1, 2]], [[0, 1, 2]]),
    ],
)
def test_each_case_keeps_its_line(runs, lines, groups):
    lineup = case_lineup()
    assert [lineup.add(keys(run)) for run in runs.split()] == lines
    assert lineup.groups() == groups


def test_cases_that_were_once_alike_stay_together():
    lineup = case_lineup()
    numbered = [CaseKey(CaseInputs("a"), number=number) for number in (1, 2, 3)]
    lineup.add(numbered)
    lineup.add([*keys("aa"), numbered[2]])
    lineup.add([numbered[0], *keys("aa")])
    assert lineup.groups() == [[0, 1, 2]]


def test_the_newer_run_has_the_last_word_on_what_it_records():
    older = CaseKey(CaseInputs("Hi ", variables=(("a", "1"),)), ((TOPIC, "X"),), 1, "p")
    newer = CaseKey(CaseInputs("Hi", history=()), ((TOPIC, "Y"),), 2, "q")
    lineup = case_lineup()
    lineup.add([older])
    lineup.add(keys(["Hi "]))
    assert lineup.keys == [older]
    lineup.add([newer])
    assert lineup.keys == [newer._replace(inputs=CaseInputs("Hi", None, (("a", "1"),), ()))]


@pytest.mark.parametrize(
    ("runs", "matters"),
    [("pp ff", False), ("pp pf", False), ("pf pf", True), ("pf p-", True), ("p- f-", False), ("pf pp fp", True)],
)
def test_whether_the_choice_matters(runs, matters):
    outcomes = [[letter.strip("-") or None for letter in run] for run in runs.split()]
    assert choice_matters(outcomes) is matters
