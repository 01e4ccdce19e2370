"""Tells tests and raw results from reports and other files. The readers are slow to import, so each loads at need."""

import re
import zlib
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from aieval_meta.formats.forms import RECORD_ROOT, ascii_start, form_by_content, form_by_name
from aieval_meta.formats.results.errors import ShapeError
from aieval_meta.formats.results.json.files import parse_documents, read_json_runs
from aieval_meta.formats.results.table.columns import CASE_COUNT
from aieval_meta.model.definition import FILE_SUFFIXES, type_by_file_name
from aieval_meta.support.files import read_bytes, read_start
from aieval_meta.support.text import UndecodableError, decode

_TESTS = "a test definition"
_RESULTS = "the raw results of a run"
_ROOT_TAG = re.compile(rb"(?s)(?:<\?.*?\?>|<!--.*?-->|<![^>]*>|\s)*+<(?:\w+:)?(\w+)")
_SPEC_KEY = re.compile(rb"(?im)^\W?(?:test_?cases|subjectType|subjectName)\W? *:")
_OWN_JSON = re.compile(rb'\{\s*"(?:version|\$schema)"')
_OWN_HEADER = re.compile(f"[,>]{CASE_COUNT}[,<]".encode())
_LONGEST_HEADER = 16384
_OWN_TEXT_SUFFIXES = (".md", ".tap")


def kind_of_original(path: Path) -> str | None:
    """What the file holds, in words. Damaged ones count, because they can be fixed."""
    first_bytes = read_start(path)
    start = ascii_start(first_bytes)
    if not start:
        return None
    if type_by_file_name(path.name):
        return _TESTS
    form = form_by_content(first_bytes)
    if form == "xml":
        return _kind_of_xml(start)
    if form == "yaml" or (form_by_name(path) == "yaml" and _SPEC_KEY.search(start)):
        return _TESTS
    if _OWN_JSON.match(start):
        return None
    if form == "json" and _is_json_run(path, start):
        return _RESULTS
    if form_by_name(path) == "json" or path.suffix.lower() in _OWN_TEXT_SUFFIXES:
        return None
    if _starts_as_own_table(path, start, form == "workbook"):
        return None
    return _kind_of_table(path, form == "workbook")


def _starts_as_own_table(path: Path, start: bytes, is_workbook: bool) -> bool:
    """By its header as this product writes it, so that replacing a large report does not read all of it."""
    header = start.partition(b"\n")[0]
    if is_workbook:
        try:
            with ZipFile(path) as workbook, workbook.open("xl/sharedStrings.xml") as texts:
                header = texts.read(_LONGEST_HEADER)  # its texts come first
        except (BadZipFile, KeyError, OSError, RuntimeError, EOFError, zlib.error):
            return False
    return _OWN_HEADER.search(header) is not None


def _kind_of_xml(start: bytes) -> str | None:
    tag = _ROOT_TAG.match(start)
    if tag is None:
        return None
    root = tag[1].decode("ascii")
    if root in FILE_SUFFIXES:
        return _TESTS
    if root == RECORD_ROOT and b"<runKey>" not in start:
        return _RESULTS
    return None


def _is_json_run(path: Path, start: bytes) -> bool:
    try:
        documents = parse_documents(decode(read_bytes(path), "it", None)[0])
        return any(run.test_cases or run.run_id for run in read_json_runs(documents))
    except (ShapeError, UndecodableError, RecursionError):
        return bool(re.search(rb'"(?:testCases|runId|evaluation_results)(?:"|\x1b)', start))


def _kind_of_table(path: Path, is_workbook: bool) -> str | None:
    from aieval_meta.formats.definitions.table.reading import holds_tests
    from aieval_meta.formats.results.table.kinds import holds_results
    from aieval_meta.formats.results.table.reading import is_grid, parse_grid_header
    from aieval_meta.formats.tables.reading import read_sheets
    from aieval_meta.formats.tables.sheet import TableError, find_header

    def is_known(name: str) -> bool:
        return bool(parse_grid_header(name))

    data = read_bytes(path)
    try:
        sheets = read_sheets(data, is_workbook, None, is_known, "it")
    except (TableError, UndecodableError):
        if is_workbook or form_by_name(path) == "delimited":
            return "a table that cannot be read and may be tests or results"
        return None
    if any(is_grid(sheet.rows[find_header(sheet.rows, is_known)[0]]) for sheet in sheets if sheet.rows):
        return None
    if holds_results(data, is_workbook, None):
        return _RESULTS
    if holds_tests(data, is_workbook, None):
        return _TESTS
    return None
