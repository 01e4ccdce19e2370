"""A comparison as text and as Markdown."""

from collections.abc import Iterator

from aieval_meta.history.comparing import Comparison
from aieval_meta.report.compare import wording
from aieval_meta.report.markdown import ICONS, document, table, text
from aieval_meta.report.terminal import aligned, paint, safe


def comparison_text(comparison: Comparison, colour: bool) -> str:
    headline = paint(wording.HEADLINES[comparison.outcome], comparison.outcome, colour)
    lines = [f"{headline}: {wording.tally(comparison)}.", *map(safe, wording.first_lines(comparison)), ""]
    lines += aligned([wording.RATE_HEADER, *wording.rate_rows(comparison)])
    if comparison.shifts:
        lines.append("")
        lines += aligned([wording.SHIFT_HEADER, *wording.shift_rows(comparison)])
    lines.append("")
    lines += map(safe, wording.remarks(comparison))
    for name, checks in wording.changes_by_case(comparison).items():
        lines += ["", paint(safe(name), "heading", colour)]
        for check in checks:
            change = paint(check.change.upper(), check.change, colour and not check.is_fixed_in_failing_case)
            lines.append(f"  {change} {safe(wording.check_line(check))}")
    return "\n".join([*lines, ""])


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
