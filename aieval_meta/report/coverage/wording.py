"""What every report of coverage says in the same words. All of it is plain text, for each report to escape."""

from aieval_meta.lint.coverage import AgentCoverage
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
