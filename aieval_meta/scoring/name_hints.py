"""Known reasons why a run reports another name than the expected one. They explain a failure, and never excuse it."""

import re

from aieval_meta.model.actions import same_name
from aieval_meta.support.words import squash

ID_DIFFERS = "The names differ only by what looks like an id."

_ESCALATION = "An escalation is reported as the topic {name}: expect {name} if the agent should hand over here."
_ROUTER = (
    "{name} looks like the agent's router, which an Agent Script agent sometimes reports as the topic though the "
    "right action ran. Check the actions."
)
# A record id of 15 or 18 characters after the name, or a planner's id before it.
_ID = re.compile(r"_[0-9][A-Za-z0-9]{14}(?:[A-Za-z0-9]{3})?$|^p_16j[A-Za-z0-9]{12,15}_")


def topic_hint(expected: str, actual: str) -> str | None:
    name = squash(_ID.sub("", actual))
    if name == "human":
        return _ESCALATION.format(name=actual)
    if differ_by_id(expected, actual):
        return ID_DIFFERS
    if name.endswith(("router", "topicselector", "agentselector")):
        return _ROUTER.format(name=actual)
    return None


def differ_by_id(one: str, other: str) -> bool:
    """Wider than `same_name`, which takes only the ids that are known to be a topic's or an action's."""
    return same_name(_ID.sub("", one), _ID.sub("", other))
