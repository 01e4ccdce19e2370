"""compare"""

from collections.abc import Iterable, Mapping

from aieval_meta.formats.results.reading import read_results
from aieval_meta.history.comparing import Comparison, compare_runs
from aieval_meta.jobs.arguments import Paths, given_paths, load_settings
from aieval_meta.jobs.policy import team_policy
from aieval_meta.model.verdicts import ActionMatch, ScaleOption
from aieval_meta.scoring.job import score_results
from aieval_meta.support.files import StrPath


def compare(
    baseline: Paths,
    candidate: Paths,
    *,
    scale: ScaleOption | None = None,
    thresholds: Mapping[str, float] | None = None,
    action_match: ActionMatch | None = None,
    advisory: Iterable[str] | None = None,
    encoding: str | None = None,
    settings: StrPath | None = None,
) -> Comparison:
    """Tells regressions from noise, given one or more runs on each side."""
    policy = team_policy(load_settings(settings), scale, thresholds, None, action_match, advisory, rescore=False)
    return compare_runs(
        *(score_results(read_results(given_paths(side), encoding), policy) for side in (baseline, candidate))
    )
