"""The steps of scoring, in order: join to the definitions, ask the judge, give verdicts, decide the gate."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from aieval_meta.formats.results.reading import Results
from aieval_meta.model.results import Run
from aieval_meta.model.verdicts import Policy, Scorecard
from aieval_meta.scoring.gate import make_scorecard, score_run
from aieval_meta.support.words import count, listed

if TYPE_CHECKING:
    from aieval_meta.scoring.joining import Join
    from aieval_meta.scoring.suites import Suites

Joined = list[tuple[Run, "Join | None"]]


def score_results(
    results: Results, policy: Policy, suites: "Suites | None" = None, judge: Callable[[Joined], list[str]] | None = None
) -> Scorecard:
    """`judge` adds its judgements to the rows, and returns warnings."""
    warnings = list(results.warnings)
    joined = [(run, _join(run, suites, policy, warnings) if suites else None) for run in results.runs]
    warnings += suites.without_a_run([join.suite for _, join in joined if join]) if suites else []
    warnings += judge(joined) if judge else []
    return make_scorecard([score_run(run, policy, join) for run, join in joined], policy, warnings)


def _join(run: Run, suites: "Suites", policy: Policy, warnings: list[str]) -> "Join | None":
    from aieval_meta.scoring.joining import is_empty, join_run, same_expected
    from aieval_meta.scoring.rescoring import is_stale

    suite = suites.suite_of(run)
    if suite is None:
        return None
    join = join_run(run, suite)
    warnings += join.warnings
    declared = [
        (case.test_number, row, join.expectations[id(row)])
        for case in run.test_cases
        for row in case.test_results
        if id(row) in join.expectations
    ]
    if policy.rescore:
        for _, row, expectation in declared:
            if row.judgement and not same_expected(expectation, row.judgement.expected_value):
                row.judgement = None  # it was for another expected text
        return join
    changed = [
        number
        for number, row, expectation in declared
        if row.expected_value and not (row.added_by or is_empty(expectation)) and is_stale(expectation, row)
    ]
    if changed:
        numbers = listed(dict.fromkeys(changed))
        warnings.append(
            f"{suite.path} has changed {count(len(changed), 'expectation')} since the run (case {numbers}). They are "
            "scored as they ran; --rescore judges them as they are now."
        )
    return join
