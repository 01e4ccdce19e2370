"""Comments that silence a rule for one element: `<!-- aieval-meta: ignore RULE, RULE -->`."""

import re
from bisect import bisect_left
from typing import TYPE_CHECKING, NamedTuple

from aieval_meta.formats.xml.parsing import XmlFile
from aieval_meta.model.findings import Place

if TYPE_CHECKING:
    from aieval_meta.formats.xml.positions import Comment, Positions, Span

MARK = "aieval-meta:"


class Silence(NamedTuple):
    rules: list[str]
    place: Place
    offsets: range


def silences(file: XmlFile) -> list[Silence]:
    if file.root is None or MARK not in file.text:
        return []
    positions = file.positions
    found = []
    for comment in positions.comments:
        # Whatever follows the list of rules is the author's reason.
        directive = re.match(rf"\s*{MARK}\s*(?:ignore\s+([\w-]+(?:\s*,\s*[\w-]+)*))?", comment.text)
        if directive and (target := _target(positions, comment)):
            rules = re.findall(r"[\w-]+", directive[1] or "")
            place = positions.place_between(comment.start, comment.end)
            found.append(Silence(rules=rules, place=place, offsets=range(target.start, target.end)))
    return found


def is_silenced(positions: "Positions", span: "Span") -> bool:
    """Return True if a comment applies to the element, or to one inside it."""
    index = bisect_left(positions.spans, span.start, key=lambda each: each.start)
    previous_tag = positions.spans[max(index - 1, 0)].start
    first = bisect_left(positions.comments, previous_tag, key=lambda each: each.start)
    last = bisect_left(positions.comments, span.end, key=lambda each: each.start)
    for comment in positions.comments[first:last]:
        target = _target(positions, comment)
        if MARK in comment.text and target and span.start <= target.start < span.end:
            return True
    return False


def _target(positions: "Positions", comment: "Comment") -> "Span | None":
    """The next element beside the comment, or else the one that holds it."""
    index = bisect_left(positions.spans, comment.end, key=lambda span: span.start)
    if index < len(positions.spans):
        following = positions.spans[index]
        if comment.parent is None or following.start < comment.parent.end:
            return following
    return comment.parent
