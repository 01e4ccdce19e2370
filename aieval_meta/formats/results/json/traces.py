"""One trace of `sf agent preview`. It holds every prompt and variable, so only what is judged or shown is kept."""

import re

from aieval_meta.formats.results.json.live import Adherence, LiveAction, LiveTurn
from aieval_meta.formats.results.values import Fields, as_text, value_at
from aieval_meta.support.words import shorten

_LEVEL = re.compile(r"(?s)\W*(\w*)[\s:.*-]*(.*)")


def turn_from_trace(trace: object, utterance: str, reply: str | None = None) -> LiveTurn:
    """Return the turn that a parsed trace records. `reply` is what the user was shown, where that is known."""
    turn = LiveTurn(utterance=utterance, reply=reply or None)
    steps = value_at(trace, "plan")
    if not isinstance(trace, dict) or not isinstance(steps, list) or not steps:
        return turn._replace(error="Its trace is missing or empty, so it is not known what the agent did.")
    if not all(isinstance(step, dict) for step in steps):
        return turn._replace(error="Its trace is damaged.")
    replies = [text for step in _of_type(steps, "PlannerResponseStep") if (text := _text(step.get("message")))]
    turn = turn._replace(reply=reply or "\n".join(replies) or None, topic=_topic(trace, steps))
    actions = []
    for step in _of_type(steps, "FunctionStep"):
        name = _text(value_at(step, "function", "name"))
        if name is None:
            return turn._replace(error="Its trace has an action without a name.")
        actions.append(
            LiveAction(name=name, input=step["function"].get("input"), output=step["function"].get("output"))
        )
    return turn._replace(actions=tuple(actions), adherence=_adherence(steps), error=_error(trace, steps, turn))


def _error(trace: Fields, steps: list[Fields], turn: LiveTurn) -> str | None:
    kind = as_text(trace.get("type", "PlanSuccessResponse"))
    if kind != "PlanSuccessResponse":
        return f"Its trace reports {shorten(kind)}, and no success."
    if not _of_type(steps, "PlannerResponseStep") and not turn.reply:
        return "Its trace ends before the agent replied."
    return None


def _of_type(steps: list[Fields], kind: str) -> list[Fields]:
    return [step for step in steps if step.get("type") == kind]


def _text(value: object) -> str | None:
    if isinstance(value, str) and value.strip():
        return value
    return None


def _topic(trace: Fields, steps: list[Fields]) -> str | None:
    """Return the last topic entered. The trace's own is often DefaultTopic, though routing worked."""
    for step in reversed(steps):
        if step.get("type") == "UpdateTopicStep" and (topic := _text(step.get("topic"))):
            return topic
        if step.get("type") == "NodeEntryStateStep" and (topic := _text(value_at(step, "data", "agent_name"))):
            return topic
    if trace.get("topic") == "DefaultTopic":
        return None
    return _text(trace.get("topic"))


def _adherence(steps: list[Fields]) -> Adherence | None:
    for step in reversed(_of_type(steps, "GuardrailsStep")):
        if (said := _text(step.get("instructionAdherence"))) and (parts := _LEVEL.fullmatch(said)):
            level = parts[1].upper()
            if level not in ("HIGH", "LOW", "UNCERTAIN"):
                return Adherence(level="UNKNOWN", reason=said)
            reason = parts[2].strip() or None
            return Adherence(level=level, reason=reason, generated_response=_text(step.get("generatedResponse")))
    return None
