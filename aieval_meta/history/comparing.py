"""Compares baseline runs with candidate runs, check by check."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from aieval_meta.history.changes import CaseCounts, CheckAttempt, ComparedCheck, compare_check, count_cases
from aieval_meta.history.noise import Evidence, weigh
from aieval_meta.history.statistics import mean, sign_test, wilson_interval
from aieval_meta.matching.keys import inputs_of_scored
from aieval_meta.matching.lineup import Line, line_up_cases, line_up_checks, may_be_several_suites
from aieval_meta.matching.suites import group_sides, is_same_run, key_of_run
from aieval_meta.matching.variables import differing_variables
from aieval_meta.model.policy import Policy
from aieval_meta.model.scorers import LATENCY
from aieval_meta.model.verdicts import Check, Scorecard, ScoredCase, ScoredRun, counted_cases
from aieval_meta.scoring.selection import selection_line, suites_not_selected
from aieval_meta.support.words import listed

Outcome = Literal["regressed", "inconclusive", "passed"]


class PassRate(NamedTuple):
    runs: int
    passed: int
    total: int
    interval: tuple[float, float] | None


class Shift(NamedTuple):
    """Means over the checks that both sides scored: on 0-5, or in milliseconds."""

    scorer: str
    baseline: float
    candidate: float
    checks: int


class Comparison(NamedTuple):
    outcome: Outcome
    checks: list[ComparedCheck]
    baseline: PassRate
    candidate: PassRate
    worse: int  # cases that pass less often in the candidate runs
    better: int
    p_value: float  # of the sign test on `worse` and `better`; it does not decide the outcome
    shifts: list[Shift]
    single_runs: bool  # a suite has only one run on a side
    gaps: list[str]  # why the comparison is incomplete
    warnings: list[str]
    policy: Policy
    evidence: Evidence
    strict: bool
    cases: CaseCounts
    sides: tuple[str, ...] = ()  # says which side is a selection, and which scripts a side previewed


class _Suite(NamedTuple):
    baseline: list[ScoredRun]
    candidate: list[ScoredRun]
    indexes: list[int]  # of those runs, among all that were given


def compare_runs(baseline: Scorecard, candidate: Scorecard, strict: bool = False) -> Comparison:
    tally = _Tally()
    suites = _suites(baseline.runs, candidate.runs)
    shared = _on_both_sides(baseline.runs, candidate.runs)
    warnings = list(dict.fromkeys(baseline.warnings + candidate.warnings))
    for source in dict.fromkeys(baseline.runs[index].run.source for index in shared):
        warnings.append(f"The run in {source} is on both sides, so it counts only as the candidate.")
    baseline = baseline._replace(runs=[run for index, run in enumerate(baseline.runs) if index not in shared])
    gaps = [*_gaps("baseline", baseline), *_gaps("candidate", candidate)]
    single_runs = False
    not_compared: list[ScoredCase] = []
    warnings += _about_runners(baseline.runs, candidate.runs)
    gaps += [*_mixed_scripts("baseline", baseline.runs), *_mixed_scripts("candidate", candidate.runs)]
    for given in [part for suite in suites for part in _by_runner(suite, gaps)]:
        suite = _without_baseline_runs(given, shared)
        if _is_not_selected(given, baseline, candidate):
            not_compared += [case for run in suite.baseline + suite.candidate for case in run.cases]
            continue
        if not suite.candidate:
            gaps.append(f"The candidate has no run of {given.baseline[0].suite}.")
        elif given.baseline and not suite.baseline:
            gaps.append(f"Every baseline run of {given.baseline[0].suite} is a candidate too. Give an earlier run.")
            continue
        single_runs |= 1 in (len(suite.baseline), len(suite.candidate))
        lines = line_up_cases(suite.baseline + suite.candidate, across_orgs=True)
        not_compared += [case for line in lines if not _is_selected(suite, line) for case in line.items if case]
        lines = [line for line in lines if _is_selected(suite, line)]
        gaps += _taken_as_one_suite(suite, lines)
        gaps += _most_cases_missing(suite, lines)
        for line in lines:
            tally.add_case(suite, line)
    for side, card in (("Baseline", baseline), ("Candidate", candidate)):
        if selected := selection_line(card.runs):
            warnings.append(f"{side}: {selected} Only the cases that both sides selected are compared.")
    checks, evidence = weigh(tally.cases)
    changes = {check.change for check in checks if not check.advisory}
    if not gaps and changes <= {"added", "removed"}:
        gaps.append("No check was judged on both sides. Are they runs of the same suite?")
    if candidate.counts["known"] and not counted_cases(candidate.counts):
        gaps.append("Every case of the candidate is a known failure, so nothing is left to judge.")
    outcome: Outcome = "passed"
    if evidence.suite_dropped or any(_fails(check, strict) for check in checks):
        outcome = "regressed"
    elif "unknown" in changes or gaps:
        outcome = "inconclusive"
    return Comparison(
        outcome=outcome,
        checks=checks,
        baseline=_pass_rate(baseline, not_compared),
        candidate=_pass_rate(candidate, not_compared),
        worse=tally.worse,
        better=tally.better,
        p_value=sign_test(tally.worse, tally.better),
        shifts=tally.shifts(),
        single_runs=single_runs,
        gaps=gaps,
        warnings=warnings,
        policy=candidate.policy,
        evidence=evidence,
        strict=strict,
        cases=count_cases(tally.cases),
        sides=(*_about_side("baseline", baseline.runs), *_about_side("candidate", candidate.runs)),
    )


def _about_side(side: str, runs: list[ScoredRun]) -> Iterator[str]:
    if selected := selection_line(runs):
        yield f"The {side} is a selection. {selected}"
    scripts = [run.run.agent_version for run in runs if run.run.runner.name == "preview"]
    if any(scripts):
        yield f"The {side} is a preview of {listed(dict.fromkeys(filter(None, scripts)))}."


def _mixed_scripts(side: str, runs: list[ScoredRun]) -> Iterator[str]:
    scripts: dict[str, set[str]] = {}
    for run in runs:
        if run.run.runner.name == "preview" and run.run.agent_version:
            scripts.setdefault(run.suite, set()).add(run.run.agent_version)
    for suite, names in scripts.items():
        if len(names) > 1:
            yield f"The {side} of {suite} mixes {listed(sorted(names))}. Give the runs of one script."


def _runners(runs: list[ScoredRun]) -> list[str]:
    return list(dict.fromkeys(run.run.runner.title for run in runs if run.cases))


def _about_runners(baseline: list[ScoredRun], candidate: list[ScoredRun]) -> list[str]:
    if len(_runners(baseline + candidate)) < 2:
        return []
    return [
        f"The runs are of different runners: {listed(_runners(baseline))} in the baseline, and "
        f"{listed(_runners(candidate))} in the candidate. A change may come from the runner. Where the baseline has "
        "runs of a candidate's own runner, only those are compared with it."
    ]


def _by_runner(suite: _Suite, gaps: list[str]) -> Iterator[_Suite]:
    """Split a suite so that no side holds the runs of two runners, which are not repeats."""
    before, after = _runners(suite.baseline), _runners(suite.candidate)
    if not after or (len(before) < 2 and len(after) < 2):
        yield suite
        return
    split = len(suite.baseline)
    runs = suite.baseline + suite.candidate
    for runner in after:
        if runner not in before and len(before) > 1:
            gaps.append(f"The baseline of {runs[0].suite} mixes {listed(before)}. Give the runs of one runner.")
            continue
        old = [place for place in range(split) if runner not in before or runs[place].run.runner.title == runner]
        new = [place for place in range(split, len(runs)) if runs[place].run.runner.title == runner]
        yield _Suite(
            baseline=[runs[place] for place in old],
            candidate=[runs[place] for place in new],
            indexes=[suite.indexes[place] for place in old + new],
        )


def _is_not_selected(suite: _Suite, baseline: Scorecard, candidate: Scorecard) -> bool:
    """Whether one side has no run of the suite because it selected none of its cases."""
    if not suite.candidate:
        return suite.baseline[0].suite in suites_not_selected(candidate.runs)
    return not suite.baseline and suite.candidate[0].suite in suites_not_selected(baseline.runs)


def _is_selected(suite: _Suite, line: Line[ScoredCase]) -> bool:
    """False if a side lacks the case, and that side's runs are all selections."""
    split = len(suite.baseline)
    for runs, cases in ((suite.baseline, line.items[:split]), (suite.candidate, line.items[split:])):
        if runs and not any(cases) and all(run.run.selection for run in runs):
            return False
    return True


def _most_cases_missing(suite: _Suite, lines: list[Line[ScoredCase]]) -> list[str]:
    """Only a run that holds its suite shows whether cases were removed, or their results were lost."""
    if not suite.candidate or all(run.definition_used for run in suite.candidate):
        return []
    split = len(suite.baseline)
    before = sum(line.items[split - 1] is not None for line in lines) if split else 0
    after = sum(any(line.items[split:]) for line in lines)
    if 2 * after >= before:
        return []
    return [
        f"The candidate has only {after:,} cases of {suite.candidate[0].suite}, and the baseline {before:,}. If the "
        "others were removed, save the candidate with `score --definition ... -o run.xml`, and compare that."
    ]


def _fails(check: ComparedCheck, strict: bool) -> bool:
    if check.change == "regressed":
        return check.counts
    return strict and check.fails_strict


def _suites(baseline: list[ScoredRun], candidate: list[ScoredRun]) -> list[_Suite]:
    """With one suite a side, their names do not matter. A run that may be of any suite goes with each."""
    numbers = group_sides([key_of_run(each.run) for each in baseline], [key_of_run(each.run) for each in candidate])
    before, after = numbers[: len(baseline)], numbers[len(baseline) :]
    if len(set(before) - {None}) < 2 and len(set(after) - {None}) < 2:
        return [_Suite(baseline=baseline, candidate=candidate, indexes=list(range(len(numbers))))]
    suites = {number: _Suite(baseline=[], candidate=[], indexes=[]) for number in numbers if number is not None}
    for index, (number, run) in enumerate(zip(numbers, baseline + candidate, strict=True)):
        homes = suites.values() if number is None else [suites[number]]
        for suite in homes:
            side = suite.baseline if index < len(baseline) else suite.candidate
            side.append(run)
            suite.indexes.append(index)
    return list(suites.values())


class _Tally:
    def __init__(self) -> None:
        self.cases: list[list[ComparedCheck]] = []
        self.worse = 0
        self.better = 0
        self._means: dict[str, list[tuple[float, float]]] = {}

    def add_case(self, suite: _Suite, case: Line[ScoredCase]) -> None:
        split = len(suite.baseline)
        if not case.verdict_undecided:
            self._add_move(_passes(case.items[:split]), _passes(case.items[split:]))
        self.cases.append([])
        variables = differing_variables(inputs_of_scored(each) for each in case.items if each)
        for check in line_up_checks(case.items):
            attempts = list(map(CheckAttempt, suite.baseline + suite.candidate, case.items, check.items, suite.indexes))
            before, after = _that_selected_it(attempts[:split]), _that_selected_it(attempts[split:])
            if compared := compare_check(before, after, case.undecided | check.undecided):
                self.cases[-1].append(compared._replace(case_index=len(self.cases) - 1, differing_variables=variables))
            self._add_scores(check.items[:split], check.items[split:])

    def _add_move(self, before: list[float], after: list[float]) -> None:
        """A case's checks rise and fall together, so they count once."""
        if not before or not after:
            return
        if mean(after) < mean(before):
            self.worse += 1
        elif mean(after) > mean(before):
            self.better += 1

    def _add_scores(self, old: Sequence[Check | None], new: Sequence[Check | None]) -> None:
        before, after = _scores(old), _scores(new)
        if before and after:
            scorer = next(check.scorer for check in old if check)
            self._means.setdefault(scorer, []).append((mean(before), mean(after)))

    def shifts(self) -> list[Shift]:
        shifts = []
        for scorer, means in self._means.items():
            before, after = zip(*means, strict=True)
            shifts.append(Shift(scorer=scorer, baseline=mean(before), candidate=mean(after), checks=len(means)))
        return shifts


def _that_selected_it(attempts: list[CheckAttempt]) -> list[CheckAttempt]:
    return [attempt for attempt in attempts if attempt.case or not attempt.run.run.selection]


def _passes(cases: Sequence[ScoredCase | None]) -> list[float]:
    return [float(case.verdict == "pass") for case in cases if case and case.verdict in ("pass", "fail")]


def _scores(checks: Sequence[Check | None]) -> list[float]:
    scores = []
    for check in checks:
        if check is None or check.verdict == "error":
            continue
        score = check.score if check.scorer == LATENCY else check.score_on_five
        if score is not None:
            scores.append(score)
    return scores


def _pass_rate(card: Scorecard, not_compared: list[ScoredCase]) -> PassRate:
    left_out = set(map(id, not_compared))
    counts = Counter(case.standing for case in card.cases() if id(case) not in left_out)
    total = counted_cases(counts)
    interval = None
    if total:
        interval = wilson_interval(counts["pass"], total)
    return PassRate(runs=len(card.runs), passed=counts["pass"], total=total, interval=interval)


def _on_both_sides(baseline: list[ScoredRun], candidate: list[ScoredRun]) -> list[int]:
    """Return the indexes of the baseline runs that are among the candidate runs too."""
    return [index for index, old in enumerate(baseline) if any(is_same_run(old.run, new.run) for new in candidate)]


def _without_baseline_runs(suite: _Suite, left_out: list[int]) -> _Suite:
    kept = [run for run, index in zip(suite.baseline, suite.indexes, strict=False) if index not in left_out]
    return suite._replace(baseline=kept, indexes=[index for index in suite.indexes if index not in left_out])


def _taken_as_one_suite(suite: _Suite, lines: list[Line[ScoredCase]]) -> list[str]:
    """Explain why candidate runs may lack each other's cases."""
    split = len(suite.baseline)
    if not may_be_several_suites(suite.candidate, [line.items[split:] for line in lines]):
        return []
    sources = listed(dict.fromkeys(run.run.source for run in suite.candidate))
    return [
        f"The runs in {sources} are taken as repeats of one suite, though their cases differ and not all name their "
        "suite. If they are of several suites, compare each suite alone."
    ]


def _gaps(side: str, card: Scorecard) -> Iterator[str]:
    for run in card.runs:
        if run.unfinished:
            yield f"The {side} run {run.run.source} did not finish. {' '.join(run.unfinished)}"
        elif run.counts.keys() == {"skipped"}:
            yield f"The {side} run {run.run.source} judged nothing."
        for case in run.cases:
            if (case.standing == "error" or case.result.errored) and not _has_errored_check(case):
                cause = case.result.why_errored if case.result.errored else case.reason
                yield f"Case {case.number} of the {side} run {run.run.source} could not be judged. {cause}"


def _has_errored_check(case: ScoredCase) -> bool:
    return any(check.verdict == "error" and not check.advisory for check in case.checks)
