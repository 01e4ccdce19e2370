"""Picks the sheet of a workbook that a user named."""

from pathlib import Path

from aieval_meta.formats.definitions.document import Document
from aieval_meta.support.errors import AievalError
from aieval_meta.support.files import display
from aieval_meta.support.words import listed, quoted


def without_notes(documents: list[Document]) -> list[Document]:
    """Drop the sheets of the team's own notes. A broken sheet stays, because it may be a suite."""
    return [each for each in documents if each.definition or any(fault.rule != "own-column" for fault in each.faults)]


def sheet_named(documents: list[Document], name: str, file: Path, option: str = "--sheet") -> Document:
    """Return the sheet with this title or API name. As in Excel, letter case does not count."""
    suites = without_notes(documents)
    wanted = name.strip().casefold()
    by_title = [each for each in suites if each.sheet and each.sheet.strip().casefold() == wanted]
    by_api_name = [each for each in suites if each.sheet and (each.api_name or "").casefold() == wanted]
    if by_title or len(by_api_name) == 1:
        return (by_title or by_api_name)[0]
    if titles := [quoted(each.sheet) for each in suites if each.sheet]:
        raise AievalError(f"{display(file)} has no suite on a sheet {quoted(name)}. It has: {listed(titles, 30)}.")
    if suites[0].definition:
        raise AievalError(f"{display(file)} is not a workbook. Leave out {option}.")
    return suites[0]  # its fault says why no sheet was read
