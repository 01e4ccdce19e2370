"""aieval-meta compare"""

import sys
from typing import Any

import click

from aieval_meta.cli import options
from aieval_meta.cli.console import EXIT_FOUND, EXIT_INCONCLUSIVE, has_colour, say
from aieval_meta.jobs.compare import compare
from aieval_meta.report.compare.formats import comparison_json, comparison_markdown, comparison_text
from aieval_meta.support.files import write_standard_output
from aieval_meta.support.text import utf8

_EXITS = {"passed": 0, "regressed": EXIT_FOUND, "inconclusive": EXIT_INCONCLUSIVE}


class _Compare(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """A shell turns `--baseline runs/*.json` into several words, and each is of that side."""
        spelt_out: list[str] = []
        for word in args:
            side = spelt_out[-2] if len(spelt_out) > 1 else ""
            spelt_out += [side, word] if side in ("--baseline", "--candidate") and not word.startswith("-") else [word]
        return super().parse_args(ctx, spelt_out)


@click.command("compare", cls=_Compare)
@click.option(
    "--baseline",
    multiple=True,
    required=True,
    metavar="RESULTS",
    help="A run, or a folder of runs, from before the change. Repeatable.",
)
@click.option(
    "--candidate", multiple=True, required=True, metavar="RESULTS", help="The same from after it. Repeatable."
)
@options.output_format("text", "json", "markdown")
@options.policy
@options.encoding
def command(form: str, **choices: Any) -> None:
    """Tell regressions from noise between two sets of runs.

    Exits 1 if a check regressed, and 3 if none did but some are unknown.

    \b
    Example:
      aieval-meta compare --baseline runs/main/ --candidate runs/branch/
    """
    comparison = compare(settings=options.settings_file(), **choices)
    if form == "text":
        write_standard_output(comparison_text(comparison, has_colour(sys.stdout)))
    else:
        write_standard_output(utf8(comparison_json(comparison) if form == "json" else comparison_markdown(comparison)))
    for warning in comparison.warnings:
        say(warning, "warning")
    sys.exit(_EXITS[comparison.outcome])
