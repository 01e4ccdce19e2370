"""What this product makes of a run. The attributes that docs/library.md lists are public."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

from aieval_meta.model.definition import Case
from aieval_meta.model.policy import Policy, Scale
from aieval_meta.model.results import CaseResult, PlatformVerdict, Row, Run
from aieval_meta.model.saved import ScoredUnder
from aieval_meta.model.scorers import TOPIC, title_of

Verdict = Literal["pass", "fail", "error", "skipped", "measured"]
Gate = Literal["passed", "failed", "inconclusive"]


class ScaleChoice(NamedTuple):
    scale: Scale | None  # None when the evidence does not settle it
    why: str
    inferred: bool = True


class Location(NamedTuple):
    path: str
    line: int
    cell: str | None = None

    def __str__(self) -> str:
        return f"{self.path}:{self.cell or self.line}"


class Check(NamedTuple):
    row: Row
    scorer: str
    expected: str | None
    actual: str | None
    platform_verdict: PlatformVerdict | None
    advisory: bool
    reasoning: str | None
    verdict: Verdict
    reason: str
    score: float | None = None
    scale: str | None = None
    threshold: float | None = None  # on the scale of `score`
    vacuous: bool = False  # it passed, but checks nothing
    missing_actions: tuple[str, ...] = ()
    judge: str | None = None  # the team's model, where the score is its own
    location: Location | None = None
    recorded: bool = True  # False if only the definition has it; `row` then stands in for the result

    @property
    def disagrees(self) -> bool:
        return self.verdict in ("pass", "fail") and self.platform_verdict not in (None, self.verdict)

    @property
    def title(self) -> str:
        """A comparison goes by its label too, since a case may have several."""
        label = self.row.metric_label
        if self.scorer.endswith("_comparison") and label and label not in (self.row.name, self.scorer):
            return f"{title_of(self.scorer)} ({label})"
        return title_of(self.scorer)

    @property
    def score_on_five(self) -> float | None:
        """A judged score on 0-5, so that runs of both periods can be averaged."""
        if self.score is None or self.verdict not in ("pass", "fail"):
            return None
        if self.scale == "0-1":
            return self.score * 5
        if self.scale == "0-5":
            return self.score
        return None


class ScoredCase(NamedTuple):
    result: CaseResult
    checks: list[Check]
    verdict: Verdict
    reason: str
    location: Location | None = None
    declared: Case | None = None  # in the definition, where it is certain which case that is
    recorded: bool = True  # False if only the definition has it; `result` then stands in for the result

    @property
    def number(self) -> int:
        return self.result.test_number

    @property
    def utterance(self) -> str | None:
        return self.result.inputs.utterance

    @property
    def faults(self) -> list[Check]:
        """The checks that failed or errored, advisory ones included."""
        return [check for check in self.checks if check.verdict in ("fail", "error")]

    @property
    def lacks_declared_results(self) -> bool:
        return not self.recorded or any(not check.recorded for check in self.faults)

    @property
    def recorded_checks(self) -> list[Check]:
        return [check for check in self.checks if check.recorded]

    @property
    def topic(self) -> str | None:
        """The topic that the case is about: the expected one, or else the one that answered."""
        for check in self.checks:
            if check.scorer == TOPIC and check.expected:
                return check.expected
        return self.result.topic


class ScoredRun(NamedTuple):
    run: Run
    suite: str
    cases: list[ScoredCase]
    scales: dict[str, ScaleChoice]
    definition_used: bool = False
    scored_under: ScoredUnder | None = None  # what a saved copy will say of this scoring

    @property
    def unfinished(self) -> list[str]:
        reasons = self.run.unfinished
        saved = self.run.saved
        # Saving must not turn a run green by leaving out what it lacked.
        if saved and saved.cases_with_missing_results and saved.gate != "passed" and not self.definition_used:
            reasons.append("It lacked declared results when it was saved. Score it with --definition.")
        return reasons

    @property
    def counts(self) -> Counter[Verdict]:
        return Counter([case.verdict for case in self.cases])

    @property
    def recorded_cases(self) -> list[ScoredCase]:
        return [case for case in self.cases if case.recorded]


def counted_cases(counts: Counter[Verdict]) -> int:
    """The cases that a pass rate is taken over."""
    return counts["pass"] + counts["fail"] + counts["error"]


class Scorecard(NamedTuple):
    gate: Gate
    reason: str
    runs: list[ScoredRun]
    policy: Policy
    warnings: list[str]

    @property
    def counts(self) -> Counter[Verdict]:
        return Counter([case.verdict for case in self.cases()])

    @property
    def pass_rate(self) -> float | None:
        """In percent, of the cases that passed, failed or errored."""
        counts = self.counts
        if not counted_cases(counts):
            return None
        return 100 * counts["pass"] / counted_cases(counts)

    def cases(self) -> Iterator[ScoredCase]:
        for run in self.runs:
            yield from run.cases
