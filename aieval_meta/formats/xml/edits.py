"""Edits to a file's text that touch only the lines of one element, and keep its comments."""

import re
from itertools import dropwhile

from aieval_meta.formats.xml.parsing import Element, local_name
from aieval_meta.formats.xml.positions import Positions
from aieval_meta.formats.xml.silences import silencing_comments
from aieval_meta.formats.xml.writing import escape
from aieval_meta.model.findings import Splice


def set_text(positions: Positions, element: Element, text: str) -> list[Splice]:
    span = positions.span(element)
    if span.content_start == span.end:
        return [Splice(span.end - 2, span.end, f">{escape(text)}</{_written_name(positions, element)}>")]
    comments = "".join(_comments_in(positions, span.content_start, span.content_end))
    return [Splice(span.content_start, span.content_end, escape(text) + comments)]


def add_child(positions: Positions, parent: Element, tag: str, text: str) -> list[Splice]:
    """Adds it before the first child and any comment that silences that child, in that child's layout."""
    first = positions.span(parent[0])
    start = min([first.start, *(comment.start for comment in silencing_comments(positions, first))])
    name = _written_name(positions, parent).removesuffix(local_name(parent)) + tag
    return [Splice(start, start, f"<{name}>{escape(text)}</{name}>{_break_before(positions.text, start)}")]


def rename(positions: Positions, element: Element, tag: str) -> list[Splice]:
    span = positions.span(element)
    written = _written_name(positions, element)
    name = written[: written.find(":") + 1] + tag
    starts = [span.start + 1] if span.content_start == span.end else [span.start + 1, span.content_end + 2]
    return [Splice(start, start + len(written), name) for start in starts]


def remove(positions: Positions, element: Element) -> list[Splice]:
    span = positions.span(element)
    if silencing_comments(positions, span):
        return []  # they would go on to silence the next element
    line_break = _break_before(positions.text, span.start)
    comments = "".join(line_break + comment for comment in _comments_in(positions, span.start, span.end))
    return [Splice(span.start - len(line_break), span.end, comments)]


def regroup(positions: Positions, stray: Element) -> list[Splice]:
    """Moves `stray` and its later namesakes, with their comments, up behind the first run of their kind."""
    parent = stray.getparent()
    assert parent is not None
    children = list(parent)
    first_stray = children.index(stray)
    anchor = next(child for child in reversed(children[:first_stray]) if child.tag == stray.tag)
    blocks = [
        (_end_with_comment(positions, children[index - 1]), _end_with_comment(positions, child))
        for index, child in dropwhile(lambda item: item[0] < first_stray, enumerate(children))
        if child.tag == stray.tag
    ]
    target = _end_with_comment(positions, anchor)
    moved = "".join(positions.text[start:end] for start, end in blocks)
    return [Splice(target, target, moved), *(Splice(start, end, "") for start, end in blocks)]


def _written_name(positions: Positions, element: Element) -> str:
    span = positions.span(element)
    return re.split(r"[\s/>]", positions.text[span.start + 1 : span.content_start], maxsplit=1)[0]


def _break_before(text: str, offset: int) -> str:
    """The line break and indent before `offset`, or "" if something else stands on its line."""
    found = re.search(r"(?:\r\n|\r|\n)[ \t]*\Z", text[max(offset - 200, 0) : offset])
    return found[0] if found else ""


def _comments_in(positions: Positions, start: int, end: int) -> list[str]:
    return [positions.text[each.start : each.end] for each in positions.comments if start <= each.start < end]


def _end_with_comment(positions: Positions, element: Element) -> int:
    end = positions.span(element).end
    trailing = re.compile(r"[ \t]*<!--(?:(?!-->).)*-->(?=[ \t]*[\r\n])").match(positions.text, end)
    return trailing.end() if trailing else end
