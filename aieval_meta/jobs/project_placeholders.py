"""Puts back the placeholders of the working folder's project, for runs that are given without a definition.

Few projects replace anything in their tests, and what does the work is slow to import. So it loads only for those.
"""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from aieval_meta.model.definition import stem_of
from aieval_meta.model.results import Run
from aieval_meta.support.errors import AievalError
from aieval_meta.support.files import display, find_upward, read_bytes

if TYPE_CHECKING:
    from aieval_meta.formats.definitions.declared import DeclaredSuite
    from aieval_meta.project.replacements import Replacement


class ProjectPlaceholders:
    def restore(self, run: Run, warnings: list[str]) -> Run:
        """Runs of other days and orgs had other values, so what a run shows comes before the environment."""
        if run.suite_xml or not self._suites:  # a run that holds its suite got them back before it was saved
            return run
        from aieval_meta.jobs.placeholders import cases_in_common, restore_run

        named = [each for each in self._suites if each[0].api_name.casefold() == (run.suite or "").casefold()]
        if not named:
            common = [cases_in_common(run, suite.definition, replacements) for suite, replacements in self._suites]
            if not any(common):
                return run
            named = [self._suites[common.index(max(common))]]
        suite, replacements = named[0]
        return restore_run(run, suite, replacements, warnings, trust_run=True)

    @cached_property
    def _suites(self) -> "list[tuple[DeclaredSuite, list[Replacement]]]":
        """Those that a replacement names. A file that cannot be read is for `validate` to report."""
        file = find_upward("sfdx-project.json", Path())
        try:
            if file is None or b"replacements" not in read_bytes(file):
                return []
        except AievalError:
            return []
        from aieval_meta.project.sfdx import Project

        project = Project(file.parent)
        suites = []
        for path in project.files("aiEvaluationDefinition") + project.files("aiTestingDefinition"):
            if replacements := project.replacements_for(path):
                suites += [(suite, replacements) for suite in _suites_in(path)]
        return suites


def _suites_in(path: Path) -> "list[DeclaredSuite]":
    from aieval_meta.formats.definitions.declared import DeclaredSuite
    from aieval_meta.formats.definitions.loading import read_definition_bytes, read_documents

    try:
        documents = read_documents(path, read_definition_bytes(path), None, None)
    except AievalError:
        return []
    return [
        DeclaredSuite(display(path), stem_of(path.name), each.definition, each) for each in documents if each.definition
    ]
