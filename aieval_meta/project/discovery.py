"""Finds the project of each file, and reads each project once."""

from collections.abc import Sequence
from pathlib import Path

from aieval_meta.project.agents import AgentIndex
from aieval_meta.project.sfdx import PROJECT_FILE, Project
from aieval_meta.support.errors import AievalError
from aieval_meta.support.files import display, find_upward

_METADATA_API_MARKS = ("package.xml", "bots", "aiAgents", "aiAuthoringBundles")


class Projects:
    def __init__(self, choice: Path | bool, fallbacks: Sequence[Path] = ()) -> None:
        """`choice` is a project's folder, True to look upward from each file, or False for none.

        A file that is in no project goes with that of the first of `fallbacks` that has one.
        """
        if isinstance(choice, Path) and not choice.is_dir():
            raise AievalError(f"--project {display(choice)} is not a folder. Name the one that holds {PROJECT_FILE}.")
        self._choice = choice
        self._fallbacks = fallbacks
        self._by_folder: dict[Path, AgentIndex | None] = {}
        self._by_root: dict[Path, AgentIndex] = {}

    def index_for(self, path: Path) -> AgentIndex | None:
        for place in (path, *self._fallbacks):
            if index := self.index_around(place):
                return index
        return None

    def index_around(self, path: Path) -> AgentIndex | None:
        """Return the chosen project, or else the one that holds the path."""
        if self._choice is False:
            return None
        if isinstance(self._choice, Path):
            folder = self._choice
        elif path.is_dir():
            folder = path
        else:
            folder = path.parent
        if folder not in self._by_folder:
            self._by_folder[folder] = self._find_index(folder)
        return self._by_folder[folder]

    def _find_index(self, folder: Path) -> AgentIndex | None:
        if project_file := find_upward(PROJECT_FILE, folder):
            root = project_file.parent
            if self._is_chosen_metadata_folder(folder) and not Project(root).package_of(folder):
                root = folder
        elif isinstance(self._choice, Path):
            root = folder
        else:
            return None
        if root not in self._by_root:
            self._by_root[root] = AgentIndex(Project(root))
        return self._by_root[root]

    def _is_chosen_metadata_folder(self, folder: Path) -> bool:
        return folder == self._choice and any((folder / name).exists() for name in _METADATA_API_MARKS)
