"""Finds the passes that were earned against another expectation than the definition's."""

from aieval_meta.matching.checks import declared_literal, same_expected
from aieval_meta.model.actions import action_names, same_name
from aieval_meta.model.comparisons import OPERATORS
from aieval_meta.model.definition import Expectation
from aieval_meta.model.policy import ActionMatch
from aieval_meta.model.results import CaseResult, Runner
from aieval_meta.model.scorers import ACTIONS, NAME_SCORERS
from aieval_meta.model.verdicts import Check
from aieval_meta.scoring.comparisons import why_it_cannot_hold
from aieval_meta.scoring.outcome import with_verdict
from aieval_meta.scoring.rescoring import rescore_check
from aieval_meta.support.words import quoted

_WAY_OUT = "Run the test again, or add --rescore to judge this run by the definition."


def confirm_pass(check: Check, expectation: Expectation, case: CaseResult, runner: Runner, mode: ActionMatch) -> Check:
    """Makes a passed check an error if the run shows that it did not pass what the definition expects."""
    declared, recorded = declared_literal(expectation), (check.expected or "").strip()
    if declared and recorded and not _asks_the_same(expectation, recorded, mode):
        now = quoted(declared)
        if now == quoted(recorded):  # both are cut short before they differ
            now = "a value that ends differently"
        return _error(check, f"It passed against {quoted(recorded)}, but the definition expects {now}.")
    if check.scorer in OPERATORS:
        if why := why_it_cannot_hold(expectation, check.row, case):
            return _error(check, f"It passed, but not with the definition's operator and paths. {why}")
        return check
    if recorded or not declared:
        return check
    if check.vacuous and action_names(declared) != ():
        return _error(check, f"It passed with nothing expected, but the definition expects {quoted(declared)}.")
    # The run does not say what was expected, so only what the agent did can tell.
    if rescore_check(check, expectation, case, runner, mode).verdict == "fail":
        return _error(check, f"It passed, but the definition expects {quoted(declared)}, which the agent did not do.")
    return check


def not_of_any_candidate(check: Check) -> Check:
    """For a pass in one of several like cases, which together expect something else."""
    return _error(check, f"It passed against {quoted(check.expected or '')}, but the cases like it have changed since.")


def _error(check: Check, why: str) -> Check:
    return with_verdict(check, "error", f"{why} {_WAY_OUT}")


def _asks_the_same(expectation: Expectation, recorded: str, mode: ActionMatch) -> bool:
    """Names may be spelt in several ways, and by default the order of actions does not count."""
    if same_expected(expectation, recorded):
        return True
    if expectation.scorer in NAME_SCORERS:
        return same_name((expectation.value or "").strip(), recorded)
    if expectation.scorer != ACTIONS:
        return False
    now, then = action_names(expectation.value), action_names(recorded)
    if now is None or then is None:
        return False
    if mode == "contains":
        return _all_among(now, then) and _all_among(then, now)
    return len(now) == len(then) and all(map(same_name, now, then))


def _all_among(names: tuple[str, ...], others: tuple[str, ...]) -> bool:
    return all(any(same_name(name, other) for other in others) for name in names)
