"""A scorecard as a result table in CSV."""

from collections.abc import Iterator, Mapping

from aieval_meta.formats.results.table.fingerprint import add_fingerprint
from aieval_meta.formats.results.table.writing import grid_rows
from aieval_meta.formats.tables.delimited import stream_csv
from aieval_meta.model.verdicts import Scorecard


def score_csv(card: Scorecard, extra: Mapping[str, list[str]]) -> Iterator[bytes]:
    rows = list(grid_rows(card, extra))
    add_fingerprint(rows)
    return stream_csv(rows)
