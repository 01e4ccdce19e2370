"""aieval-meta coverage"""

import sys

import click

from aieval_meta.cli import options
from aieval_meta.cli.console import EXIT_CANNOT, EXIT_FOUND, say, show_report, show_warnings
from aieval_meta.jobs.coverage import coverage as coverage_job
from aieval_meta.report.coverage import coverage_json, coverage_markdown, coverage_text
from aieval_meta.support.words import count, percent


@click.command("coverage")
@click.argument("path", type=options.path, default=".")
@options.output_format("text", "json", "markdown")
@click.option(
    "--min",
    "minimum",
    metavar="PERCENT",
    callback=options.percentage,
    help="Exit 1 if an agent has less of its topics and actions tested.",
)
@click.option(
    "--draft",
    type=options.path,
    metavar="TABLE",
    help="A new .xlsx or .csv file, with a row to fill in for each untested one.",
)
@click.option("--project", type=options.path, metavar="DIR", help="The SFDX project, if it is not above the tests.")
@options.encoding
@options.column_map
def command(
    path: str,
    form: str,
    minimum: float | None,
    draft: str | None,
    project: str | None,
    encoding: str | None,
    column_map: dict[str, str],
) -> None:
    """Show which topics and actions no test expects.

    PATH is an SFDX project, or a test file or folder in one. The default is the working folder.

    \b
    Examples:
      aieval-meta coverage --min 80
      aieval-meta coverage --draft todo.xlsx
    """
    if minimum and not 1 <= minimum <= 100:
        raise click.BadParameter("Give a percentage from 1 to 100, such as 80.", param_hint="--min")
    coverage = coverage_job(
        path, project=project, draft=draft, encoding=encoding, column_map=column_map, settings=options.settings_file()
    )
    show_report(coverage, form, text=coverage_text, json=coverage_json, markdown=coverage_markdown)
    show_warnings(coverage.warnings)
    if coverage.drafted:
        say(f"Wrote {draft}, with {count(coverage.drafted, 'row')}. Fill in the utterances, then merge it.")
    elif draft:
        say(f"Nothing is untested, so {draft} was not written.")
    if not minimum:
        return
    below_minimum = [agent for agent in coverage.agents if agent.percent < minimum]
    for agent in below_minimum:
        say(f"{agent.name} has {percent(agent.tested, agent.total)}, and the minimum is {minimum:g}%.", "error")
    if below_minimum:
        sys.exit(EXIT_FOUND)
    if not coverage.complete:
        sys.exit(EXIT_CANNOT)
