"""What `run` still imports, until it takes `Scoring` from jobs/score.py."""

from typing import Any

from aieval_meta.jobs import score


class Scoring(score.Scoring):
    def __init__(self, arguments: score.ScoreArguments) -> None:
        super().__init__(arguments)
        self.options = self
        self.team = self.workspace.settings
        self.encoding = self.workspace.encoding
        self.column_map = self.workspace.column_map


def ScoringOptions(outputs: tuple[str, ...], **choices: Any) -> Any:
    return {"outputs": outputs, **choices}
