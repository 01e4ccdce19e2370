"""Keeps `accept` from expecting an action that the case, or the settings, forbid."""

from aieval_meta.editing.accepting import Names
from aieval_meta.formats.definitions.declared import DeclaredSuite
from aieval_meta.matching.selectors import answer, facts_of_declared
from aieval_meta.model.local_checks import ANY_ACTION, HeldChecks, action_key
from aieval_meta.support.errors import AievalError
from aieval_meta.support.words import listed


def refuse_forbidden(title: str, suite: DeclaredSuite, position: int, ran: Names, checks: HeldChecks) -> None:
    """Raise if the case at this position, from 0, forbids one of the actions that ran."""
    number, case = list(suite.definition.numbered_cases())[position]
    facts = facts_of_declared(suite.api_name, number, case)
    lists = [(f"its forbiddenActions in {suite.path}", case.forbidden_actions)]
    for each in checks.shared:
        if not each.where or answer(each.where, facts) != "no":
            lists.append(("[[checks]] in the settings", each.forbidden_actions))
    for place, forbidden in lists:
        keys = set(map(action_key, forbidden))
        keys |= {other for name, other in checks.aliases if name in keys}
        if found := [name for name in ran if ANY_ACTION in keys or action_key(name) in keys]:
            raise AievalError(
                f"{title} cannot be accepted: the agent ran {listed(dict.fromkeys(found))}, which {place} forbid. "
                "Fix the agent or, if it was right, first remove the action there."
            )
