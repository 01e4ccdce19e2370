"""The policy that the arguments and the settings give together."""

from collections.abc import Iterable, Mapping

from aieval_meta.jobs.settings import Settings
from aieval_meta.model.verdicts import ActionMatch, Policy, ScaleOption
from aieval_meta.scoring.policy import make_policy


def team_policy(
    team: Settings,
    scale: ScaleOption | None,
    thresholds: Mapping[str, float] | None,
    min_pass_rate: float | None,
    action_match: ActionMatch | None,
    advisory: Iterable[str] | None,
    rescore: bool,
) -> Policy:
    """Arguments win over settings; thresholds do so scorer by scorer."""
    return make_policy(
        scale or team.scale,
        [*team.thresholds.items(), *(thresholds or {}).items()],
        team.min_pass_rate if min_pass_rate is None else min_pass_rate,
        action_match or team.action_match,
        team.advisory if advisory is None else [advisory] if isinstance(advisory, str) else advisory,
        rescore,
    )
