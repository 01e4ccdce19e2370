"""Typed values in the formats where everything is text."""

import re


def as_integer(text: str) -> int | None:
    """A whole number that fits the platform's 32 bits. A spreadsheet may have added .0 to it."""
    found = re.fullmatch(r"([+-]?[0-9]{1,10})(?:[.,]0{1,2})?", text.strip())
    if found and abs(int(found[1])) < 2**31:
        return int(found[1])
    return None
