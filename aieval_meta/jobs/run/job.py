"""The steps of `run`, in order. Whatever can go wrong for nothing is checked before anything is spent."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from aieval_meta.formats.results.record_folders import plan_folder
from aieval_meta.jobs.outputs import check_targets, never_an_input
from aieval_meta.jobs.run.finding import SuiteFinder
from aieval_meta.jobs.run.folder import RunFolder, folder_to_resume, new_folder
from aieval_meta.jobs.run.plan import plan_runs, versions_to_test
from aieval_meta.jobs.run.suites import LocalSuite, Prepared, api_version, prepare_suites
from aieval_meta.jobs.run.writable import check_writable
from aieval_meta.jobs.scoring_steps import Scoring
from aieval_meta.lint.engine import Linter
from aieval_meta.model.org_run import OrgRun
from aieval_meta.model.results import Run
from aieval_meta.model.verdicts import Scorecard, ScoredRun
from aieval_meta.org.preparing import Org, default_org, deploy
from aieval_meta.org.sf import Sf, has_secret
from aieval_meta.org.testing_api import TestingApi
from aieval_meta.org.waiting import Waited, run_and_wait
from aieval_meta.project.discovery import Projects
from aieval_meta.support.errors import AievalError
from aieval_meta.support.files import display
from aieval_meta.support.notices import announce
from aieval_meta.support.words import count, listed

DEFAULT_FOLDER = "agent-test-runs"


class RunOptions(NamedTuple):
    suites: Sequence[str]
    target_org: str | None
    subject_name: str | None
    repeat: int
    wait: float
    no_deploy: bool
    save: str | None
    resume: bool
    dry_run: bool


class Running:
    def __init__(self, options: RunOptions, scoring: Scoring) -> None:
        self._options = options
        self._scoring = scoring
        self._projects = Projects(True)
        self._finder = SuiteFinder(self._projects, scoring.team, scoring.options.encoding, scoring.column_map)
        self._parent = Path(options.save or self._finder.root / DEFAULT_FOLDER)  # of each command's folder
        self._suites: list[LocalSuite] = []
        self._not_to_start: str | None = None  # why the runs that are still queued must stay so
        self.folder: RunFolder | None = None  # set once there may be something to resume

    def validate(self) -> Prepared:
        linter = Linter(
            self._projects,
            self._scoring.team.ignore,
            self._scoring.options.encoding,
            column_map=self._scoring.column_map,
        )
        prepared = prepare_suites(self._finder.find(self._options.suites), linter, self._options.subject_name)
        self._suites = prepared.suites
        if not prepared.has_errors:
            self._scoring.check_against_suites([suite.declared for suite in self._suites])
            self._scoring.check_outputs(runs=len(self._suites) * self._options.repeat)
            self._check_places()
        return prepared

    def run(self) -> Waited | None:
        """None after a dry run."""
        options = self._options
        with _connected(options.target_org) as org:
            if options.resume:
                folder = self._resume(org, self._parent)
            else:
                folder = self._begin(org, self._parent)
            if folder is None:
                return None
            self.folder = folder
            waited = run_and_wait(TestingApi(org), folder.runs, folder.save, options.wait, not self._not_to_start)
        if self._not_to_start:
            waited.refusals.append(self._not_to_start)
        if waited.refusals and all(run.state == "queued" for run in waited.runs):
            folder.remove()  # nothing was spent, and it would only make the saved history inconclusive
            self.folder = None
        return waited

    def score(self, folder: RunFolder) -> Scorecard:
        return self._scoring.score_files(folder.files)

    def _check_places(self) -> None:
        """Of all that is written once the runs have ended."""
        files = [output.path for output in self._scoring.outputs if not output.is_folder]
        folders = [output.path for output in self._scoring.outputs if output.is_folder]
        empty_runs = [ScoredRun(Run(), suite.name, [], {}) for suite in self._suites] * self._options.repeat
        manifests: list[Path] = []
        for folder in folders:
            manifests += plan_folder(empty_runs, folder).files  # refuses one that holds records from elsewhere
        check_targets([*files, *manifests], never_an_input([]))
        known = self._scoring.policy.known
        if known and self._scoring.options.update_known:
            files.append(Path(known))
        if not self._options.resume:
            folders.append(self._parent)
        check_writable(files, folders)

    def _begin(self, org: Org, parent: Path) -> RunFolder | None:
        runs = plan_runs(org, self._suites, self._options.repeat)
        if self._options.dry_run:
            return None
        folder = new_folder(parent, runs)  # first, so that a place that cannot be written changes nothing in the org
        try:
            self._deploy(org)
        except BaseException:
            folder.remove()
            raise
        announce(f"Saving the runs in {display(folder.path)}")
        return folder

    def _resume(self, org: Org, parent: Path) -> RunFolder | None:
        folder = folder_to_resume(parent, [suite.name for suite in self._suites], org.name)
        states = Counter(run.state for run in folder.runs)
        announce(
            f"Resuming {display(folder.path)}: of {count(len(folder.runs), 'run')}, {states['started']} to fetch "
            f"and {states['queued']} to start."
        )
        if states["queued"] == len(folder.runs):  # it may have been killed before its deploy was done
            runs = plan_runs(org, self._suites, folder.runs[0].repeats)
            if not self._options.dry_run:
                self._deploy(org)
        else:
            checksums = {run.suite: run.checksum for run in folder.runs}
            if changed := [suite.declared.path for suite in self._suites if suite.checksum != checksums[suite.name]]:
                announce(f"{listed(changed)} has changed since. The org runs it as it was, and it is checked as it is.")
            runs = self._with_versions_now(org, folder.runs)
        if self._options.dry_run:
            return None
        for run in set(runs) - set(folder.runs):  # only queued ones can differ
            folder.save(run, None)
        return folder._replace(runs=runs)

    def _with_versions_now(self, org: Org, runs: list[OrgRun]) -> list[OrgRun]:
        """A run that starts only now tests the version that is active now. Without one, it stays queued."""
        queued = {run.suite for run in runs if run.state == "queued"}
        try:
            versions = versions_to_test(org, [suite for suite in self._suites if suite.name in queued])
        except AievalError as fault:
            self._not_to_start = str(fault)
            return runs
        updated = []
        for run in runs:
            if run.state == "queued":
                run = run._replace(agent_version=versions.get(run.suite))
            updated.append(run)
        return updated

    def _deploy(self, org: Org) -> None:
        if not self._options.no_deploy:
            announce(f"Deploying {listed(suite.name for suite in self._suites)}")
            deploy(org, [suite.metadata for suite in self._suites], api_version(self._suites, self._projects))


@contextmanager
def _connected(name: str | None) -> Iterator[Org]:
    if name is not None and not name.strip():  # as from a CI variable that is not set
        raise AievalError("--target-org is empty. Name an org, or leave the flag out to use sf's default.")
    if name and has_secret(name):  # the org's name is printed and saved
        raise AievalError("--target-org takes an alias or a username, not a secret. Log in with sf first.")
    sf = Sf()
    with TemporaryDirectory(prefix="aieval-meta-", ignore_cleanup_errors=True) as folder:
        yield Org(sf, name or default_org(sf), Path(folder))
