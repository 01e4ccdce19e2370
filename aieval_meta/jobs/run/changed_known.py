"""Selects the cases whose known failure was removed or edited since a git commit."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

from aieval_meta.formats.definitions.declared import DeclaredSuite
from aieval_meta.formats.known.reading import read_known
from aieval_meta.matching.keys import key_of_declared
from aieval_meta.matching.known import RunInputs, match_entries
from aieval_meta.model.known import KnownFailure
from aieval_meta.project.git_commit import Commit
from aieval_meta.support.errors import AievalError
from aieval_meta.support.files import read_bytes
from aieval_meta.support.limits import MAX_DEFINITION_BYTES


def withdrawn_entries(commit: Commit, path: Path) -> list[KnownFailure] | None:
    """Return the commit's entries that the file no longer has in full. None if the commit's cannot be read."""
    content = commit.content(path)
    if content is None or not commit.differs(path):
        return []
    try:
        old = read_known(path, content).entries
    except AievalError:
        return None
    last_days: dict[KnownFailure, date] = {}
    if path.is_file():
        for entry in read_known(path, read_bytes(path, MAX_DEFINITION_BYTES)).entries:
            last_days[_what_it_excuses(entry)] = entry.until or date.max
    return [entry for entry in old if last_days.get(_what_it_excuses(entry), date.min) < (entry.until or date.max)]


def _what_it_excuses(entry: KnownFailure) -> KnownFailure:
    return entry._replace(reason="", place="", until=None)


def cases_of_entries(suite: DeclaredSuite, entries: Sequence[KnownFailure]) -> set[int]:
    """Return the position, from 1, of each case that one of the entries may be about."""
    if not entries:
        return set()
    cases = [key_of_declared(case, None).inputs for case in suite.definition.cases]
    names = {suite.api_name, suite.definition.name or suite.api_name}
    runs = [RunInputs(suite_number=0, suite=name, cases=cases) for name in names]
    return {index + 1 for match in match_entries(entries, runs) for _, index in match.indexes}
