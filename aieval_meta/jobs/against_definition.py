"""Scores runs against the suites of --definition."""

import dataclasses
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from aieval_meta.formats.definitions.declared import DeclaredSuite
from aieval_meta.formats.definitions.held import write_held_suite
from aieval_meta.formats.tables.sheet import ColumnMap
from aieval_meta.jobs.declared_suites import DeclaredSuites
from aieval_meta.jobs.held_suites import held_suite, own_cases, score_as_saved
from aieval_meta.jobs.placeholder_checks import score_with_placeholders
from aieval_meta.jobs.placeholders import replacements_of, restore_run
from aieval_meta.model.definition import Case
from aieval_meta.model.policy import Policy
from aieval_meta.model.results import Run
from aieval_meta.model.verdicts import JoinedCase, ScoredRun
from aieval_meta.scoring.joining import JoinedRun, join_run, join_warnings
from aieval_meta.support.errors import AievalError
from aieval_meta.support.words import count, listed


class AgainstDefinition(NamedTuple):
    files: list[Path]
    suite_of: Callable[[Run, list[str]], DeclaredSuite | None]  # adds its warnings to the list
    folder: DeclaredSuites | None = None  # where there may be suites without a run

    def restore(self, run: Run, warnings: list[str]) -> Run:
        """The run with its suite's placeholders for their values. `run` has put them back into its own."""
        if self.folder is None or (suite := self.suite_of(run, [])) is None:
            return run
        return restore_run(run, suite, replacements_of(suite, self.folder.projects), warnings)

    def own_cases(self, run: Run) -> list[JoinedCase]:
        return own_cases(run, self.suite_of(run, []) or held_suite(run))

    def score(self, runs: list[Run], policy: Policy, warnings: list[str]) -> tuple[list[ScoredRun], list[str]]:
        """The scored runs, and the names of the suites that have no run."""
        scored, ran = [], []
        as_xml: dict[int, str] = {}  # by the id of each suite in `ran`
        for run in runs:
            suite = self.suite_of(run, warnings)
            if suite is None:
                scored.append(score_as_saved(run, policy, warnings))
                continue
            joined = join_run(run, suite)
            judged = score_with_placeholders(run, joined, policy)
            if self.folder and self.folder.is_only_alike(run, suite):
                improved = policy.rescore and _rescoring_improves(judged, joined, policy)
                warnings.append(_refuse_or_warn_of_other_name(run, suite, self.folder, improved))
            warnings += join_warnings(joined, policy.rescore)
            if id(suite) not in as_xml:
                as_xml[id(suite)] = write_held_suite(suite)
            holding = judged.run._replace(suite_xml=as_xml[id(suite)])
            scored.append(judged._replace(run=holding, rescored=policy.rescore))
            ran.append(suite)
        if self.folder is None:
            return scored, []
        warnings += self.folder.about_ignored()
        not_covered = self.folder.without_a_run(ran)
        if not_covered:
            warnings.append(
                f"{self.folder.name} has {count(len(not_covered), 'suite')} with no run here, which the gate does not "
                f"cover: {listed(not_covered)}."
            )
        return scored, not_covered


def against_path(path: Path, encoding: str | None, column_map: ColumnMap | None = None) -> AgainstDefinition:
    suites = DeclaredSuites(path, encoding, column_map)
    return AgainstDefinition(suites.files, partial(_suite_of, suites), suites)


def against_suites(suites: list[DeclaredSuite]) -> AgainstDefinition:
    """For runs that carry the API name of one of these. A run that holds other cases keeps its own suite."""
    by_name = {suite.api_name: suite for suite in suites}
    return AgainstDefinition([Path(suite.path) for suite in suites], partial(_unless_changed, by_name))


def _unless_changed(suites: dict[str, DeclaredSuite], run: Run, warnings: list[str]) -> DeclaredSuite | None:
    local, held = suites.get(run.suite or ""), held_suite(run)
    if local and held and _cases_of(local) != _cases_of(held):
        warnings.append(f"{local.path} has changed since the run began. The run is scored by the suite as it was then.")
        return None
    return local


def _cases_of(suite: DeclaredSuite) -> list[Case]:
    return [dataclasses.replace(case, number=number) for number, case in suite.definition.numbered_cases()]


def _rescoring_improves(rescored: ScoredRun, joined: JoinedRun, policy: Policy) -> bool:
    """Whether it passes a case that did not pass, or clears a check's failure or error."""
    as_it_ran = score_with_placeholders(rescored.run, joined, policy._replace(rescore=False))
    for before, after in zip(as_it_ran.cases, rescored.cases, strict=True):
        if before.verdict != "pass" and after.verdict == "pass":
            return True
        if Counter(check.title for check in before.faults) - Counter(check.title for check in after.faults):
            return True
    return False


def _refuse_or_warn_of_other_name(run: Run, suite: DeclaredSuite, folder: DeclaredSuites, improved: bool) -> str:
    """The suite may have been renamed. If it was not, another suite's expectations could pass what failed."""
    not_found = f"{run.source}: the suite {run.suite} is not in {folder.name}."
    if improved:
        raise AievalError(f"{not_found} If it is now {suite.api_name}, rescore with --definition {suite.path}.")
    return f"{not_found} It is checked against {suite.path}, whose utterances are most like its own."


def _suite_of(suites: DeclaredSuites, run: Run, warnings: list[str]) -> DeclaredSuite | None:
    suite = suites.suite_of(run)
    if suite:
        warnings += suite.document.readings(suite.path)
    return suite
