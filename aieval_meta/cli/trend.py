"""aieval-meta trend"""

from typing import Any

import click

from aieval_meta.cli import options
from aieval_meta.cli.console import say, show_report, show_warnings
from aieval_meta.jobs.outputs import parse_outputs
from aieval_meta.jobs.trend import FORMAT_BY_SUFFIX, trend
from aieval_meta.report.trend.json import trend_json
from aieval_meta.report.trend.text import trend_markdown, trend_text
from aieval_meta.support.files import STANDARD_STREAM, display


@click.command("trend")
@click.argument("results", type=options.path, nargs=-1, required=True)
@options.output_format("text", "json", "markdown", "html")
@options.outputs(".txt, .json, .md or .html")
@options.policy
@options.encoding
@options.column_map
def command(results: tuple[str, ...], form: str, outputs: tuple[str, ...], **choices: Any) -> None:
    """Show pass rates over time, and the cases that broke or flip.

    RESULTS are files or folders of runs. It only reports, so failures do not change its exit code.

    \b
    Example:
      aieval-meta trend results/nightly/ -o trend.html
    """
    targets = [output.path for output in parse_outputs(outputs, FORMAT_BY_SUFFIX)]
    output_is_free = STANDARD_STREAM not in targets
    if output_is_free and form == "html":
        # Only a page needs the replies, so the job must know of it before it reads the runs.
        outputs = (*outputs, "html=-")
        output_is_free = False
    history = trend(results, outputs=outputs, settings=options.settings_file(), **choices)
    if output_is_free:
        show_report(history, form, text=trend_text, json=trend_json, markdown=trend_markdown)
    show_warnings(history.warnings)
    for path in targets:
        if path != STANDARD_STREAM:
            say(f"Wrote {display(path)}")
