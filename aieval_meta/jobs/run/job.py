"""The steps of `run`, in order. The free checks come before the paid runs."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from aieval_meta.formats.results.records.folders import plan_folder
from aieval_meta.jobs.outputs import check_targets, never_an_input
from aieval_meta.jobs.run.finding import SuiteFinder
from aieval_meta.jobs.run.folder import DEFAULT_FOLDER, RunFolder, folder_to_resume, locked, new_folder, note_latest_run
from aieval_meta.jobs.run.org_checks import OrgChecks
from aieval_meta.jobs.run.plan import plan_runs
from aieval_meta.jobs.run.suites import LocalSuite, Prepared, api_version, prepare_suites
from aieval_meta.jobs.run.writable import check_writable
from aieval_meta.jobs.scoring_steps import Scoring
from aieval_meta.lint.engine import Linter
from aieval_meta.model.definition import walk_nodes
from aieval_meta.model.org_run import OrgRun
from aieval_meta.model.results import Run
from aieval_meta.model.verdicts import Scorecard, ScoredRun
from aieval_meta.org.preparing import Org, default_org, deploy
from aieval_meta.org.sf import Sf, has_secret
from aieval_meta.org.testing_api import TestingApi
from aieval_meta.org.waiting import Waited, run_and_wait
from aieval_meta.project.discovery import Projects
from aieval_meta.project.placeholders import hide_values, with_placeholders
from aieval_meta.support.errors import AievalError, ListingError
from aieval_meta.support.files import display
from aieval_meta.support.ignored_folders import CACHE_FOLDER
from aieval_meta.support.progress import announce
from aieval_meta.support.words import count, listed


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
    as_deployed: bool
    allow_production: bool


class Running:
    def __init__(self, options: RunOptions, scoring: Scoring) -> None:
        self._options = options
        self._scoring = scoring
        self._projects = Projects(True)
        self._finder = SuiteFinder(self._projects, scoring.options.encoding, scoring.column_map)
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
        """Check the org, then deploy, start and wait. Return None after a dry run."""
        options = self._options
        with _connected(options.target_org) as org, ExitStack() as locks:
            org.sf.test_text = "\n".join(_texts_of(self._suites))
            checks = OrgChecks(org, self._projects, options.allow_production, options.as_deployed, options.no_deploy)
            if options.resume:
                folder = self._resume(checks, locks)
            else:
                folder = self._begin(checks, locks)
            if folder is None:
                return None
            self.folder = folder
            save = partial(self._save, folder)
            waited = run_and_wait(TestingApi(org), folder.runs, save, options.wait, not self._not_to_start)
        if self._not_to_start:
            waited.refusals.append(self._not_to_start)
        return waited._replace(
            refusals=list(map(self._hide, waited.refusals)), warnings=list(map(self._hide, waited.warnings))
        )

    def score(self, folder: RunFolder) -> Scorecard:
        return self._scoring.score_files(folder.files)

    def _check_places(self) -> None:
        """Check that every output path is writable."""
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
            folders += [self._parent, self._finder.root / CACHE_FOLDER]
        check_writable(files, folders)

    def _begin(self, checks: OrgChecks, locks: ExitStack) -> RunFolder | None:
        versions = checks.versions_to_test(self._suites, {})
        runs = plan_runs(checks.org.name, self._suites, versions, self._options.repeat)
        if self._options.dry_run:
            return None
        folder = new_folder(self._parent, runs)  # first, so that a full disk changes nothing in the org
        locks.enter_context(locked(folder.path))
        note_latest_run(folder.path)
        self._deploy(checks.org, folder)
        announce(f"Saving the runs in {display(folder.path)}")
        return folder

    def _resume(self, checks: OrgChecks, locks: ExitStack) -> RunFolder | None:
        names, org = [suite.name for suite in self._suites], checks.org.name
        path = folder_to_resume(self._parent, names, org).path
        locks.enter_context(locked(path))
        saved = folder_to_resume(path, names, org)  # again, now that no other command can change it
        states = Counter(run.state for run in saved.runs)
        if states["fetched"] == len(saved.runs):
            raise AievalError(
                f"There is nothing to resume: every run in {display(path)} has ended. Leave out --resume to test "
                f"again, or see those results with `aieval-meta score {display(path)}`."
            )
        announce(
            f"Resuming {display(path)}: of {count(len(saved.runs), 'run')}, {states['started']} to fetch and "
            f"{states['queued']} to start."
        )
        nothing_started = states["queued"] == len(saved.runs)  # then its deploy may not have been done
        if nothing_started:
            runs = plan_runs(org, self._suites, checks.versions_to_test(self._suites, {}), saved.runs[0].repeats)
        else:
            runs = self._checked_again(checks, self._with_suites_as_now(saved.runs))
        if self._options.dry_run:
            return None
        folder = saved._replace(runs=runs)
        for run in set(runs) - set(saved.runs):
            folder.save_again(run)
        note_latest_run(path)
        if nothing_started:
            self._deploy(checks.org, folder)
        return folder

    def _with_suites_as_now(self, runs: list[OrgRun]) -> list[OrgRun]:
        """A green is about the suites on disk, so the runs hold those, also if the org ran an older copy."""
        updated = {}
        for suite in self._suites:
            xml = suite.xml
            if any(run.suite == suite.name and run.suite_xml not in (None, xml) for run in runs):
                announce(f"{suite.declared.path} has changed since. Its results are checked against it as it is now.")
            updated[suite.name] = xml, suite.checksum, len(suite.sent.cases)
        now = []
        for run in runs:
            xml, checksum, cases = updated[run.suite]
            now.append(run._replace(suite_xml=xml, checksum=checksum, cases=cases))
        return now

    def _checked_again(self, checks: OrgChecks, runs: list[OrgRun]) -> list[OrgRun]:
        """Repeat the checks, since the project's agent may have changed. If one fails, no further run starts."""
        if all(run.state != "queued" for run in runs):
            checks = checks._replace(allow_production=True)  # fetching runs no action
        try:
            versions = checks.versions_to_test(self._suites, {run.suite: run.agent_version for run in runs})
        except AievalError as fault:
            self._not_to_start = " ".join(str(fault).split())
            return [run._replace(not_compared="The checks failed when the run was resumed.") for run in runs]
        checked = []
        for run in runs:
            version = versions[run.suite]
            if run.agent_version:
                run = run._replace(not_compared=version.not_compared)
            if run.agent_version and run.state == "queued":
                run = run._replace(version_is_active=version.is_active)
            checked.append(run)
        return checked

    def _deploy(self, org: Org, folder: RunFolder) -> None:
        """Deploy the suites. If the org refuses, the saved runs say so."""
        if self._options.no_deploy:
            return
        announce(f"Deploying {listed(suite.name for suite in self._suites)}")
        versions = {run.suite: run.agent_version for run in folder.runs}
        try:
            metadata = [suite.metadata_for(versions[suite.name]) for suite in self._suites]
            deploy(org, metadata, api_version(self._suites, self._projects))
        except AievalError as fault:
            lines = fault.lines if isinstance(fault, ListingError) else [str(fault)]
            with suppress(AievalError):  # the org's refusal matters more than a full disk
                for run in folder.runs:
                    self._save(folder, run._replace(trouble=" ".join(lines)), None)
            raise ListingError(*map(self._hide, lines)) from None

    def _save(self, folder: RunFolder, run: OrgRun, result: str | None) -> None:
        """Save a run with its placeholders back in it."""
        suite = next(suite for suite in self._suites if suite.name == run.suite)
        if result is not None:
            result = with_placeholders(result, suite.declared.definition, suite.values)
        if run.trouble:
            run = run._replace(trouble=self._hide(run.trouble))
        folder.save(run, result)

    def _hide(self, message: str) -> str:
        for suite in self._suites:
            message = hide_values(message, suite.values)
        return message


def _texts_of(suites: list[LocalSuite]) -> Iterator[str]:
    for suite in suites:
        for node in walk_nodes(suite.sent):
            yield from (value for _, value in node.content() if isinstance(value, str))


@contextmanager
def _connected(name: str | None) -> Iterator[Org]:
    if name is not None and not name.strip():  # as from a CI variable that is not set
        raise AievalError("--target-org is empty. Name an org, or leave the flag out to use sf's default.")
    if name and has_secret(name):  # the org's name is printed and saved
        raise AievalError("--target-org takes an alias or a username, not a secret. Log in with sf first.")
    sf = Sf()
    with TemporaryDirectory(prefix="aieval-meta-", ignore_cleanup_errors=True) as folder:
        yield Org(sf, name or default_org(sf), Path(folder))
