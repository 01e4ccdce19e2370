"""Unified diffs of edited text. They follow the splices, because comparing whole files takes quadratic time."""

from collections.abc import Iterator, Sequence
from difflib import Match, SequenceMatcher
from io import StringIO
from itertools import accumulate
from typing import NamedTuple

from aieval_meta.formats.splices import Splice, apply_splices

_MOST_COMPARISONS = 250_000  # a changed stretch that needs more is shown as replaced whole


class TextEdit(NamedTuple):
    text: str
    splices: Sequence[Splice]


def unified_diff(name: str, old_text: str, new_text: str, edits: Sequence[TextEdit]) -> str:
    """`edits` led from the old text to the new. They only make the diff quick and short: it is right without them."""
    old, new = _lines(old_text), _lines(new_text)
    kept = {number: number for number in range(len(old))}
    for edit in edits:
        moved = _kept_lines(edit)
        kept = {first: moved[now] for first, now in kept.items() if now in moved}
    pairs = [(first, now) for first, now in kept.items() if new[now : now + 1] == [old[first]]]
    lines = [f"--- {name}\n", f"+++ {name}\n"]
    for hunk in _KnownMatches(_matches(old, new, pairs)).get_grouped_opcodes():
        lines.append(f"@@ -{_range(hunk[0][1], hunk[-1][2])} +{_range(hunk[0][3], hunk[-1][4])} @@\n")
        for tag, old_start, old_end, new_start, new_end in hunk:
            if tag == "equal":
                lines += _marked(" ", old[old_start:old_end])
            else:
                lines += _marked("-", old[old_start:old_end])
                lines += _marked("+", new[new_start:new_end])
    return "".join(lines)


def _lines(text: str) -> list[str]:
    return StringIO(text, newline="").readlines()


def _starts(text: str) -> Iterator[int]:
    return accumulate(map(len, _lines(text)), initial=0)


def _kept_lines(edit: TextEdit) -> dict[int, int]:
    """The new number of each line whose start is still the start of a line."""
    number_at = {start: number for number, start in enumerate(_starts(apply_splices(edit.text, edit.splices)))}
    ahead = sorted(edit.splices, reverse=True)
    kept = {}
    shift = 0
    for number, start in enumerate(_starts(edit.text)):
        while ahead and ahead[-1].end <= start:
            passed = ahead.pop()
            shift += len(passed.text) - (passed.end - passed.start)
        replaced = ahead and ahead[-1].start <= start
        if not replaced and start + shift in number_at:
            kept[number] = number_at[start + shift]
    return kept


def _matches(old: list[str], new: list[str], pairs: list[tuple[int, int]]) -> list[Match]:
    """The runs of equal lines: those of `pairs`, and what comparing finds between them."""
    matches: list[Match] = []

    def add(in_old: int, in_new: int, size: int) -> None:
        if matches and (matches[-1].a + matches[-1].size, matches[-1].b + matches[-1].size) == (in_old, in_new):
            matches[-1] = Match(matches[-1].a, matches[-1].b, matches[-1].size + size)
        else:
            matches.append(Match(in_old, in_new, size))

    old_start = new_start = 0
    for old_end, new_end in [*pairs, (len(old), len(new))]:
        if 0 < (old_end - old_start) * (new_end - new_start) <= _MOST_COMPARISONS:
            between = SequenceMatcher(None, old[old_start:old_end], new[new_start:new_end])
            for match in between.get_matching_blocks()[:-1]:
                add(old_start + match.a, new_start + match.b, match.size)
        if old_end < len(old):
            add(old_end, new_end, 1)
        old_start, new_start = old_end + 1, new_end + 1
    return [*matches, Match(len(old), len(new), 0)]


class _KnownMatches(SequenceMatcher[str]):
    """Borrows difflib's grouping into hunks."""

    def __init__(self, matches: list[Match]) -> None:
        super().__init__()
        self._matches = matches

    def get_matching_blocks(self) -> list[Match]:
        return self._matches


def _range(start: int, end: int) -> str:
    if end == start:
        return f"{start},0"
    if end == start + 1:
        return str(end)
    return f"{start + 1},{end - start}"


def _marked(mark: str, lines: list[str]) -> Iterator[str]:
    for line in lines:
        yield mark + line
        if not line.endswith("\n"):
            yield "\n\\ No newline at end of file\n"
