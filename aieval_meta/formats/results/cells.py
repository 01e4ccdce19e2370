"""Numbers as spreadsheets save them."""

import re
from functools import lru_cache

from aieval_meta.model.comparisons import as_finite_float
from aieval_meta.support.words import plain_number

_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:[,.\s']\d{3})+")


def score_cell(score: float | str) -> str:
    """Quotes keep a score that was text from becoming a number, and 1.2340 is not read as a thousand."""
    if isinstance(score, str):
        return f'"{score}"'
    text = plain_number(score)
    if _THOUSANDS.fullmatch(text):
        return f"{text}0"
    return text


@lru_cache(maxsize=1024)
def score_in_cell(cell: str, milliseconds: bool = False) -> float | str | None:
    """Takes a decimal comma. Only milliseconds are large enough for a thousands separator."""
    text = cell.strip()
    if len(text) > 2 and text[0] == text[-1] == '"':
        return text[1:-1]
    if milliseconds:
        text = text.removesuffix("ms").strip()
        if _THOUSANDS.fullmatch(text):
            text = re.sub(r"\D", "", text)
    number = as_finite_float(text.replace(",", "."))
    if number is None:
        return cell or None
    return number
