"""aieval-meta score"""

import sys
from typing import Any, cast

import click

from aieval_meta.cli import options
from aieval_meta.cli.console import say
from aieval_meta.cli.grouped_help import GroupedCommand
from aieval_meta.cli.reports import outputs_for
from aieval_meta.cli.scoring import SELECTORS, gate_options, show_scorecard
from aieval_meta.jobs.score import ScoreArguments, Scoring
from aieval_meta.support.progress import listener


@click.command("score", cls=GroupedCommand)
@click.argument("results", type=options.path, nargs=-1)
@click.option("--only", multiple=True, metavar="KIND=VALUE", help=f"Score only these cases: {SELECTORS}. Repeatable.")
@click.option("--skip", multiple=True, metavar="KIND=VALUE", help="Leave these cases out, even of --only. Repeatable.")
@gate_options
def command(
    results: tuple[str, ...],
    only: tuple[str, ...],
    skip: tuple[str, ...],
    form: str,
    outputs: tuple[str, ...],
    **choices: Any,
) -> None:
    """Score test results, and gate on them.

    RESULTS are JSON from sf or the API, downloaded CSV, result records, folders of them, or - for standard input.
    The default is the project's latest `run`. Exits 0 if the gate passed, 1 if it failed, and 3 if it is inconclusive.

    \b
    Examples:
      aieval-meta score --min-pass-rate 95
      aieval-meta score results.json -o report.html -o report.junit.xml
      sf agent test results --job-id ID --json | aieval-meta score -
      aieval-meta score results/ --definition force-app --min-pass-rate 95
    """
    listener.set(say)
    choices.update(outputs=outputs_for(form, outputs), settings=options.settings_file())
    scoring = Scoring(cast(ScoreArguments, choices), only, skip)
    sys.exit(show_scorecard(scoring.score_files(results or None), scoring.outputs))
