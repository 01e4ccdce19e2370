"""Finds the failures that recur across cases."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

from aieval_meta.model.scorers import ACTIONS, BY_NAME, RESPONSE, TOPIC, title_of
from aieval_meta.model.verdicts import Scorecard, ScoredCase
from aieval_meta.support.words import shorten

Kind = Literal["topic-confusion", "missing-action", "weak-topic", "repeated-error"]
_ERROR_ADVICE = "These say nothing of the agent's quality. Fix the cause, then run the cases again."


class Recurring(NamedTuple):
    kind: Kind
    title: str
    advice: str
    cases: list[int]  # positions in Scorecard.cases()


def recurring_failures(card: Scorecard) -> list[Recurring]:
    """The largest groups first. It takes two cases to make one."""
    groups: defaultdict[tuple[Kind, str, str], dict[int, None]] = defaultdict(dict)
    cases = list(card.cases())
    for position, case in enumerate(cases):
        for key in _faults(case) if case.verdict != "pass" else ():
            groups[key][position] = None
    found = [Recurring(*key, list(positions)) for key, positions in groups.items()] + list(_weak_topics(cases))
    return sorted((group for group in found if len(group.cases) > 1), key=lambda group: -len(group.cases))


def _faults(case: ScoredCase) -> Iterator[tuple[Kind, str, str]]:
    if case.verdict == "error" and (case.result.errored or not case.checks):
        yield "repeated-error", f"Error: {shorten(case.reason, 120)}", _ERROR_ADVICE
        return
    for check in case.faults:
        if check.verdict == "error":
            yield "repeated-error", f"Error: {shorten(check.row.error_message or check.reason, 120)}", _ERROR_ADVICE
        elif check.scorer == TOPIC and not check.expected and check.row.actual_value:
            yield (
                "topic-confusion",
                "The topic check is empty, so it fails",
                "Remove it with `validate --fix`, or score with --definition.",
            )
        elif check.scorer == TOPIC and check.expected and check.actual:
            yield (
                "topic-confusion",
                f"{shorten(check.expected)} is taken for {shorten(check.actual)}",
                BY_NAME[TOPIC].advice,
            )
        for name in check.missing_actions:
            yield "missing-action", f"{shorten(name)} does not run", BY_NAME[ACTIONS].advice


def _weak_topics(cases: list[ScoredCase]) -> Iterator[Recurring]:
    """For each topic and judged scorer, the cases under the threshold; the lowest mean first."""
    scores: defaultdict[tuple[str, str], list[float]] = defaultdict(list)
    failing: defaultdict[tuple[str, str], dict[int, None]] = defaultdict(dict)
    for position, case in enumerate(cases):
        topic = case.topic
        for check in case.checks:
            if topic and (score := check.score_on_five) is not None:
                scores[topic, check.scorer].append(score)
                if check.verdict == "fail":
                    failing[topic, check.scorer][position] = None
    means = {key: sum(scores[key]) / len(scores[key]) for key in failing}
    for topic, scorer in sorted(means, key=means.__getitem__):
        title = f"{shorten(topic)} scores low on {title_of(scorer)} (mean {means[topic, scorer]:.1f} of 5)"
        yield Recurring(
            "weak-topic", title, BY_NAME.get(scorer, BY_NAME[RESPONSE]).advice, list(failing[topic, scorer])
        )
