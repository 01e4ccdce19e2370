"""aieval-meta validate"""

import sys

import click

from aieval_meta.cli import options
from aieval_meta.cli.console import EXIT_CANNOT, EXIT_FOUND, has_colour, say, show_diff
from aieval_meta.cli.grouped_help import GroupedCommand
from aieval_meta.jobs.outputs import parse_outputs
from aieval_meta.jobs.validate import FORMAT_BY_SUFFIX, validate
from aieval_meta.report.findings.text import findings_lines, findings_summary, findings_text, what_was_not_checked
from aieval_meta.support.files import STANDARD_STREAM, display, write_standard_output


@click.command("validate", cls=GroupedCommand)
@click.argument("paths", nargs=-1, type=options.path, metavar="[PATH]...")
@options.output_format("text", "lines", "json", "sarif", "github")
@options.outputs(".sarif, .json or .txt")
@click.option("--strict", is_flag=True, help="Exit 1 on warnings too.")
@click.option("--fix", is_flag=True, help="Fix what can be fixed without a guess.")
@click.option("--diff", is_flag=True, help="Show what --fix would change, and change nothing.")
@click.option("--only-tests", is_flag=True, help="Skip named files that are not tests, as a folder search does.")
@options.project
@click.option("--schema", type=options.path, metavar="XSD", help="The team's own XSD 1.1 rules.")
@options.encoding
@options.column_map
def command(
    paths: tuple[str, ...],
    form: str,
    outputs: tuple[str, ...],
    strict: bool,
    fix: bool,
    diff: bool,
    only_tests: bool,
    project: str | None,
    no_project: bool,
    schema: str | None,
    encoding: str | None,
    column_map: dict[str, str],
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
    targets = [output.path for output in parse_outputs(outputs, FORMAT_BY_SUFFIX)]
    if diff and STANDARD_STREAM in targets:
        raise click.UsageError("--diff and -o both go to standard output. Give -o a file.")
    if form == "lines" and STANDARD_STREAM in targets:
        raise click.UsageError("--format lines and -o both go to standard output. Give -o a file.")
    if form not in ("text", "lines"):
        outputs = (*outputs, f"{form}=-")
    chosen = options.chosen_project(project, no_project)
    outcome = validate(
        paths or ".",
        project=chosen,
        schema=schema,
        fix=fix,
        diff=diff,
        only_tests=only_tests,
        outputs=outputs,
        encoding=encoding,
        column_map=column_map,
        settings=options.settings_file(),
    )
    if diff:
        show_diff(outcome.diff)
    elif form == "lines":
        write_standard_output(findings_lines(outcome.findings))
    elif form == "text" and STANDARD_STREAM not in targets:
        write_standard_output(findings_text(outcome.findings, has_colour(sys.stdout)))
    for target in targets:
        if target != STANDARD_STREAM:
            say(f"Wrote {display(target)}")
    for path in outcome.fixed:
        say(f"Fixed {path}")
    if (fix or diff) and outcome.findings and not (outcome.fixed or outcome.diff):
        say("Nothing here can be fixed without a guess. Follow the hints that `validate` gives.")
    for trouble in outcome.unreadable:
        say(trouble, "error")
    if outcome.files or not outcome.unreadable:
        say(findings_summary(outcome.findings, len(outcome.files)))
        for line in what_was_not_checked(outcome.ignored, outcome.unchecked_names):
            say(line)
    if outcome.unreadable:
        sys.exit(EXIT_CANNOT)
    if not outcome.passed or (strict and any(finding.severity == "warning" for finding in outcome.findings)):
        sys.exit(EXIT_FOUND)
