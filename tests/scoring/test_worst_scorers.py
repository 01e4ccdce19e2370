from collections import Counter

from aieval_meta.scoring.summary import ScorerSummary, worst_scorers


def worst(**counts):
    summaries = [ScorerSummary(name, advisory=name == "advice", counts=Counter(each)) for name, each in counts.items()]
    return [summary.scorer for summary in worst_scorers(summaries)]


def test_the_share_decides_and_an_error_is_no_pass():
    assert worst(a={"pass": 6, "fail": 3}, b={"pass": 3, "fail": 1, "error": 2}) == ["b"]
    assert worst(a={"pass": 1, "fail": 2}, b={"pass": 2, "fail": 1, "error": 2}) == ["a"]
    assert worst(a={"pass": 9, "fail": 1}, b={"error": 3}) == ["a"]  # b was not judged


def test_equal_shares_are_both_worst():
    assert worst(a={"pass": 1, "fail": 1}, b={"pass": 2, "fail": 1, "error": 1}) == ["a", "b"]


def test_a_scorer_that_passes_or_is_advisory_is_never_worst():
    assert worst(a={"pass": 1}, b={"measured": 1}, advice={"fail": 1}) == []
