"""Coverage as text, JSON and Markdown."""

import json

from aieval_meta.lint.coverage import AgentCoverage, Coverage
from aieval_meta.report import markdown
from aieval_meta.report.terminal import aligned, paint, safe
from aieval_meta.support.words import percent

_HEADER = ("Kind", "Name", "Cases")


def _headline(agent: AgentCoverage) -> str:
    return (
        f"{agent.name}: {agent.tested} of {agent.total} topics and actions are tested "
        f"({percent(agent.tested, agent.total)})"
    )


def _rows(agent: AgentCoverage) -> list[tuple[str, str, str]]:
    named = [*(("topic", each) for each in agent.topics), *(("action", each) for each in agent.actions)]
    named.sort(key=lambda item: item[1].cases > 0)
    return [(kind, each.name, f"{each.cases:,}" if each.cases else "untested") for kind, each in named]


def coverage_text(coverage: Coverage, colour: bool) -> str:
    blocks = (
        [paint(safe(_headline(agent)), "heading", colour), *aligned([_HEADER, *_rows(agent)]), ""]
        for agent in coverage.agents
    )
    return "\n".join(line for block in blocks for line in block)


def coverage_markdown(coverage: Coverage) -> str:
    blocks = (
        f"## {markdown.text(_headline(agent))}\n\n{markdown.table(_HEADER, _rows(agent), 200)}"
        for agent in coverage.agents
    )
    return markdown.document(blocks, "--format json has every agent.")


def coverage_json(coverage: Coverage) -> str:
    agents = [
        {
            "name": agent.name,
            "percent": agent.percent,
            "topics": [each._asdict() for each in agent.topics],
            "actions": [each._asdict() for each in agent.actions],
        }
        for agent in coverage.agents
    ]
    return json.dumps({"version": 1, "agents": agents}, indent=2) + "\n"
