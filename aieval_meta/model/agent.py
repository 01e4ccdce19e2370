"""An agent as its source declares it: what a test may name."""

from dataclasses import dataclass, field

from aieval_meta.model.actions import same_name, without_id_suffix

BUILT_IN_TOPICS = frozenset(
    {
        "Inappropriate_Content",
        "Prompt_Injection",
        "Reverse_Engineering",
        "Off_Topic",
        "Escalation",
        "MigrationDefaultTopic",
        "Small_Talk",
        "topic_selector",
        "human",
        "__human__",
    }
)
BUILT_IN_VARIABLES = frozenset(
    {
        "EndUserId",
        "RoutableId",
        "ContactId",
        "EndUserLanguage",
        "VoiceCallId",
        "currentRecordId",
        "currentObjectApiName",
        "currentPageType",
        "currentAppName",
    }
)


@dataclass(slots=True)
class Action:
    name: str
    aliases: set[str] = field(default_factory=set)
    is_step: bool = False  # a transition or another @utils call: valid in a test, but nothing to cover

    def has_name(self, name: str) -> bool:
        return _has_name(name, self.name, self.aliases)


@dataclass(slots=True)
class Topic:
    name: str
    aliases: set[str] = field(default_factory=set)
    actions: list[Action] = field(default_factory=list)
    actions_known: bool = True  # a standard topic is linked but not defined in source
    runs_first: bool = False  # Agent Script's start_agent, whose actions can precede any topic's

    def has_name(self, name: str) -> bool:
        return _has_name(name, self.name, self.aliases)


@dataclass(slots=True)
class Agent:
    name: str
    versions: list[str] = field(default_factory=list)  # those that the project holds, oldest first
    topics: list[Topic] = field(default_factory=list)
    shared_actions: list[Action] = field(default_factory=list)
    variables: set[str] = field(default_factory=set)
    topics_known: bool = False
    variables_known: bool = False
    faults: list[str] = field(default_factory=list)
    # A large suite asks for the same few names again and again.
    _topic_by_name: dict[str, Topic | None] = field(default_factory=dict)
    _action_by_name: dict[str, Action | None] = field(default_factory=dict)

    def topic(self, name: str) -> Topic | None:
        if name not in self._topic_by_name:
            self._topic_by_name[name] = next((topic for topic in self.topics if topic.has_name(name)), None)
        return self._topic_by_name[name]

    def action(self, name: str) -> Action | None:
        if name not in self._action_by_name:
            matches = [action for action in self.all_actions() if action.has_name(name)]
            self._action_by_name[name] = min(matches, key=lambda each: (each.is_step, each.name != name), default=None)
        return self._action_by_name[name]

    def all_actions(self) -> list[Action]:
        actions = list(self.shared_actions)
        for topic in self.topics:
            actions += topic.actions
        return actions

    def add_topic(self, topic: Topic) -> None:
        """A script and the planner published from it declare the same topics."""
        if known := self.topic(topic.name):
            known.actions += topic.actions
            known.aliases |= topic.aliases
            known.actions_known &= topic.actions_known
            known.runs_first |= topic.runs_first
        else:
            self.topics.append(topic)
        self._topic_by_name.clear()


def _has_name(name: str, own_name: str, aliases: set[str]) -> bool:
    name = without_id_suffix(name)
    return same_name(name, own_name) or any(same_name(name, alias) for alias in aliases)
