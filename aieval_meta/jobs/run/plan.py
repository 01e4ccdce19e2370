"""Which runs to ask of the org, and which version of its agent each one tests."""

import re
import subprocess
from pathlib import Path

from aieval_meta.jobs.run.org_checks import AgentVersion
from aieval_meta.jobs.run.suites import LocalSuite
from aieval_meta.model.org_run import OrgRun
from aieval_meta.support.progress import announce
from aieval_meta.support.words import count


def plan_runs(org: str, suites: list[LocalSuite], versions: dict[str, AgentVersion], repeats: int) -> list[OrgRun]:
    """Return the runs, and show the plan. Every suite has its first run before any has its second."""
    firsts = []
    announce(f"Org: {org}")
    for suite in suites:
        version = versions[suite.name]
        first = OrgRun(
            suite=suite.name,
            type=suite.sent.type,
            repeat=1,
            repeats=repeats,
            runs_in_folder=repeats * len(suites),
            cases=len(suite.sent.cases),
            checksum=suite.checksum,
            org=org,
            agent=suite.agent,
            agent_version=version.name,
            version_is_active=version.is_active,
            not_compared=version.not_compared,
            git_commit=_git_commit(Path(suite.declared.path).parent),
            suite_xml=suite.xml,
        )
        firsts.append(first)
        announce(f"  {first.suite}: {count(first.cases, 'case')}, on {version} ({suite.declared.path})")
    for version in dict.fromkeys(versions.values()):
        if version.not_compared:
            announce(f"{version} was not compared with the project's source. {version.not_compared}")
        else:
            announce(f"{version} matches the project's source.")
    total = count(repeats * sum(run.cases for run in firsts), "case")
    announce(f"{count(len(firsts), 'suite')}, {count(repeats, 'repeat')}: {total} in all.")
    return [run._replace(repeat=repeat) for repeat in range(1, repeats + 1) for run in firsts]


def _git_commit(folder: Path) -> str | None:
    try:
        done = subprocess.run(["git", "rev-parse", "HEAD"], cwd=folder, capture_output=True, timeout=30, check=False)
    except (OSError, subprocess.TimeoutExpired):
        return None
    commit = done.stdout.decode("ascii", errors="replace").strip()
    if re.fullmatch(r"[0-9a-f]{40,64}", commit):
        return commit
    return None
