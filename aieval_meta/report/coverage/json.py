"""Coverage as JSON."""

import json
from typing import Any

from aieval_meta.lint.coverage import AgentCoverage, Coverage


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
