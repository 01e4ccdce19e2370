"""Findings as GitHub Actions annotations."""

from aieval_meta.model.findings import SEVERITIES, Finding
from aieval_meta.report.terminal import safe

_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}


def github_annotations(findings: list[Finding]) -> str:
    """Errors first, because GitHub shows only the first few annotations of a step."""
    lines = []
    for each in sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity)):
        message = f"{each.cell}: {each.message}" if each.cell else each.message
        properties = (
            f"file={_property(each.path)},line={each.line},col={1 if each.cell else each.column},title={each.rule}"
        )
        lines.append(f"::{_COMMANDS[each.severity]} {properties}::{_data(message)}%0A{_data(each.hint)}\n")
    return "".join(lines)


def _data(text: str) -> str:
    return safe(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
