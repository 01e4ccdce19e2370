"""Findings as JSON."""

import json

from aieval_meta.model.findings import Finding

_KEYS = ("path", "line", "column", "rule", "severity", "message", "hint", "cell", "fixable")


def findings_json(findings: list[Finding]) -> str:
    return (
        json.dumps(
            {"version": 1, "findings": [{key: getattr(each, key) for key in _KEYS} for each in findings]}, indent=2
        )
        + "\n"
    )
