"""Findings as SARIF 2.1.0."""

import json
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from aieval_meta.lint.rule import Rule
from aieval_meta.lint.rules import RULES
from aieval_meta.model.findings import Finding
from aieval_meta.report.manual import rule_markdown, rule_text


def findings_sarif(findings: list[Finding], unreadable: list[str]) -> str:
    driver = {"name": "aieval-meta", "version": version("aieval-meta"), "rules": list(map(_descriptor, RULES.values()))}
    notices = [{"level": "error", "message": _message(text)} for text in unreadable]
    run = {
        "tool": {"driver": driver},
        "invocations": [{"executionSuccessful": not unreadable, "toolExecutionNotifications": notices}],
        "columnKind": "unicodeCodePoints",
        "results": list(map(_result, findings)),
    }
    log = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    return json.dumps(log, indent=2) + "\n"


def _descriptor(rule: Rule) -> dict[str, Any]:
    return {
        "id": rule.id,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.reason},
        "help": {"text": rule_text(rule), "markdown": rule_markdown(rule)},
        "defaultConfiguration": {"level": rule.severity},
    }


def _message(text: str) -> dict[str, str]:
    """Escape a message: in SARIF, braces make a placeholder and brackets a link (sections 3.11.5 and 3.11.6)."""
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "] (")}


def _result(finding: Finding) -> dict[str, Any]:
    path = Path(finding.path)
    if path.is_absolute() and path.is_relative_to(Path.cwd()):
        path = path.relative_to(Path.cwd())  # code scanning matches paths against the repository
    if path.is_absolute():
        uri = path.as_uri()
    else:
        uri = quote(path.as_posix(), errors="surrogateescape")
    text = f"{finding.message} {finding.hint}"
    region = {"startLine": finding.line, "startColumn": finding.column}
    if finding.cell:
        text = f"{finding.cell}: {text}"
        region["startColumn"] = 1
    elif finding.end_line and finding.end_column:
        region |= {"endLine": finding.end_line, "endColumn": finding.end_column}
    return {
        "ruleId": finding.rule,
        "ruleIndex": list(RULES).index(finding.rule),
        "level": finding.severity,
        "message": _message(text),
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}],
    }
