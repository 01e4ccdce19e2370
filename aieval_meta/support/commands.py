"""Commands that are shown for copying."""

import os
import re
import shlex
from collections.abc import Iterable

_PLAIN = re.compile(r"[\w./:=+-][\w./:=+@-]*")
_SPLIT_BY_POWERSHELL = re.compile(r"-[^-].*[.:].*")  # it reads -oa.html as -oa and .html
# What bash, cmd or PowerShell still acts on between double quotes. PowerShell takes curly quotes for straight ones.
_UNSAFE_IN_QUOTES = re.compile(r'["$`%!\n\u201c-\u201e]|\\\\|\\\Z')
_UNSAFE_IN_POWERSHELL_QUOTES = re.compile(r'["$`\u201c-\u201e]')


def command_line(arguments: Iterable[str]) -> str:
    """Return an aieval-meta command for bash, cmd and PowerShell."""
    return " ".join(["aieval-meta", *map(shell_word, arguments)])


def shell_word(word: str) -> str:
    """Return one argument, in quotes if it needs them."""
    if _PLAIN.fullmatch(word) and not _SPLIT_BY_POWERSHELL.fullmatch(word):
        return word
    return quoted_word(word)


def quoted_word(word: str) -> str:
    """Quote one argument. Where no spelling suits every shell, it is PowerShell's on Windows, and bash's elsewhere."""
    if not _UNSAFE_IN_QUOTES.search(word):
        return f'"{word}"'
    if os.name != "nt":
        return shlex.quote(word)
    if " " in word:
        # Windows PowerShell 5.1 puts quotes around such a word, and a last backslash would escape the closing one.
        word = re.sub(r"(\\+)\Z", r"\1\1", word)
    if not _UNSAFE_IN_POWERSHELL_QUOTES.search(word) and not word.endswith("\\"):
        return f'"{word}"'
    doubled = re.sub(r"['\u2018-\u201b]", r"\g<0>\g<0>", word)
    return f"'{doubled}'"
