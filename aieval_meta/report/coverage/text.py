"""Coverage for the terminal."""

from aieval_meta.lint.coverage import Coverage
from aieval_meta.report.coverage import wording
from aieval_meta.report.terminal import aligned, paint, safe


def coverage_text(coverage: Coverage, colour: bool) -> str:
    lines = []
    for agent in coverage.agents:
        lines.append(paint(safe(wording.headline(agent)), "heading", colour))
        lines += aligned([wording.HEADER, *wording.rows(agent)])
        lines.append("")
    return "\n".join(lines)
