"""The last steps of `merge`, `rename` and `accept`: validate the edited suites, then show or save all the edits."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from aieval_meta.formats.definitions.editing import SuiteFile
from aieval_meta.formats.diffs import unified_diff
from aieval_meta.lint.edits import new_findings
from aieval_meta.lint.engine import Linter
from aieval_meta.model.findings import Finding
from aieval_meta.support.errors import ListingError
from aieval_meta.support.files import display, write_edits

_ERRORS_SHOWN = 10


@dataclass(slots=True)
class Edits:
    """What `merge`, `rename` or `accept` changed. With `diff=True`, what it would change."""

    files: list[str] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)  # in words, a line each
    diff: str = ""
    findings: list[Finding] = field(default_factory=list)  # those that the edit brings with it
    warnings: list[str] = field(default_factory=list)


class EditedSuite(NamedTuple):
    before: SuiteFile
    after: SuiteFile


class EditedText(NamedTuple):
    """Any other file, such as the settings. `before` is None for a file that does not exist yet."""

    path: Path
    before: bytes | None
    after: bytes
    encoding: str = "utf-8"


def finish_edits(
    suites: Iterable[EditedSuite],
    linter: Linter,
    *,
    write: bool,
    others: Iterable[EditedText] = (),
    changes: Iterable[str] = (),
    warnings: Iterable[str] = (),
) -> Edits:
    """Writes all the files or none, and none if a suite would get a new error. Unchanged files are skipped."""
    edits = Edits(changes=list(changes), warnings=list(warnings))
    contents: dict[Path, bytes] = {}
    as_read: dict[Path, bytes] = {}
    for before, after in suites:
        edits.warnings += [
            each for each in before.document.readings(display(before.path)) if each not in edits.warnings
        ]
        if after.data != before.data:
            edits.findings += new_findings(before, after, linter)
            edits.diff += before.diff(after)
            contents[before.path] = after.data
            as_read[before.path] = before.data
    _refuse_errors(edits.findings)
    for other in others:
        if other.after != other.before:
            edits.diff += _text_diff(other)
            contents[other.path] = other.after
            if other.before is not None:
                as_read[other.path] = other.before
    edits.files = [display(path) for path in contents]
    if write:
        write_edits(contents, as_read)
    return edits


def _refuse_errors(findings: Sequence[Finding]) -> None:
    errors = [finding for finding in findings if finding.severity == "error"]
    if not errors:
        return
    lines = [f"  {each.location}: {each.message} {each.hint} [{each.rule}]" for each in errors[:_ERRORS_SHOWN]]
    if len(errors) > _ERRORS_SHOWN:
        lines.append(f"  and {len(errors) - _ERRORS_SHOWN:,} more")
    refusal = ListingError("Nothing was changed, because the edited tests would have these errors:", *lines)
    refusal.findings = findings
    raise refusal


def _text_diff(file: EditedText) -> str:
    old = (file.before or b"").decode(file.encoding, errors="replace")
    return unified_diff(display(file.path), old, file.after.decode(file.encoding, errors="replace"), ())
