"""The policy that the arguments and the settings give together."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from aieval_meta.model.policy import ActionMatch, PassIf, Policy, ScaleOption
from aieval_meta.scoring.policy import checked_policy, parse_selectors
from aieval_meta.settings.values import Settings
from aieval_meta.support.files import StrPath


def team_policy(
    team: Settings,
    scale: ScaleOption | None,
    thresholds: Mapping[str, float] | None,
    min_pass_rate: float | None,
    action_match: ActionMatch | None,
    advisory: Iterable[str] | None,
    known: StrPath | None = None,
    must_pass: Iterable[str] | None = None,
    pass_if: PassIf | None = None,
) -> Policy:
    """Arguments win over settings; thresholds do so scorer by scorer."""
    policy = team.policy
    if scale:
        policy = policy._replace(scale=scale)
    if thresholds:
        policy = policy._replace(thresholds={**policy.thresholds, **thresholds})
    if min_pass_rate is not None:
        policy = policy._replace(min_pass_rate=min_pass_rate)
    if action_match:
        policy = policy._replace(action_match=action_match)
    if isinstance(advisory, str):
        advisory = [advisory]
    if advisory is not None:
        policy = policy._replace(advisory=frozenset(advisory))
    if known is not None:
        policy = policy._replace(known=Path(known).as_posix())
    if isinstance(must_pass, str):
        must_pass = [must_pass]
    if must_pass is not None:
        policy = policy._replace(must_pass=parse_selectors(must_pass))
    if pass_if is not None:
        policy = policy._replace(pass_if=pass_if)
    return checked_policy(policy)
