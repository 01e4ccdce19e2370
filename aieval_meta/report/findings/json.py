"""Findings as JSON."""

import json

from aieval_meta.model.findings import Finding

_KEYS = ("path", "line", "column", "rule", "severity", "message", "hint", "cell", "fixable", "end_line", "end_column")


def findings_json(findings: list[Finding]) -> str:
    entries = []
    for finding in findings:
        entries.append({key: getattr(finding, key) for key in _KEYS})
    return json.dumps({"version": 1, "findings": entries}, indent=2) + "\n"
