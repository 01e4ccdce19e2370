"""aieval-meta accept"""

from typing import Any

import click

from aieval_meta.cli import options
from aieval_meta.cli.console import say
from aieval_meta.cli.edits import diff_option, show_edits
from aieval_meta.jobs.accept import accept
from aieval_meta.support.progress import listener


@click.command("accept")
@click.argument("results", type=options.path, nargs=-1)
@click.option(
    "--definition",
    type=options.path,
    metavar="PATH",
    help="The XML or YAML suite to edit, or a folder with it. Default: the project.",
)
@click.option(
    "--case",
    "cases",
    required=True,
    multiple=True,
    type=int,
    metavar="N",
    help="A case's number, as `score --definition` shows it. Repeatable.",
)
@diff_option
@options.encoding
@options.column_map
def command(results: tuple[str, ...], diff: bool, **choices: Any) -> None:
    """Make what the agent did the expected topic and actions.

    For a case where the test was wrong and the agent right. The expected response is never rewritten.
    RESULTS are what `score` reads; the default is the project's latest `run`. Several runs of the suite must agree.

    \b
    Examples:
      aieval-meta accept --case 3 --diff
      aieval-meta accept results/ --definition specs/returns.yaml --case 3 --case 7
    """
    listener.set(say)
    edits = accept(results or None, diff=diff, settings=options.settings_file(), **choices)
    show_edits(edits, diff=diff, written=not diff)
