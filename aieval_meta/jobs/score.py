"""Scores runs, decides the gate, and writes the reports."""

from collections.abc import Iterable, Mapping

from aieval_meta.jobs.arguments import Paths
from aieval_meta.jobs.latest import given_or_latest
from aieval_meta.jobs.scoring_steps import Scoring, ScoringOptions
from aieval_meta.model.policy import ActionMatch, PassIf, ScaleOption
from aieval_meta.model.verdicts import Scorecard
from aieval_meta.support.files import StrPath


def score(
    results: Paths | None = None,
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
    column_map: Mapping[str, str] | None = None,
    settings: StrPath | None = None,
) -> Scorecard:
    """Scores runs and decides the gate. Each of `outputs` is a report to write, as `[FORMAT=]PATH`.

    Without `results`, it takes the project's latest `run`.
    """
    options = ScoringOptions(
        outputs=outputs,
        scale=scale,
        thresholds=thresholds,
        min_pass_rate=min_pass_rate,
        action_match=action_match,
        advisory=advisory,
        definition=definition,
        rescore=rescore,
        columns=columns,
        judge=judge,
        known=known,
        update_known=update_known,
        must_pass=must_pass,
        pass_if=pass_if,
        encoding=encoding,
        column_map=column_map,
        settings=settings,
    )
    return Scoring(options).score_files(given_or_latest(results))
