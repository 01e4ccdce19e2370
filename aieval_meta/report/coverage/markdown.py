"""Coverage for a pull request comment or a job summary."""

from aieval_meta.lint.coverage import Coverage
from aieval_meta.report.coverage import wording
from aieval_meta.report.markdown import document, table, text


def coverage_markdown(coverage: Coverage) -> str:
    blocks = []
    for agent in coverage.agents:
        names = table(wording.HEADER, wording.rows(agent), most=200)
        blocks.append(f"## {text(wording.headline(agent))}\n\n{names}")
    return document(blocks, "--format json has every agent.")
