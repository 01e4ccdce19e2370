"""A check's verdict with its grounds."""

from typing import NamedTuple

from aieval_meta.model.verdicts import Check, Verdict

INVENTED = "Actions were simulated, so their outputs and the reply prove nothing. Run it with live actions."


class Outcome(NamedTuple):
    """The fields of a Check that scoring decides, under the same names."""

    verdict: Verdict
    reason: str
    score: float | None = None
    scale: str | None = None
    threshold: float | None = None
    vacuous: bool = False
    missing_actions: tuple[str, ...] = ()


def with_outcome(check: Check, outcome: Outcome) -> Check:
    return check._replace(**outcome._asdict())


def with_verdict(check: Check, verdict: Verdict, reason: str) -> Check:
    """Return the check with another verdict. Its score stays, for the reader to see."""
    return check._replace(verdict=verdict, reason=reason, vacuous=False, missing_actions=())


def beyond_runner(check: Check, reason: str) -> Check:
    """Skip a declared check that the runner cannot judge. The gate's reason counts those."""
    return with_verdict(check, "skipped", reason)._replace(score=None, beyond_runner=True)
