"""JSON as result files hold it: escaped, nested in strings, and within limits."""

import json
import math
from collections.abc import Callable
from typing import Any

from aieval_meta.formats.results.errors import ShapeError
from aieval_meta.support.limits import MAX_NESTING

Fields = dict[str, Any]

TOO_DEEP = f"the JSON is nested over the limit of {MAX_NESTING} levels."


def _finite_or_text(text: str) -> float | str:
    number = float(text)
    return number if math.isfinite(number) else text


# NaN and Infinity stay text, so that they can be neither compared nor written as numbers.
DECODER = json.JSONDecoder(parse_constant=str, parse_float=_finite_or_text, strict=False)


def unescape(text: str) -> str:
    """Decode only the entities that the API writes, so that a URL's &copy=2 stays as it is."""
    text = text.replace("&quot;", '"').replace("&#39;", "'").replace("&#92;", "\\")
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def map_texts(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: map_texts(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [map_texts(item, change) for item in value]
    if isinstance(value, str):
        return change(value)
    return value


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False)


def value_at(value: Any, *keys: str) -> Any:
    """Return the value at a path, or None where the JSON has no such path."""
    for key in keys:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def json_or_text(text: str) -> Any:
    try:
        value = DECODER.decode(text)
        check_depth(value)
    except (ValueError, RecursionError, ShapeError):
        return text
    return value


def check_depth(value: Any) -> None:
    """Refuse JSON that is nested too deeply. What is kept as it came must be shallow enough for every writer."""
    level = [value]
    for _ in range(MAX_NESTING):
        below: list[Any] = []
        for each in level:
            if isinstance(each, dict):
                below += each.values()
            elif isinstance(each, list):
                below += each
        if not below:
            return
        level = below
    raise ShapeError(TOO_DEEP)


def merge_other_fields(fields: Fields) -> Fields:
    """Unpacks the JSON that records and tables keep under otherFields."""
    packed = fields.pop("otherFields", None)
    if packed is None:
        return fields
    others = json_or_text(packed)
    if not isinstance(others, dict):
        raise ShapeError("otherFields is not a JSON object.")
    return others | fields
