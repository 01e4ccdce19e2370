"""Scores runs, decides the gate, and writes the reports."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from aieval_meta.formats.results.reading import read_results
from aieval_meta.jobs.arguments import Paths, given_paths, load_settings
from aieval_meta.jobs.outputs import never_an_input, parse_outputs
from aieval_meta.jobs.policy import team_policy
from aieval_meta.jobs.score_outputs import FORMAT_BY_SUFFIX, SAVED_RUNS, write_outputs
from aieval_meta.jobs.scoring_steps import ScoringSteps
from aieval_meta.model.policy import ActionMatch, PassIf, ScaleOption
from aieval_meta.model.verdicts import Scorecard
from aieval_meta.report.score.own_columns import check_paths, empty_columns
from aieval_meta.scoring.saved import with_scored_under
from aieval_meta.support.errors import AievalError
from aieval_meta.support.files import StrPath
from aieval_meta.support.words import count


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
    known: StrPath | None = None,
    update_known: bool = False,
    must_pass: Iterable[str] | None = None,
    pass_if: PassIf | None = None,
    encoding: str | None = None,
    settings: StrPath | None = None,
) -> Scorecard:
    """Scores runs and decides the gate. Each of `outputs` is a report to write, as `[FORMAT=]PATH`."""
    if rescore and definition is None:
        raise AievalError("--rescore judges by the definition as it is now. Name it with --definition.")
    team = load_settings(settings)
    policy = team_policy(team, scale, thresholds, min_pass_rate, action_match, advisory, known, must_pass, pass_if)
    policy = policy._replace(rescore=rescore)
    planned = parse_outputs(outputs, FORMAT_BY_SUFFIX)
    check_paths(columns or {})
    steps = ScoringSteps(policy, update_known)
    if definition is not None:
        steps.check_against(Path(definition), encoding)
    if judge:
        steps.ask_judge(team)

    read = read_results(given_paths(results), encoding)
    card = with_scored_under(steps.score(read))
    warnings = [f"The column {name} matches nothing in any case." for name in empty_columns(card, columns or {})]
    if any(output.format in SAVED_RUNS for output in planned):
        warnings += _not_saved(card)
    card = card._replace(warnings=card.warnings + warnings)
    write_outputs(card, planned, columns or {}, never_an_input([*read.files, *steps.input_files]))
    return card


def _not_saved(card: Scorecard) -> list[str]:
    incomplete = sum(case.lacks_declared_results for run in card.every_run for case in run.cases)
    if not incomplete:
        return []
    return [
        f"Declared results are missing for {count(incomplete, 'case')}. Records and result tables hold only what the "
        "platform gave, so score them with --definition too."
    ]
