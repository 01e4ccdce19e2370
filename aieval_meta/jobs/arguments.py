"""Arguments that several public functions take."""

from collections.abc import Iterable
from pathlib import Path

from aieval_meta.settings.values import Settings
from aieval_meta.support.errors import AievalError
from aieval_meta.support.files import StrPath, as_paths

Paths = StrPath | Iterable[StrPath]


def given_paths(paths: Paths) -> list[Path]:
    if found := as_paths(paths):
        return found
    raise AievalError("No path was given.")


def given_project(project: StrPath | bool) -> Path | bool:
    return project if isinstance(project, bool) else Path(project)


def load_settings(path: StrPath | None) -> Settings:
    if path is None:
        return Settings()
    from aieval_meta.settings.reading import read_settings

    return read_settings(Path(path))
