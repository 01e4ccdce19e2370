"""Replaces a word in chosen keys and values of a TOML file, such as the known failures. All other text stays."""

import re
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from aieval_meta.formats.splices import Splice, apply_splices
from aieval_meta.support.errors import AievalError
from aieval_meta.support.files import display

Steps = tuple[str | int, ...]
_STRING_OR_KEY = re.compile(
    r'''#.*|"""(?:\\[\s\S]|[^\\])*?"{3,5}|\'\'\'[\s\S]*?'{3,5}|"(?:\\.|[^"\\])*"|'[^']*'|[\w-]+(?=\s*=)'''
)
_MARK = re.compile(r"aieval_meta_mark_([0-9]+)")


class Text(NamedTuple):
    """A key or a text value, and where it stands in the file, quotes included."""

    steps: Steps  # from the top to the value, or to the table that has the key
    is_key: bool
    value: str
    start: int
    end: int


def find_texts(source: str, wanted: Callable[[str], bool]) -> list[Text]:
    """Find the wanted keys and values.

    tomllib gives no positions, so each wanted text is swapped for a numbered mark, which shows where it lands.
    """
    found = []
    for token in _STRING_OR_KEY.finditer(source):
        value = token[0]
        if value.startswith(("'", '"')):
            value = tomllib.loads(f"text = {value}")["text"]
        if not token[0].startswith("#") and wanted(value):
            found.append(Text(steps=(), is_key=False, value=value, start=token.start(), end=token.end()))
    marks = [Splice(text.start, text.end, f'"aieval_meta_mark_{number}"') for number, text in enumerate(found)]
    texts = []
    for steps, is_key, value in _walk(tomllib.loads(apply_splices(source, marks)), ()):
        if mark := _MARK.fullmatch(value):
            texts.append(found[int(mark[1])]._replace(steps=steps, is_key=is_key))
    return texts


def _walk(content: Any, steps: Steps) -> Iterator[tuple[Steps, bool, str]]:
    if isinstance(content, str):
        yield steps, False, content
    elif isinstance(content, list):
        for position, item in enumerate(content):
            yield from _walk(item, (*steps, position))
    elif isinstance(content, dict):
        for key, item in content.items():
            yield steps, True, key
            yield from _walk(item, (*steps, key))


def respelled(path: Path, source: str, text: Text, value: str) -> str:
    """Return how to write `value` in the place of `text`, in the same quotes."""
    written = source[text.start : text.end]
    if text.value not in written:
        line = source.count("\n", 0, text.start) + 1
        raise AievalError(f"{display(path)}:{line}: this text has escapes. Write it plainly, then try again.")
    return written.replace(text.value, value)
