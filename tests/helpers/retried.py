"""Makes a retry out of any results, as `run --retries` would have saved it."""

from pathlib import Path

from aieval_meta.formats.results.reading import read_results
from aieval_meta.formats.results.records.writing import write_run
from aieval_meta.model.policy import Policy
from aieval_meta.model.results import Retry, Selection
from aieval_meta.scoring.cases import score_run


def as_retry(results, first, number=1, **changes):
    """Return the name of a record file that holds `results` as that retry of `first`."""
    (run,), (whole,) = (read_results([Path(path)]).runs for path in (results, first))
    retry = Retry(of_run=whole.run_id, number=number)
    selection = Selection("retry", len(run.test_cases), len(whole.test_cases), retry=retry)
    run = run._replace(run_id=f"{whole.run_id}r{number}", selection=selection, **changes)
    name = f"{Path(results).stem}-retry-{number}.xml"
    Path(name).write_bytes(b"".join(write_run(score_run(run, Policy()))))
    return name
