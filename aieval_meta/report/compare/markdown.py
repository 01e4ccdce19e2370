"""A comparison of runs for a pull request comment or a job summary."""

from collections.abc import Iterator

from aieval_meta.history.comparing import Comparison
from aieval_meta.report.compare import wording
from aieval_meta.report.markdown import ICONS, document, table, text


def comparison_markdown(comparison: Comparison) -> str:
    return document(_blocks(comparison), "--format json has every check.")


def _blocks(comparison: Comparison) -> Iterator[str]:
    yield f"## {ICONS[comparison.outcome]} {wording.HEADLINES[comparison.outcome]}: {wording.tally(comparison)}"
    for line in wording.first_lines(comparison):
        yield text(line, 500)
    yield table(wording.RATE_HEADER, wording.rate_rows(comparison))
    if comparison.shifts:
        yield table(wording.SHIFT_HEADER, wording.shift_rows(comparison))
    for remark in wording.remarks(comparison):
        yield text(remark, 1000)
    for name, checks in wording.changes_by_case(comparison).items():
        lines = [text(name), ""]
        for check in checks:
            lines.append(f"- **{check.change}** {text(wording.check_line(check), 500)}")
        yield "\n".join(lines)
