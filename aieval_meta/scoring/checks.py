"""Decides each scorer's scale and each row's verdict. The steps and their order are those of docs/scoring.md."""

from collections.abc import Hashable
from typing import NamedTuple

from aieval_meta.model.actions import action_names
from aieval_meta.model.comparisons import is_run_eval_reference
from aieval_meta.model.policy import Policy, ScaleOption, ScoreRange, name_for
from aieval_meta.model.results import BY_DEFINITION, BY_RESPONSE, CaseResult, Row, Run
from aieval_meta.model.scorers import ACTIONS, BY_NAME, RESPONSE, SCORERS, TOPIC, Scorer
from aieval_meta.model.verdicts import Check, ScaleChoice
from aieval_meta.scoring import ratings
from aieval_meta.scoring.binary import NOTHING_EXPECTED, by_binary_score
from aieval_meta.scoring.outcome import Outcome

_LEVELS = {"HIGH": 5.0, "UNCERTAIN": 3.0, "LOW": 1.0}
_DOCUMENTED = ScaleChoice("0-5", "", inferred=False)
_NO_RESULT = Outcome("error", "The definition declares this check, but the run has no result for it.")

_QUALITY = [scorer.name for scorer in SCORERS if scorer.kind == "quality"]
_TWO_SCALES = {*_QUALITY, RESPONSE}
Evidence = set[tuple[float, str | None]]  # scores, each with the platform's verdict


class _Terms(NamedTuple):
    """What the catalogue and the policy say of one scorer."""

    scorer: Scorer | None
    advisory: bool
    threshold: float | None
    custom_scale: ScoreRange | None
    prompt_threshold: float | None


class RowScorer:
    """Scores the rows of one run."""

    def __init__(self, run: Run, policy: Policy) -> None:
        self.runner = run.runner
        self.policy = policy
        self.scales = choose_scales(run, policy.scale)
        # A run has few scorers, and its rows repeat the same few scores and values.
        self._terms: dict[str, _Terms] = {}
        self._outcomes: dict[Hashable, Outcome] = {}

    def check(self, row: Row, case: CaseResult) -> Check:
        name = row.scorer
        terms = self._terms.get(name) or self._terms_of(name)
        expected, actual, reasoning, judge = row.expected_value, row.actual_value, row.metric_explainability, None
        if judgement := row.judgement:
            outcome = ratings.by_judge(judgement, terms.threshold)
            expected, actual = judgement.expected_value, case.reply
            reasoning, judge = judgement.reason, judgement.model
        elif row.added_by == BY_DEFINITION:
            outcome = _NO_RESULT
        elif row.added_by and row.added_by != BY_RESPONSE:
            outcome = ratings.NOTHING_TO_GO_ON
        elif row.errored:
            outcome = _errored(row, terms.scorer, case)
        elif terms.scorer is None:
            threshold = terms.threshold
            if threshold is None:
                threshold = terms.prompt_threshold
            outcome = ratings.by_custom_scorer(row, threshold, terms.custom_scale)
        else:
            if self.runner.misjudges_names and _names_nothing(row):
                actual = None
            actual = actual or _done_in_case(name, case)
            outcome = self._built_in(row, actual, terms.scorer, terms.threshold)
        return Check.__new__(  # quicker than Check(...), which copies the keywords
            Check,
            row=row,
            scorer=name,
            expected=expected,
            actual=actual,
            platform_verdict=row.platform_verdict,
            advisory=terms.advisory or (row.other_fields is not None and row.came_unasked),
            reasoning=reasoning,
            verdict=outcome.verdict,
            reason=outcome.reason,
            score=outcome.score,
            scale=outcome.scale,
            threshold=outcome.threshold,
            vacuous=outcome.vacuous,
            missing_actions=outcome.missing_actions,
            judge=judge,
        )

    def _terms_of(self, name: str) -> _Terms:
        policy = self.policy
        self._terms[name] = _Terms(
            scorer=BY_NAME.get(name),
            advisory=name_for(name, policy.advisory) is not None,
            threshold=policy.thresholds.get(name_for(name, policy.thresholds) or name),
            custom_scale=policy.custom_scorers.get(name_for(name, policy.custom_scorers) or name),
            prompt_threshold=policy.prompt_thresholds.get(name_for(name, policy.prompt_thresholds) or name),
        )
        return self._terms[name]

    def _built_in(self, row: Row, actual: str | None, scorer: Scorer, wanted: float | None) -> Outcome:
        score = row.score
        if scorer.kind == "adherence":
            return _adherence(row)
        if scorer.kind == "following" and not isinstance(score, float) and (level := _level(row)):
            score = _LEVELS[level]
        if isinstance(score, str):
            return ratings.not_a_number(score)
        if scorer.kind == "latency":
            return ratings.by_budget(score, wanted)
        if scorer.threshold is None:
            return self._binary(row, score, actual, scorer)
        if score is None:
            return ratings.without_score(row, scorer.threshold, wanted)
        key = (scorer.name, score, row.platform_verdict)
        if key not in self._outcomes:
            choice = self.scales.get(scorer.name, _DOCUMENTED)
            self._outcomes[key] = ratings.by_rating(score, row.platform_verdict, scorer, choice, wanted)
        return self._outcomes[key]

    def _binary(self, row: Row, score: float | None, actual: str | None, scorer: Scorer) -> Outcome:
        key = (scorer.name, score, row.result, row.metric_score, row.expected_value, row.actual_value, actual)
        outcome = self._outcomes.get(key)
        if outcome is None:
            outcome = by_binary_score(row, score, actual, scorer, self.runner, self.policy.action_match)
            self._outcomes[key] = outcome
        return outcome


def _names_nothing(row: Row) -> bool:
    """Whether run-eval left something else in the place of the topic or the list of actions."""
    if row.scorer == ACTIONS:
        return action_names(row.actual_value) is None
    return row.scorer == TOPIC and is_run_eval_reference(row.actual_value)


def _done_in_case(scorer: str, case: CaseResult) -> str | None:
    if scorer == TOPIC:
        return case.topic
    if scorer == ACTIONS:
        return case.actions
    return None


def _errored(row: Row, scorer: Scorer | None, case: CaseResult) -> Outcome:
    status = (row.status or "ERROR").strip().upper()
    lacks_value = scorer is not None and scorer.needs_value and not (row.expected_value or "").strip()
    no_input = "missing expected input" in (row.error_message or "").lower()
    if status == "ERROR" and lacks_value and not case.errored and (no_input or not row.error_message):
        return NOTHING_EXPECTED
    if no_input and row.expected_value:
        return Outcome("error", "The agent gave no reply to judge.")
    if status in ("ERROR", "FAILED", "COMPLETED"):
        return Outcome("error", "The platform could not judge it.")
    return Outcome("error", f"It has not finished: its status is {row.status}.")


def _level(row: Row) -> str | None:
    for value in (row.result, row.metric_score, row.score):
        word = str(value).strip().upper()
        if word in _LEVELS:
            return word
    return None


def _adherence(row: Row) -> Outcome:
    level = _level(row)
    if level is None:
        return ratings.by_platform(row)
    if level == "HIGH":
        return Outcome("pass", "Adherence is HIGH.")
    return Outcome("fail", f"Adherence is {level}, and only HIGH passes.")


def choose_scales(run: Run, option: ScaleOption) -> dict[str, ScaleChoice]:
    evidence = _evidence(run)
    settled = {}
    for name in _QUALITY:
        if choice := _by_own_scores(evidence.get(name, set())):
            settled[name] = choice
    scales = {}
    for name, scores in evidence.items():
        if name == RESPONSE:
            scales[name] = _response_scale(scores)
        elif option != "auto":
            scales[name] = ScaleChoice(option, "it was set by --scale", inferred=False)
        elif name in settled:
            scales[name] = settled[name]
        else:
            scales[name] = _by_other_scorers(settled)
    if run.selection:  # its few scores could suggest another scale
        for name, scale in run.selection.scales:
            if name in scales and scales[name].scale != scale and (option == "auto" or name == RESPONSE):
                scales[name] = ScaleChoice(scale, "the run that these cases were selected from had it so")
    return scales


def _evidence(run: Run) -> dict[str, Evidence]:
    evidence: dict[str, Evidence] = {}
    for case in run.test_cases:
        for row in case.test_results:
            if row.scorer in _TWO_SCALES and isinstance(row.score, float) and not row.errored:
                evidence.setdefault(row.scorer, set()).add((row.score, row.platform_verdict))
    return evidence


def _by_own_scores(scores: Evidence) -> ScaleChoice | None:
    if any(score > 1 for score, _ in scores):
        return ScaleChoice("0-5", "a score is above 1")
    if any(0 < score < 1 for score, _ in scores):
        return ScaleChoice("0-1", "a score lies between 0 and 1")
    if (1, "pass") in scores:
        return ScaleChoice("0-1", "the platform passed a score of 1")
    if (1, "fail") in scores:
        return ScaleChoice("0-5", "the platform failed a score of 1")
    return None


def _by_other_scorers(settled: dict[str, ScaleChoice]) -> ScaleChoice:
    if not settled:
        return ScaleChoice(None, "nothing in the run shows it")
    scales = {choice.scale for choice in settled.values()}
    if len(scales) > 1:
        return ScaleChoice(None, "the other quality scorers disagree")
    first = next(iter(settled))
    return ScaleChoice(settled[first].scale, f"{first} is")


def _response_scale(scores: Evidence) -> ScaleChoice:
    highest = max(score for score, _ in scores)
    platform_verdicts = {verdict for _, verdict in scores}
    if highest <= 1 and "pass" in platform_verdicts:
        return ScaleChoice("0-1", "no score is above 1, and the platform passed one")
    return ScaleChoice("0-5", "that is its documented scale", inferred=False)
