"""score"""

import os
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from aieval_meta.formats.results.reading import read_results
from aieval_meta.jobs.arguments import Paths, given_paths, load_settings
from aieval_meta.jobs.outputs import never_an_input, parse_output, write_outputs
from aieval_meta.jobs.policy import team_policy
from aieval_meta.jobs.settings import SETTINGS_FILE, Settings
from aieval_meta.model.verdicts import ActionMatch, ScaleOption, Scorecard
from aieval_meta.report.score.own_columns import check_paths, evaluate_columns
from aieval_meta.scoring.job import score_results
from aieval_meta.support.errors import AievalError
from aieval_meta.support.files import StrPath


def score(
    results: Paths,
    *,
    outputs: Paths = (),
    scale: ScaleOption | None = None,
    thresholds: Mapping[str, float] | None = None,
    min_pass_rate: float | None = None,
    action_match: ActionMatch | None = None,
    advisory: Iterable[str] | None = None,
    definition: StrPath | None = None,
    rescore: bool = False,
    columns: Mapping[str, str] | None = None,
    judge: bool = False,
    encoding: str | None = None,
    settings: StrPath | None = None,
) -> Scorecard:
    """Scores runs and decides the gate. Each of `outputs` is a report to write, as `[FORMAT=]PATH`."""
    if rescore and definition is None:
        raise AievalError("--rescore judges by the definition as it is now. Name it with --definition.")
    team = load_settings(settings)
    policy = team_policy(team, scale, thresholds, min_pass_rate, action_match, advisory, rescore)
    planned = list(map(parse_output, [outputs] if isinstance(outputs, str | os.PathLike) else outputs))
    check_paths(columns or {})
    own_judge = _judge(team, rescore) if judge else None
    read = read_results(given_paths(results), encoding)
    suites = None
    if definition is not None:
        from aieval_meta.scoring.suites import Suites

        suites = Suites(Path(definition), encoding)
    card = score_results(read, policy, suites, own_judge.judge_runs if own_judge else None)
    guard = never_an_input([*read.files, *(suites.files if suites else ())])
    write_outputs(card, planned, evaluate_columns(card, columns or {}), guard)
    return card


def _judge(team: Settings, rescore: bool) -> "Any":
    if team.judge is None:
        raise AievalError(f"--judge needs a [judge] section with base-url and model in {SETTINGS_FILE}.")
    if not team.scorers and not rescore:
        raise AievalError(
            f"--judge has nothing to ask. Add a [scorers.NAME] with a prompt to {SETTINGS_FILE}, or use --rescore."
        )
    from aieval_meta.judge.questions import CustomScorer
    from aieval_meta.judge.session import Judge

    scorers = {name: CustomScorer(each.prompt, each.threshold) for name, each in team.scorers.items()}
    server, cache = team.judge, team.folder / ".aieval-meta-cache"
    return Judge(
        server.base_url,
        server.model,
        server.timeout,
        scorers,
        cache,
        rescore,
        lambda text: print(text, file=sys.stderr),
    )
