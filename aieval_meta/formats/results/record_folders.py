"""Plans the writing of records to a folder, so that it never holds the records of two runs."""

from collections import Counter
from pathlib import Path

from aieval_meta.formats.forms import RECORD_ROOT
from aieval_meta.formats.results.records_writing import write_folder
from aieval_meta.formats.xml.parsing import read_prolog
from aieval_meta.model.definition import to_api_name
from aieval_meta.model.verdicts import ScoredRun
from aieval_meta.support.errors import AievalError
from aieval_meta.support.files import display, read_bytes


def file_stems(runs: list[ScoredRun]) -> list[str]:
    """A safe and distinct name for each run."""
    seen: Counter[str] = Counter()
    stems = []
    for stem in (to_api_name(run.suite) for run in runs):
        seen[stem.casefold()] += 1
        stems.append(stem if seen[stem.casefold()] == 1 else f"{stem}-{seen[stem.casefold()]}")
    return stems


def plan_folder(runs: list[ScoredRun], folder: Path) -> tuple[dict[Path, bytes], list[Path]]:
    """The files to write, and an older run's records to remove. Several runs get a subfolder each."""
    folders = [folder] if len(runs) == 1 else [folder / stem for stem in file_stems(runs)]
    files = {
        path: data for run, each in zip(runs, folders, strict=True) for path, data in write_folder(run, each).items()
    }
    stale = []
    for path in (path for each in folders for path in sorted(each.glob("*.xml")) if path.is_file()):
        data = read_bytes(path)
        is_record = read_prolog(data).root == RECORD_ROOT
        if b"<runKey>" not in data and (is_record or path in files):
            raise AievalError(
                f"{display(path)} was not written by this product as part of a folder. Write the records to another "
                "folder."
            )
        if is_record and path not in files:
            stale.append(path)
    return files, stale
