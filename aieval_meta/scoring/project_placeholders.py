"""Puts back the placeholders of the working folder's project, for runs that are given without a definition.

Few projects replace anything in their tests, and what does the work is slow to import. So it loads only for those.
"""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from aieval_meta.model.results import Run
from aieval_meta.support.errors import AievalError
from aieval_meta.support.files import find_upward, read_bytes

if TYPE_CHECKING:
    from aieval_meta.formats.definitions.declared import DeclaredSuite
    from aieval_meta.project.replacements import Replacement
    from aieval_meta.suites.workspace import Workspace


class ProjectPlaceholders:
    def __init__(self, workspace: "Callable[[], Workspace]", has_values: bool) -> None:
        self._has_values = has_values  # in the settings
        self._workspace = workspace

    def restore(self, run: Run, warnings: list[str]) -> Run:
        """Put a run's placeholders back. Other days and orgs had other values, so those it shows beat today's."""
        if run.suite_xml or not self._suites:  # a run that holds its suite got them back before it was saved
            return run
        from aieval_meta.matching.definitions import most_in_common
        from aieval_meta.scoring.placeholders import restore_run
        from aieval_meta.suites.placeholders.shown import cases_in_common

        def in_common(position: int) -> int:
            suite, replacements = self._suites[position]
            return cases_in_common(run, suite.definition, replacements)

        own = most_in_common(run, [suite for suite, _ in self._suites], in_common)
        if own is None:
            return run
        suite, replacements = self._suites[own]
        return restore_run(run, suite, replacements, warnings, trust_run=True)

    @cached_property
    def _suites(self) -> "list[tuple[DeclaredSuite, list[Replacement]]]":
        """Those that a replacement names. A file that cannot be read is for `validate` to report."""
        try:
            file = find_upward("sfdx-project.json", Path())
            if not self._has_values and (file is None or b"replacements" not in read_bytes(file)):
                return []
            from aieval_meta.suites.for_runs import DeclaredSuites, project_root

            workspace = self._workspace()
            root = project_root(Path() if file else workspace.settings.folder)
            return DeclaredSuites(workspace, root).with_replacements()
        except AievalError:
            return []
