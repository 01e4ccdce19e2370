"""Tells whether a source holds tests or results, and converts it accordingly."""

from pathlib import Path

from aieval_meta.formats.definitions.loading import read_definition_bytes
from aieval_meta.formats.forms import RECORD_ROOTS, form_of
from aieval_meta.formats.xml.parsing import read_prolog
from aieval_meta.jobs.convert.definitions import convert_definitions
from aieval_meta.jobs.convert.request import LAYOUTS, Conversion, Request
from aieval_meta.jobs.convert.sources import files_in
from aieval_meta.lint.engine import Linter
from aieval_meta.project.discovery import Projects
from aieval_meta.support.errors import AievalError
from aieval_meta.support.files import display
from aieval_meta.support.words import listed


def run_conversion(request: Request, project: Path | bool, ignore: frozenset[str]) -> Conversion:
    if request.layout not in LAYOUTS:
        raise AievalError(f"There is no layout {request.layout}. Use one of: {listed(LAYOUTS)}.")
    if request.layout != "full" and request.format != "csv":
        raise AievalError(
            f"--layout {request.layout} is for the CSV files that an upload takes. Name a .csv destination."
        )
    if not request.formula_guard and request.layout == "full":
        raise AievalError("--no-formula-guard is for uploads. Add --layout testing-center or --layout studio.")
    conversion, source = Conversion(), request.source
    data = None if source.is_dir() else read_definition_bytes(source)
    if data is None:
        files = list(files_in(source, request.encoding, conversion.notes))
    else:
        files = [] if _holds_results(request, data) else [(source, data)]
    if not files:
        from aieval_meta.jobs.convert.results import convert_results

        conversion.notes.clear()
        convert_results(request, data, conversion)
    elif request.format == "json":
        raise AievalError(
            f"{display(source)} holds tests, which have no JSON form. Convert them to XML, YAML, CSV or .xlsx."
        )
    else:
        convert_definitions(files, request, Linter(_projects(request, project), ignore, request.encoding), conversion)
    return conversion


def _holds_results(request: Request, data: bytes) -> bool:
    form = form_of(request.source, data)
    if form in ("xml", "yaml", "json"):
        return form == "json" or (form == "xml" and read_prolog(data).root in RECORD_ROOTS)
    # A download has the tests in it too, and these options ask for them.
    if request.subject_name or request.name or request.layout != "full":
        return False
    from aieval_meta.formats.results.tables import holds_results

    return holds_results(data, form == "workbook", request.encoding)


def _projects(request: Request, project: Path | bool) -> Projects:
    """A spreadsheet from outside is checked against the project that it is converted into."""
    projects = Projects(project)
    if projects.index_for(request.source) is None and (index := projects.index_for(request.destination)):
        return Projects(index.project.root)
    return projects
