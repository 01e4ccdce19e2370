"""Markdown in which users' text stays text, and which fits a pull request comment."""

import re
from collections.abc import Iterable, Sequence

from aieval_meta.report.terminal import safe
from aieval_meta.support.words import shorten

# GitHub refuses a comment of more than 65,536 characters.
MAX_BYTES = 60_000
_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|^[#+=-]|(?<=^\d)[.)]")
# A mention, an issue number, an emoji's name or an address would become a link or a picture.
_AUTOLINK = re.compile(r"(?i)(@(?=\w)|#(?=\d)|:(?=//|\w+:)|\bwww(?=\.))")
ICONS = {
    **dict.fromkeys(("passed", "pass"), "\N{WHITE HEAVY CHECK MARK}"),
    **dict.fromkeys(("failed", "fail", "regressed", "inconclusive"), "\N{CROSS MARK}"),
    "error": "\N{WARNING SIGN}",
}


def text(value: str, width: int = 300) -> str:
    escaped = _MARKUP.sub(r"\\\g<0>", safe(shorten(value, width)))
    return _AUTOLINK.sub(r"\1&#8203;", escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;"))


def table(header: Sequence[str], rows: Iterable[Sequence[str]], most: int = 50) -> str:
    """Write a table, with the cells of its rows escaped."""
    body = list(rows)
    lines = [_table_line(header), _table_line(["---"] * len(header))]
    for row in body[:most]:
        lines.append(_table_line([text(cell, 160) for cell in row]))
    if len(body) > most:
        lines += ["", f"{len(body) - most:,} more rows are not shown."]
    return "\n".join(lines)


def _table_line(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def document(blocks: Iterable[str], where_to_find_all: str) -> str:
    """Join as many of the blocks as fit, so the most important must come first."""
    kept, size = [], 0
    for block in blocks:
        size += len(block.encode("utf-8")) + 2
        if size > MAX_BYTES:
            kept.append(f"The rest does not fit a comment. {where_to_find_all}")
            break
        kept.append(block)
    return "\n\n".join(kept) + "\n"
