"""Puts result records together as runs, once all the files of their folder have been read."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from aieval_meta.formats.forms import RUN_ROOT
from aieval_meta.formats.results.errors import ShapeError
from aieval_meta.formats.results.records.reading import parse_records, read_loose_records, read_run
from aieval_meta.formats.results.values import Fields
from aieval_meta.model.results import Run
from aieval_meta.support.errors import AievalError
from aieval_meta.support.files import display

# Listed in a manifest as a subfolder, which no run can have and every release misses.
BEING_WRITTEN = "being-written"


@dataclass(slots=True)
class _Folder:
    searched: bool = False  # False if the user named single files of it
    runs: list[tuple[Path, Fields]] = field(default_factory=list)
    records: dict[str, Fields] = field(default_factory=dict)


class RecordSets:
    def __init__(self) -> None:
        self._folders: dict[Path, _Folder] = {}
        self._by_name: dict[str, _Folder] = {}  # saves making a Path for each of thousands of files

    def add(self, path: Path, named: bool, data: bytes) -> None:
        root, content = parse_records(data)
        folder_name, name = os.path.split(path)
        if folder_name not in self._by_name:
            self._by_name[folder_name] = self._folders.setdefault(path.parent, _Folder())
        folder = self._by_name[folder_name]
        folder.searched |= not named
        if root == RUN_ROOT:
            folder.runs.append((path, content))
        else:
            folder.records[name] = content

    def runs(self, warnings: list[str]) -> Iterator[tuple[Path, list[Run]]]:
        for parent, folder in self._folders.items():
            source = parent
            try:
                for source, document in folder.runs:
                    if "runFolder" in document:
                        yield source, self._lost_runs(parent, document["runFolder"])
                    else:
                        yield source, [read_run(document, folder.records)]
                if not folder.searched and any("runKey" in record for record in folder.records.values()):
                    warnings.append(
                        f"Only the named records of {display(parent)} count. Name the folder to score its whole run."
                    )
                source = parent
                if len(folder.records) == 1:
                    source = parent / next(iter(folder.records))
                yield source, list(read_loose_records(list(folder.records.values()), folder.searched))
            except ShapeError as error:
                raise AievalError(f"{display(source)}: {error}") from None

    def _lost_runs(self, parent: Path, names: list[str]) -> list[Run]:
        if BEING_WRITTEN in names:
            reason = "The writing of this folder was cut off, so it may mix old and new runs. Write it again."
            return [Run(suite=parent.absolute().name, missing_work=(reason,))]
        lost = [str(name) for name in names if parent / str(name) not in self._folders]
        return [Run(suite=name, missing_work=("Its folder is missing.",)) for name in lost]
