"""How a run was scored when it was saved. Its settings are for the reader to see, and are never applied."""

from pathlib import PurePath
from typing import NamedTuple

from aieval_meta.model.policy import Policy
from aieval_meta.support.words import plain_number


class Setting(NamedTuple):
    """A name may repeat. Any name is kept, so a new setting needs no new format version."""

    name: str
    value: str

    def __str__(self) -> str:
        return f"{self.name} {self.value}"


class ScoredUnder(NamedTuple):
    gate: str  # of all the runs that were scored together
    settings: tuple[Setting, ...]
    definition_used: bool = False
    rescored: bool = False
    cases_with_missing_results: int = 0  # declared, but not in the run, so only its suite shows them


def settings_of(policy: Policy) -> tuple[Setting, ...]:
    """Every setting that can change a verdict or the gate."""
    settings = [
        Setting("min-pass-rate", plain_number(policy.min_pass_rate)),
        Setting("action-match", policy.action_match),
        Setting("scale", policy.scale),
    ]
    for scorer, threshold in sorted({**policy.prompt_thresholds, **policy.thresholds}.items()):
        settings.append(Setting("threshold", f"{scorer}={plain_number(threshold)}"))
    for scorer in sorted(policy.advisory):
        settings.append(Setting("advisory", scorer))
    for scorer, scale in sorted(policy.custom_scorers.items()):
        if scale:
            settings.append(Setting("scorer-scale", f"{scorer}={scale}"))
    if policy.known:
        settings.append(Setting("known", PurePath(policy.known).name))
    for selector in policy.must_pass:
        settings.append(Setting("must-pass", str(selector)))
    if policy.pass_if:
        settings.append(Setting("pass-if", policy.pass_if))
    return tuple(settings)


def own_settings(settings: tuple[Setting, ...]) -> list[Setting]:
    """Those that are not defaults. A run that was saved before a setting existed had its default."""
    defaults = settings_of(Policy())
    return [setting for setting in settings if setting not in defaults]
