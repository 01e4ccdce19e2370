"""Findings as GitHub Actions annotations."""

from aieval_meta.model.findings import SEVERITIES, Finding
from aieval_meta.report.terminal import safe

_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}


def github_annotations(findings: list[Finding]) -> str:
    """Errors first, because GitHub shows only the first few annotations of a step."""
    lines = []
    for each in sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity)):
        message = each.message
        if each.cell:
            message = f"{each.cell}: {message}"
        properties = f"file={_property(each.path)},{_position(each)},title={each.rule}"
        lines.append(f"::{_COMMANDS[each.severity]} {properties}::{_data(message)}%0A{_data(each.hint)}\n")
    return "".join(lines)


def _position(finding: Finding) -> str:
    if finding.cell:
        return f"line={finding.line},col=1"
    start = f"line={finding.line},col={finding.column}"
    if finding.end_line is None or finding.end_column is None:
        return start
    if finding.end_line > finding.line:  # GitHub takes an end column only within one line
        return f"{start},endLine={finding.end_line}"
    return f"{start},endLine={finding.end_line},endColumn={finding.end_column}"


def _data(text: str) -> str:
    return safe(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
