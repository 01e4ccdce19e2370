"""The words for what a run tested, and for variables that differ between runs."""

from collections.abc import Iterable

from aieval_meta.matching.variables import VariableValues
from aieval_meta.model.results import Run
from aieval_meta.model.verdicts import ScoredRun
from aieval_meta.support.words import count, listed, quoted, shorten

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


def variables_line(variables: VariableValues) -> str:
    return f"Its variables differ between the runs: {_values(variables)}."


def variables_remarks(cases: Iterable[VariableValues]) -> list[str]:
    """Return one remark for all the cases whose variables differ, or none."""
    differing = list(filter(None, cases))
    if not differing:
        return []
    merged: VariableValues = {}
    for variables in differing:
        for name, values in variables.items():
            merged.setdefault(name, []).extend(values)
    return [f"{count(len(differing), 'case')} matched by utterance, though variables differ: {_values(merged)}."]


def _values(variables: VariableValues) -> str:
    return listed(
        f"{shorten(name)} ({listed(map(quoted, dict.fromkeys(values)), 4)})" for name, values in variables.items()
    )
