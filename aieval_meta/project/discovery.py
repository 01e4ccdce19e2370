"""Finds the project of each file, and reads each project once."""

from pathlib import Path

from aieval_meta.project.agents import AgentIndex
from aieval_meta.project.sfdx import PROJECT_FILE, Project
from aieval_meta.support.errors import AievalError
from aieval_meta.support.files import display, find_upward


class Projects:
    def __init__(self, choice: Path | bool) -> None:
        """`choice` is a project's folder, True to look upward from each file, or False for none."""
        if isinstance(choice, Path) and not choice.is_dir():
            raise AievalError(f"--project {display(choice)} is not a folder. Name the one that holds {PROJECT_FILE}.")
        self._choice = choice
        self._by_folder: dict[Path, AgentIndex | None] = {}
        self._by_root: dict[Path, AgentIndex] = {}

    def index_for(self, path: Path) -> AgentIndex | None:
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
        elif isinstance(self._choice, Path):
            root = folder
        else:
            return None
        if root not in self._by_root:
            self._by_root[root] = AgentIndex(Project(root))
        return self._by_root[root]
