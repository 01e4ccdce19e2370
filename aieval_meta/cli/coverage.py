"""aieval-meta coverage"""

import sys

import click

from aieval_meta.cli import options
from aieval_meta.cli.console import EXIT_CANNOT, EXIT_FOUND, has_colour, say
from aieval_meta.jobs.coverage import coverage as coverage_job
from aieval_meta.report.coverage.formats import coverage_json, coverage_markdown, coverage_text
from aieval_meta.support.files import write_standard_output
from aieval_meta.support.text import utf8
from aieval_meta.support.words import percent


@click.command("coverage")
@click.argument("path", default=".")
@options.output_format("text", "json", "markdown")
@click.option(
    "--min",
    "minimum",
    metavar="PERCENT",
    callback=options.percentage,
    help="Exit 1 if an agent has less of its topics and actions tested.",
)
@click.option("--project", metavar="DIR", help="The SFDX project, if it is not above the tests.")
@options.encoding
def command(path: str, form: str, minimum: float | None, project: str | None, encoding: str | None) -> None:
    """Show which topics and actions no test expects.

    PATH is an SFDX project, or a test file or folder in one. The default is the working folder.

    \b
    Example:
      aieval-meta coverage --min 80
    """
    if minimum and not 1 <= minimum <= 100:
        raise click.BadParameter("Give a percentage from 1 to 100, such as 80.", param_hint="--min")
    coverage = coverage_job(path, project=project, encoding=encoding, settings=options.settings_file())
    if form == "text":
        write_standard_output(coverage_text(coverage, has_colour(sys.stdout)))
    else:
        write_standard_output(utf8(coverage_json(coverage) if form == "json" else coverage_markdown(coverage)))
    for warning in coverage.warnings:
        say(warning, "warning")
    short = [agent for agent in coverage.agents if minimum and agent.percent < minimum]
    for agent in short:
        say(f"{agent.name} has {percent(agent.tested, agent.total)}, and the minimum is {minimum:g}%.", "error")
    sys.exit(EXIT_FOUND if short else EXIT_CANNOT if minimum and not coverage.complete else 0)
