"""Findings as a compiler shows them."""

from collections import Counter
from collections.abc import Iterator

from aieval_meta.model.findings import SEVERITIES, Finding
from aieval_meta.report.terminal import paint, safe
from aieval_meta.support.words import count, listed, shorten

_SHOWN_OF_A_KIND = 3
_SNIPPET_WIDTH = 140


def findings_text(findings: list[Finding], colour: bool) -> str:
    """Errors come first. A warning or note that a file repeats is shown a few times, then only located."""
    lines: list[str] = []
    groups: dict[tuple[str, str, str], list[Finding]] = {}
    for finding in sorted(findings, key=lambda each: SEVERITIES.index(each.severity)):
        if finding.severity == "error":
            lines += _block(finding, colour)
        else:
            groups.setdefault((finding.severity, finding.path, finding.rule), []).append(finding)
    for group in groups.values():
        alike: dict[str, list[Finding]] = {}
        for finding in group:
            # Each warning may name another topic or action, so only the same words count as a repeat.
            words = ""
            if finding.severity == "warning":
                words = finding.message
            alike.setdefault(words, []).append(finding)
        for repeats in alike.values():
            for finding in repeats[:_SHOWN_OF_A_KIND]:
                lines += _block(finding, colour)
            if rest := repeats[_SHOWN_OF_A_KIND:]:
                places = listed((each.cell or f"line {each.line}" for each in rest), 6)
                lines += [safe(f"{rest[0].path}: {len(rest):,} more of [{rest[0].rule}], at {places}"), ""]
    return "".join(f"{line}\n" for line in lines)


def _block(finding: Finding, colour: bool) -> Iterator[str]:
    severity = paint(finding.severity, finding.severity, colour)
    yield f"{safe(finding.location)}: {severity}: {safe(finding.message)} {paint(f'[{finding.rule}]', 'faint', colour)}"
    if finding.cell and finding.source_line.strip():
        yield f"  | {safe(shorten(finding.source_line, _SNIPPET_WIDTH))}"
    elif finding.source_line.strip():
        before = safe(finding.source_line[: finding.column - 1].lstrip()[-_SNIPPET_WIDTH // 2 :])
        line = safe(before + finding.source_line[finding.column - 1 :][: _SNIPPET_WIDTH - len(before)])
        yield f"  {finding.line} | {line}"
        underline = "^" * max(min(_marked_width(finding), len(line) - len(before)), 1)
        yield f"  {' ' * len(str(finding.line))} | {' ' * len(before)}{paint(underline, finding.severity, colour)}"
    hint = safe(finding.hint)
    if finding.fixable:
        hint += " (--fix does this)"
    yield f"  hint: {hint}"
    yield ""


def _marked_width(finding: Finding) -> int:
    """Of a range over several lines, only the first line is shown."""
    if finding.end_column is None:
        return 1
    marked = finding.source_line[finding.column - 1 :]
    if finding.end_line == finding.line:
        marked = marked[: finding.end_column - finding.column]
    return len(safe(marked.rstrip()))


def findings_summary(findings: list[Finding], files: int) -> str:
    counts = Counter(finding.severity for finding in findings)
    found = ", ".join(count(counts[severity], severity) for severity in SEVERITIES if counts[severity])
    fixable = sum(finding.fixable for finding in findings)
    summary = f"{count(files, 'file')} checked: {found or 'no findings'}."
    if fixable:
        summary += f" --fix can fix {fixable:,}."
    return summary
