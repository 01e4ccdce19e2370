"""Findings for other programs: JSON, and GitHub annotations."""

import json
from dataclasses import replace
from pathlib import Path

from aieval_meta.model.findings import SEVERITIES, Finding
from aieval_meta.report.terminal import safe
from aieval_meta.support.files import STANDARD_STREAM, display

_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}
_KEYS = ("path", "line", "column", "rule", "severity", "message", "hint", "cell", "fixable", "end_line", "end_column")


def findings_json(findings: list[Finding]) -> str:
    entries = []
    for finding in findings:
        entries.append({key: getattr(finding, key) for key in _KEYS})
    return json.dumps({"version": 1, "findings": entries}, indent=2) + "\n"


def github_annotations(findings: list[Finding], root: Path | None) -> str:
    """Write annotations, errors first: GitHub shows only ten of each kind. `root` is the repository's folder."""
    lines = []
    for finding in sorted(findings, key=lambda each: SEVERITIES.index(each.severity)):
        each = replace(finding, path=_from_root(finding.path, root))
        message = f"{each.location}: {each.message}"  # the job's log shows only the message
        properties = f"file={_property(each.path)},{_position(each)},title={each.rule}"
        lines.append(f"::{_COMMANDS[each.severity]} {properties}::{_data(message)}%0A{_data(each.hint)}\n")
    return "".join(lines)


def _from_root(path: str, root: Path | None) -> str:
    if root is None or path == display(STANDARD_STREAM):
        return path
    resolved = Path(path).resolve()
    if resolved.is_relative_to(root):
        return resolved.relative_to(root).as_posix()
    return path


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
