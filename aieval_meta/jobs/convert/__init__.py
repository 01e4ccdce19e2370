"""From one format to another, through the model, with every loss named."""

from collections.abc import Mapping
from pathlib import Path

from aieval_meta.formats.definitions.loading import read_definition_bytes
from aieval_meta.formats.definitions.table.writing import Layout
from aieval_meta.jobs.arguments import given_project, load_settings
from aieval_meta.jobs.convert.definitions import write_definitions
from aieval_meta.jobs.convert.request import Conversion, Request, choose_format
from aieval_meta.jobs.convert.sources import files_in, holds_results, read_sources
from aieval_meta.lint.engine import Linter
from aieval_meta.project.discovery import Projects
from aieval_meta.settings.column_map import team_map
from aieval_meta.support.errors import AievalError
from aieval_meta.support.files import StrPath, display, names_a_folder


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
    column_map: Mapping[str, str] | None = None,
    settings: StrPath | None = None,
) -> Conversion:
    """Converts tests or results. Writes nothing if the source has errors, or if something would be lost."""
    start, end = Path(source), Path(destination)
    may_hold_many = start.is_dir() or start.suffix.lower() == ".xlsx"
    to_folder = names_a_folder(destination) or (may_hold_many and not end.suffix and end.name != "-")
    team = load_settings(settings)
    request = Request(
        source=start,
        destination=end,
        format=choose_format(end, to, to_folder),
        to_folder=to_folder,
        layout=layout,
        name=name,
        subject_name=subject_name,
        allow_loss=allow_loss,
        force=force,
        formula_guard=formula_guard,
        encoding=encoding,
        column_map=team_map(team, column_map),
    )
    request.check_layout()

    conversion = Conversion()
    if start.is_dir():
        files = files_in(start, request, conversion.notes)
        if not files:
            return _convert_results(request, None)
    else:
        data = read_definition_bytes(start)
        if holds_results(request, data):
            return _convert_results(request, data)
        files = [(start, data)]
    if request.format == "json":
        raise AievalError(
            f"{display(start)} holds tests, which have no JSON form. Convert them to XML, YAML, CSV or .xlsx."
        )
    linter = Linter(_projects(request, given_project(project)), team.ignore, encoding)
    write_definitions(read_sources(files, request, linter, conversion), request, linter, conversion)
    return conversion


def _convert_results(request: Request, data: bytes | None) -> Conversion:
    from aieval_meta.jobs.convert.results import convert_results  # loads all of scoring, which tests do not need

    conversion = Conversion()
    convert_results(request, data, conversion)
    return conversion


def _projects(request: Request, project: Path | bool) -> Projects:
    """A spreadsheet from outside is checked against the project that it is converted into."""
    projects = Projects(project)
    if projects.index_for(request.source) is None and (index := projects.index_for(request.destination)):
        return Projects(index.project.root)
    return projects
