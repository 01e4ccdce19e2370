"""A scorecard's one run as a file of result records."""

from collections.abc import Iterator

from aieval_meta.formats.results.records.writing import write_run
from aieval_meta.model.verdicts import Scorecard
from aieval_meta.support.errors import AievalError


def score_records(card: Scorecard) -> Iterator[bytes]:
    if len(card.runs) > 1:
        raise AievalError(
            f"One record file holds one run, and there are {len(card.runs)}. Write to a folder: records/."
        )
    return write_run(card.runs[0])
