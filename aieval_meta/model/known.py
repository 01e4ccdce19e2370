"""Failures that a team has written down, and tolerates for now."""

from collections.abc import Iterable, Sequence
from datetime import date
from typing import NamedTuple

from aieval_meta.model.policy import name_for
from aieval_meta.model.results import NamedValues
from aieval_meta.support.words import listed, quoted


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

    @property
    def name(self) -> str:
        """How a warning about it begins."""
        asked = self.utterance or listed(value for _, value in self.prompt_inputs or ())
        return f"{self.place}: the known failure {quoted(asked)}"

    @property
    def expiry_warning(self) -> str:
        return f"{self.name} was tolerated until {self.until}, and counts again: {self.reason}"


def reason_for(scorer: str, entries: Iterable[KnownFailure]) -> str | None:
    """That of the first entry that covers the scorer."""
    return next((entry.reason for entry in entries if entry.covers(scorer)), None)


def reason_for_case(failed_scorers: Iterable[str], entries: Sequence[KnownFailure]) -> str | None:
    """None unless something failed, and the entries cover all of it."""
    reasons = []
    for scorer in failed_scorers:
        reason = reason_for(scorer, entries)
        if reason is None:
            return None
        reasons.append(reason)
    if not reasons:
        return None
    return "; ".join(dict.fromkeys(reasons))
