"""Comments that silence a rule for one element: `<!-- aieval-meta: ignore RULE, RULE -->`."""

import re
from bisect import bisect_left
from typing import NamedTuple

from aieval_meta.formats.xml.parsing import XmlFile
from aieval_meta.formats.xml.positions import Comment, Positions, Span
from aieval_meta.model.findings import Place

_MARK = "aieval-meta:"


class Silence(NamedTuple):
    rules: list[str]
    place: Place
    offsets: range


def silences(file: XmlFile) -> list[Silence]:
    if file.root is None or _MARK not in file.text:
        return []
    positions = file.positions
    found = []
    for comment in positions.comments:
        # Whatever follows the list of rules is the author's reason.
        directive = re.match(rf"\s*{_MARK}\s*(?:ignore\s+([\w-]+(?:\s*,\s*[\w-]+)*))?", comment.text)
        if directive and (target := _target(positions, comment)):
            rules = re.findall(r"[\w-]+", directive[1] or "")
            found.append(Silence(rules, positions.place_at(comment.start), range(target.start, target.end)))
    return found


def silencing_comments(positions: Positions, span: Span) -> list[Comment]:
    """Those that apply to the element, or to one inside it."""
    targets = ((comment, _target(positions, comment)) for comment in positions.comments if _MARK in comment.text)
    return [comment for comment, target in targets if target and span.start <= target.start < span.end]


def _target(positions: Positions, comment: Comment) -> Span | None:
    """The next element beside the comment, or else the one that holds it."""
    index = bisect_left(positions.spans, comment.end, key=lambda span: span.start)
    following = positions.spans[index] if index < len(positions.spans) else None
    if following and (comment.parent is None or following.start < comment.parent.end):
        return following
    return comment.parent
