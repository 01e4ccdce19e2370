"""aieval-meta validate"""

import sys

import click

from aieval_meta.cli import options
from aieval_meta.cli.console import EXIT_CANNOT, EXIT_FOUND, has_colour, say
from aieval_meta.jobs.validate import Validation, repository_root, validate
from aieval_meta.report.findings.github import github_annotations
from aieval_meta.report.findings.json import findings_json
from aieval_meta.report.findings.sarif import findings_sarif
from aieval_meta.report.findings.text import findings_summary, findings_text
from aieval_meta.report.terminal import safe
from aieval_meta.support.files import write_standard_output
from aieval_meta.support.text import utf8


@click.command("validate")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@options.output_format("text", "json", "sarif", "github")
@click.option("--strict", is_flag=True, help="Exit 1 on warnings too.")
@click.option("--fix", is_flag=True, help="Fix what can be fixed without a guess.")
@click.option("--diff", is_flag=True, help="Show what --fix would change, and change nothing.")
@click.option("--only-tests", is_flag=True, help="Skip named files that are not tests, as a folder search does.")
@options.project
@click.option("--schema", metavar="XSD", help="The team's own XSD 1.1 rules.")
@options.encoding
def command(
    paths: tuple[str, ...],
    form: str,
    strict: bool,
    fix: bool,
    diff: bool,
    only_tests: bool,
    project: str | None,
    no_project: bool,
    schema: str | None,
    encoding: str | None,
) -> None:
    """Check tests and result records before a deploy.

    A PATH is definition XML, a YAML spec, a CSV file, a workbook, result records, a folder, or - for standard input.
    The default is the working folder.

    \b
    Examples:
      aieval-meta validate
      aieval-meta validate force-app --strict --format github
    """
    if diff and form != "text":
        raise click.UsageError(f"--diff and --format {form} both go to standard output. Give one of them.")
    chosen = options.chosen_project(project, no_project)
    outcome = validate(
        paths or ".",
        project=chosen,
        schema=schema,
        fix=fix,
        diff=diff,
        only_tests=only_tests,
        encoding=encoding,
        settings=options.settings_file(),
    )
    if diff:
        write_standard_output(_shown_diff(outcome.diff))
    else:
        write_standard_output(_report(outcome, form))
    for path in outcome.fixed:
        say(f"Fixed {path}")
    if (fix or diff) and outcome.findings and not (outcome.fixed or outcome.diff):
        say("Nothing here can be fixed without a guess. Follow the hints that `validate` gives.")
    for trouble in outcome.unreadable:
        say(trouble, "error")
    if outcome.files or not outcome.unreadable:
        say(findings_summary(outcome.findings, len(outcome.files)))
    if outcome.unreadable:
        sys.exit(EXIT_CANNOT)
    if not outcome.passed or (strict and any(finding.severity == "warning" for finding in outcome.findings)):
        sys.exit(EXIT_FOUND)


def _shown_diff(diff: str) -> bytes | str:
    """Exact for a file or a pipe, so that it can be applied."""
    if sys.stdout.isatty():
        return "".join(f"{safe(line)}\n" for line in diff.splitlines())
    return utf8(diff)


def _report(outcome: Validation, form: str) -> bytes | str:
    if form == "json":
        return findings_json(outcome.findings)
    if form == "sarif":
        return findings_sarif(outcome.findings, outcome.unreadable)
    if form == "github":
        return utf8(github_annotations(outcome.findings, repository_root()))
    return findings_text(outcome.findings, has_colour(sys.stdout))
