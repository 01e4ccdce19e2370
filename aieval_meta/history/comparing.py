"""Compares baseline runs with candidate runs, check by check."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from aieval_meta.history.statistics import sign_test, wilson_interval
from aieval_meta.model.scorers import LATENCY
from aieval_meta.model.verdicts import Check, Policy, Scorecard
from aieval_meta.scoring.pairing import Slot, expected_text, pair_cases, pair_checks, pair_suites
from aieval_meta.scoring.summary import on_five

Change = Literal["regressed", "unknown", "flaky", "fixed", "added", "removed", "unchanged"]
State = Literal["pass", "fail", "error", "absent"]


class ComparedCheck(NamedTuple):
    suite: str
    utterance: str | None
    scorer: str
    change: Change
    baseline: list[State]  # one for each run
    candidate: list[State]
    title: str
    number: int
    reason: str  # of the last run that has the check, or of one that failed it
    advisory: bool
    expectation_change: tuple[str | None, str | None] | None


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


@dataclass(slots=True)
class Comparison:
    outcome: Literal["regressed", "inconclusive", "passed"]
    checks: list[ComparedCheck]
    baseline: PassRate
    candidate: PassRate
    worse: int  # cases that pass less often in the candidate runs
    better: int
    p_value: float
    shifts: list[Shift]
    single_runs: bool  # a suite has only one run on a side
    gaps: list[str]  # why the comparison is not whole
    warnings: list[str]
    policy: Policy


def compare_runs(baseline: Scorecard, candidate: Scorecard) -> Comparison:
    checks: list[ComparedCheck] = []
    moves: Counter[int] = Counter()
    scores: defaultdict[str, list[tuple[float, float]]] = defaultdict(list)
    gaps = [*_gaps("baseline", baseline), *_gaps("candidate", candidate)]
    suites = list(pair_suites((baseline.runs, candidate.runs)))
    for old_runs, new_runs in suites:
        gaps += [] if new_runs else [f"The candidate has no run of {old_runs[0].suite}."]
        for before, after in pair_cases((old_runs, new_runs)):
            moves[_move(before, after)] += 1
            for old, new in pair_checks(before, after):
                checks += _compared(list(zip(before, old, strict=True)), list(zip(after, new, strict=True)))
                _add_scores(scores, old, new)
    counted = {check.change for check in checks if not check.advisory}
    if not gaps and counted <= {"added", "removed"}:
        gaps.append("No check was judged on both sides. Are they runs of the same suite?")
    return Comparison(
        outcome="regressed" if "regressed" in counted else "inconclusive" if "unknown" in counted or gaps else "passed",
        checks=checks,
        baseline=_pass_rate(baseline),
        candidate=_pass_rate(candidate),
        worse=moves[-1],
        better=moves[1],
        p_value=sign_test(moves[-1], moves[1]),
        shifts=[_shift(scorer, pairs) for scorer, pairs in scores.items()],
        single_runs=any(len(side) == 1 for sides in suites for side in sides),
        gaps=gaps,
        warnings=[*dict.fromkeys(baseline.warnings + candidate.warnings), *_on_both_sides(baseline, candidate)],
        policy=candidate.policy,
    )


def _compared(
    before: list[tuple[Slot, Check | None]], after: list[tuple[Slot, Check | None]]
) -> Iterator[ComparedCheck]:
    """Nothing for a check that no run asked anything of."""
    old, new = ([(slot, check) for slot, check in side if check] for side in (before, after))
    if all(check.verdict in ("measured", "skipped") for _, check in old + new):
        return
    (run, case), shown = next((each for each in new if each[1].verdict != "pass"), (new or old)[-1])
    assert case is not None
    old_states, new_states = ([_state(*each) for each in side] for side in (before, after))
    old_texts, new_texts = ({expected_text(check) for _, check in side} for side in (old, new))
    yield ComparedCheck(
        suite=run.suite,
        utterance=case.utterance,
        scorer=shown.scorer,
        change=_change(set(old_states), set(new_states)),
        baseline=old_states,
        candidate=new_states,
        title=shown.title,
        number=case.number,
        reason=shown.reason if new else "The candidate has no result for it.",
        advisory=shown.advisory,
        expectation_change=(old[-1][1].expected, new[-1][1].expected)
        if old and new and old_texts != new_texts
        else None,
    )


def _state(slot: Slot, check: Check | None) -> State:
    """What a broken run or case lacks is unknown, not absent."""
    if check and check.verdict in ("pass", "fail", "error"):
        return check.verdict
    broken_case = slot.case and (slot.case.result.errored or not slot.case.checks)
    return "error" if broken_case or (not check and slot.run.unfinished) else "absent"


def _change(before: set[State], after: set[State]) -> Change:
    before, after = before - {"absent"}, after - {"absent"}
    if {"error"} in (before, after):
        return "unknown"
    if not before or not after:
        return "added" if after else "removed"
    if before >= {"pass", "fail"} or after >= {"pass", "fail"}:
        return "flaky"
    if "error" in before | after:
        return "unknown"
    return "unchanged" if before == after else "regressed" if "pass" in before else "fixed"


def _add_scores(scores: dict[str, list[tuple[float, float]]], old: list[Check | None], new: list[Check | None]) -> None:
    before, after = ([score for score in map(_measure, filter(None, side)) if score is not None] for side in (old, new))
    if before and after:
        scores[next(filter(None, old)).scorer].append((_mean(before), _mean(after)))


def _measure(check: Check) -> float | None:
    return check.score if check.scorer == LATENCY and check.verdict != "error" else on_five(check)


def _shift(scorer: str, pairs: list[tuple[float, float]]) -> Shift:
    return Shift(scorer, _mean([old for old, _ in pairs]), _mean([new for _, new in pairs]), len(pairs))


def _mean(values: list[float]) -> float:
    return sum(values) / len(values)


def _move(before: list[Slot], after: list[Slot]) -> int:
    """Whether a case passes less (-1) or more (1) often. Its checks rise and fall together, so they count once."""
    old, new = (
        [float(case.verdict == "pass") for _, case in side if case and case.verdict in ("pass", "fail")]
        for side in (before, after)
    )
    return (_mean(new) > _mean(old)) - (_mean(new) < _mean(old)) if old and new else 0


def _pass_rate(card: Scorecard) -> PassRate:
    counts = card.counts
    total = counts["pass"] + counts["fail"] + counts["error"]
    return PassRate(len(card.runs), counts["pass"], total, wilson_interval(counts["pass"], total) if total else None)


def _on_both_sides(baseline: Scorecard, candidate: Scorecard) -> list[str]:
    old = {run.run.run_id or run.run.source for run in baseline.runs}
    shared = {run.run.source for run in candidate.runs if (run.run.run_id or run.run.source) in old}
    return [f"The run in {source} is on both sides, which can hide a regression." for source in sorted(shared)]


def _gaps(side: str, card: Scorecard) -> Iterator[str]:
    for run in card.runs:
        if run.unfinished:
            yield f"The {side} run {run.run.source} did not finish. {' '.join(run.unfinished)}"
        elif run.counts.keys() == {"skipped"}:
            yield f"The {side} run {run.run.source} judged nothing."
        for case in run.cases:
            if case.verdict == "error" and not any(
                check.verdict == "error" and not check.advisory for check in case.checks
            ):
                yield f"Case {case.number} of the {side} run {run.run.source} could not be judged. {case.reason}"
