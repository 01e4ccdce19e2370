"""Tells this product's result table from a download, and both from a table of test cases."""

from collections.abc import Callable

from aieval_meta.formats.results.download import has_outcomes, parse_download_header, read_download
from aieval_meta.formats.results.errors import NoScoresError, OtherFileError, ShapeError
from aieval_meta.formats.results.grid_reading import is_grid, parse_grid_header, read_grid
from aieval_meta.formats.tables.reading import read_sheets
from aieval_meta.formats.tables.sheet import Sheet, TableError, find_header
from aieval_meta.model.findings import Fault
from aieval_meta.model.results import Run
from aieval_meta.support.text import UndecodableError
from aieval_meta.support.words import listed, quoted

_JSON_COMMAND = "`sf agent test results --job-id ID --json`"


def read_result_tables(data: bytes, is_workbook: bool, encoding: str | None, warn: Callable[[str], None]) -> list[Run]:
    try:
        sheets = read_sheets(data, is_workbook, encoding, _is_known, "it")
    except TableError as error:
        raise _refusal(error.fault) from None
    runs: list[Run] = []
    has_utterances = False
    for sheet in sheets:
        header, known = find_header(sheet.rows, _is_known)
        if not known:
            continue
        names = sheet.rows[header]
        has_utterances |= ("", "utterance") in map(parse_download_header, names)
        if is_grid(names) or (known > 1 and has_outcomes(names)):
            runs += _read_sheet(sheet, header, warn)
    if runs:
        return runs
    if has_utterances:
        raise OtherFileError("it is a table of test cases, with no column of results.")
    if is_workbook:
        raise OtherFileError("no sheet has the header of a result table.")
    raise NoScoresError(f"it is not a result table. sf's TAP and table outputs have no scores: use {_JSON_COMMAND}.")


def holds_results(data: bytes, is_workbook: bool, encoding: str | None) -> bool:
    """Stricter than reading: a tester's own Actual Response column does not make a table one of results."""
    try:
        sheets = read_sheets(data, is_workbook, encoding, _is_known, "it")
    except (TableError, UndecodableError):
        return False
    headers = [sheet.rows[find_header(sheet.rows, _is_known)[0]] for sheet in sheets if sheet.rows]
    return any(is_grid(names) or has_outcomes(names, certain=True) for names in headers)


def _is_known(header: str) -> bool:
    return bool(parse_grid_header(header) or parse_download_header(header))


def _read_sheet(sheet: Sheet, header: int, warn: Callable[[str], None]) -> list[Run]:
    names = sheet.rows[header]
    for fault in sheet.stray_values(header):
        if fault.severity != "warning":
            raise _refusal(fault)
        warn(str(_refusal(fault)))
    if sheet.encoding_doubt:
        warn(f"{sheet.encoding_doubt} If that is wrong, use --encoding.")
    parse: Callable[[str], object]
    if is_grid(names):
        parse, runs = parse_grid_header, list(read_grid(sheet, header))
    else:
        parse, runs = parse_download_header, [read_download(sheet, header, warn)]
    if sheet.ends_mid_row:
        runs[-1] = runs[-1].with_missing_work("Its table ends in the middle of a row.")
    if own := [quoted(name) for name in names if name.strip() and not parse(name)]:
        warn(f"these columns are your own, and are not scored: {listed(own, 30)}.")
    if lost := [sheet.place(*at).cell for at, change in sheet.changes.items() if change.lost]:
        warn(f"the spreadsheet turned these cells into dates, errors or rounded numbers: {listed(lost)}.")
    return runs


def _refusal(fault: Fault) -> ShapeError:
    return ShapeError(f"{fault.place.cell or f'line {fault.place.line}'}: {fault.message} {fault.hint}")
