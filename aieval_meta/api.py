"""The public functions. Each loads only what its job needs, which keeps the command quick to start."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from aieval_meta.settings import SETTINGS_FILE, Settings
from aieval_meta.support.errors import AievalError
from aieval_meta.support.files import StrPath, as_paths, names_a_folder

if TYPE_CHECKING:
    from aieval_meta.conversion.request import Conversion
    from aieval_meta.formats.definitions.table_writing import Layout
    from aieval_meta.lint.coverage import Coverage
    from aieval_meta.lint.validation import Validation
    from aieval_meta.model.verdicts import ActionMatch, Policy, ScaleOption, Scorecard
    from aieval_meta.scoring.comparing import Comparison
    from aieval_meta.scoring.judge.session import Judge

Paths = StrPath | Iterable[StrPath]


def validate(
    paths: Paths = ".",
    *,
    project: StrPath | bool = True,
    schema: StrPath | None = None,
    fix: bool = False,
    diff: bool = False,
    encoding: str | None = None,
    settings: StrPath | None = None,
) -> Validation:
    """Checks definitions and result records.

    `project` is an SFDX project's folder, True to find it from each file, or False for none. `diff` shows the fixes
    without making them.
    """
    from aieval_meta.lint.engine import Linter
    from aieval_meta.lint.validation import select_files, validate_files
    from aieval_meta.project.discovery import Projects

    team, projects = _settings(settings), Projects(_project(project))
    linter = Linter(projects, team.ignore, encoding)
    if schema is not None:
        from aieval_meta.lint.house_rules import HouseRules

        linter = linter._replace(house_rules=HouseRules(Path(schema)))
    return validate_files(select_files(_paths(paths), projects, team.excludes, records=True), linter, fix, diff)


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
    from aieval_meta.formats.results.files import read_results
    from aieval_meta.report.outputs import never_an_input, parse_output, write_outputs
    from aieval_meta.report.own_columns import check_paths, evaluate_columns
    from aieval_meta.scoring.job import score_results

    if rescore and definition is None:
        raise AievalError("--rescore judges by the definition as it is now. Name it with --definition.")
    team = _settings(settings)
    policy = _policy(team, scale, thresholds, min_pass_rate, action_match, advisory, rescore)
    planned = list(map(parse_output, [outputs] if isinstance(outputs, str | os.PathLike) else outputs))
    check_paths(columns or {})
    own_judge = _judge(team, rescore) if judge else None
    read = read_results(_paths(results), encoding)
    suites = None
    if definition is not None:
        from aieval_meta.scoring.suites import Suites

        suites = Suites(Path(definition), encoding)
    card = score_results(read, policy, suites, own_judge.judge_runs if own_judge else None)
    guard = never_an_input([*read.files, *(suites.files if suites else ())])
    write_outputs(card, planned, evaluate_columns(card, columns or {}), guard)
    return card


def convert(
    source: StrPath,
    destination: StrPath,
    *,
    to: str | None = None,
    layout: Layout = "full",
    name: str | None = None,
    subject_name: str | None = None,
    allow_loss: bool = False,
    force: bool = False,
    formula_guard: bool = True,
    project: StrPath | bool = True,
    encoding: str | None = None,
    settings: StrPath | None = None,
) -> Conversion:
    """Converts tests or results. Writes nothing if the source has errors, or if something would be lost."""
    from aieval_meta.conversion.job import run_conversion
    from aieval_meta.conversion.request import Request, choose_format

    start, end = Path(source), Path(destination)
    may_hold_many = start.is_dir() or start.suffix.lower() == ".xlsx"
    to_folder = names_a_folder(destination) or (may_hold_many and not end.suffix and end.name != "-")
    request = Request(
        start,
        end,
        to_folder,
        choose_format(end, to, to_folder),
        layout,
        name,
        subject_name,
        allow_loss,
        force,
        formula_guard,
        encoding,
    )
    return run_conversion(request, _project(project), _settings(settings).ignore)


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
    from aieval_meta.formats.results.files import read_results
    from aieval_meta.scoring.comparing import compare_runs
    from aieval_meta.scoring.job import score_results

    policy = _policy(_settings(settings), scale, thresholds, None, action_match, advisory, rescore=False)
    return compare_runs(
        *(score_results(read_results(_paths(side), encoding), policy) for side in (baseline, candidate))
    )


def coverage(
    path: StrPath = ".", *, project: StrPath | None = None, encoding: str | None = None, settings: StrPath | None = None
) -> Coverage:
    """Counts the cases under `path` that expect each topic and action of the project's agents."""
    from aieval_meta.lint.coverage import measure_coverage
    from aieval_meta.lint.validation import select_files
    from aieval_meta.project.discovery import Projects

    projects = Projects(True if project is None else Path(project))
    files = select_files([Path(path)], projects, _settings(settings).excludes, records=False)
    return measure_coverage(Path(path), files, projects, encoding)


def _paths(paths: Paths) -> list[Path]:
    if found := as_paths(paths):
        return found
    raise AievalError("No path was given.")


def _project(project: StrPath | bool) -> Path | bool:
    return project if isinstance(project, bool) else Path(project)


def _settings(path: StrPath | None) -> Settings:
    if path is None:
        return Settings()
    from aieval_meta.settings.reading import read_settings

    return read_settings(Path(path))


def _policy(
    team: Settings,
    scale: ScaleOption | None,
    thresholds: Mapping[str, float] | None,
    min_pass_rate: float | None,
    action_match: ActionMatch | None,
    advisory: Iterable[str] | None,
    rescore: bool,
) -> Policy:
    """Arguments win over settings; thresholds do so scorer by scorer."""
    from aieval_meta.scoring.policy import make_policy

    return make_policy(
        scale or team.scale,
        [*team.thresholds.items(), *(thresholds or {}).items()],
        team.min_pass_rate if min_pass_rate is None else min_pass_rate,
        action_match or team.action_match,
        team.advisory if advisory is None else [advisory] if isinstance(advisory, str) else advisory,
        rescore,
    )


def _judge(team: Settings, rescore: bool) -> Judge:
    if team.judge is None:
        raise AievalError(f"--judge needs a [judge] section with base-url and model in {SETTINGS_FILE}.")
    if not team.scorers and not rescore:
        raise AievalError(
            f"--judge has nothing to ask. Add a [scorers.NAME] with a prompt to {SETTINGS_FILE}, or use --rescore."
        )
    from aieval_meta.scoring.judge.questions import CustomScorer
    from aieval_meta.scoring.judge.session import Judge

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
