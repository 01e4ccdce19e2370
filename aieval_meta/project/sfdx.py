"""Finds an SFDX project, and lists its metadata files once."""

import json
import os
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from aieval_meta.model.definition import stem_of, type_by_file_name
from aieval_meta.support.errors import AievalError
from aieval_meta.support.files import read_bytes, walk

PROJECT_FILE = "sfdx-project.json"


class Project:
    def __init__(self, root: Path) -> None:
        self.root = Path(os.path.abspath(root))
        self.faults: list[str] = []  # files that could not be read; they never stop a validation
        self.api_version: float | None = None
        self._packages = [self.root]
        try:
            config = json.loads(read_bytes(self.root / PROJECT_FILE))
            folders = [each["path"].replace("\\", "/") for each in config.get("packageDirectories", [])]
            self._packages = [Path(os.path.abspath(self.root / folder)) for folder in folders] or self._packages
            self.api_version = float(config.get("sourceApiVersion") or 0) or None
        except (AievalError, ValueError, TypeError, KeyError, AttributeError, RecursionError):
            self.faults.append(f"{PROJECT_FILE} is missing or malformed, so the whole folder is taken as source.")

    @cached_property
    def _matches_forceignore(self) -> Callable[[str], bool]:
        if not (self.root / ".forceignore").is_file():
            return lambda _: False
        from pathspec import GitIgnoreSpec

        try:
            lines = read_bytes(self.root / ".forceignore").decode("utf-8-sig", errors="replace").splitlines()
            return GitIgnoreSpec.from_lines(lines).match_file
        except (AievalError, ValueError):
            self.faults.append(".forceignore cannot be read, so it is not applied.")
            return lambda _: False

    def ignores(self, path: Path) -> bool:
        absolute = Path(os.path.abspath(path))
        return absolute.is_relative_to(self.root) and self._matches_forceignore(self.relative(absolute))

    def relative(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.root)).as_posix()

    @cached_property
    def _by_type(self) -> dict[str, list[Path]]:
        by_type: dict[str, list[Path]] = {}
        for path in dict.fromkeys(path for package in self._packages if package.is_dir() for path in walk(package)):
            by_type.setdefault(path.name.removesuffix("-meta.xml").rpartition(".")[2].casefold(), []).append(path)
        return by_type

    def files(self, metadata_type: str) -> list[Path]:
        """The files that would deploy as `Name.<type>-meta.xml` or `Name.<type>`."""
        return [path for path in self._by_type.get(metadata_type.casefold(), []) if not self.ignores(path)]

    @cached_property
    def _definitions(self) -> dict[str, list[Path]]:
        by_stem: dict[str, list[Path]] = {}
        for path in self.files("aiEvaluationDefinition") + self.files("aiTestingDefinition"):
            by_stem.setdefault(stem_of(path.name).casefold(), []).append(path)
        return by_stem

    def namesakes(self, path: Path) -> list[Path]:
        """The other definitions that deploy under this file's API name. Empty if this file does not deploy."""
        absolute = Path(os.path.abspath(path))
        if not type_by_file_name(path.name):
            return []
        same_stem = self._definitions.get(stem_of(path.name).casefold(), [])
        if absolute not in same_stem:
            return []
        return [other for other in same_stem if other != absolute]


def name_of(path: Path) -> str:
    return path.name.partition(".")[0]
