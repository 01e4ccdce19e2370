"""Reads the names out of an Agent Script (`.agent`) file. Indentation alone gives its structure."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from aieval_meta.model.agent import Action, Topic

_TOPIC = re.compile(r"(subagent|topic|start_agent|connected_subagent)\s+(\w+)")
_ENTRY = re.compile(r"(\w+(?:[ \t]+\w+)?)[ \t]*:(.*)")


class Script(NamedTuple):
    name: str | None
    topics: list[Topic]
    variables: set[str]


def read_script(text: str) -> Script:
    name = None
    topics: dict[str, Topic] = {}
    variables = set()
    offers: list[tuple[Topic, str, str]] = []
    for (block, *keys), value in _entries(text):
        if block == "config" and keys in (["developer_name"], ["agent_name"]):
            word = re.match(r"""["']?(\w+)""", value)
            if word and (name is None or keys == ["developer_name"]):
                name = word[1]
        elif block == "variables" and len(keys) == 1:
            variables.add(keys[0])
        elif heading := _TOPIC.fullmatch(block):
            kind, topic_name = heading.groups()
            new = Topic(topic_name, actions_known=kind != "connected_subagent", runs_first=kind == "start_agent")
            topic = topics.setdefault(topic_name, new)
            if len(keys) == 2 and keys[0] == "actions":
                topic.actions.append(Action(keys[1]))
            elif len(keys) == 3 and keys[:2] == ["reasoning", "actions"]:
                offers.append((topic, keys[2], value))
    _add_offers(list(topics.values()), offers)
    return Script(name, list(topics.values()), variables)


def _add_offers(topics: list[Topic], offers: list[tuple[Topic, str, str]]) -> None:
    """What a topic's reasoning offers the model is an alias of an action, or a step such as a transition."""
    defined = {(topic.name, action.name): action for topic in topics for action in topic.actions}
    for topic, alias, target in offers:
        called = re.match(r"@actions\.(\w+)", target)
        if not called:
            topic.actions.append(Action(alias, is_step=True))
            continue
        if (topic.name, called[1]) not in defined:
            defined[topic.name, called[1]] = Action(called[1])
            topic.actions.append(defined[topic.name, called[1]])
        defined[topic.name, called[1]].aliases.add(alias)


def _entries(text: str) -> Iterator[tuple[list[str], str]]:
    """Each `key: value` line, with the keys that it stands under."""
    parents: list[tuple[int, str]] = []
    for line in re.split(r"\r\n|\r|\n", text.expandtabs(4)):
        content = line.lstrip()
        if not content or content.startswith("#"):
            continue
        indent = len(line) - len(content)
        while parents and parents[-1][0] >= indent:
            parents.pop()
        entry = _ENTRY.match(content)
        if entry is None:
            # Prose is kept as a nameless parent, so that what is indented under it matches nothing.
            parents.append((indent, ""))
            continue
        parents.append((indent, entry[1]))
        if parents[0][0] == 0 and len(parents) <= 4:
            yield [key for _, key in parents], entry[2].strip()
