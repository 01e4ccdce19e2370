"""Numbers as spreadsheets save them."""

import math
import re

from aieval_meta.model.comparisons import as_number


def score_in_cell(cell: str, milliseconds: bool = False) -> float | str | None:
    """Takes a decimal comma. Only milliseconds are large enough for a thousands separator."""
    text = cell.strip()
    if milliseconds:
        text = text.removesuffix("ms").strip()
        if re.fullmatch(r"[1-9]\d{0,2}(?:[,.\s']\d{3})+", text):
            text = re.sub(r"\D", "", text)
    number = as_number(text.replace(",", "."))
    return float(number) if number is not None and math.isfinite(number) else cell or None
