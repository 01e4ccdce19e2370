"""aieval-meta convert"""

import sys
from typing import Any

import click

from aieval_meta.cli import options
from aieval_meta.cli.console import EXIT_FOUND, has_colour, say, show_aside
from aieval_meta.cli.grouped_help import GroupedCommand
from aieval_meta.jobs.convert import convert
from aieval_meta.jobs.convert.request import FORMATS, LAYOUTS, InvalidInputError
from aieval_meta.report.findings.text import findings_text
from aieval_meta.support.words import listed


@click.command("convert", cls=GroupedCommand)
@click.argument("source", type=options.path)
@click.argument("destination", type=options.path, metavar="DEST")
@click.option(
    "--to",
    type=click.Choice(FORMATS, case_sensitive=False),
    help="The format, where DEST's name does not say it. xml keeps the source's own type; json is for results.",
)
@click.option(
    "--layout", type=click.Choice(LAYOUTS), default="full", help="All columns, or just those that an upload takes."
)
@click.option("--name", metavar="LABEL", help="The suite's label. The API name is always the file's name.")
@click.option("--subject-name", metavar="AGENT", help="The API name of the agent under test.")
@click.option("--sheet", metavar="NAME", help="Convert only this sheet of a workbook.")
@click.option("--allow-loss", is_flag=True, help="Write even if something would be lost.")
@click.option("--force", is_flag=True, help="Replace existing files.")
@click.option("--no-formula-guard", is_flag=True, help="In an upload layout, put no apostrophe before = + - or @.")
@options.project
@options.encoding
@options.column_map
def command(
    source: str, destination: str, no_formula_guard: bool, project: str | None, no_project: bool, **choices: Any
) -> None:
    """Convert tests or results among XML, CSV, Excel and YAML.

    SOURCE and DEST are files, folders, or - for the standard streams. Nothing is written if the source has errors
    (exit 1), or if something would be lost (exit 2).

    \b
    Examples:
      aieval-meta convert Tests.aiEvaluationDefinition-meta.xml tests.xlsx
      aieval-meta convert tests.csv Tests.aiEvaluationDefinition-meta.xml --subject-name My_Agent
      aieval-meta convert force-app specs/ --to yaml
    """
    chosen = options.chosen_project(project, no_project)
    try:
        done = convert(
            source,
            destination,
            formula_guard=not no_formula_guard,
            project=chosen,
            settings=options.settings_file(),
            **choices,
        )
    except InvalidInputError as refusal:
        show_aside(findings_text(list(refusal.findings), has_colour(sys.stderr)))
        say("Nothing was written. Fix the errors above, and convert again.", "error")
        sys.exit(EXIT_FOUND)
    show_aside(findings_text(done.findings, has_colour(sys.stderr)))
    for loss in done.losses:
        say(f"left out of {loss}", "warning")
    for note in done.notes:
        say(note, "note")
    if destination != "-":
        say(f"Wrote {listed(done.written)}")
