"""What a run tested, in the words of every report: the agent's version, the org, and whether it was the project's."""

from collections.abc import Iterable

from aieval_meta.model.results import Run
from aieval_meta.model.verdicts import ScoredRun
from aieval_meta.support.words import listed

_STATES = {True: " (active)", False: " (not active)", None: ""}


def tested_lines(runs: Iterable[ScoredRun]) -> list[str]:
    """Each line once. Where the runs differ, a line names its suites."""
    suites_by_line: dict[str | None, list[str]] = {}
    for run in runs:
        for each in run.repeats or [run]:
            suites_by_line.setdefault(_what_was_tested(each.run), []).append(run.suite)
    if len(suites_by_line) == 1:
        return [f"Tested: {line}" for line in suites_by_line if line]
    return [f"Tested by {listed(dict.fromkeys(suites))}: {line}" for line, suites in suites_by_line.items() if line]


def _what_was_tested(run: Run) -> str | None:
    tested = run.tested
    if tested is None:
        return run.agent_version and f"agent version {run.agent_version}"
    agent = tested.agent
    if run.agent_version:
        agent += f" {run.agent_version}{_STATES[tested.is_active]}"
    source = "matches the project's source"
    if tested.not_compared:
        source = f"not compared with the project's source: {tested.not_compared.removesuffix('.')}"
    return f"{agent} in org {tested.org}; {source}"
