"""Adds the local checks to a scored run: those of each case in its suite, and those of the settings."""

from typing import TYPE_CHECKING

from aieval_meta.matching.selectors import answer, facts_of_scored
from aieval_meta.model.known import NOT_JUDGED
from aieval_meta.model.local_checks import held_checks, values_of
from aieval_meta.model.policy import Policy, Selector, SharedChecks, name_for
from aieval_meta.model.results import BY_LOCAL_CHECK, added_row
from aieval_meta.model.scorers import FORBIDDEN_ACTIONS, LOCAL_NAMES, RESPONSE_CONTAINS, RESPONSE_EXCLUDES
from aieval_meta.model.text_patterns import TextSearch, one_line
from aieval_meta.model.verdicts import Check, ScoredCase, ScoredRun
from aieval_meta.scoring.cases import case_verdict
from aieval_meta.scoring.local_outcomes import Recorded, RunFacts, actions_in_all_turns
from aieval_meta.scoring.outcome import INVENTED, Outcome, beyond_runner
from aieval_meta.support.words import listed

if TYPE_CHECKING:
    from aieval_meta.model.definition import Case
    from aieval_meta.scoring.joining import JoinedRun

_PASSED = {
    FORBIDDEN_ACTIONS: "No forbidden action ran.",
    RESPONSE_CONTAINS: "The reply has each text.",
    RESPONSE_EXCLUDES: "The reply has none of the texts.",
}
_NOT_TOLD_APART = Outcome(
    "error",
    "It cannot be told which case of the definition this is, and the cases like it have different checks. Give each "
    "its own utterance, and run them again.",
)
_ONE_TURN_ONLY = Outcome("error", "The case has earlier turns, but only its last one is recorded here.")
_MOST_REASONS = 10


def with_local_checks(
    scored: ScoredRun, joined: "JoinedRun | None", policy: Policy, search: TextSearch, warnings: list[str]
) -> ScoredRun:
    """Give each case one more check for each local scorer that asks something of it."""
    held = held_checks(scored.run)
    if not held.shared and not (joined and values_of(joined.suite.definition.cases, *LOCAL_NAMES)):
        return scored
    facts = RunFacts(scored.run, held, search)
    unclear: dict[Selector, None] = {}
    cases = []
    for index, case in enumerate(scored.cases):
        declared = joined.cases[index].declared if joined else None
        differing = joined.differing_local.get(index, ()) if joined else ()
        certain, possible = _shared_with(scored, case, held.shared)
        unclear.update((selector, None) for each in possible for selector in each.where)
        recorded = Recorded(case.result, facts)
        checks = []
        for scorer in LOCAL_NAMES:
            owners: list[Case | SharedChecks] = [*certain]
            if declared and scorer not in differing:
                owners.insert(0, declared)
            outcomes = {value: recorded.judge(scorer, value) for value in values_of(owners, scorer)}
            if scorer == FORBIDDEN_ACTIONS and outcomes and declared and _lacks_earlier_turns(case, declared):
                outcomes[""] = _ONE_TURN_ONLY
            if scorer in differing:
                outcomes[""] = _NOT_TOLD_APART
            for each in possible:
                _add_if_it_matters(outcomes, each, scorer, recorded)
            if outcomes and scorer != FORBIDDEN_ACTIONS and scored.run.runner.simulates_actions:
                unjudged = dict.fromkeys(outcomes, Outcome("skipped", INVENTED))
                checks.append(beyond_runner(_check(scorer, unjudged, case, policy), INVENTED))
            elif outcomes:
                checks.append(_check(scorer, outcomes, case, policy))
        cases.append(_with_checks(case, checks, is_declared=declared is not None))
    if unclear:
        warnings.append(
            f"For some cases it cannot be told whether the [[checks]] for {listed(map(str, unclear))} apply. Such a "
            "check is an error where it would not pass. Score with --definition, or save the run with one."
        )
    return scored._replace(cases=cases)


def _lacks_earlier_turns(case: ScoredCase, declared: "Case") -> bool:
    """In a saved preview session, each turn is a case of its own."""
    earlier = sum((turn.role or "").strip().lower() == "user" for turn in declared.inputs[0].history)
    return 0 < len(case.result.conversation) <= earlier


def _shared_with(
    run: ScoredRun, case: ScoredCase, shared: tuple[SharedChecks, ...]
) -> tuple[list[SharedChecks], list[SharedChecks]]:
    """Return the checks of the settings that apply to a case, and those that may."""
    if not any(each.where for each in shared):
        return list(shared), []
    facts = facts_of_scored(run, case)
    certain, possible = [], []
    for each in shared:
        applies = answer(each.where, facts) if each.where else "yes"
        if applies == "yes":
            certain.append(each)
        elif applies == "unknown":
            possible.append(each)
    return certain, possible


def _add_if_it_matters(outcomes: dict[str, Outcome], possible: SharedChecks, scorer: str, recorded: Recorded) -> None:
    """A check that may not apply makes no difference if it would pass."""
    for value in values_of([possible], scorer):
        if value not in outcomes and (outcome := recorded.judge(scorer, value)).verdict != "pass":
            doubt = f"It cannot be told whether {listed(map(str, possible.where))} selects this case."
            outcomes[value] = Outcome("error", f"{outcome.reason} {doubt}")


def _check(scorer: str, outcomes: dict[str, Outcome], case: ScoredCase, policy: Policy) -> Check:
    failed = {value: each.reason for value, each in outcomes.items() if each.verdict == "fail"}
    errors = [each.reason for each in outcomes.values() if each.verdict == "error"]
    if failed:
        outcome = Outcome("fail", _joined([*failed.values(), *errors]), score=0.0, scale="0 or 1")
    elif case.result.errored:
        outcome = Outcome("error", "The case did not finish.")
    elif errors:
        outcome = Outcome("error", _joined(errors))
    else:
        outcome = Outcome("pass", _PASSED[scorer], score=1.0, scale="0 or 1")
    expected = "\n".join(filter(None, outcomes)) or None
    actual = actions_in_all_turns(case.result) if scorer == FORBIDDEN_ACTIONS else case.result.reply
    # A known failure goes by the label, so it excuses neither another action or text, nor an error.
    label = "\n".join(map(one_line, failed)) or None
    if label and errors:
        label += f"\n{NOT_JUDGED}"
    return Check(
        row=added_row(scorer, BY_LOCAL_CHECK, label, expected)._replace(actual_value=actual),
        scorer=scorer,
        expected=expected,
        actual=actual,
        platform_verdict=None,
        advisory=name_for(scorer, policy.advisory) is not None,
        reasoning=None,
        location=case.location,
        **outcome._asdict(),
    )


def _joined(reasons: list[str]) -> str:
    reasons = list(dict.fromkeys(reasons))
    if len(reasons) > _MOST_REASONS:
        reasons[_MOST_REASONS:] = [f"And {len(reasons) - _MOST_REASONS:,} more."]
    return " ".join(reasons)


def _with_checks(case: ScoredCase, local: list[Check], is_declared: bool) -> ScoredCase:
    if not local:
        return case
    checks = [*case.checks, *local]
    # The platform may give no rows to a case that asks nothing of it.
    needs_rows = not is_declared or any(not check.recorded and check.verdict != "skipped" for check in case.checks)
    verdict, reason = case_verdict(case.result, checks, needs_rows)
    return case._replace(checks=checks, verdict=verdict, reason=reason)
