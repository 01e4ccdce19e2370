"""A run's cases beside what the definition declares of them."""

from typing import NamedTuple

from aieval_meta.model.definition import Case, Expectation
from aieval_meta.model.results import CaseResult, Row
from aieval_meta.model.scorers import scorer_name


class JoinedCheck(NamedTuple):
    """It has a row, an expectation, or both."""

    row: Row | None
    expectation: Expectation | None
    doubt: str | None = None  # why it is not certain that this is the row's expectation
    outdated: bool = False  # in spite of the doubt: the cases that it may be of expect something else

    @property
    def scorer(self) -> str:
        if self.row:
            return self.row.scorer
        assert self.expectation is not None
        return scorer_name(self.expectation.scorer)


class JoinedCase(NamedTuple):
    result: CaseResult
    declared: Case | None
    checks: list[JoinedCheck]
    certain: bool = True  # False if `declared` is only one of several cases that it may be
    recorded: bool = True  # False if the run lacks the case; `result` then stands in for it


def without_definition(result: CaseResult) -> JoinedCase:
    return JoinedCase(result, None, [JoinedCheck(row, None) for row in result.test_results])
