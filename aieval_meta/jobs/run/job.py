"""The steps of `run`, in order. Whatever can go wrong for nothing is checked before anything is spent."""

import re
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from aieval_meta.jobs.run.finding import SuiteFinder
from aieval_meta.jobs.run.folder import RunFolder, folder_to_resume, new_folder
from aieval_meta.jobs.run.suites import LocalSuite, Prepared, prepare_suites
from aieval_meta.jobs.scoring_steps import Scoring
from aieval_meta.lint.engine import Linter
from aieval_meta.model.definition import TESTING
from aieval_meta.model.org_run import OrgRun
from aieval_meta.model.verdicts import Scorecard
from aieval_meta.org.preparing import Org, agent_versions, default_org, deploy
from aieval_meta.org.sf import Sf
from aieval_meta.org.testing_api import TestingApi
from aieval_meta.org.waiting import Waited, run_and_wait
from aieval_meta.project.discovery import Projects
from aieval_meta.support.errors import AievalError
from aieval_meta.support.files import display
from aieval_meta.support.notices import announce
from aieval_meta.support.words import count, listed

DEFAULT_FOLDER = "agent-test-runs"
_STUDIO_API_VERSION = 66.0
_OLDEST_API_VERSION = 63.0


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
        self._finder = SuiteFinder(self._projects, scoring.team, scoring.options.encoding)
        self._suites: list[LocalSuite] = []
        self.folder: RunFolder | None = None  # set once there may be something to resume

    def validate(self) -> Prepared:
        linter = Linter(self._projects, self._scoring.team.ignore, self._scoring.options.encoding)
        prepared = prepare_suites(self._finder.find(self._options.suites), linter, self._options.subject_name)
        self._suites = prepared.suites
        if not prepared.has_errors:
            self._scoring.check_against_suites([suite.declared for suite in self._suites])
            self._scoring.check_outputs(runs=len(self._suites) * self._options.repeat)
        return prepared

    def run(self) -> Waited | None:
        """None after a dry run."""
        options = self._options
        parent = Path(options.save) if options.save else self._finder.root / DEFAULT_FOLDER
        with _connected(options.target_org) as org:
            if options.resume:
                folder = folder_to_resume(parent, [suite.name for suite in self._suites], org.name)
                self._announce_resume(folder)
            else:
                runs = self._plan(org)
            if options.dry_run:
                return None
            if not options.resume:
                folder = self._deployed(org, new_folder(parent, runs))
            self.folder = folder
            waited = run_and_wait(TestingApi(org), folder.runs, folder.save, options.wait)
        if waited.refusals and all(run.state == "queued" for run in waited.runs):
            folder.remove()  # nothing was spent, and it would only make the saved history inconclusive
            self.folder = None
        return waited

    def score(self, folder: RunFolder) -> Scorecard:
        return self._scoring.score_files(folder.files)

    def _plan(self, org: Org) -> list[OrgRun]:
        repeats = self._options.repeat
        tested = {suite.agent for suite in self._suites if not suite.definition.tests_prompt}
        versions = {agent: agent_versions(org, agent) for agent in sorted(tested)}
        firsts = []
        for suite in self._suites:
            version = None
            if not suite.definition.tests_prompt:
                version = _version_to_test(suite, versions[suite.agent], org.name)
            first = OrgRun(
                suite=suite.name,
                type=suite.definition.type,
                repeat=1,
                repeats=repeats,
                runs_in_folder=repeats * len(self._suites),
                cases=len(suite.definition.cases),
                checksum=suite.checksum,
                org=org.name,
                agent=suite.agent,
                agent_version=version,
                git_commit=_git_commit(Path(suite.declared.path).parent),
            )
            firsts.append(first)
        announce(f"Org: {org.name}")
        for suite, run in zip(self._suites, firsts, strict=True):
            tests = " ".join(filter(None, [run.agent, run.agent_version]))
            announce(f"  {run.suite}: {count(run.cases, 'case')}, on {tests} ({suite.declared.path})")
        total = count(repeats * sum(run.cases for run in firsts), "case")
        announce(f"{count(len(firsts), 'suite')}, {count(repeats, 'repeat')}: {total} in all.")
        return [run._replace(repeat=repeat) for repeat in range(1, repeats + 1) for run in firsts]

    def _deployed(self, org: Org, folder: RunFolder) -> RunFolder:
        """The folder is made first, so that a place that cannot be written costs nothing."""
        try:
            if not self._options.no_deploy:
                announce(f"Deploying {listed(suite.name for suite in self._suites)}")
                deploy(org, [suite.metadata for suite in self._suites], self._api_version())
        except BaseException:
            folder.remove()
            raise
        announce(f"Saving the runs in {display(folder.path)}")
        return folder

    def _api_version(self) -> float:
        """The project's own, since it decides how the org reads the files."""
        index = self._projects.index_for(Path(self._suites[0].declared.path))
        version = _STUDIO_API_VERSION
        if index and index.project.api_version and all(suite.metadata.has_own_lines for suite in self._suites):
            version = max(index.project.api_version, _OLDEST_API_VERSION)
        elif index and index.project.api_version:
            version = max(index.project.api_version, version)
        if any(suite.definition.type == TESTING for suite in self._suites):
            return max(version, _STUDIO_API_VERSION)
        return version

    def _announce_resume(self, folder: RunFolder) -> None:
        waiting = sum(run.can_be_resumed for run in folder.runs)
        announce(f"Resuming {display(folder.path)}: {waiting} of {count(len(folder.runs), 'run')} still to fetch.")
        checksums = {run.suite: run.checksum for run in folder.runs}
        if changed := [suite.declared.path for suite in self._suites if suite.checksum != checksums[suite.name]]:
            announce(f"{listed(changed)} has changed since. The org runs it as it was, and it is checked as it is now.")


@contextmanager
def _connected(name: str | None) -> Iterator[Org]:
    sf = Sf()
    with TemporaryDirectory(prefix="aieval-meta-", ignore_cleanup_errors=True) as folder:
        yield Org(sf, name or default_org(sf), Path(folder))


def _version_to_test(suite: LocalSuite, versions: dict[str, bool], org: str) -> str:
    """Without a subjectVersion, the org tests the newest active one."""
    if not versions:
        raise AievalError(
            f"{org} has no agent {suite.agent}, which {suite.declared.path} tests. Deploy or publish the agent, and "
            "activate it."
        )
    active = [version for version, is_active in versions.items() if is_active]
    if not active:
        raise AievalError(
            f"{suite.agent} has no active version in {org}, so its tests cannot run. Activate one in Agentforce "
            f"Builder, or with `sf agent activate`."
        )
    wanted = suite.definition.version
    if wanted is None:
        return active[-1]
    if wanted not in versions:
        raise AievalError(
            f"{suite.declared.path} tests {wanted} of {suite.agent}, but {org} has only {listed(versions)}. Change "
            "or remove its subjectVersion."
        )
    if wanted not in active:
        announce(f"{suite.declared.path} tests {wanted} of {suite.agent}, but the active version is {active[-1]}.")
    return wanted


def _git_commit(folder: Path) -> str | None:
    try:
        done = subprocess.run(["git", "rev-parse", "HEAD"], cwd=folder, capture_output=True, timeout=30, check=False)
    except (OSError, subprocess.TimeoutExpired):
        return None
    commit = done.stdout.decode("ascii", errors="replace").strip()
    if re.fullmatch(r"[0-9a-f]{40,64}", commit):
        return commit
    return None
