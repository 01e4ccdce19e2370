"""Finds out, before a run is paid for, whether its files can be written. Only trying tells that on every system."""

import os
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from pathlib import Path

from aieval_meta.formats.results.records.folders import plan_folder
from aieval_meta.jobs.outputs import check_targets, never_an_input
from aieval_meta.jobs.score import Scoring
from aieval_meta.model.results import Run
from aieval_meta.model.verdicts import ScoredRun
from aieval_meta.support.errors import AievalError
from aieval_meta.support.files import STANDARD_STREAM, check_replaceable, why_not_written
from aieval_meta.support.signals import uninterrupted
from aieval_meta.support.streams import is_stream


def check_outputs(scoring: Scoring, suite_of_each_run: list[str], own_folders: list[Path], with_retries: bool) -> None:
    """Check that every report, the known failures and these folders can be written."""
    scoring.check_outputs(len(suite_of_each_run), with_retries)
    files = [output.path for output in scoring.outputs if not output.is_folder]
    folders = [output.path for output in scoring.outputs if output.is_folder]
    empty_runs = [ScoredRun(Run(), suite, [], {}) for suite in suite_of_each_run]
    manifests: list[Path] = []
    for folder in folders:
        manifests += plan_folder(empty_runs, folder).files  # refuses one that holds records from elsewhere
    check_targets([*files, *manifests], never_an_input([]))
    if scoring.policy.known and scoring.update_known:
        files.append(Path(scoring.policy.known))
    _check_writable(files, [*folders, *own_folders])


def _check_writable(files: Iterable[Path], folders: Iterable[Path]) -> None:
    """Make what is missing, and remove it again. What exists is left as it is."""
    attempts = [(folder, _try_folder) for folder in folders]
    attempts += [(file, _try_file) for file in files if file != STANDARD_STREAM]
    # Nothing is removed until all were tried, since one may stand in the way of another.
    with uninterrupted(), ExitStack() as made:
        for path, attempt in attempts:
            try:
                attempt(path, made)
            except OSError as fault:
                why = why_not_written(path, fault)
                raise AievalError(f"{why} Nothing was sent to the org. Fix that, or name another place.") from None


def _try_file(path: Path, made: ExitStack) -> None:
    if is_stream(path):
        return
    path = Path(os.path.realpath(path))
    _try_folder(path.parent, made)
    if not os.path.exists(path):
        _make_file(path, made)
    elif path.is_dir():
        path.open("r+b").close()  # fails, in the system's own words
    else:
        check_replaceable(path)


def _try_folder(path: Path, made: ExitStack) -> None:
    path = Path(os.path.realpath(path))
    for folder in [*reversed(path.parents), path]:
        if not os.path.exists(folder):
            folder.mkdir()
            made.callback(_quietly, folder.rmdir)
    _make_file(path / f".aieval-meta-{os.urandom(6).hex()}.tmp", made)


def _make_file(path: Path, made: ExitStack) -> None:
    path.touch(exist_ok=False)
    made.callback(_quietly, path.unlink)


def _quietly(remove: Callable[[], None]) -> None:
    with suppress(OSError):  # another command may have put its own report into the new folder
        remove()
