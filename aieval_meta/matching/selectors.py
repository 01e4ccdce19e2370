"""Which cases a selector matches, for --only, --skip, --must-pass and `where`."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from aieval_meta.matching.keys import loose_text
from aieval_meta.model.actions import action_names, same_name
from aieval_meta.model.definition import Case, to_api_name
from aieval_meta.model.policy import Selector
from aieval_meta.model.scorers import ACTIONS, TOPIC, scorer_name
from aieval_meta.model.verdicts import ScoredCase, ScoredRun
from aieval_meta.support.words import nearest, quoted

Answer = Literal["yes", "no", "unknown"]


class CaseFacts(NamedTuple):
    """What selectors can ask of a case."""

    values: Mapping[str, Sequence[str]]  # by the selector's kind
    unknown: frozenset[str] = frozenset()  # the kinds of which the case may have further values


def facts_of_declared(suite: str, number: int, case: Case) -> CaseFacts:
    """`suite` is the API name, and `number` is from `Definition.numbered_cases`."""
    expected = [(scorer_name(each.scorer), each.value) for each in case.expectations]
    return CaseFacts(
        {
            "suite": list(dict.fromkeys([to_api_name(suite), suite])),
            "case": [str(number)],
            "tag": case.tags,
            "utterance": [inputs.utterance for inputs in case.inputs if inputs.utterance],
            **_expected_names(expected),
        }
    )


def facts_of_scored(run: ScoredRun, case: ScoredCase) -> CaseFacts:
    """What the run recorded, and what its definition declares. A topic that has changed since has both names."""
    expected: list[tuple[str, str | None]] = []
    utterances = [case.utterance]
    for attempt in (case, *filter(None, case.attempts)):
        expected += [(check.scorer, check.expected) for check in attempt.checks]
        if attempt.declared:
            expected += [(scorer_name(each.scorer), each.value) for each in attempt.declared.expectations]
            utterances += [inputs.utterance for inputs in attempt.declared.inputs]
    values = {
        "suite": [run.suite],
        "case": [str(case.number)],
        "tag": list(filter(None, [*case.tags, case.result.test_id])),
        "utterance": list(filter(None, utterances)),
        **_expected_names(expected),
    }
    unknown = set()
    if not run.suite_is_known:
        unknown.add("suite")
    if case.declared is None:
        unknown.add("tag")
        if not case.utterance and not case.result.inputs.prompt_inputs:
            unknown.add("utterance")
        for kind, scorer in (("topic", TOPIC), ("action", ACTIONS)):
            if _may_hide_expected(case, scorer):
                unknown.add(kind)
    return CaseFacts(values, frozenset(unknown))


def _expected_names(expected: list[tuple[str, str | None]]) -> dict[str, list[str]]:
    topics = [value.strip() for scorer, value in expected if scorer == TOPIC and value]
    actions = [name for scorer, value in expected if scorer == ACTIONS for name in action_names(value) or ()]
    return {"topic": topics, "action": actions}


def _may_hide_expected(case: ScoredCase, scorer: str) -> bool:
    """A case that broke off may not record what it expected, and some shapes give only the verdict."""
    checks = [check for check in case.checks if check.scorer == scorer]
    if any(check.expected for check in checks):
        return False
    if case.result.errored or not case.result.has_results:
        return True
    return any(check.verdict != "skipped" and not check.vacuous for check in checks)


def answer(selectors: Iterable[Selector], facts: CaseFacts) -> Answer:
    """Tell whether any of the selectors matches the case. Without selectors, the answer is no."""
    found: Answer = "no"
    for selector in selectors:
        if any(_is_value_of(selector, value) for value in facts.values[selector.kind]):
            return "yes"
        if selector.kind in facts.unknown:
            found = "unknown"
    return found


def is_selected(only: Sequence[Selector], skip: Sequence[Selector], facts: CaseFacts) -> Answer:
    """Several selectors add up, and `skip` wins. Without `only`, every case is wanted."""
    wanted = answer(only, facts) if only else "yes"
    skipped = answer(skip, facts)
    if wanted == "no" or skipped == "yes":
        return "no"
    if wanted == "yes" and skipped == "no":
        return "yes"
    return "unknown"


def _is_value_of(selector: Selector, value: str) -> bool:
    if loose_text(value).casefold() == loose_text(selector.value).casefold():
        return True
    return selector.kind in ("topic", "action") and same_name(value, selector.value)


def did_you_mean(selector: Selector, cases: Iterable[CaseFacts]) -> str:
    """Return a sentence with a space before it, or nothing."""
    values = {value for case in cases for value in case.values[selector.kind]}
    if selector.kind == "case":
        return f" The highest number is {max(map(int, values))}." if values else ""
    if meant := nearest(selector.value, sorted(values)):
        return f" Did you mean {quoted(meant)}?"
    return ""
