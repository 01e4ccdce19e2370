"""Reads known failures. A mistake is an error with its line, because it could excuse the wrong thing."""

import re
from datetime import date, datetime
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from aieval_meta.model.known import KnownFailure
from aieval_meta.model.results import NamedValues
from aieval_meta.model.scorers import BY_NAME, scorer_name
from aieval_meta.support.errors import AievalError
from aieval_meta.support.files import display
from aieval_meta.support.toml import parse_toml
from aieval_meta.support.words import nearest, suggest

_KEYS = ("utterance", "reason", "suite", "scorers", "label", "until", "variables", "history", "prompt-inputs")
_HEADER = re.compile(r"""\s*\[\[\s*["']?failure["']?\s*\]\]\s*(?:#.*)?""")
_SYNTAX_HINT = "Start each entry with [[failure]], put text in straight quotes, and write a date as 2027-01-31."
_NEARLY_THE_SAME = 0.88  # one wrong letter in coherence


class KnownFile(NamedTuple):
    path: Path
    data: bytes
    entries: list[KnownFailure]
    lines: list[str]  # with their line ends
    starts: list[int] | None  # where each entry starts in `lines`; None if they are not written as [[failure]]


def read_known(path: Path, data: bytes) -> KnownFile:
    content = parse_toml(path, data, _SYNTAX_HINT)
    lines = re.findall(r"[^\n]*\n|[^\n]+", data.decode("utf-8-sig"))
    whole = _Entry(path, lines, range(len(lines)), content)
    for key in content:
        if key != "failure":
            whole.refuse(key, f"{key} is not known here. Start each entry with [[failure]].")
    tables = content.get("failure", [])
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        whole.refuse("failure", "each entry starts with [[failure]], in double brackets.")
    starts = [place for place, line in enumerate(lines) if _HEADER.fullmatch(line.rstrip("\r\n"))]
    if len(starts) != len(tables):
        entries = [_Entry(path, lines, range(len(lines)), table).read() for table in tables]
        return KnownFile(path, data, entries, lines, None)
    entries = []
    for start, end, table in zip(starts, [*starts[1:], len(lines)], tables, strict=False):
        entries.append(_Entry(path, lines, range(start, end), table).read())
    return KnownFile(path, data, entries, lines, starts)


class _Entry(NamedTuple):
    path: Path
    lines: list[str]
    own_lines: range
    table: dict[str, Any]

    def read(self) -> KnownFailure:
        for key in self.table:
            if key not in _KEYS:
                self.refuse(key, f"{key} is not known. {suggest(key, _KEYS)}")
        reason, utterance = self._text("reason"), self._text("utterance")
        prompt_inputs = self._named_values("prompt-inputs")
        if utterance is None and not prompt_inputs:
            self.refuse("", "this entry has no utterance. For a prompt template, give its prompt-inputs.")
        if reason is None:
            self.refuse("", 'this entry has no reason. Say why it is tolerated, such as reason = "Ticket 412".')
        return KnownFailure(
            reason=reason,
            utterance=utterance,
            suite=self._text("suite"),
            variables=self._named_values("variables"),
            history=self._history(),
            prompt_inputs=prompt_inputs,
            scorers=self._scorers(),
            label=self._text("label"),
            until=self._until(),
            place=self._place(""),
        )

    def refuse(self, key: str, message: str) -> NoReturn:
        raise AievalError(f"{self._place(key)}: {message}")

    def _place(self, key: str) -> str:
        """The line of the key, or else the entry's first."""
        start_of_key = re.compile(rf"""[\s\["']*(?:failure\.)?{re.escape(key)}["'\s]*[=.\]]""")
        for place in self.own_lines:
            if key and start_of_key.match(self.lines[place]):
                return f"{display(self.path)}:{place + 1}"
        return f"{display(self.path)}:{self.own_lines.start + 1}"

    def _text(self, key: str) -> str | None:
        value = self.table.get(key)
        if value is None:
            return None
        if not isinstance(value, str) or not value.strip():
            self.refuse(key, f"{key} must be text in quotes, and not blank.")
        return value

    def _named_values(self, key: str) -> NamedValues | None:
        table = self.table.get(key)
        if table is None:
            return None
        if not isinstance(table, dict) or not all(isinstance(value, str) for value in table.values()):
            self.refuse(key, f'{key} must be names with their text in quotes, such as {{ ShopCode = "007" }}.')
        return tuple(table.items())

    def _history(self) -> tuple[str, ...] | None:
        turns = self.table.get("history")
        if turns is None:
            return None
        wanted = 'history must be a list of its messages, such as ["Hi", "How can I help?"].'
        if not isinstance(turns, list):
            self.refuse("history", wanted)
        messages = []
        for turn in turns:
            if isinstance(turn, dict):  # as a spec has it, with a role
                turn = turn.get("message")
            if not isinstance(turn, str):
                self.refuse("history", wanted)
            messages.append(turn)
        return tuple(messages)

    def _scorers(self) -> tuple[str, ...] | None:
        names = self.table.get("scorers")
        if names is None:
            return None
        if isinstance(names, str):
            names = [names]
        if not isinstance(names, list) or not names or not all(isinstance(name, str) for name in names):
            self.refuse("scorers", 'scorers must be a list, such as ["coherence"]. Leave it out for the whole case.')
        scorers = tuple(map(scorer_name, names))
        for scorer in scorers:
            meant = nearest(scorer, BY_NAME, _NEARLY_THE_SAME)
            if meant and meant not in scorer.casefold():  # coherence2 may be a team's own
                self.refuse("scorers", f"the scorer {scorer} is not known. Did you mean {meant}?")
        return scorers

    def _until(self) -> date | None:
        value = self.table.get("until")
        if isinstance(value, datetime):
            return value.date()
        if value is None or isinstance(value, date):
            return value
        try:
            return date.fromisoformat(value.strip())
        except (AttributeError, ValueError):
            self.refuse("until", "until must be a date with the year first, such as 2027-01-31.")
