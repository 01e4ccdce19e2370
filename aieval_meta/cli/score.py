"""aieval-meta score"""

import sys
from typing import Any

import click

from aieval_meta.cli import options
from aieval_meta.cli.console import EXIT_FOUND, EXIT_INCONCLUSIVE, has_colour, say
from aieval_meta.jobs.outputs import parse_outputs
from aieval_meta.jobs.score import score
from aieval_meta.jobs.score_outputs import FORMAT_BY_SUFFIX, FORMATS
from aieval_meta.support.files import STANDARD_STREAM, display, write_standard_output
from aieval_meta.support.notices import listener

_EXITS = {"passed": 0, "failed": EXIT_FOUND, "inconclusive": EXIT_INCONCLUSIVE}


@click.command("score")
@click.argument("results", nargs=-1, required=True)
@options.output_format(*FORMATS)
@click.option(
    "-o",
    "--output",
    "outputs",
    multiple=True,
    metavar="[FORMAT=]PATH",
    help=(
        "A report to write: .html, .junit.xml, .xml (records), folder/ (a record a file), .md, .tap, .json, .csv, "
        ".xlsx or .txt. Repeatable."
    ),
)
@options.policy
@click.option(
    "--min-pass-rate",
    metavar="PERCENT",
    callback=options.percentage,
    help="The share of cases that must pass. Default: 100.",
)
@click.option(
    "--definition", metavar="PATH", help="The tests that ran, or their folder: what has no result is an error."
)
@click.option("--rescore", is_flag=True, help="Judge topics, actions and comparisons by the definition as it is now.")
@click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="NAME=JSONPATH",
    callback=options.named_values,
    help="A field of each case to add to the page and the exports. Repeatable.",
)
@click.option("--judge", is_flag=True, help="Send replies to the model under [judge] in aieval-meta.toml.")
@click.option("--update-known", is_flag=True, help="Add today's failures to --known, and remove those that pass.")
@click.option(
    "--must-pass",
    multiple=True,
    metavar="KIND=VALUE",
    callback=lambda _context, _option, given: given or None,
    help="Cases that may never fail: suite=NAME, topic=NAME or utterance=TEXT. Repeatable.",
)
@click.option(
    "--pass-if",
    type=click.Choice(["all", "most", "any"], case_sensitive=False),
    help="Count the repeats of a case once: it passes if all, most or any of them did.",
)
@options.encoding
def command(results: tuple[str, ...], form: str, outputs: tuple[str, ...], **choices: Any) -> None:
    """Score test results, and gate on them.

    RESULTS are JSON from sf or the API, downloaded CSV, result records, folders of them, or - for standard input.
    Exits 0 if the gate passed, 1 if it failed, and 3 if it is inconclusive.

    \b
    Examples:
      aieval-meta score results.json -o report.html -o report.junit.xml
      sf agent test run --api-name My_Tests --wait 30 --json | aieval-meta score -
      aieval-meta score results/ --definition force-app --min-pass-rate 95
    """
    if form == "xlsx" and sys.stdout.isatty():
        raise click.UsageError("A workbook cannot be shown on a terminal. Use -o grid.xlsx.")
    listener.set(say)
    targets = [output.path for output in parse_outputs(outputs, FORMAT_BY_SUFFIX)]
    card = score(
        results,
        outputs=outputs if form == "text" else [*outputs, f"{form}=-"],
        settings=options.settings_file(),
        **choices,
    )
    if form == "text" and STANDARD_STREAM not in targets:
        from aieval_meta.report.score.text import score_text

        write_standard_output(score_text(card, has_colour(sys.stdout)))
    for warning in card.warnings:
        say(warning, "warning")
    for path in (path for path in targets if path != STANDARD_STREAM):
        say(f"Wrote {display(path)}")
    sys.exit(_EXITS[card.gate])
