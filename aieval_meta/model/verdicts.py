"""What this product makes of a run. The attributes that docs/library.md lists are public."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from aieval_meta.model.results import CaseResult, Row, Run
from aieval_meta.model.scorers import TOPIC, title_of

Verdict = Literal["pass", "fail", "error", "skipped", "measured"]
Gate = Literal["passed", "failed", "inconclusive"]
Scale = Literal["0-1", "0-5"]
ScaleOption = Literal["auto", "0-1", "0-5"]
ActionMatch = Literal["contains", "ordered", "exact"]


class Policy(NamedTuple):
    scale: ScaleOption = "auto"
    thresholds: Mapping[str, float] = {}  # on 0-5, and in milliseconds for latency
    min_pass_rate: float = 100
    action_match: ActionMatch = "contains"
    advisory: frozenset[str] = frozenset()
    rescore: bool = False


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


@dataclass(slots=True)
class Check:
    row: Row
    scorer: str
    expected: str | None
    actual: str | None
    platform_verdict: Literal["pass", "fail"] | None
    verdict: Verdict = "error"
    reason: str = ""
    score: float | None = None
    scale: str | None = None
    threshold: float | None = None  # on the scale of `score`
    vacuous: bool = False
    advisory: bool = False
    missing_actions: tuple[str, ...] = ()
    judge: str | None = None  # the team's model, where the score is its own
    reasoning: str | None = None
    location: Location | None = None

    @property
    def disagrees(self) -> bool:
        return self.verdict in ("pass", "fail") and self.platform_verdict not in (None, self.verdict)

    @property
    def title(self) -> str:
        """A comparison goes by its label too, since a case may have several."""
        label = self.row.metric_label
        labelled = self.scorer.endswith("_comparison") and label and label not in (self.row.name, self.scorer)
        return f"{title_of(self.scorer)} ({label})" if labelled else title_of(self.scorer)


@dataclass(slots=True)
class ScoredCase:
    result: CaseResult
    checks: list[Check]
    verdict: Verdict
    reason: str
    location: Location | None = None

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
    def topic(self) -> str | None:
        """The topic that the case is about: the expected one, or else the one that answered."""
        expected = next((check.expected for check in self.checks if check.scorer == TOPIC), None)
        return expected or self.result.topic


@dataclass(slots=True)
class ScoredRun:
    run: Run
    suite: str
    cases: list[ScoredCase]
    scales: dict[str, ScaleChoice]

    @property
    def unfinished(self) -> list[str]:
        return self.run.unfinished

    @property
    def counts(self) -> Counter[Verdict]:
        return Counter(case.verdict for case in self.cases)


@dataclass(slots=True)
class Scorecard:
    gate: Gate
    reason: str
    runs: list[ScoredRun]
    policy: Policy
    warnings: list[str] = field(default_factory=list)

    @property
    def counts(self) -> Counter[Verdict]:
        return Counter(case.verdict for case in self.cases())

    @property
    def pass_rate(self) -> float | None:
        """In percent, of the cases that passed, failed or errored."""
        counts = self.counts
        counted = counts["pass"] + counts["fail"] + counts["error"]
        return 100 * counts["pass"] / counted if counted else None

    def cases(self) -> Iterator[ScoredCase]:
        return (case for run in self.runs for case in run.cases)
