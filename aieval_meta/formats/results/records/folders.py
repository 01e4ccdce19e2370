"""Plans the writing of records to a folder, so that it never holds the records of two runs."""

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from aieval_meta.formats.forms import RECORD_ROOT
from aieval_meta.formats.results.records.reading import MANIFEST
from aieval_meta.formats.results.records.sets import BEING_WRITTEN
from aieval_meta.formats.results.records.writing import numbered_if_taken, write_folder, write_index
from aieval_meta.formats.xml.parsing import read_prolog
from aieval_meta.model.definition import to_api_name
from aieval_meta.model.verdicts import ScoredRun
from aieval_meta.support.errors import AievalError
from aieval_meta.support.files import display, read_bytes


class FolderPlan(NamedTuple):
    files: dict[Path, bytes]
    stale: list[Path]  # an older run's records, to remove
    meanwhile: dict[Path, bytes]  # manifests that make each folder read as unfinished until all is in place


def file_stems(runs: list[ScoredRun]) -> list[str]:
    """Return a safe and distinct name for each run."""
    taken: Counter[str] = Counter()
    return [numbered_if_taken(to_api_name(run.suite), taken) for run in runs]


def plan_folder(runs: list[ScoredRun], folder: Path) -> FolderPlan:
    """Plan the files of a record folder. Several runs get a subfolder each."""
    files: dict[Path, bytes] = {}
    homes = [folder]
    if len(runs) > 1:
        stems = file_stems(runs)
        files = write_index(folder, stems)
        homes = [folder / stem for stem in stems]
    for run, home in zip(runs, homes, strict=True):
        files |= write_folder(run, home)
    stale = []
    for home in sorted({folder, *homes, *_older_subfolders(folder)}):
        for path in sorted(home.glob("*.xml")):
            if path.is_file() and _is_older_record(path, path in files) and path not in files:
                stale.append(path)
    subfolders = sorted({*homes, *_older_subfolders(folder)} - {folder})
    # The subfolders are named so that the next write clears them, if this one is killed.
    meanwhile = write_index(folder, [BEING_WRITTEN, *(each.name for each in subfolders)])
    for subfolder in subfolders:
        if subfolder in homes or subfolder / MANIFEST in stale:
            meanwhile |= write_index(subfolder, [BEING_WRITTEN])
    return FolderPlan(files=files, stale=stale, meanwhile=meanwhile)


def _is_older_record(path: Path, in_the_way: bool) -> bool:
    """Raises for a file that would be replaced or read as part of the run, and that this product did not write."""
    data = read_bytes(path)
    if path.name != MANIFEST and not in_the_way and read_prolog(data).root != RECORD_ROOT:
        return False
    if b"<runKey>" not in data and b"<runFolder>" not in data:
        raise AievalError(f"{display(path)} is not from an earlier `-o folder/`. Write to another folder.")
    return True


def _older_subfolders(folder: Path) -> list[Path]:
    if not (folder / MANIFEST).is_file():
        return []
    names = re.findall(rb"<runFolder>([\w-]+)</runFolder>", read_bytes(folder / MANIFEST))
    return [folder / name.decode("ascii") for name in names if name != BEING_WRITTEN.encode("ascii")]
