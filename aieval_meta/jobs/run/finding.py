"""Finds the files of the suites to run: by file, folder or API name."""

import os
from collections.abc import Sequence
from pathlib import Path

from aieval_meta.formats.definitions.loading import find_definitions, read_definition_bytes
from aieval_meta.formats.forms import form_by_name
from aieval_meta.formats.table_kinds import is_test_table
from aieval_meta.formats.tables.sheet import ColumnMap
from aieval_meta.model.definition import is_api_name, stem_of, to_api_name, type_by_file_name
from aieval_meta.project.discovery import Projects
from aieval_meta.support.errors import AievalError
from aieval_meta.support.files import STANDARD_STREAM, as_paths, display, file_identity, walk
from aieval_meta.support.progress import announce
from aieval_meta.support.words import listed, suggest


class SuiteFinder:
    def __init__(self, projects: Projects, encoding: str | None, column_map: ColumnMap) -> None:
        self._projects = projects
        self._encoding = encoding
        self._column_map = column_map
        self._index = projects.index_for(Path())
        self.root = Path()
        if self._index and self._index.project.root != Path.cwd():
            self.root = self._index.project.root

    def find(self, given: Sequence[str]) -> list[Path]:
        files = []
        for path in as_paths(given) or [self.root]:
            if path == STANDARD_STREAM:
                raise AievalError("A suite to run needs a file, whose name is its API name. Save it as one.")
            if path.is_dir():
                files += self._in_folder(path, whole_project=not given)
            elif path.exists() or not is_api_name(str(path)):
                files.append(path)
            else:
                files.append(self._named(str(path)))
        return list({file_identity(file): file for file in files}.values())

    def _in_folder(self, folder: Path, whole_project: bool) -> list[Path]:
        """Beside metadata, a spec or a table is usually its source, and would run the same cases twice."""
        found = self._candidates(folder)
        if whole_project and self._index:  # a suite that is linked into a package has another path there
            packages = [Path(os.path.relpath(each)) for each in self._index.project.packages if each.is_dir()]
            in_packages = [path for package in packages for path in find_definitions(package)]
            found = list({file_identity(path): path for path in [*found, *in_packages]}.values())
        skipped = [path for path in found if self._projects.skips(path)]
        if skipped:
            announce(f"Not run, because .forceignore names it: {listed(map(display, skipped))}.")
        found = [path for path in found if path not in skipped]
        chosen = [path for path in found if type_by_file_name(path.name)]
        if whole_project and self._index:
            chosen = [path for path in chosen if self._index.project.package_of(path)]
        chosen = chosen or found
        if not chosen:
            raise AievalError(f"No tests found in {display(folder)}. Name a definition, a spec or a test table.")
        if others := [path for path in found if path not in chosen]:
            announce(f"Not run, unless you name it: {listed(map(display, others))}.")
        return chosen

    def _named(self, name: str) -> Path:
        found = self._candidates(self.root)
        named = [path for path in found if to_api_name(stem_of(path.name)).casefold() == name.casefold()]
        named = [path for path in named if type_by_file_name(path.name)] or named
        if len(named) > 1:
            raise AievalError(f"{name} could be any of {listed(map(display, named))}. Name its file.")
        if not named:
            names = [to_api_name(stem_of(path.name)) for path in found]
            hint = suggest(name, names, "Its results are checked against the local copy, so retrieve it first.")
            raise AievalError(f"{name} is no file, and no suite in {display(self.root)}. {hint}")
        return named[0]

    def _candidates(self, folder: Path) -> list[Path]:
        found = list(find_definitions(folder))
        for path in walk(folder):
            is_table = form_by_name(path) in ("delimited", "workbook")
            if is_table and is_test_table(path, read_definition_bytes(path), self._encoding, self._column_map):
                found.append(path)
        return found
