"""Coverage as text, Markdown and JSON."""

import json
from typing import Any

from aieval_meta.lint.coverage import AgentCoverage, Coverage
from aieval_meta.report.markdown import document, table, text
from aieval_meta.report.terminal import aligned, paint, safe
from aieval_meta.support.words import percent

_HEADER = ("Kind", "Name", "Cases")


def _headline(agent: AgentCoverage) -> str:
    share = percent(agent.tested, agent.total)
    return f"{agent.name}: {agent.tested} of {agent.total} topics and actions are tested ({share})"


def _rows(agent: AgentCoverage) -> list[tuple[str, str, str]]:
    """Return a row for each topic and action, the untested ones first."""
    untested = []
    tested = []
    for kind, items in (("topic", agent.topics), ("action", agent.actions)):
        for item in items:
            if item.cases:
                tested.append((kind, item.name, f"{item.cases:,}"))
            else:
                untested.append((kind, item.name, "untested"))
    return untested + tested


def coverage_text(coverage: Coverage, colour: bool) -> str:
    lines = []
    for agent in coverage.agents:
        lines.append(paint(safe(_headline(agent)), "heading", colour))
        lines += aligned([_HEADER, *_rows(agent)])
        lines.append("")
    return "\n".join(lines)


def coverage_markdown(coverage: Coverage) -> str:
    blocks = []
    for agent in coverage.agents:
        names = table(_HEADER, _rows(agent), most=200)
        blocks.append(f"## {text(_headline(agent))}\n\n{names}")
    return document(blocks, "--format json has every agent.")


def coverage_json(coverage: Coverage) -> str:
    agents = [_agent(agent) for agent in coverage.agents]
    return json.dumps({"version": 1, "agents": agents}, indent=2) + "\n"


def _agent(agent: AgentCoverage) -> dict[str, Any]:
    return {
        "name": agent.name,
        "percent": agent.percent,
        "topics": [topic._asdict() for topic in agent.topics],
        "actions": [action._asdict() for action in agent.actions],
    }
