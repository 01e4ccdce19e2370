"""Says why a check failed that expects a script's alias, transition or start_agent block.

What reads the project is slow to import, so it loads only when a topic or an action is missed inside a project.
"""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from aieval_meta.model.scorers import TOPIC
from aieval_meta.model.verdicts import Check, ScoredRun
from aieval_meta.scoring.held_suites import held_suite
from aieval_meta.support.errors import AievalError
from aieval_meta.support.files import find_upward

if TYPE_CHECKING:
    from aieval_meta.model.agent import Agent
    from aieval_meta.project.agents import AgentIndex
    from aieval_meta.suites.workspace import Workspace


def with_script_causes(
    runs: list[ScoredRun], workspace: "Callable[[], Workspace]", definitions: list[Path]
) -> list[ScoredRun]:
    """Add the cause to the reason of each such check. No verdict changes."""
    if not any(map(_misses_a_name, runs)):
        return runs
    try:
        if not definitions and find_upward("sfdx-project.json", Path()) is None:
            return runs
        index = workspace().project_of(definitions[0] if definitions else Path())
        if index is None:
            return runs
        return [_explained_run(run, index) if _misses_a_name(run) else run for run in runs]
    except AievalError:
        return runs  # a project that cannot be read is for `validate` to report


def _missed_names(check: Check) -> tuple[str, ...]:
    if check.verdict != "fail":
        return ()
    if check.scorer == TOPIC and check.expected:
        return (check.expected.strip(),)
    return check.missing_actions


def _misses_a_name(run: ScoredRun) -> bool:
    return any(_missed_names(check) for case in run.cases for check in case.checks)


def _explained_run(run: ScoredRun, index: "AgentIndex") -> ScoredRun:
    if not any(map(index.working_script_files, index.names())):
        return run
    if suite := held_suite(run.run):
        agents = index.possible_agents(suite.definition)
    else:
        agents = [agent for agent in map(index.agent, run.run.agents or index.names()) if agent]
    cases = [case._replace(checks=[_explained(check, agents) for check in case.checks]) for case in run.cases]
    return run._replace(cases=cases)


def _explained(check: Check, agents: "list[Agent]") -> Check:
    causes = {}
    for name in _missed_names(check):
        if check.scorer == TOPIC:
            answers = {agent.unreported_topic(name) for agent in agents if agent.topic(name)}
        else:
            answers = {agent.unreported_action(name) for agent in agents if agent.action(name)}
        # Where several agents have the name and differ, it cannot be told which one ran.
        if len(answers) == 1 and (why := answers.pop()):
            causes[name] = f"{why.message} {why.hint}"
    if not causes:
        return check
    return check._replace(reason=" ".join([check.reason, *causes.values()]), unreported=tuple(causes.items()))
