"""Applies the fixes of a file's faults to its bytes."""

from bisect import bisect_left, insort
from pathlib import Path

from aieval_meta.formats.forms import form_of
from aieval_meta.formats.xml.parsing import XmlFile
from aieval_meta.lint.engine import Linter
from aieval_meta.model.findings import Fault, Splice
from aieval_meta.support.files import display

# Fixes that overlap wait for the next round. They nest no deeper than the elements do.
_MOST_ROUNDS = 10


def fix_file(linter: Linter, path: Path, data: bytes, faults: list[Fault]) -> tuple[bytes, list[Fault]]:
    """The fixed bytes, and the faults that remain in them."""
    for _ in range(_MOST_ROUNDS):
        splices = _compatible_splices(faults)
        if not splices:
            break
        text, encoding = _exact_text(path, data, linter.encoding)
        if text.encode(encoding, errors="replace") != data:
            break  # bytes outside the fix would change
        pieces, position = [], 0
        for splice in splices:
            pieces += [text[position : splice.start], splice.text]
            position = splice.end
        data = "".join([*pieces, text[position:]]).encode(encoding, errors="xmlcharrefreplace")
        faults = linter.check_file(path, data)
    return data, faults


def unified_diff(path: Path, before: bytes, after: bytes, encoding: str | None) -> str:
    from difflib import unified_diff as diff_lines
    from io import StringIO

    old, new = (StringIO(_exact_text(path, data, encoding)[0], newline="").readlines() for data in (before, after))
    lines = diff_lines(old, new, display(path), display(path))
    return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)


def _exact_text(path: Path, data: bytes, encoding: str | None) -> tuple[str, str]:
    """The text that splices refer to, with the codec that gives the same bytes back."""
    if form_of(path, data) == "xml":
        file = XmlFile(data)
        return file.text, file.encoding
    from aieval_meta.support.text import decode

    return decode(data, display(path), encoding)[:2]


def _compatible_splices(faults: list[Fault]) -> list[Splice]:
    chosen: list[Splice] = []

    def is_clear(splice: Splice) -> bool:
        after = bisect_left(chosen, splice)
        neighbours = chosen[max(after - 1, 0) : after + 1]
        return all(
            splice.start != each.start and not (splice.start < each.end and each.start < splice.end)
            for each in neighbours
        )

    for fault in faults:
        if all(map(is_clear, fault.fix)):
            for splice in fault.fix:
                insort(chosen, splice)
    return chosen
