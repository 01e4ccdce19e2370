"""Lays out a draft: a row for each untested topic and action, with the utterance left for a person."""

from collections.abc import Sequence

from aieval_meta.formats.definitions import table_columns as columns
from aieval_meta.formats.definitions.table_columns import Column
from aieval_meta.model.actions import format_actions
from aieval_meta.model.agent import Action, Agent, Topic
from aieval_meta.model.scorers import ACTIONS, RESPONSE, TOPIC

_TOPIC = Column("value", TOPIC)
_COLUMNS = [
    columns.UTTERANCE,
    _TOPIC,
    Column("value", ACTIONS),
    columns.DRAFT,
    Column("value", RESPONSE),
    columns.SUBJECT_NAME,
]
TOPIC_COLUMN = _COLUMNS.index(_TOPIC)
_LONGEST_DESCRIPTION = 30_000 // 2  # a cell holds 32,767 units, and a character may take two


def draft_rows(agent: Agent, topics: Sequence[str], actions: Sequence[str]) -> list[list[str]]:
    """The header, then a row for each of the named topics and actions."""
    rows = [[column.header for column in _COLUMNS]]
    topic_by_name = {topic.name: topic for topic in agent.topics}
    for name in topics:
        rows.append(["", _TOPIC.to_cell(name), "", _about("Topic", [topic_by_name[name]]), "", agent.name])
    for name in actions:
        declared = [action for action in agent.actions_to_test() if action.name == name]
        rows.append(["", _topic_of(agent, name), format_actions([name]), _about("Action", declared), "", agent.name])
    return rows


def _topic_of(agent: Agent, action: str) -> str:
    """Blank for an action that several topics can run, since the utterance decides which one does."""
    owners = [topic for topic in agent.topics if any(each.name == action for each in topic.actions)]
    is_shared = any(each.name == action for each in agent.shared_actions)
    if is_shared or len(owners) != 1 or owners[0] not in agent.topics_to_test():
        return ""
    return _TOPIC.to_cell(owners[0].name)


def _about(kind: str, declared: Sequence[Topic | Action]) -> str:
    """Never blank, because this cell marks the row as a draft's."""
    title = f"{kind} {declared[0].label or declared[0].name}"
    for each in declared:
        if description := (each.description or "").strip():
            if len(description) > _LONGEST_DESCRIPTION:
                description = f"{description[:_LONGEST_DESCRIPTION]}..."
            return f"{title}: {description}"
    return title
