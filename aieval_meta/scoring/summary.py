"""One line of figures for each scorer."""

import math
from collections import Counter
from dataclasses import dataclass, field

from aieval_meta.model.scorers import LATENCY, place_in_catalogue, title_of
from aieval_meta.model.verdicts import Check, Scorecard


@dataclass(slots=True)
class ScorerSummary:
    """The checks of one scorer on one scale, by one judge."""

    scorer: str
    scale: str | None = None
    threshold: float | None = None
    judge: str | None = None
    advisory: bool = False
    counts: Counter[str] = field(default_factory=Counter)  # by verdict, with vacuous passes apart
    disagreements: int = 0
    scores: list[float] = field(default_factory=list)  # in rising order

    @property
    def title(self) -> str:
        return title_of(self.scorer)

    @property
    def judged(self) -> int:
        return self.counts["pass"] + self.counts["fail"]

    @property
    def is_latency(self) -> bool:
        return self.scorer == LATENCY


def summarise(card: Scorecard) -> list[ScorerSummary]:
    groups: dict[tuple[str, str | None, str | None], list[Check]] = {}
    for case in card.cases():
        for check in case.checks:
            groups.setdefault((check.scorer, check.scale, check.judge), []).append(check)
    # Checks that never reached a scale, such as errored ones, go with the scorer's others.
    for scorer, scale, judge in list(groups):
        home = next((key for key in groups if key[0] == scorer and key[1] is not None), None)
        if scale is None and home:
            groups[home] += groups.pop((scorer, scale, judge))
    summaries = [_summary(*key, checks) for key, checks in groups.items()]
    return sorted(summaries, key=lambda each: (place_in_catalogue(each.scorer), each.scorer))


def _summary(scorer: str, scale: str | None, judge: str | None, checks: list[Check]) -> ScorerSummary:
    return ScorerSummary(
        scorer,
        scale,
        next((check.threshold for check in checks if check.threshold is not None), None),
        judge,
        checks[0].advisory,
        Counter(["vacuous" if check.vacuous else check.verdict for check in checks]),
        sum([check.disagrees for check in checks]),
        sorted(
            [check.score for check in checks if check.score is not None and check.verdict not in ("error", "skipped")]
        ),
    )


def median(ordered: list[float]) -> float:
    return (ordered[(len(ordered) - 1) // 2] + ordered[len(ordered) // 2]) / 2


def percentile_95(ordered: list[float]) -> float:
    """By nearest rank, so it is a time that was measured."""
    return ordered[math.ceil(0.95 * len(ordered)) - 1]
