"""Coverage as text, Markdown and JSON."""

import json
from typing import Any

from aieval_meta.lint.coverage import AgentCoverage, Coverage
from aieval_meta.report.coverage import wording
from aieval_meta.report.markdown import document, table, text
from aieval_meta.report.terminal import aligned, paint, safe
from aieval_meta.support.words import percent

HEADER = ("Kind", "Name", "Cases")


def headline(agent: AgentCoverage) -> str:
    share = percent(agent.tested, agent.total)
    return f"{agent.name}: {agent.tested} of {agent.total} topics and actions are tested ({share})"


def rows(agent: AgentCoverage) -> list[tuple[str, str, str]]:
    """What is untested comes first."""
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
        lines.append(paint(safe(wording.headline(agent)), "heading", colour))
        lines += aligned([wording.HEADER, *wording.rows(agent)])
        lines.append("")
    return "\n".join(lines)


def coverage_markdown(coverage: Coverage) -> str:
    blocks = []
    for agent in coverage.agents:
        names = table(wording.HEADER, wording.rows(agent), most=200)
        blocks.append(f"## {text(wording.headline(agent))}\n\n{names}")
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
