"""Counts the cases that expect each topic and action."""

from collections.abc import Mapping
from pathlib import Path

from aieval_meta.jobs.arguments import load_settings
from aieval_meta.jobs.draft import check_draft_path, write_draft
from aieval_meta.jobs.validate import select_files
from aieval_meta.lint.coverage import Coverage, measure_coverage
from aieval_meta.project.discovery import Projects
from aieval_meta.settings.column_map import team_map
from aieval_meta.support.files import StrPath


def coverage(
    path: StrPath = ".",
    *,
    project: StrPath | None = None,
    draft: StrPath | None = None,
    encoding: str | None = None,
    column_map: Mapping[str, str] | None = None,
    settings: StrPath | None = None,
) -> Coverage:
    """Counts the cases under `path` that expect each topic and action of the project's agents.

    `draft` is a new .xlsx or .csv file, which gets a row for each one that is untested.
    """
    if draft is not None:
        check_draft_path(draft)
    projects = Projects(True)
    if project is not None:
        projects = Projects(Path(project))
    team = load_settings(settings)
    files = select_files([Path(path)], projects, lambda _: set(), records=False, may_be_empty=True)
    measured = measure_coverage(Path(path), files, projects, encoding, team_map(team, column_map))
    if draft is not None:
        measured.drafted = write_draft(measured, Path(draft))
    return measured
