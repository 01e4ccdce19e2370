"""Finds the project of each file, and reads each project once."""

from pathlib import Path
from typing import TYPE_CHECKING

from aieval_meta.support.errors import AievalError
from aieval_meta.support.files import display, find_upward

if TYPE_CHECKING:
    from aieval_meta.project.agents import AgentIndex

PROJECT_FILE = "sfdx-project.json"


class Projects:
    def __init__(self, choice: Path | bool) -> None:
        """`choice` is a project's folder, True to look upward from each file, or False for none."""
        if isinstance(choice, Path) and not choice.is_dir():
            raise AievalError(f"--project {display(choice)} is not a folder. Name the one that holds {PROJECT_FILE}.")
        self._choice = choice
        self._by_folder: dict[Path, AgentIndex | None] = {}
        self._by_root: dict[Path, AgentIndex] = {}

    def index_for(self, path: Path) -> "AgentIndex | None":
        if self._choice is False:
            return None
        folder = self._choice if isinstance(self._choice, Path) else path if path.is_dir() else path.parent
        if folder not in self._by_folder:
            config = find_upward(PROJECT_FILE, folder)
            root = config.parent if config else None if self._choice is True else folder
            self._by_folder[folder] = self._index(root) if root else None
        return self._by_folder[folder]

    def _index(self, root: Path) -> "AgentIndex":
        from aieval_meta.project.agents import AgentIndex
        from aieval_meta.project.sfdx import Project

        if root not in self._by_root:
            self._by_root[root] = AgentIndex(Project(root))
        return self._by_root[root]
