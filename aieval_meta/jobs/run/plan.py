"""Which runs to ask of the org, and which version of its agent each one tests."""

import re
import subprocess
from pathlib import Path

from aieval_meta.jobs.run.suites import LocalSuite
from aieval_meta.model.org_run import OrgRun
from aieval_meta.org.preparing import Org, agent_versions
from aieval_meta.support.errors import AievalError
from aieval_meta.support.notices import announce
from aieval_meta.support.words import count, listed


def plan_runs(org: Org, suites: list[LocalSuite], repeats: int) -> list[OrgRun]:
    """Every suite has its first run before any has its second."""
    versions = versions_to_test(org, suites)
    firsts = []
    announce(f"Org: {org.name}")
    for suite in suites:
        first = OrgRun(
            suite=suite.name,
            type=suite.definition.type,
            repeat=1,
            repeats=repeats,
            runs_in_folder=repeats * len(suites),
            cases=len(suite.definition.cases),
            checksum=suite.checksum,
            org=org.name,
            agent=suite.agent,
            agent_version=versions.get(suite.name),
            git_commit=_git_commit(Path(suite.declared.path).parent),
        )
        firsts.append(first)
        tests = " ".join(filter(None, [first.agent, first.agent_version]))
        announce(f"  {first.suite}: {count(first.cases, 'case')}, on {tests} ({suite.declared.path})")
    total = count(repeats * sum(run.cases for run in firsts), "case")
    announce(f"{count(len(firsts), 'suite')}, {count(repeats, 'repeat')}: {total} in all.")
    return [run._replace(repeat=repeat) for repeat in range(1, repeats + 1) for run in firsts]


def versions_to_test(org: Org, suites: list[LocalSuite]) -> dict[str, str]:
    """By suite. A test of a prompt template has none."""
    of_agents = [suite for suite in suites if not suite.definition.tests_prompt]
    in_org = {agent: agent_versions(org, agent) for agent in sorted({suite.agent for suite in of_agents})}
    return {suite.name: _version_to_test(suite, in_org[suite.agent], org.name) for suite in of_agents}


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
