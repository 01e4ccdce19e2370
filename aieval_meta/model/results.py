"""What the platform reported of a run, whichever shape it came in. Names follow the Connect API.

Text is decoded, and None where it was absent or empty. `other_fields` keeps whatever has no field of its own.
"""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from aieval_meta.model.scorers import ACTIONS, RESPONSE, RESPONSE_MATCH, TOPIC, scorer_name

Fields = dict[str, Any]
BY_DEFINITION = "definition"
BY_JUDGE = "judge"
_FINISHED = {"COMPLETED", "SUCCESS"}
_PLATFORM_VERDICTS: dict[str, Literal["pass", "fail"]] = {
    **dict.fromkeys(("PASS", "PASSED", "SUCCESS", "HIGH"), "pass"),
    **dict.fromkeys(("FAILURE", "FAILED", "FAIL", "LOW", "UNCERTAIN"), "fail"),
}


def is_finished(status: str | None) -> bool:
    """No status at all means that the shape has none."""
    return status is None or status.strip().upper() in _FINISHED


def verdict_of_word(word: str) -> Literal["pass", "fail"] | None:
    return _PLATFORM_VERDICTS.get(word.strip().upper())


class Judgement(NamedTuple):
    """What the team's own model said. It has a score or an error."""

    model: str
    score: float | None = None
    reason: str | None = None
    error: str | None = None
    expected_value: str | None = None
    threshold: float | None = None


@dataclass(slots=True)
class Row:
    """One scorer's result for one case: an AiEvalTestCaseCritRslt."""

    name: str
    metric_label: str | None = None
    score: float | str | None = None  # text where it was no number
    result: str | None = None
    metric_score: str | None = None
    status: str | None = None
    start_time: str | None = None
    end_time: str | None = None
    error_code: str | None = None
    error_message: str | None = None
    expected_value: str | None = None
    actual_value: str | None = None
    metric_explainability: str | None = None
    generated_data: str | None = None
    added_by: str | None = None  # set when this product, not the platform, made the row
    judgement: Judgement | None = None
    other_fields: Fields | None = None
    # Worked out once, because every step of scoring asks for them.
    scorer: str = field(init=False)
    platform_verdict: Literal["pass", "fail"] | None = field(init=False)
    errored: bool = field(init=False)

    def __post_init__(self) -> None:
        self.scorer, self.platform_verdict, self.errored = _reading(
            self.name, self.status, self.result or self.metric_score
        )


@lru_cache(maxsize=1024)
def _reading(name: str, status: str | None, word: str | None) -> tuple[str, Literal["pass", "fail"] | None, bool]:
    return scorer_name(name), verdict_of_word(word or ""), not is_finished(status) or (word or "").upper() == "ERROR"


@dataclass(slots=True)
class ResultInputs:
    utterance: str | None = None
    context_variables: Any = None  # as JSON had them; None where the shape does not say
    conversation_history: Any = None
    other_fields: Fields | None = None


@dataclass(slots=True)
class Generated:
    topic: str | None = None
    actions_sequence: str | None = None
    outcome: str | None = None
    generated_response: str | None = None
    invoked_actions: str | None = None
    session_id: str | None = None
    other_fields: Fields | None = None


@dataclass(slots=True)
class CaseResult:
    test_number: int
    inputs: ResultInputs = field(default_factory=ResultInputs)
    generated_data: Generated = field(default_factory=Generated)
    test_results: list[Row] = field(default_factory=list)
    status: str | None = None
    start_time: str | None = None
    end_time: str | None = None
    error_message: str | None = None
    other_fields: Fields | None = None

    @property
    def errored(self) -> bool:
        return not is_finished(self.status) or self.error_message is not None

    @property
    def why_errored(self) -> str:
        return self.error_message or f"The case did not finish: its status is {self.status}."

    @property
    def reply(self) -> str | None:
        rows = (row.generated_data for row in self.test_results)
        recorded = self.generated_data.outcome or self.generated_data.generated_response
        return recorded or self.actual_of(RESPONSE, RESPONSE_MATCH) or next(filter(None, rows), None)

    @property
    def topic(self) -> str | None:
        return self.generated_data.topic or self.actual_of(TOPIC)

    @property
    def actions(self) -> str | None:
        return self.generated_data.actions_sequence or self.actual_of(ACTIONS)

    @property
    def turns(self) -> list[tuple[str, str]] | None:
        """The history as (role, message). None where the shape has none, or one that cannot be read."""
        history = self.inputs.conversation_history
        if isinstance(history, list) and all(isinstance(turn, dict) and "message" in turn for turn in history):
            return [(str(turn.get("role", "")).lower(), str(turn["message"])) for turn in history]
        return None

    def actual_of(self, *scorers: str) -> str | None:
        return next((row.actual_value for row in self.test_results if row.actual_value and row.scorer in scorers), None)


@dataclass(slots=True)
class Run:
    test_cases: list[CaseResult] = field(default_factory=list)
    suite: str | None = None  # the definition's API name
    run_id: str | None = None
    status: str | None = None
    start_time: str | None = None
    end_time: str | None = None
    error_message: str | None = None
    missing_work: list[str] = field(default_factory=list)  # how its own totals show that results are missing
    other_fields: Fields | None = None
    source: str = field(default="", compare=False)

    @property
    def unfinished(self) -> list[str]:
        """Why the run does not count as finished."""
        reasons = [] if is_finished(self.status) else [f"Its status is {self.status}."]
        reasons += self.missing_work or ([] if self.test_cases else ["It has no cases."])
        return [*reasons, self.error_message] if reasons and self.error_message else reasons
