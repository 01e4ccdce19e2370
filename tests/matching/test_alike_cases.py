"""The work stays linear when all cases share an utterance. It is counted in lines of Python, not timed."""

import sys

import pytest
from builders import SUITE, TOPIC, case, expect, result, row, run, suite, tags, write

from aieval_meta import compare, score


def lines_run(job):
    count = 0

    def trace(frame, event, argument):
        nonlocal count
        count += 1
        return trace

    previous = sys.gettrace()
    sys.settrace(trace)
    try:
        job()
    finally:
        sys.settrace(previous)
    return count


def write_alike(size, told_apart_by):
    declared, results = [], []
    for number in range(1, size + 1):
        topic, variable, inputs = "Bookings", "", {"utterance": "Hi"}
        if told_apart_by == "expectations":
            topic = f"Topic_{number}"
        if told_apart_by == "variables":
            variable = f"<contextVariable>{tags(variableName='Shop', variableValue=number)}</contextVariable>"
            inputs["contextVariables"] = [{"name": "Shop", "value": str(number)}]
        declared.append(case(expect(TOPIC, topic), utterance="Hi", number=size + number, inputs=variable))
        results.append(result(row(TOPIC, 1, "PASS", topic, topic), inputs=inputs))
    write(SUITE, suite(*declared))
    write("old.json", run(*results))
    write("new.json", run(*[each | {"testNumber": size + place} for place, each in enumerate(results[::-1], 1)]))


def rescore():
    assert score("old.json", definition=SUITE, rescore=True).gate == "passed"


def compare_runs():
    assert {check.change for check in compare("old.json", "new.json").checks} == {"unchanged"}


@pytest.mark.parametrize("told_apart_by", ["variables", "expectations", "nothing"])
@pytest.mark.parametrize("job", [rescore, compare_runs])
def test_ten_times_the_cases_take_ten_times_the_work(job, told_apart_by):
    write_alike(100, told_apart_by)
    job()  # imports and caches are no part of the work
    small = lines_run(job)
    write_alike(1000, told_apart_by)
    assert 5 * small < lines_run(job) < 11 * small
