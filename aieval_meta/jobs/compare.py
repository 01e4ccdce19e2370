"""Scores two sets of runs under one policy, and compares them."""

from collections.abc import Iterable, Mapping

from aieval_meta.formats.results.reading import read_results
from aieval_meta.history.comparing import Comparison, compare_runs
from aieval_meta.jobs.arguments import Paths, given_paths, load_settings
from aieval_meta.jobs.policy import team_policy
from aieval_meta.model.policy import ActionMatch, Policy, ScaleOption
from aieval_meta.model.verdicts import Scorecard
from aieval_meta.scoring.cases import score_run
from aieval_meta.scoring.gate import make_scorecard
from aieval_meta.scoring.policy import ScorersSeen
from aieval_meta.scoring.saved import hidden_result_warnings
from aieval_meta.support.files import StrPath


def compare(
    baseline: Paths,
    candidate: Paths,
    *,
    scale: ScaleOption | None = None,
    thresholds: Mapping[str, float] | None = None,
    action_match: ActionMatch | None = None,
    advisory: Iterable[str] | None = None,
    known: StrPath | None = None,
    encoding: str | None = None,
    settings: StrPath | None = None,
) -> Comparison:
    """Tells regressions from noise, given one or more runs on each side."""
    policy = team_policy(load_settings(settings), scale, thresholds, None, action_match, advisory, known)
    before, after = _scored(baseline, policy, encoding), _scored(candidate, policy, encoding)
    warnings = ScorersSeen([*before.runs, *after.runs], policy).warnings()
    return compare_runs(before, after._replace(warnings=after.warnings + warnings))


def _scored(paths: Paths, policy: Policy, encoding: str | None) -> Scorecard:
    results = read_results(given_paths(paths), encoding)
    runs = [score_run(run, policy) for run in results.runs]
    return make_scorecard(runs, policy, results.warnings + hidden_result_warnings(runs))
