"""From checks to cases, and from cases to the gate."""

from collections import Counter
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from aieval_meta.model.results import CaseResult, Run
from aieval_meta.model.scorers import ACTIONS, TOPIC, title_of
from aieval_meta.model.verdicts import Check, Gate, Location, Policy, Scorecard, ScoredCase, ScoredRun, Verdict
from aieval_meta.scoring.checks import check_row
from aieval_meta.scoring.policy import unused_names
from aieval_meta.scoring.scales import choose_scales
from aieval_meta.support.progress import progress
from aieval_meta.support.words import count, listed, percent, plain_number

if TYPE_CHECKING:
    from aieval_meta.scoring.joining import Join

_STUDIO_PERCENTS = {"topicPassPercent": TOPIC, "actionPassPercent": ACTIONS}


def score_run(run: Run, policy: Policy, join: "Join | None" = None) -> ScoredRun:
    scales = choose_scales(run, policy.scale)
    cases = []
    for result in progress(run.test_cases, "Scoring"):
        checks = [check_row(row, result, scales, policy) for row in result.test_results]
        location = _hold_against(join, result, checks, policy) if join else None
        cases.append(ScoredCase(result, checks, *_case_verdict(result, checks), location))
    suite = run.suite or (join.suite.api_name if join else PurePosixPath(run.source).stem or run.source)
    return ScoredRun(run, suite, cases, scales)


def _hold_against(join: "Join", result: CaseResult, checks: list[Check], policy: Policy) -> Location | None:
    from aieval_meta.scoring.rescoring import apply_definition

    declared = join.cases.get(id(result))
    if declared is None:
        return None
    for check in checks:
        expectation = join.expectations.get(id(check.row))
        check.location = join.suite.locate(expectation or declared)
        apply_definition(check, expectation, result, policy)
    return join.suite.locate(declared)


def _case_verdict(case: CaseResult, checks: list[Check]) -> tuple[Verdict, str]:
    counted = [check for check in checks if not check.advisory]
    if failed := [check.title for check in counted if check.verdict == "fail"]:
        return "fail", f"Failed: {listed(failed)}."
    if case.errored:
        return "error", case.why_errored
    if errored := [check.title for check in counted if check.verdict == "error"]:
        return "error", f"Could not be judged: {listed(errored)}."
    if not checks:
        return "error", "The case has no results."
    if any(check.verdict == "pass" and not check.vacuous for check in counted):
        return "pass", "Every counted check passed."
    return "skipped", "No counted check asked anything of the agent."


def make_scorecard(runs: list[ScoredRun], policy: Policy, warnings: list[str]) -> Scorecard:
    scorers = {check.scorer for run in runs for case in run.cases for check in case.checks}
    warnings = [*warnings, *unused_names(policy, scorers), *(text for run in runs for text in _doubts(run, policy))]
    counts = Counter(case.verdict for run in runs for case in run.cases)
    return Scorecard(*_gate(counts, sum(bool(run.unfinished) for run in runs), policy), runs, policy, warnings)


def _gate(counts: Counter[Verdict], unfinished: int, policy: Policy) -> tuple[Gate, str]:
    passed, failed, errored = counts["pass"], counts["fail"], counts["error"]
    total = passed + failed + errored

    def meets(passing: int) -> bool:
        # In whole numbers, because 999 of 1,000 must meet 99.9.
        return 100 * 10**9 * passing >= round(policy.min_pass_rate * 10**9) * total

    rate = (
        f"{passed:,} of {count(total, 'case')} passed ({percent(passed, total)}); the minimum is "
        f"{plain_number(policy.min_pass_rate)}%."
    )
    broken = f"{count(unfinished, 'run')} did not finish. " if unfinished else ""
    if not meets(passed + errored):
        return "failed", broken + rate
    if unfinished:
        return "inconclusive", (broken + (rate if total else "")).strip()
    if not passed + failed:
        return "inconclusive", f"Nothing was judged: {errored:,} errored and {counts['skipped']:,} skipped."
    if not meets(passed):
        return "inconclusive", f"{count(errored, 'case')} could not be judged. {rate}"
    return "passed", rate


def _doubts(scored: ScoredRun, policy: Policy) -> Iterator[str]:
    run = scored.run
    if run.error_message and not scored.unfinished:
        yield f"{scored.suite} finished, but reports: {run.error_message}"
    summary = (run.other_fields or {}).get("summary")
    if not isinstance(summary, dict) or policy.rescore or policy.action_match != "contains":
        return
    for key, scorer in _STUDIO_PERCENTS.items():
        verdicts = [
            check.verdict
            for case in scored.cases
            for check in case.checks
            if check.scorer == scorer and not check.row.added_by
        ]
        judged, said = verdicts.count("pass") + verdicts.count("fail"), summary.get(key)
        if judged and isinstance(said, int | float) and not said - 1 < 100 * verdicts.count("pass") / judged < said + 1:
            ours = percent(verdicts.count("pass"), judged)
            yield (
                f"{scored.suite}: {title_of(scorer)} works out at {ours} from the values, but the run's own summary "
                f"says {said}%."
            )
