"""Reads runs from files, folders and standard input. Shapes are told apart by content, not by name."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from aieval_meta.formats.forms import RUN_ROOT, ascii_start, form_by_content
from aieval_meta.formats.results.api_form import TOO_DEEP, OtherFileError, ShapeError
from aieval_meta.formats.results.finding import find_result_files
from aieval_meta.model.definition import type_by_file_name
from aieval_meta.model.results import Fields, Run
from aieval_meta.support.errors import AievalError
from aieval_meta.support.files import display, read_bytes, walk
from aieval_meta.support.progress import progress
from aieval_meta.support.text import UndecodableError, decode
from aieval_meta.support.words import listed


@dataclass(slots=True)
class Results:
    runs: list[Run] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


@dataclass(slots=True)
class _RecordFolder:
    """Records are put together only once all of a folder's files have been read."""

    whole: bool = False
    runs: list[tuple[Path, Fields]] = field(default_factory=list)
    records: dict[str, Fields] = field(default_factory=dict)


def read_results(paths: list[Path], encoding: str | None = None, given: bytes | None = None) -> Results:
    """`given` is the content of the only path, where the caller has read it already."""
    reader = _Reader(encoding)
    found = {path.absolute(): (path, named) for path, named in find_result_files(paths, reader.results.warnings)}
    for path, named in progress(list(found.values()), "Reading"):
        try:
            reader.read(path, named, given)
        except (ShapeError, UndecodableError) as fault:
            if named or not isinstance(fault, OtherFileError):
                raise AievalError(f"{display(path)}: {fault}") from None
            reader.results.warnings.append(f"{display(path)} is left out: {fault}")
        except RecursionError:
            raise AievalError(f"{display(path)}: {TOO_DEEP}") from None
    reader.join_records()
    # A folder that gave nothing stands for a suite that did not run.
    read = {parent for file in reader.results.files for parent in (file.absolute(), *file.absolute().parents)}
    if empty := [path for path in paths if path.absolute() not in read]:
        holds_tests = any(type_by_file_name(file.name) for path in empty for file in walk(path))
        hints = [*reader.results.warnings, *(["Tests go after --definition."] if holds_tests else [])]
        raise AievalError(" ".join([f"No results found in {listed(map(display, empty))}.", *hints]))
    reader.results.warnings += _repeated(reader.results.runs)
    return reader.results


def _repeated(runs: list[Run]) -> Iterator[str]:
    sources: dict[str, list[str]] = {}
    for run in runs:
        if run.run_id:
            sources.setdefault(run.run_id, []).append(run.source)
    for run_id, each in sources.items():
        if len(each) > 1:
            yield f"Run {run_id} counts {len(each)} times: it is in {listed(each)}."


class _Reader:
    def __init__(self, encoding: str | None) -> None:
        self.results = Results()
        self._encoding = encoding
        self._folders: dict[Path, _RecordFolder] = {}

    def read(self, path: Path, named: bool, given: bytes | None) -> None:
        data = read_bytes(path) if given is None else given
        form = form_by_content(data)
        if not ascii_start(data):
            raise ShapeError("it is empty. The command that should have written it may have failed.")
        if form == "yaml":
            raise OtherFileError("it is a test spec, not results. It can go after --definition.")
        if form == "xml":
            self._keep_records(path, named, data)
        elif form == "json":
            from aieval_meta.formats.results.json_files import parse_documents, read_json_runs

            text, _, doubt = decode(data, "it", self._encoding)
            del data  # a large run should not be in memory as bytes, text and objects at once
            documents = parse_documents(text)
            del text
            self._add(path, list(read_json_runs(documents)))
            self.results.warnings += [f"{display(path)}: {doubt}"] if doubt else []
        else:
            from aieval_meta.formats.results.tables import read_result_tables

            def warn(message: str) -> None:
                self.results.warnings.append(f"{display(path)}: {message}")

            self._add(path, read_result_tables(data, form == "workbook", self._encoding, warn))
        self.results.files.append(path)

    def _add(self, path: Path, runs: list[Run]) -> None:
        named = re.match(r"test-result-(\w+)", path.name)
        for run in runs:
            run.source = display(path)
            run.run_id = run.run_id or (named[1] if named else None)
        self.results.runs += runs

    def _keep_records(self, path: Path, named: bool, data: bytes) -> None:
        from aieval_meta.formats.results.records_reading import parse_records

        root, content = parse_records(data)
        folder = self._folders.setdefault(path.parent, _RecordFolder())
        folder.whole |= not named
        if root == RUN_ROOT:
            folder.runs.append((path, content))
        else:
            folder.records[path.name] = content

    def join_records(self) -> None:
        for parent, folder in self._folders.items():
            from aieval_meta.formats.results.records_reading import read_loose_records, read_run

            source = parent
            try:
                for source, document in folder.runs:
                    if "runFolder" in document:
                        self._add(source, self._lost_runs(parent, document["runFolder"]))
                    else:
                        self._add(source, [read_run(document, folder.records)])
                if not folder.whole and any("runKey" in record for record in folder.records.values()):
                    self.results.warnings.append(
                        f"Only the named records of {display(parent)} count. Name the folder to score its whole run."
                    )
                source = parent / next(iter(folder.records)) if len(folder.records) == 1 else parent
                self._add(source, list(read_loose_records(list(folder.records.values()), folder.whole)))
            except ShapeError as fault:
                raise AievalError(f"{display(source)}: {fault}") from None

    def _lost_runs(self, parent: Path, names: list[str]) -> list[Run]:
        lost = (str(name) for name in names if parent / str(name) not in self._folders)
        return [Run(suite=name, missing_work=["Its folder is missing."]) for name in lost]
