"""What `run` still imports, until it takes `Scoring` from jobs/score.py."""

from typing import Any

from aieval_meta.jobs import score


class Scoring(score.Scoring):
    @property
    def options(self) -> "Scoring":
        return self


def ScoringOptions(outputs: tuple[str, ...], **choices: Any) -> Any:
    return {"outputs": outputs, **choices}
