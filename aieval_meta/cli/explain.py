"""aieval-meta explain"""

import click

from aieval_meta.report.manual import explain
from aieval_meta.support.files import write_standard_output


@click.command("explain")
@click.argument("name", required=False, metavar="[RULE|SCORER]")
def command(name: str | None) -> None:
    """Explain a rule or a scorer, or list them all.

    \b
    Examples:
      aieval-meta explain empty-topic
      aieval-meta explain coherence
    """
    write_standard_output(explain(name))
