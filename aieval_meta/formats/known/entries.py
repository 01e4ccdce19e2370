"""The keys of one known failure, and what to say about a wrong one."""

from datetime import date, datetime
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from aieval_meta.model.known import KnownFailure
from aieval_meta.model.results import NamedValues
from aieval_meta.model.scorers import BY_NAME, scorer_name
from aieval_meta.support.words import nearest, suggest

Text = Annotated[str, Field(pattern=r"[^\s\x1c-\x1f]")]  # not blank, as str.strip sees it

_NEARLY_THE_SAME = 0.88  # one wrong letter in coherence
_TEXT = "text in quotes, and not blank"
_NAMED_VALUES = 'names with their text in quotes, such as { ShopCode = "007" }'
_WANTED = {
    "utterance": _TEXT,
    "reason": _TEXT,
    "suite": _TEXT,
    "scorers": 'a list, such as ["coherence"]. Leave it out for the whole case',
    "label": _TEXT,
    "until": "a date with the year first, such as 2027-01-31",
    "variables": _NAMED_VALUES,
    "history": 'a list of its messages, such as ["Hi", "How can I help?"]',
    "prompt-inputs": _NAMED_VALUES,
}


class EntryError(Exception):
    def __init__(self, message: str, key: str = "") -> None:
        super().__init__(message)
        self.key = key  # empty if it is about the whole entry


class _Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, alias_generator=lambda name: name.replace("_", "-"))

    reason: Text | None = None
    utterance: Text | None = None
    prompt_inputs: dict[str, str] | None = None
    suite: Text | None = None
    variables: dict[str, str] | None = None
    history: list[str] | None = None
    scorers: Annotated[list[str], Field(min_length=1)] | None = None
    label: Text | None = None
    until: date | None = None

    @field_validator("history", mode="before")
    @classmethod
    def _messages(cls, turns: object) -> object:
        """Take a turn also as a spec has it, with a role."""
        if not isinstance(turns, list):
            return turns
        return [turn.get("message") if isinstance(turn, dict) else turn for turn in turns]

    @field_validator("scorers", mode="before")
    @classmethod
    def _one_or_several(cls, names: object) -> object:
        return [names] if isinstance(names, str) else names

    @field_validator("until", mode="before")
    @classmethod
    def _day(cls, value: object) -> object:
        if isinstance(value, datetime):
            return value.date()
        if isinstance(value, str):
            return date.fromisoformat(value.strip())
        return value


def read_entry(table: dict[str, Any], place: str) -> KnownFailure:
    """Check one [[failure]] table and return it as the model has it. Raises EntryError for its first mistake."""
    try:
        entry = _Entry.model_validate(table)
    except ValidationError as error:
        raise _explained(error) from None
    if entry.utterance is None and not entry.prompt_inputs:
        raise EntryError("this entry has no utterance. For a prompt template, give its prompt-inputs.")
    if entry.reason is None:
        raise EntryError('this entry has no reason. Say why it is tolerated, such as reason = "Ticket 412".')
    return KnownFailure(
        reason=entry.reason,
        utterance=entry.utterance,
        suite=entry.suite,
        variables=_pairs(entry.variables),
        history=None if entry.history is None else tuple(entry.history),
        prompt_inputs=_pairs(entry.prompt_inputs),
        scorers=None if entry.scorers is None else tuple(map(_scorer, entry.scorers)),
        label=entry.label,
        until=entry.until,
        place=place,
    )


def _explained(error: ValidationError) -> EntryError:
    keys = [str(problem["loc"][0]) for problem in error.errors()]
    for key in keys:
        if key not in _WANTED:
            return EntryError(f"{key} is not known. {suggest(key, _WANTED)}", key)
    return EntryError(f"{keys[0]} must be {_WANTED[keys[0]]}.", keys[0])


def _pairs(values: dict[str, str] | None) -> NamedValues | None:
    return None if values is None else tuple(values.items())


def _scorer(name: str) -> str:
    scorer = scorer_name(name)
    meant = nearest(scorer, BY_NAME, _NEARLY_THE_SAME)
    if meant and meant not in scorer.casefold():  # coherence2 may be a team's own
        raise EntryError(f"the scorer {scorer} is not known. Did you mean {meant}?", "scorers")
    return scorer
