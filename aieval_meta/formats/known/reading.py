"""Reads known failures. A mistake is an error with its line, because it could excuse the wrong thing."""

import re
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from aieval_meta.model.known import KnownFailure
from aieval_meta.support.errors import AievalError
from aieval_meta.support.files import display
from aieval_meta.support.toml import parse_toml

_HEADER = re.compile(r"""\s*\[\[\s*["']?failure["']?\s*\]\]\s*(?:#.*)?""")
_SYNTAX_HINT = "Start each entry with [[failure]], put text in straight quotes, and write a date as 2027-01-31."


class KnownFile(NamedTuple):
    path: Path
    data: bytes
    entries: list[KnownFailure]
    lines: list[str]  # with their line ends
    starts: list[int] | None  # where each entry starts in `lines`; None if they are not written as [[failure]]


def read_known(path: Path, data: bytes) -> KnownFile:
    from aieval_meta.formats.known.entries import EntryError, read_entry  # loads pydantic

    content = parse_toml(path, data, _SYNTAX_HINT)
    lines = re.findall(r"[^\n]*\n|[^\n]+", data.decode("utf-8-sig"))
    whole_file = range(len(lines))

    def place(within: range, key: str = "") -> str:
        return f"{display(path)}:{_line_of(key, lines, within)}"

    for key in content:
        if key != "failure":
            raise AievalError(f"{place(whole_file, key)}: {key} is not known here. Start each entry with [[failure]].")
    tables = content.get("failure", [])
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise AievalError(f"{place(whole_file, 'failure')}: each entry starts with [[failure]], in double brackets.")
    starts = [index for index, line in enumerate(lines) if _HEADER.fullmatch(line.rstrip("\r\n"))]
    has_headers = len(starts) == len(tables)
    ranges = [whole_file] * len(tables)
    if has_headers:
        ranges = [range(start, end) for start, end in pairwise([*starts, len(lines)])]
    entries = []
    for table, own_lines in zip(tables, ranges, strict=True):
        try:
            entries.append(read_entry(table, place(own_lines)))
        except EntryError as error:
            raise AievalError(f"{place(own_lines, error.key)}: {error}") from None
    return KnownFile(path=path, data=data, entries=entries, lines=lines, starts=starts if has_headers else None)


def _line_of(key: str, lines: list[str], within: range) -> int:
    """Return the number of the line that has the key, or else of the first line."""
    if key:
        start_of_key = re.compile(rf"""[\s\["']*(?:failure\.)?{re.escape(key)}["'\s]*[=.\]]""")
        for index in within:
            if start_of_key.match(lines[index]):
                return index + 1
    return within.start + 1
