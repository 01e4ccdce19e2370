"""What a team asks of a run: its thresholds, and what the gate tolerates."""

import re
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from aieval_meta.support.words import plain_number, squash

Scale = Literal["0-1", "0-5"]
ScaleOption = Literal["auto", "0-1", "0-5"]
ActionMatch = Literal["contains", "ordered", "exact"]
PassIf = Literal["all", "most", "any"]


class Selector(NamedTuple):
    """Picks the cases that must pass."""

    kind: str  # suite, topic or utterance
    value: str
    from_settings: bool = False

    def __str__(self) -> str:
        return f"{self.kind}={self.value}"


class ScoreRange(NamedTuple):
    lowest: float
    highest: float

    def __str__(self) -> str:
        return f"{plain_number(self.lowest)}-{plain_number(self.highest)}"

    def holds(self, score: float) -> bool:
        return self.lowest <= score <= self.highest


ZERO_TO_ONE = ScoreRange(0, 1)
ZERO_TO_FIVE = ScoreRange(0, 5)


def parse_range(text: str) -> ScoreRange | None:
    number = r"\s*([0-9]{1,9}(?:\.[0-9]{1,4})?)\s*"
    found = re.fullmatch(f"{number}(?:-|–|to){number}", text)
    if not found or float(found[1]) >= float(found[2]):
        return None
    return ScoreRange(float(found[1]), float(found[2]))


class Policy(NamedTuple):
    scale: ScaleOption = "auto"
    thresholds: Mapping[str, float] = {}  # on 0-5, on a custom scorer's own scale, or in milliseconds for latency
    min_pass_rate: float = 100
    action_match: ActionMatch = "contains"
    advisory: frozenset[str] = frozenset()
    rescore: bool = False
    known: str | None = None  # the path of the known failures
    must_pass: tuple[Selector, ...] = ()
    pass_if: PassIf | None = None  # without it, the cases of every run count one by one
    custom_scorers: Mapping[str, ScoreRange | None] = {}  # those of the settings, with their scale where it is known
    prompt_thresholds: Mapping[str, float] = {}  # of those with a prompt, for the platform's rows of that name


def name_for(scorer: str, names: Iterable[str]) -> str | None:
    """The one of a team's `names` that means this scorer. Results may show brand_voice as Brand Voice Evaluation."""
    names = list(names)
    if scorer in names:
        return scorer
    for name in names:
        if _bare(name) == _bare(scorer):
            return name
    return None


def _bare(name: str) -> str:
    return squash(name.removeprefix("evaluator.")).removesuffix("evaluation") or name
