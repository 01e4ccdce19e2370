"""Commands that are shown for copying."""

import os
import re
import shlex
from collections.abc import Iterable

_PLAIN = re.compile(r"[\w./:=+-][\w./:=+@-]*")
# What bash, cmd or PowerShell still acts on between double quotes. PowerShell takes curly quotes for straight ones.
_UNSAFE_IN_QUOTES = re.compile(r'["$`%!\n\u201c-\u201e]|\\\\|\\\Z')


def command_line(arguments: Iterable[str]) -> str:
    """Return an aieval-meta command for bash, cmd and PowerShell.

    A word that no quoting makes safe in all three is quoted for this system.
    """
    return " ".join(["aieval-meta", *map(_quoted, arguments)])


def _quoted(word: str) -> str:
    if _PLAIN.fullmatch(word):
        return word
    if not _UNSAFE_IN_QUOTES.search(word):
        return f'"{word}"'
    if os.name != "nt":
        return shlex.quote(word)
    escaped = re.sub(r'(\\*)"', r'\1\1\\"', word)
    escaped = re.sub(r"(\\+)\Z", r"\1\1", escaped)  # or the last one would escape the closing quote
    return f'"{escaped}"'
