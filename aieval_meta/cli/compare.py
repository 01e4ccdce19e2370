"""aieval-meta compare"""

import sys
from typing import Any

import click

from aieval_meta.cli import options
from aieval_meta.cli.console import EXIT_FOUND, EXIT_INCONCLUSIVE, show_report, show_warnings
from aieval_meta.jobs.compare import compare
from aieval_meta.report.compare.json import comparison_json
from aieval_meta.report.compare.markdown import comparison_markdown
from aieval_meta.report.compare.text import comparison_text

_EXITS = {"passed": 0, "regressed": EXIT_FOUND, "inconclusive": EXIT_INCONCLUSIVE}


class _Compare(click.Command):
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
    show_report(comparison, form, text=comparison_text, json=comparison_json, markdown=comparison_markdown)
    show_warnings(comparison.warnings)
    sys.exit(_EXITS[comparison.outcome])
