"""The cases that may never fail, whatever the pass rate and the known failures say."""

from aieval_meta.matching.keys import loose_text
from aieval_meta.model.actions import same_name
from aieval_meta.model.policy import Selector
from aieval_meta.model.scorers import TOPIC
from aieval_meta.model.verdicts import Scorecard, ScoredCase, ScoredRun
from aieval_meta.support.words import nearest, quoted


def apply_must_pass(card: Scorecard) -> Scorecard:
    """Marks the selected cases. If one did not pass, the gate's reason names it first."""
    runs, selectors = card.runs, card.policy.must_pass
    if not selectors:
        return card
    used: set[Selector] = set()
    failed, unjudged, warnings = [], [], []
    marked = []
    for run in runs:
        cases = []
        for case in run.cases:
            if selecting := [selector for selector in selectors if _selects(selector, run, case)]:
                used.update(selecting)
                case = case._replace(must_pass=True)
                if case.verdict == "fail":
                    failed.append(_name(run, case))
                elif case.verdict != "pass":
                    unjudged.append(_name(run, case))
                elif "fail" in case.strip:
                    warnings.append(f"The must-pass case {_name(run, case)} failed an attempt, which --pass-if allows.")
            elif case.verdict == "error" and any(_may_select(selector, case) for selector in selectors):
                unjudged.append(f"{_name(run, case)}, which may be one,")
            cases.append(case)
        marked.append(run._replace(cases=cases))
    doubts = []
    if unjudged:
        doubts.append(_sentence(unjudged, "could not be judged"))
    for selector in selectors:
        if selector in used:
            continue
        if selector.kind != "suite" or not selector.from_settings:
            doubts.append(_matches_nothing(selector, runs))
        elif not all(run.suite_is_known for run in runs):
            warnings.append(f"The must-pass {selector} was not applied: a run names no suite. Add --definition.")
    gate, sentences = card.gate, [*doubts, card.reason]
    if failed:
        gate = "failed"
        sentences.insert(0, _sentence(failed, "failed"))
    elif doubts and gate == "passed":
        gate = "inconclusive"
    return card._replace(gate=gate, reason=" ".join(sentences), runs=marked, warnings=card.warnings + warnings)


def _selects(selector: Selector, run: ScoredRun, case: ScoredCase) -> bool:
    wanted = loose_text(selector.value).casefold()
    for value in _values(selector, run, case):
        if loose_text(value).casefold() == wanted or (selector.kind == "topic" and same_name(value, selector.value)):
            return True
    return False


def _values(selector: Selector, run: ScoredRun, case: ScoredCase) -> list[str]:
    if selector.kind == "suite":
        return [run.suite]
    if selector.kind == "utterance":
        return [case.utterance or ""]
    return _expected_topics(case)


def _expected_topics(case: ScoredCase) -> list[str]:
    topics = []
    for attempt in (case, *filter(None, case.attempts)):
        topics += [check.expected for check in attempt.checks if check.scorer == TOPIC]
        if attempt.declared:
            topics += [each.value for each in attempt.declared.expectations if each.scorer == TOPIC]
    return [topic.strip() for topic in topics if topic]


def _may_select(selector: Selector, case: ScoredCase) -> bool:
    """A case that broke off may not record what it asked or expected."""
    if case.declared or (case.result.has_results and not case.result.errored):
        return False
    if selector.kind == "topic":
        return not _expected_topics(case)
    return selector.kind == "utterance" and not case.utterance


def _name(run: ScoredRun, case: ScoredCase) -> str:
    if case.utterance:
        return f"{quoted(case.utterance)} ({run.suite} case {case.number})"
    return f"{run.suite} case {case.number}"


def _sentence(names: list[str], what: str) -> str:
    first, *others = dict.fromkeys(names)
    if others:
        return f"Must-pass case {first} {what} (and {len(others):,} more)."
    return f"Must-pass case {first} {what}."


def _matches_nothing(selector: Selector, runs: list[ScoredRun]) -> str:
    values = {value for run in runs for case in run.cases for value in _values(selector, run, case)}
    sentence = f"The must-pass {selector} matches no case."
    if meant := nearest(selector.value, sorted(values)):
        sentence += f" Did you mean {quoted(meant)}?"
    return sentence
