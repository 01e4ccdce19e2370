"""The cases of the project, where a must-pass selector of the settings is looked for."""

from collections.abc import Iterable
from typing import NamedTuple

from aieval_meta.formats.definitions.declared import DeclaredSuite
from aieval_meta.matching.selectors import CaseFacts, answer, did_you_mean, facts_of_declared
from aieval_meta.model.definition import to_api_name
from aieval_meta.model.policy import Selector
from aieval_meta.support.errors import AievalError


class ProjectCase(NamedTuple):
    suite: str  # its API name in the org
    utterance: str
    facts: CaseFacts

    def matches(self, selector: Selector) -> bool:
        return answer([selector], self.facts) == "yes"


class ProjectCases(NamedTuple):
    cases: list[ProjectCase]
    doubt: str | None = None  # why these may not be all

    def selected_by(self, selector: Selector) -> list[ProjectCase]:
        """Raises if the project certainly has no such case."""
        selected = [case for case in self.cases if case.matches(selector)]
        if selected or self.doubt:
            return selected
        raise AievalError(
            f"The must-pass {selector} of the settings matches no case of the project, so it protects nothing."
            f"{did_you_mean(selector, [case.facts for case in self.cases])} Correct it, or remove it."
        )


def cases_of(suites: Iterable[DeclaredSuite]) -> list[ProjectCase]:
    cases = []
    for suite in suites:
        name = to_api_name(suite.api_name)
        for number, case in suite.definition.numbered_cases():
            facts = facts_of_declared(suite.api_name, number, case)
            cases += [ProjectCase(suite=name, utterance=inputs.utterance or "", facts=facts) for inputs in case.inputs]
    return cases
