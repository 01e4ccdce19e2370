"""Compares baseline runs with candidate runs, check by check."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from aieval_meta.model.actions import action_names
from aieval_meta.model.scorers import ACTIONS, LATENCY
from aieval_meta.model.verdicts import Check, Policy, Scorecard, ScoredCase, ScoredRun
from aieval_meta.scoring.joining import context_of, spaced
from aieval_meta.scoring.statistics import sign_test, wilson_interval
from aieval_meta.scoring.summary import on_five

Change = Literal["regressed", "unknown", "flaky", "fixed", "added", "removed", "unchanged"]
State = Literal["pass", "fail", "error", "absent"]
Cases = dict[Hashable, ScoredCase]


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


class _Side(NamedTuple):
    runs: list[tuple[ScoredRun, Cases]]

    def cases(self, key: Hashable) -> list[ScoredCase]:
        return [cases[key] for _, cases in self.runs if key in cases]

    def states(self, case_key: Hashable, check_key: Hashable) -> Iterator[tuple[State, Check | None]]:
        """What a broken run or case lacks is unknown, not absent."""
        for run, cases in self.runs:
            case = cases.get(case_key)
            check = _keyed_checks(case).get(check_key) if case else None
            if check and check.verdict in ("pass", "fail", "error"):
                yield check.verdict, check
            else:
                broken = case.result.errored or not case.checks if case else False
                yield "error" if broken or (not check and run.unfinished) else "absent", check


def compare_runs(baseline: Scorecard, candidate: Scorecard) -> Comparison:
    cards = baseline, candidate
    several = any(len({run.run.subject_name for run in card.runs} - {None}) > 1 for card in cards)
    suites = dict.fromkeys(run.run.subject_name if several else None for card in cards for run in card.runs)
    checks: list[ComparedCheck] = []
    moves: Counter[int] = Counter()
    scores: defaultdict[str, list[tuple[float, float]]] = defaultdict(list)
    single_runs = False
    for suite in suites:
        # A run that timed out has no name, and may have been of any suite.
        runs = [
            [
                run
                for run in card.runs
                if not several or run.run.subject_name == suite or not (run.run.subject_name or run.cases)
            ]
            for card in cards
        ]
        single_runs |= any(len(side) == 1 for side in runs)
        before, after = _sides(runs)
        for key, case in {
            key: case for side in (before, after) for _, cases in side.runs for key, case in cases.items()
        }.items():
            checks += _compare_case(key, case, before, after, (runs[1] or runs[0])[-1].suite, scores)
            moves[_move(before.cases(key), after.cases(key))] += 1
    gaps = [gap for name, card in zip(("baseline", "candidate"), cards, strict=True) for gap in _gaps(name, card)]
    counted = {check.change for check in checks if not check.advisory}
    gaps += [] if counted or gaps else ["No check was judged on either side."]
    warnings = list(dict.fromkeys(baseline.warnings + candidate.warnings))
    if counted and counted <= {"added", "removed"}:
        warnings.append("The two sides have no check in common. Are they runs of the same suite?")
    shifts = [
        Shift(scorer, _mean([old for old, _ in pairs]), _mean([new for _, new in pairs]), len(pairs))
        for scorer, pairs in scores.items()
    ]
    return Comparison(
        "regressed" if "regressed" in counted else "inconclusive" if "unknown" in counted or gaps else "passed",
        checks,
        _pass_rate(baseline),
        _pass_rate(candidate),
        moves[-1],
        moves[1],
        sign_test(moves[-1], moves[1]),
        shifts,
        single_runs,
        gaps,
        warnings,
        candidate.policy,
    )


def _sides(runs: list[list[ScoredRun]]) -> list[_Side]:
    """Cases are keyed by the inputs that every run has, so that renumbering does no harm."""
    contexts = {id(case): context_of(case.result) for side in runs for run in side for case in run.cases}
    shared = [part for part in (0, 1) if all(context[part] is not None for context in contexts.values())]

    def keyed(run: ScoredRun) -> Cases:
        alike: defaultdict[Hashable, list[ScoredCase]] = defaultdict(list)
        for case in run.cases:
            alike[spaced(case.utterance) or case.number, *(contexts[id(case)][part] for part in shared)].append(case)
        # Cases with the same inputs are told apart by what they expect, and only then by their order.
        return {
            (inputs, place): case
            for inputs, group in alike.items()
            for place, case in enumerate(sorted(group, key=_expectations) if len(group) > 1 else group)
        }

    return [_Side([(run, keyed(run)) for run in side]) for side in runs]


def _expectations(case: ScoredCase) -> list[tuple[str, str]]:
    return sorted((check.scorer, _expected(check)) for check in case.checks)


def _expected(check: Check) -> str:
    return " ".join(action_names(check.expected) or ()) if check.scorer == ACTIONS else spaced(check.expected)


def _keyed_checks(case: ScoredCase) -> dict[Hashable, Check]:
    """Rows come in any order, so several of one scorer go by their labels and expected values."""
    keyed: dict[Hashable, Check] = {}
    scorers = [check.scorer for check in case.checks]
    repeated = len(set(scorers)) < len(scorers)
    for check in sorted(case.checks, key=_expected) if repeated else case.checks:
        title = check.title
        keyed[title, sum(each.title == title for each in keyed.values()) if repeated else 0] = check
    return keyed


def _compare_case(
    key: Hashable,
    case: ScoredCase,
    before: _Side,
    after: _Side,
    suite: str,
    scores: dict[str, list[tuple[float, float]]],
) -> Iterator[ComparedCheck]:
    for check_key in dict.fromkeys(
        each for side in (before, after) for one in side.cases(key) for each in _keyed_checks(one)
    ):
        old, new = list(before.states(key, check_key)), list(after.states(key, check_key))
        old_checks, new_checks = ([check for _, check in side if check] for side in (old, new))
        shown = next((check for check in new_checks if check.verdict != "pass"), (new_checks or old_checks)[-1])
        old_scores, new_scores = (
            [score for score in map(_measure, side) if score is not None] for side in (old_checks, new_checks)
        )
        if old_scores and new_scores:
            scores[shown.scorer].append((_mean(old_scores), _mean(new_scores)))
        if all(check.verdict in ("measured", "skipped") for check in old_checks + new_checks):
            continue
        edited = old_checks and new_checks and set(map(_expected, old_checks)) != set(map(_expected, new_checks))
        old_states, new_states = [state for state, _ in old], [state for state, _ in new]
        reason = shown.reason if new_checks else "The candidate has no result for it."
        yield ComparedCheck(
            suite,
            case.utterance,
            shown.scorer,
            _change(set(old_states), set(new_states)),
            old_states,
            new_states,
            shown.title,
            case.number,
            reason,
            shown.advisory,
            (old_checks[-1].expected, new_checks[-1].expected) if edited else None,
        )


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


def _measure(check: Check) -> float | None:
    return check.score if check.scorer == LATENCY and check.verdict != "error" else on_five(check)


def _mean(values: list[float]) -> float:
    return sum(values) / len(values)


def _move(before: list[ScoredCase], after: list[ScoredCase]) -> int:
    """Whether a case passes less (-1) or more (1) often. Its checks rise and fall together, so they count once."""
    old, new = (
        [float(case.verdict == "pass") for case in side if case.verdict in ("pass", "fail")] for side in (before, after)
    )
    return (_mean(new) > _mean(old)) - (_mean(new) < _mean(old)) if old and new else 0


def _pass_rate(card: Scorecard) -> PassRate:
    counts = card.counts
    total = counts["pass"] + counts["fail"] + counts["error"]
    return PassRate(len(card.runs), counts["pass"], total, wilson_interval(counts["pass"], total) if total else None)


def _gaps(side: str, card: Scorecard) -> Iterator[str]:
    for run in card.runs:
        if run.unfinished:
            yield f"The {side} run {run.run.source} did not finish. {' '.join(run.unfinished)}"
        for case in run.cases:
            if case.verdict == "error" and not any(
                check.verdict == "error" and not check.advisory for check in case.checks
            ):
                yield f"Case {case.number} of the {side} run {run.run.source} could not be judged. {case.reason}"
