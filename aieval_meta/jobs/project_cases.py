"""Reads the cases of the project, to look for the must-pass selectors of the settings among them."""

from pathlib import Path

from aieval_meta.formats.tables.sheet import ColumnMap
from aieval_meta.jobs.declared_suites import DeclaredSuites, project_root
from aieval_meta.scoring.selectors import ProjectCases, cases_of
from aieval_meta.support.errors import AievalError


def read_project_cases(
    settings_folder: Path, definitions: list[Path], encoding: str | None, column_map: ColumnMap | None
) -> ProjectCases:
    """Of the project that holds the settings, or else of their folder. `definitions` may lie outside it."""
    try:
        project = DeclaredSuites(project_root(settings_folder), encoding, column_map)
        suites, faults = project.readable()
        inside = {file.absolute() for file in project.files}
        given = []
        for file in definitions:
            if file.absolute() not in inside:
                given += DeclaredSuites(file, encoding, column_map).readable()[0]
    except AievalError as fault:
        return ProjectCases([], doubt=str(fault))
    doubt = None
    if faults:
        doubt = faults[0]
    elif not suites:
        doubt = "The settings are in no project that has suites."
    return ProjectCases(cases_of([*suites, *given]), doubt)
