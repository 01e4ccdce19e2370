"""Counts the cases that expect each topic and action."""

import os
from collections.abc import Mapping
from pathlib import Path

from aieval_meta.formats.definitions.loading import about_conversation_spec
from aieval_meta.formats.definitions.table.writing import TOPIC_COLUMN, draft_rows
from aieval_meta.formats.tables.delimited import write_csv
from aieval_meta.formats.tables.workbook_writing import Table, sheet_title, write_workbook
from aieval_meta.jobs.arguments import open_workspace
from aieval_meta.lint.coverage import Coverage, measure_coverage
from aieval_meta.support.errors import AievalError
from aieval_meta.support.files import StrPath, display, names_a_folder, write_edits
from aieval_meta.support.words import listed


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
        _check_draft_path(draft)
    workspace = open_workspace(settings=settings, project=project or True, encoding=encoding, column_map=column_map)
    measured = measure_coverage(workspace, Path(path))
    measured.warnings += map(about_conversation_spec, workspace.find([Path(path)]).conversation_specs)
    if draft is not None:
        measured.drafted = _write_draft(measured, Path(draft))
    return measured


def _check_draft_path(given: StrPath) -> None:
    path = Path(given)
    if path.suffix.lower() not in (".xlsx", ".csv") or names_a_folder(given):
        raise AievalError(f"--draft {display(path)} is not the name of a table. End it in .xlsx or .csv.")
    if os.path.lexists(path):
        raise AievalError(
            f"{display(path)} already exists, and someone may have filled it in. Merge and delete it, or give "
            "--draft another name."
        )


def _write_draft(coverage: Coverage, path: Path) -> int:
    """Returns the number of rows. With nothing untested, no file is written."""
    tables = []
    taken: set[str] = set()
    for position, counted in enumerate(coverage.agents, 1):
        topics = [each.name for each in counted.topics if not each.cases]
        actions = [each.name for each in counted.actions if not each.cases]
        if topics or actions:
            agent = coverage.sources[counted.name]
            choices = {TOPIC_COLUMN: sorted(topic.name for topic in agent.topics)}
            tables.append(Table(sheet_title(agent.name, position, taken), draft_rows(agent, topics, actions), choices))
    if not tables:
        return 0
    if path.suffix.lower() == ".xlsx":
        content = write_workbook(tables)
    elif len(tables) == 1:
        content = write_csv(tables[0].rows)
    else:
        agents = listed(each.name for each in coverage.agents if each.tested < each.total)
        raise AievalError(
            f"A CSV file holds the tests of one agent, but {agents} lack tests. Draft to .xlsx, which gets a sheet "
            "for each, or name one suite as PATH."
        )
    write_edits({path: content}, as_read={})
    return sum(len(table.rows) - 1 for table in tables)
