"""A row's verdict. The steps and their order are those of docs/scoring.md."""

from functools import lru_cache

from aieval_meta.model.comparisons import is_run_eval_reference
from aieval_meta.model.results import BY_DEFINITION, CaseResult, Judgement, Row
from aieval_meta.model.scorers import ACTIONS, BY_NAME, TOPIC, Scorer
from aieval_meta.model.verdicts import Check, Policy, ScaleChoice, Verdict
from aieval_meta.scoring.matching import Outcome, match_actions, match_name
from aieval_meta.support.words import plain_number, quoted

_LEVELS = {"HIGH": 5.0, "UNCERTAIN": 3.0, "LOW": 1.0}
_DOCUMENTED = ScaleChoice("0-5", "", inferred=False)
_JUDGE_THRESHOLD = 3.0
_NO_RESULT: Outcome = ("error", "The definition declares this check, but the run has no result for it.")
_NOTHING: Outcome = ("error", "There is no score, verdict or value to go on.")


def check_row(row: Row, case: CaseResult, scales: dict[str, ScaleChoice], policy: Policy) -> Check:
    name = row.scorer
    check = Check(row, name, row.expected_value, row.actual_value, row.platform_verdict)
    check.advisory, check.reasoning = name in policy.advisory, row.metric_explainability
    scorer = BY_NAME.get(name)
    if row.judgement:
        outcome = _by_judge(check, row.judgement, case, policy)
    elif row.added_by:
        outcome = _NO_RESULT if row.added_by == BY_DEFINITION else _NOTHING
    elif row.errored:
        outcome = _errored(row, scorer, case)
    elif scorer is None:
        outcome = _unknown_scorer(check, policy.thresholds.get(name))
    elif scorer.kind == "adherence":
        outcome = _adherence(check)
    elif isinstance(score := _score_of(row, scorer), str):
        outcome = "error", f"The score {quoted(score)} is not a number."
    else:
        check.score = score
        if scorer.kind == "latency":
            outcome = _latency(check, policy.thresholds.get(name))
        elif scorer.threshold is None:
            outcome = _binary(check, scorer, case, policy)
        else:
            outcome = _rating(check, scorer, scales.get(name, _DOCUMENTED), policy.thresholds.get(name))
    check.verdict, check.reason = outcome
    return check


def _errored(row: Row, scorer: Scorer | None, case: CaseResult) -> Outcome:
    status = (row.status or "ERROR").strip().upper()
    unasked = scorer and scorer.needs_value and not (row.expected_value or "").strip() and not case.errored
    no_input = "missing expected input" in (row.error_message or "").lower()
    if status == "ERROR" and unasked and (no_input or not row.error_message):
        return "skipped", "The test expects nothing here."
    if no_input and row.expected_value:
        return "error", "The agent gave no reply to judge."
    if status in ("ERROR", "FAILED", "COMPLETED"):
        return "error", "The platform could not judge it."
    return "error", f"It has not finished: its status is {row.status}."


def _level(row: Row) -> str | None:
    words = (str(each).strip().upper() for each in (row.result, row.metric_score, row.score))
    return next((word for word in words if word in _LEVELS), None)


def _score_of(row: Row, scorer: Scorer) -> float | str | None:
    if scorer.kind == "following" and not isinstance(row.score, float) and (level := _level(row)):
        return _LEVELS[level]
    return row.score


def _platforms(check: Check) -> Outcome:
    if check.platform_verdict:
        return check.platform_verdict, "This is the platform's verdict; it gave no score."
    word = check.row.result or check.row.metric_score
    return ("error", f"The result {quoted(word)} is not a known verdict.") if word else _NOTHING


def _adherence(check: Check) -> Outcome:
    level = _level(check.row)
    if level is None:
        return _platforms(check)
    return (
        ("pass", "Adherence is HIGH.") if level == "HIGH" else ("fail", f"Adherence is {level}, and only HIGH passes.")
    )


def _latency(check: Check, budget: float | None) -> Outcome:
    check.scale, check.threshold = "ms", budget
    if check.score is None or check.score < 0:
        return "error", "There is no time, or it is negative."
    if budget is None:
        return "measured", f"It took {check.score:,.0f} ms; no budget is set."
    within = check.score <= budget
    return (
        "pass" if within else "fail",
        f"{check.score:,.0f} ms is {'within' if within else 'over'} the budget of {budget:,.0f} ms.",
    )


def _binary(check: Check, scorer: Scorer, case: CaseResult, policy: Policy) -> Outcome:
    check.scale, check.threshold = "0 or 1", 1
    if check.score is not None and check.score not in (0, 1):
        return "error", f"The score {plain_number(check.score)} is off the scale of 0 or 1."
    if scorer.kind == "comparison":
        return _platforms(check) if check.score is None else _comparison(check)
    if check.actual and not (check.expected or "").strip():
        return _unasked(check)
    if scorer.name == ACTIONS:
        check.actual = check.actual or case.actions
        by_values = match_actions(check, policy.action_match)
        if policy.action_match != "contains":
            return by_values or ("error", f"--action-match {policy.action_match} needs both lists, and one is missing.")
    else:
        check.actual = check.actual or (case.topic if scorer.name == TOPIC else None)
        by_values = match_name(check)
    if check.score is None:
        return by_values or _platforms(check)
    scored: Verdict = "pass" if check.score else "fail"
    if by_values and by_values[0] == scored:
        return by_values  # the score decides, and the values say why
    check.vacuous, check.missing_actions = False, ()
    doubt = " Its values say otherwise; --definition with --rescore goes by those." if by_values else ""
    return scored, f"The platform scored it {check.score:g}.{doubt}"


def _unasked(check: Check) -> Outcome:
    """The row has what the agent did, and nothing to hold it against."""
    said = check.platform_verdict if check.score is None else "pass" if check.score else "fail"
    if said is None:
        return "skipped", "The test expects nothing here."
    if said == "pass":
        check.vacuous = True
        return "pass", "Vacuous: nothing was expected."
    way_out = " If the definition leaves it empty, --definition skips it." if check.scorer == TOPIC else ""
    return "fail", f"Nothing was expected, and the platform failed that.{way_out}"


def _comparison(check: Check) -> Outcome:
    if check.score:
        return "pass", "The comparison holds."
    if is_run_eval_reference(check.actual):
        return (
            "fail",
            "The actual value is an unresolved template, so the platform never found what the path refers to.",
        )
    return "fail", "The comparison does not hold."


def _rating(check: Check, scorer: Scorer, choice: ScaleChoice, wanted: float | None) -> Outcome:
    assert scorer.threshold is not None
    if check.score is None:
        if (
            wanted is not None
            and wanted != scorer.threshold
            and (wanted > scorer.threshold) == (check.platform_verdict == "pass")
        ):
            return "error", f"There is no score to hold against the threshold of {plain_number(wanted)}."
        return _platforms(check)
    on_unit = choice.scale == "0-1"
    documented = scorer.unit_threshold if on_unit else scorer.threshold
    check.scale = choice.scale
    check.threshold = documented if wanted is None else round(wanted / 5, 9) if on_unit else wanted
    way_out = " Set --scale 0-1 or --scale 0-5." if scorer.kind == "quality" else ""
    if choice.scale is None and check.score == 1:
        return "error", f"A score of 1 is the best on 0-1 and a failure on 0-5, and {choice.why}.{way_out}"
    outcome = _against_threshold(check.score, check.threshold, 1 if on_unit else 5)
    if outcome[0] == "pass" and choice.inferred and check.platform_verdict == "fail" and check.score >= documented:
        return (
            "error",
            f"The scale looks like {choice.scale}, but the platform failed this score of {check.score:g}.{way_out}",
        )
    return outcome


@lru_cache(maxsize=1024)
def _against_threshold(score: float, threshold: float, top: int) -> Outcome:
    if not 0 <= score <= top:
        return "error", f"The score {plain_number(score)} is off the scale of 0-{top}."
    relation = "meets" if score >= threshold else "is below"
    reason = f"{plain_number(score)} of {top} {relation} the threshold of {plain_number(threshold)}."
    return "pass" if score >= threshold else "fail", reason


def _unknown_scorer(check: Check, threshold: float | None) -> Outcome:
    score = check.row.score
    if isinstance(score, str):
        return _platforms(check) if threshold is None else ("error", f"The score {quoted(score)} is not a number.")
    check.score = score
    if score is not None and threshold is not None:
        check.threshold = threshold
        relation = "meets" if score >= threshold else "is below"
        return (
            "pass" if score >= threshold else "fail",
            f"{plain_number(score)} {relation} the threshold of {plain_number(threshold)}.",
        )
    if check.platform_verdict:
        return check.platform_verdict, "This is the platform's verdict; the scorer is not a built-in one."
    if score is None or check.row.result:
        return _platforms(check)
    return "measured", f"It scored {plain_number(score)}; no threshold is set."


def _by_judge(check: Check, judgement: Judgement, case: CaseResult, policy: Policy) -> Outcome:
    check.judge, check.reasoning, check.scale = judgement.model, judgement.reason, "0-5"
    check.expected, check.actual = judgement.expected_value, case.reply
    own = _JUDGE_THRESHOLD if judgement.threshold is None else judgement.threshold
    check.threshold = policy.thresholds.get(check.scorer, own)
    if judgement.score is None:
        return "error", f"{judgement.model} gave no score: {judgement.error or 'no reason is recorded.'}"
    check.score = judgement.score
    verdict, reason = _against_threshold(judgement.score, check.threshold, 5)
    return verdict, f"{reason} Judged by {judgement.model}."
