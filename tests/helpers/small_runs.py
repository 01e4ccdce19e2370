"""Runs built in memory, for tests that must be quick."""

from aieval_meta.model.policy import Policy
from aieval_meta.model.results import CaseResult, Row, Run, row_meaning
from aieval_meta.scoring.cases import score_run
from aieval_meta.scoring.gate import make_scorecard


def row(name, score=None, result=None, expected=None, actual=None, status=None, **more):
    if isinstance(score, int):
        score = float(score)
    fields = {"score": score, "result": result, "expected_value": expected, "actual_value": actual, "status": status}
    return Row(*row_meaning(name, status, result), name, **fields, **more)


def case(*rows, **more):
    return CaseResult(1, test_results=rows, **more)


def run(*cases, **more):
    return Run(cases, **{"suite": "Suite", "source": "run.json"} | more)


def scorecard(*runs, **policy):
    policy = Policy(**policy)
    return make_scorecard([score_run(each, policy) for each in runs], policy)


def first_check(one_run, **policy):
    return score_run(one_run, Policy(**policy)).cases[0].checks[0]


def check(*rows, **policy):
    return first_check(run(case(*rows)), **policy)


def said(one_check):
    return f"{one_check.verdict}: {one_check.reason}"
