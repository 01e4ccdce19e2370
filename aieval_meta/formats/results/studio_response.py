"""What a Studio case's subjectResponse may say besides the reply. A saved run keeps the response, and so these."""

from collections.abc import Iterable, Iterator
from typing import Any

from aieval_meta.formats.results.json_values import value_at
from aieval_meta.model.results import CaseResult


def duration_of(response: Any) -> object:
    """In milliseconds, as it was recorded."""
    for part in (response, value_at(response, "value")):
        duration = value_at(part, "agentResponse", "metrics", "durationMs")
        if duration not in (None, ""):
            return duration
    return None


def agents_of(cases: Iterable[CaseResult]) -> tuple[str, ...]:
    names: list[str] = []
    for case in cases:
        if case.other_fields and "subjectResponse" in case.other_fields:
            names += _agent_names(case.other_fields["subjectResponse"])
    return tuple(dict.fromkeys(names))


def _agent_names(response: Any) -> Iterator[str]:
    for part in (response, value_at(response, "value"), value_at(response, "agentResponse")):
        actors = value_at(part, "actors")
        if not isinstance(actors, list):
            continue
        for actor in actors:
            name = value_at(actor, "agentApiName")
            if isinstance(name, str) and name.strip():
                yield name
