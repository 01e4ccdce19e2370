"""The comment that holds a case's tags and local checks in XML: `<!-- aieval-meta: tags: [safety] -->`."""

import json
import re

from aieval_meta.formats.definitions.additions import ADDITION_KEYS
from aieval_meta.formats.xml.parsing import XmlFile
from aieval_meta.formats.xml.silences import MARK, is_for_case
from aieval_meta.model.definition import Case

_PLAIN = re.compile(r"(?!null$)[a-z]\w*(?:[ .-]\w+)*", re.ASCII | re.IGNORECASE)


def may_have_case_comments(file: XmlFile) -> bool:
    """A quick test, so that other files need neither YAML nor the positions of their elements."""
    if b"<!--" not in file.data and not file.encoding.lower().startswith("utf-16"):
        return False
    return any(is_for_case(piece.partition("-->")[0]) for piece in file.text.split("<!--")[1:])


def comment_lines(case: Case) -> tuple[str, ...]:
    """Return the lines of the case's comment, or none if it needs no comment."""
    lines = []
    for key, field in ADDITION_KEYS.items():
        if texts := getattr(case, field):
            lines.append(f"{key}: [{', '.join(map(_written, texts))}]")
    if not lines:
        return ()
    return (MARK, *lines)


def _written(text: str) -> str:
    """Write a text as YAML, with escapes for what a comment cannot hold: two hyphens, and control characters."""
    if _PLAIN.fullmatch(text):
        return text
    written = json.dumps(text, ensure_ascii=False).replace("--", "-\\x2D").replace("--", "-\\x2D")
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in written)
