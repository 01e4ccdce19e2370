"""Replaces values in free text. Only a value goes that cannot be ordinary text."""

import json
import re
from collections.abc import Collection
from urllib.parse import quote

from aieval_meta.suites.placeholders.values import Values

_ENTITIES = {"&": "&amp;", '"': "&quot;", "'": "&#39;", "\\": "&#92;", "<": "&lt;", ">": "&gt;"}


def unescaped(text: str) -> str:
    """Without the API's escapes. A text that is only partly escaped was decoded before, and stays."""
    if "&" not in text:
        return text
    plain = text
    for character, entity in reversed(_ENTITIES.items()):
        plain = plain.replace(entity, character)
    return plain if escaped_like(text, plain) == text else text


def escaped_like(example: str, text: str) -> str:
    for character, entity in _ENTITIES.items():
        if entity in example:
            text = text.replace(character, entity)
    return text


def is_unmistakable(value: str) -> bool:
    """Such as an id, a token or an address. No word, name, amount or date is."""
    if re.fullmatch(r"[\d\W]*", value):
        return len(re.findall(r"\d", value)) >= 9
    if re.search(r"\s", value):
        return len(value) >= 24
    return len(value) >= 20 or (len(value) >= 8 and re.search(r"[\d@#$%&*+=\\]|://", value) is not None)


def is_unusual(value: str) -> bool:
    """Such as a PIN or a full name: a case that was given it does not hold it by chance, as it may `5` or `Paris`."""
    is_word = re.fullmatch(r"[^\W\d_]+", value) and (value.islower() or value.istitle() or value.isupper())
    if is_word:
        return len(value) >= 13
    return len(re.findall(r"\w", value)) >= 4


class Hider:
    """Replaces values in free text. `sent` has the placeholders that the text may be about."""

    def __init__(self, values: Values, sent: Collection[str], quotes: Values | None = None) -> None:
        self._written = {placeholder: placeholder for placeholder in values}  # a value may be a part of one
        self._anywhere = set(values)
        for placeholder in sorted(values, key=lambda each: each not in sent):
            value = values[placeholder].strip()
            if is_unmistakable(value) or (placeholder in sent and is_unusual(value)):
                for spelling in spellings_of(value):
                    self._written.setdefault(spelling, placeholder)
                    if is_unmistakable(value) and not value.isdigit():
                        self._anywhere.add(spelling)
        self._written.update(quotes or {})

    def hide(self, text: str) -> str:
        present = [spelling for spelling in self._written if spelling in text]
        if not present:
            return text
        patterns = map(self._pattern, sorted(present, key=len, reverse=True))
        return re.sub("|".join(patterns), lambda found: self._written[found[0]], text)

    def _pattern(self, spelling: str) -> str:
        if spelling in self._anywhere:
            return re.escape(spelling)
        # Not inside a longer word or number. Scripts without spaces have no such boundary.
        return rf"(?<![A-Za-z0-9])(?<!\d[.,]){re.escape(spelling)}(?![A-Za-z0-9]|[.,]\d)"


def spellings_of(value: str) -> list[str]:
    """As it is, and as JSON, a URL, the API or an agent may write it."""
    in_json = json.dumps(value, ensure_ascii=False)[1:-1]
    in_url = quote(value, safe="", errors="replace")
    in_html = escaped_like("".join(_ENTITIES.values()), value)
    spellings = [value, in_json, json.dumps(value)[1:-1], in_url, in_html]
    if is_unmistakable(value):
        spellings += [value.lower(), value.upper()]
    return spellings


def loose_pattern(spelling: str, value: str) -> str:
    pattern = f"(?i:{re.escape(spelling)})"
    if is_unmistakable(value) and not value.isdigit():
        return pattern
    if re.search(r"\d", value) and " " not in value:  # may be joined to a word, but is no part of a longer number
        return rf"(?<!\d)(?<!\d[.,]){pattern}(?![.,]?\d)"
    return rf"(?<![A-Za-z0-9]){pattern}(?![A-Za-z0-9])"
