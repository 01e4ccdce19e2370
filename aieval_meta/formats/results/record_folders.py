"""Plans the writing of records to a folder, so that it never holds the records of two runs."""

import re
from collections import Counter
from pathlib import Path

from aieval_meta.formats.forms import RECORD_ROOT
from aieval_meta.formats.results.records_reading import MANIFEST
from aieval_meta.formats.results.records_writing import write_folder, write_index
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
    stems = file_stems(runs) if len(runs) > 1 else []
    files = write_index(folder, stems) if stems else {}
    for run, each in zip(runs, [folder / stem for stem in stems] or [folder], strict=True):
        files |= write_folder(run, each)
    stale = []
    for each in sorted({folder, *(folder / stem for stem in stems), *_older_subfolders(folder)}):
        for path in (path for path in sorted(each.glob("*.xml")) if path.is_file()):
            data = read_bytes(path)
            if path.name != MANIFEST and path not in files and read_prolog(data).root != RECORD_ROOT:
                continue
            if b"<runKey>" not in data and b"<runFolder>" not in data:
                raise AievalError(f"{display(path)} is not from an earlier `-o folder/`. Write to another folder.")
            stale += [] if path in files else [path]
    return files, stale


def _older_subfolders(folder: Path) -> list[Path]:
    index = read_bytes(folder / MANIFEST) if (folder / MANIFEST).is_file() else b""
    names = re.findall(rb"<runFolder>([\w-]+)</runFolder>", index)
    return [folder / name.decode("ascii") for name in names]
