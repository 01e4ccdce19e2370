"""Reads and writes one suite, for programs that generate or change tests."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError

from aieval_meta.formats.definitions.declared import DeclaredSuite
from aieval_meta.formats.definitions.document import Document
from aieval_meta.jobs.arguments import open_workspace
from aieval_meta.jobs.convert.definitions import write_definitions
from aieval_meta.jobs.convert.request import Conversion, InvalidInputError, Request, format_by_name
from aieval_meta.lint.engine import Linter, as_finding
from aieval_meta.model.definition import (
    Case,
    Definition,
    Expectation,
    Inputs,
    Node,
    Parameter,
    Turn,
    Variable,
    default_subject_type,
    stem_of,
    walk_nodes,
)
from aieval_meta.model.findings import Place
from aieval_meta.settings.column_map import checked_map
from aieval_meta.suites.sheets import sheet_named, without_notes
from aieval_meta.support.errors import AievalError
from aieval_meta.support.files import StrPath, display, names_a_folder
from aieval_meta.support.words import listed, quoted, shorten

# A reader's warnings that a value may not be what was typed. A command shows them; `read_suite` can only refuse.
_LOSS_RULES = ("changed-cell", "table-syntax", "text-cut-by-comment")
_REQUIRED: dict[type[Node], tuple[str, ...]] = {
    Expectation: ("name",),
    Parameter: ("name", "value"),
    Variable: ("name",),
    Turn: ("role", "message"),
}


def read_suite(
    path: StrPath,
    *,
    sheet: str | None = None,
    allow_loss: bool = False,
    encoding: str | None = None,
    column_map: Mapping[str, str] | None = None,
    project: StrPath | bool = True,
) -> Definition:
    """Reads a suite from XML, YAML, CSV or a workbook. `sheet` chooses among a workbook's suites.

    The rules are not run, so that a program can read a suite in order to fix it. `column_map` gives a table's own
    headers known names, and `project` has the API names for its labels. `validate` lists how such cells are read.
    """
    file = Path(path)
    if file.is_dir():
        raise AievalError(f"{display(file)} is a folder. Name one file in it.")
    workspace = open_workspace(
        project=project, encoding=encoding, column_map=checked_map(column_map or {}, "column_map")
    )
    document = _choose_sheet(workspace.load(file).documents, sheet, file)
    findings = [as_finding(fault, file) for fault in document.faults]
    errors = [finding for finding in findings if finding.severity == "error"]
    if errors or document.definition is None:
        first = (errors or findings)[0]
        error = AievalError(f"{first.location}: {first.message} {first.hint}")
        error.findings = findings
        raise error
    lost = list(document.unread)
    for finding in findings:
        if finding.rule in _LOSS_RULES:
            lost.append(f"{finding.location}: {finding.message} {finding.hint}")
    if lost and not allow_loss:
        lines = [f"{display(file)} may not be read as it was meant:", *(f"  {each}" for each in lost)]
        raise AievalError("\n".join([*lines, "Fix the file, or pass allow_loss=True to read it as it is."]))
    for node in walk_nodes(document.definition):
        node.origin = None  # a part of the parsed file, which cannot be copied or pickled
    return document.definition


def _choose_sheet(documents: list[Document], sheet: str | None, file: Path) -> Document:
    if sheet is not None:
        return sheet_named(documents, sheet, file, "sheet=")
    suites = without_notes(documents)
    if len(suites) > 1:
        titles = [quoted(each.sheet) for each in suites if each.sheet]
        raise AievalError(f"{display(file)} holds {len(suites)} suites. Choose with sheet=: {listed(titles, 30)}.")
    return suites[0]


def write_suite(
    suite: Definition, path: StrPath, *, allow_loss: bool = False, force: bool = False, project: StrPath | bool = True
) -> Conversion:
    """Writes a suite in the format that `path` names. Writes nothing if it has errors, or if something would be lost.

    `suite` is not changed. `project` is an SFDX project's folder, True to find it from `path`, or False for none.
    """
    file = Path(path)
    chosen = format_by_name(file)
    if chosen is None or chosen == "json" or names_a_folder(path):
        raise AievalError(f"{display(file)} does not say which format to write. End it in .xml, .yaml, .csv or .xlsx.")
    definition = _checked_copy(suite)
    if definition.subject_name is None and chosen not in ("csv", "xlsx"):
        raise AievalError("The suite does not say which agent it tests. Set its subject_name to the agent's API name.")
    if definition.subject_type is None:
        definition.subject_type = default_subject_type(definition)
    document = Document(definition, _ByCase(definition))
    workspace = open_workspace(project=project)
    conversion = Conversion(findings=Linter.of(workspace).findings(document, file))
    if any(finding.severity == "error" for finding in conversion.findings):
        raise InvalidInputError(conversion.findings)
    request = Request(
        workspace=workspace, source=file, destination=file, format=chosen, allow_loss=allow_loss, force=force
    )
    source = DeclaredSuite(path=display(file), api_name=stem_of(file.name), definition=definition, document=document)
    write_definitions([source], request, conversion)
    return conversion


def _checked_copy(suite: Definition) -> Definition:
    """Checks what a reader would have checked in a file: the type of each value, and that none is missing."""
    config = ConfigDict(strict=True, revalidate_instances="always")
    try:
        # In a list, because a dataclass alone takes no configuration.
        (copy,) = TypeAdapter(list[Definition], config=config).validate_python([suite])
    except ValidationError as fault:
        error = fault.errors()[0]
        value = shorten(repr(error["input"]))
        raise AievalError(f"{_as_python(error['loc'][1:])} is {value}. {error['msg']}.") from None
    for position, case in enumerate(copy.cases):
        if missing := _missing_in(case):
            raise AievalError(f"suite.cases[{position}] has {missing}. Add it.")
    return copy


def _as_python(steps: tuple[Any, ...]) -> str:
    text = "suite"
    for step in steps:
        if isinstance(step, int):
            text += f"[{step}]"
        else:
            text += f".{step}"
    return text


def _missing_in(case: Case) -> str | None:
    if not case.inputs:
        return "no inputs"
    for node in walk_nodes(case):
        if isinstance(node, Inputs) and node.utterance is None and not node.prompt_inputs:
            return "no utterance"
        for field in _REQUIRED.get(type(node), ()):
            if getattr(node, field) is None:
                return f"no {field} in one {type(node).__name__}"
    return None


class _ByCase:
    """A suite in memory has no lines, so a finding's place is its case's position."""

    def __init__(self, suite: Definition) -> None:
        for node in walk_nodes(suite):
            node.origin = Place(cell="suite")
        for position, case in enumerate(suite.cases):
            for node in walk_nodes(case):
                node.origin = Place(position + 1, cell=f"suite.cases[{position}]")

    def place(self, node: Node, field: str) -> Place:
        place: Place = node.origin
        return place
