"""The suite that a result table holds, cut into parts that go down one column.

It is compressed and in base64, so that it fits the cells, outlasts a save in another encoding, and shows any damage.
"""

import base64
import re
import zlib
from collections.abc import Iterable
from math import ceil

from aieval_meta.support.limits import MAX_FILE_BYTES
from aieval_meta.support.text import utf8

_PART = re.compile(r"part ([0-9]{1,9}) (\S*)")


def suite_parts(xml: str, rows: int) -> list[str]:
    """Half as many as there are rows, so that each can stand twice and one deleted row loses none."""
    packed = base64.b64encode(zlib.compress(utf8(xml))).decode("ascii")
    size = ceil(len(packed) / max(rows // 2, 1))
    starts = range(0, len(packed), size)
    return [f"part {number} {packed[start : start + size]}" for number, start in enumerate(starts, 1)]


def suite_from_parts(cells: Iterable[str]) -> str | None:
    """The cells may come in any order. None if a part is missing or was changed."""
    parts = {int(part[1]): part[2] for cell in cells if (part := _PART.fullmatch(cell.strip()))}
    unpacker = zlib.decompressobj()
    try:
        packed = base64.b64decode("".join(parts[number] for number in sorted(parts)))
        xml = unpacker.decompress(packed, MAX_FILE_BYTES).decode("utf-8")
    except (ValueError, zlib.error):
        return None
    if not unpacker.eof:
        return None
    return xml
