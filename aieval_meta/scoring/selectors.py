"""What a must-pass selector matches, in a run or in the project."""

from collections.abc import Iterable
from typing import NamedTuple

from aieval_meta.formats.definitions.declared import DeclaredSuite
from aieval_meta.matching.keys import loose_text
from aieval_meta.model.actions import same_name
from aieval_meta.model.definition import to_api_name
from aieval_meta.model.policy import Selector
from aieval_meta.model.scorers import TOPIC
from aieval_meta.support.errors import AievalError
from aieval_meta.support.words import nearest, quoted


class ProjectCase(NamedTuple):
    suite: str  # its API name in the org
    utterance: str
    topics: list[str]

    def values(self, selector: Selector) -> list[str]:
        if selector.kind == "suite":
            return [self.suite]
        if selector.kind == "utterance":
            return [self.utterance]
        return self.topics


class ProjectCases(NamedTuple):
    cases: list[ProjectCase]
    doubt: str | None = None  # why these may not be all

    def selected_by(self, selector: Selector) -> list[ProjectCase]:
        """Raises if the project certainly has no such case."""
        selected = [case for case in self.cases if matches(selector, case.values(selector))]
        if selected or self.doubt:
            return selected
        values = {value for case in self.cases for value in case.values(selector)}
        raise AievalError(
            f"The must-pass {selector} of the settings matches no case of the project, so it protects nothing."
            f"{did_you_mean(selector, values)} Correct it, or remove it."
        )


def cases_of(suites: Iterable[DeclaredSuite]) -> list[ProjectCase]:
    cases = []
    for suite in suites:
        name = to_api_name(suite.api_name)
        for case in suite.definition.cases:
            topics = [each.value.strip() for each in case.expectations if each.scorer == TOPIC and each.value]
            cases += [
                ProjectCase(suite=name, utterance=inputs.utterance or "", topics=topics) for inputs in case.inputs
            ]
    return cases


def matches(selector: Selector, values: Iterable[str]) -> bool:
    wanted = loose_text(selector.value).casefold()
    for value in values:
        if loose_text(value).casefold() == wanted or (selector.kind == "topic" and same_name(value, selector.value)):
            return True
    return False


def did_you_mean(selector: Selector, values: set[str]) -> str:
    """Return a sentence with a space before it, or nothing."""
    if meant := nearest(selector.value, sorted(values)):
        return f" Did you mean {quoted(meant)}?"
    return ""
