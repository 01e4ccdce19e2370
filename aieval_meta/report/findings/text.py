"""Findings as a compiler shows them."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain

from aieval_meta.model.findings import SEVERITIES, Finding
from aieval_meta.report.terminal import paint, safe
from aieval_meta.support.words import count, listed, shorten

_NOTES_OF_A_RULE = 3
_READINGS = ("sheet-reading", "own-column")  # each says something else about what became of a cell
_PLACES_SHOWN = 4
_SNIPPET_WIDTH = 140


def findings_text(findings: list[Finding], colour: bool) -> str:
    """Show the findings, errors first. Those that say the same are shown once, whatever their file."""
    causes: dict[tuple[object, ...], list[Finding]] = {}
    for each in sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity)):
        causes.setdefault((each.severity, each.rule, each.message, each.hint, each.fixable), []).append(each)
    lines: list[str] = []
    notes: dict[str, list[list[Finding]]] = {}
    for alike in causes.values():
        if alike[0].severity == "note":
            notes.setdefault(alike[0].rule, []).append(alike)
        else:
            lines += _cause(alike, colour)
    # A rule's notes give the same advice, even where their words differ.
    for rule, of_rule in notes.items():
        for alike in of_rule[:_NOTES_OF_A_RULE]:
            lines += _cause(alike, colour)
        others = of_rule[_NOTES_OF_A_RULE:]
        rest = list(chain.from_iterable(others))
        if rest and rule in _READINGS:
            lines += [f"{len(rest):,} more of [{rule}]:", *map(_one_line, others), ""]
        elif rest:
            lines += [f"{len(rest):,} more of [{rule}], at:", *_places(rest), ""]
    return "".join(f"{line}\n" for line in lines)


def findings_lines(findings: list[Finding]) -> str:
    """Show every finding on a line of its own, for an editor's list of problems."""
    lines = []
    for each in findings:
        place, message = each.location, f"{each.message} {each.hint}"
        if each.cell:  # an editor knows only lines and columns
            place, message = f"{each.path}:{each.line}:1", f"{each.cell}: {message}"
        lines.append(safe(f"{place}: {each.severity}: {message} [{each.rule}]") + "\n")
    return "".join(lines)


def _cause(alike: list[Finding], colour: bool) -> Iterator[str]:
    yield from _block(alike[0], colour)
    if len(alike) > 1:
        files = len({each.path for each in alike})
        yield f"  {len(alike):,} times in {count(files, 'file')}, also at:"
        yield from _places(alike[1:])
    yield ""


def _one_line(alike: list[Finding]) -> str:
    line = f"    {safe(alike[0].location)}: {safe(alike[0].message)}"
    if len(alike) > 1:
        line += f" ({len(alike):,} times)"
    return line


def _places(findings: list[Finding]) -> Iterator[str]:
    for finding in findings[:_PLACES_SHOWN]:
        yield f"    {safe(finding.location)}"
    if len(findings) > _PLACES_SHOWN:
        yield f"    and {len(findings) - _PLACES_SHOWN:,} more (`validate --format json` lists all)"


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


def _marked_width(finding: Finding) -> int:
    """Return the width to underline. Of a range over several lines, only the first line is shown."""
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


def what_was_not_checked(ignored: list[str], unchecked_names: dict[str, str]) -> list[str]:
    """Return the summary's lines about ignored files and unchecked names."""
    lines = []
    if ignored:
        lines.append(f"{count(len(ignored), 'file')} ignored by .forceignore.")
    if unchecked_names:
        reasons = listed(dict.fromkeys(unchecked_names.values()), 3)
        lines.append(f"Names were not checked in {count(len(unchecked_names), 'file')}: {reasons}.")
    return lines
