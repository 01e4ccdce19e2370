"""From one format to another, through the model, with every loss named."""

from pathlib import Path

from aieval_meta.formats.definitions.table_writing import Layout
from aieval_meta.jobs.arguments import Paths as Paths
from aieval_meta.jobs.arguments import given_paths as given_paths
from aieval_meta.jobs.arguments import given_project, load_settings
from aieval_meta.jobs.convert.job import run_conversion
from aieval_meta.jobs.convert.request import Conversion, Request, choose_format
from aieval_meta.jobs.settings import SETTINGS_FILE as SETTINGS_FILE
from aieval_meta.jobs.settings import Settings as Settings
from aieval_meta.support.errors import AievalError as AievalError
from aieval_meta.support.files import StrPath, names_a_folder
from aieval_meta.support.files import as_paths as as_paths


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
    return run_conversion(request, given_project(project), load_settings(settings).ignore)
