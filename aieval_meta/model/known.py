"""Failures that a team has written down, and tolerates for now."""

from datetime import date
from typing import NamedTuple

from aieval_meta.model.policy import name_for
from aieval_meta.model.results import NamedValues


class KnownFailure(NamedTuple):
    """None for what the entry does not say."""

    reason: str
    utterance: str | None = None
    suite: str | None = None
    variables: NamedValues | None = None
    history: tuple[str, ...] | None = None  # the messages
    prompt_inputs: NamedValues | None = None
    scorers: tuple[str, ...] | None = None
    until: date | None = None
    place: str = ""  # its file and line

    def covers(self, scorer: str) -> bool:
        return self.scorers is None or name_for(scorer, self.scorers) is not None

    def has_expired(self, today: date) -> bool:
        return self.until is not None and today > self.until
