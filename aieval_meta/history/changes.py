"""What became of one check between the baseline runs and the candidate runs."""

from typing import Literal, NamedTuple

from aieval_meta.matching.keys import expected_text
from aieval_meta.model.verdicts import Check, ScoredCase, ScoredRun

Change = Literal["regressed", "unknown", "flaky", "fixed", "added", "removed", "unchanged"]
State = Literal["pass", "fail", "error", "absent"]

_UNDECIDED = (
    "Several cases or checks look the same in these runs, and their verdicts differ, so it cannot be told which is "
    "which. Give each its own utterance or label."
)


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
    known: str | None  # the team's reason, where all its failures are known ones
    undecided: bool  # it cannot be told from another check
    before: list["Attempt"]  # one for each run, with the case and its reply
    after: list["Attempt"]
    p_value: float | None = None  # of its drop, where both sides judged it
    case_place: int = 0  # among the compared cases of all suites, whose numbers and utterances can repeat

    @property
    def counts(self) -> bool:
        """Whether its failures can fail the comparison."""
        return not self.advisory and self.known is None

    @property
    def fails_strict(self) -> bool:
        if self.change == "removed":
            return not self.advisory
        return self.change == "added" and self.counts and "fail" in self.candidate


class Attempt(NamedTuple):
    """A check in one run. The run may lack the check, or its whole case."""

    run: ScoredRun
    case: ScoredCase | None
    check: Check | None
    run_place: int = 0  # among all runs that were given

    @property
    def state(self) -> State:
        """What a broken run or case lacks is unknown, not absent."""
        if self.check and self.check.verdict in ("pass", "fail", "error"):
            return self.check.verdict
        if self.case and (self.case.result.errored or not self.case.checks):
            return "error"
        if not self.check and self.run.unfinished:
            return "error"
        return "absent"


def compare_check(before: list[Attempt], after: list[Attempt], undecided: frozenset[str]) -> ComparedCheck | None:
    """None for a check that no run asked anything of."""
    old = [attempt.check for attempt in before if attempt.check]
    new = [attempt.check for attempt in after if attempt.check]
    if all(check.verdict in ("measured", "skipped") for check in old + new):
        return None
    run, case, check, _ = _to_show(before, after)
    assert case is not None and check is not None
    baseline = [attempt.state for attempt in before]
    candidate = [attempt.state for attempt in after]
    change, reason = _change(set(baseline), set(candidate)), check.reason
    if check.scorer in undecided:
        change, reason = "unknown", _UNDECIDED
    elif not new:
        reason = "The candidate has no result for it."
    elif change == "unknown" and check.verdict != "error":
        reason = f"A run could not judge it. In another: {reason}"
    return ComparedCheck(
        suite=run.suite,
        utterance=case.utterance,
        scorer=check.scorer,
        change=change,
        baseline=baseline,
        candidate=candidate,
        title=check.title,
        number=case.number,
        reason=reason,
        advisory=check.advisory,
        expectation_change=_expectation_change(old, new),
        known=_known(old + new),
        undecided=check.scorer in undecided,
        before=before,
        after=after,
    )


def _known(checks: list[Check]) -> str | None:
    reasons = [check.known for check in checks if check.verdict == "fail"]
    if not reasons or None in reasons:
        return None
    return reasons[-1]


def _to_show(before: list[Attempt], after: list[Attempt]) -> Attempt:
    """The candidate's first attempt that did not pass, or else the last one that has the check."""
    for attempt in after:
        if attempt.check and attempt.check.verdict != "pass":
            return attempt
    return [attempt for attempt in before + after if attempt.check][-1]


def _change(before: set[State], after: set[State]) -> Change:
    before, after = before - {"absent"}, after - {"absent"}
    if before == {"error"} or after == {"error"}:
        return "unknown"
    if not after:
        return "removed"
    if not before:
        return "added"
    if before >= {"pass", "fail"} or after >= {"pass", "fail"}:
        return "flaky"
    if "error" in before or "error" in after:
        return "unknown"
    if before == after:
        return "unchanged"
    if before == {"pass"}:
        return "regressed"
    return "fixed"


def _expectation_change(old: list[Check], new: list[Check]) -> tuple[str | None, str | None] | None:
    if not old or not new or len({check.expected for check in old + new}) == 1:
        return None
    if _expected_texts(old) == _expected_texts(new):
        return None
    return old[-1].expected, new[-1].expected


def _expected_texts(checks: list[Check]) -> set[str]:
    return {expected_text(check.scorer, check.expected) for check in checks}
