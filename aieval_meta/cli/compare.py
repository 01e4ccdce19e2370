"""aieval-meta compare"""

import sys
from functools import partial
from typing import Any

import click

from aieval_meta.cli import options
from aieval_meta.cli.console import EXIT_FOUND, EXIT_INCONCLUSIVE
from aieval_meta.cli.grouped_help import GroupedCommand
from aieval_meta.cli.reports import outputs_for, show_outcome
from aieval_meta.jobs.compare import FORMAT_BY_SUFFIX, compare
from aieval_meta.jobs.outputs import parse_outputs
from aieval_meta.report.compare.text import comparison_text

_EXITS = {"passed": 0, "regressed": EXIT_FOUND, "inconclusive": EXIT_INCONCLUSIVE}


class _Compare(GroupedCommand):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """A shell turns `--baseline runs/*.json` into several words, and each is of that side."""
        words: list[str] = []
        for word in args:
            follows_a_side = len(words) > 1 and words[-2] in ("--baseline", "--candidate")
            if follows_a_side and not word.startswith("-"):
                words.append(words[-2])
            words.append(word)
        return super().parse_args(ctx, words)


@click.command("compare", cls=_Compare)
@click.option(
    "--baseline",
    multiple=True,
    required=True,
    type=options.path,
    metavar="RESULTS",
    help="A run, or a folder of runs, from before the change. Repeatable.",
)
@click.option(
    "--candidate",
    multiple=True,
    required=True,
    type=options.path,
    metavar="RESULTS",
    help="The same from after it. Repeatable.",
)
@options.output_format(*FORMAT_BY_SUFFIX.values())
@options.outputs(".html, .md, .json or .txt")
@click.option("--strict", is_flag=True, help="Also exit 1 if an added case or check fails, or one was removed.")
@options.policy
@options.encoding
@options.column_map
def command(form: str, outputs: tuple[str, ...], **choices: Any) -> None:
    """Tell regressions from noise between two sets of runs.

    Exits 1 if a check or the whole suite regressed, and otherwise 3 if something could not be judged.

    \b
    Example:
      aieval-meta compare --baseline runs/main/ --candidate runs/branch/ -o compare.html
    """
    outputs = outputs_for(form, outputs)
    comparison = compare(outputs=outputs, settings=options.settings_file(), **choices)
    show_outcome(partial(comparison_text, comparison), comparison.warnings, parse_outputs(outputs, FORMAT_BY_SUFFIX))
    sys.exit(_EXITS[comparison.outcome])
