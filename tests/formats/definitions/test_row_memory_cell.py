"""The Row Memory cell by itself."""

import base64
import zlib

import pytest

from aieval_meta.formats.definitions.columns import UTTERANCE
from aieval_meta.formats.definitions.table.json import CellError
from aieval_meta.formats.definitions.table.memory import read_memory, write_memories


def memories(size):
    return write_memories([(number, {UTTERANCE: f"Hi {number}"}) for number in range(1, size + 1)], {})


@pytest.mark.parametrize("size", [1, 32, 33, 100])
def test_each_row_lists_its_own_case(size):
    for position, cell in enumerate(memories(size)):
        assert read_memory(cell).listed_cases()[position].number == position + 1


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda data: data[:-1], id="part of a case"),
        pytest.param(lambda data: data[:-14], id="a case too few"),
        pytest.param(lambda data: data[:15] + b"\x02" + data[16:], id="a row past the last"),
    ],
)
def test_parts_that_disagree_are_refused_also_with_a_right_checksum(change):
    data = change(base64.urlsafe_b64decode(memories(2)[1].removeprefix("v2."))[:-4])
    cell = "v2." + base64.urlsafe_b64encode(data + zlib.crc32(data).to_bytes(4, "big")).decode("ascii")
    with pytest.raises(CellError, match="changed or cut short"):
        read_memory(cell)
