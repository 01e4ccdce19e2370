"""Text for a terminal or a CI log, in which users' text stays text."""

import re
from collections.abc import Sequence

_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# GitHub Actions, Azure Pipelines and TeamCity take such text in a log as a command.
_CI_COMMAND = re.compile(r"(?i)^(\s*:)(?=:)|(#)(?=#(?:vso|teamcity)?\[)")
_COLOURS = {
    **dict.fromkeys(("error", "fail", "failed", "regressed"), "1;31"),
    **dict.fromkeys(("warning", "inconclusive", "unknown", "flaky"), "1;33"),
    **dict.fromkeys(("pass", "passed", "fixed"), "1;32"),
    **dict.fromkeys(("note", "added", "removed"), "1;36"),
    "heading": "1",
    "faint": "2",
}


def safe(text: str) -> str:
    """Return the text as one line, with nothing that a terminal or a CI runner would take as a command."""
    if not text.isprintable():
        text = _UNSAFE.sub(_spell_out, text)
    return without_ci_commands(text)


def without_ci_commands(text: str) -> str:
    """Put a backslash into each CI command in one line of text."""
    if "::" in text or "##" in text:
        text = _CI_COMMAND.sub(r"\1\2\\", text)
    return text


def _spell_out(found: re.Match[str]) -> str:
    if found[0] == "\t":
        return " "
    return found[0].encode("unicode_escape").decode("ascii")


def paint(text: str, role: str, colour: bool) -> str:
    if colour and role in _COLOURS:
        return f"\x1b[{_COLOURS[role]}m{text}\x1b[0m"
    return text


def aligned(rows: Sequence[Sequence[str]], indent: str = "  ") -> list[str]:
    cells = [list(map(safe, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return [(indent + "  ".join(map(str.ljust, row, widths))).rstrip() for row in cells]
