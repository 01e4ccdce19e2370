"""aieval-meta explain"""

import click

from aieval_meta.report.manual import explain
from aieval_meta.support.files import write_standard_output


@click.command("explain")
@click.argument("name", required=False, metavar="[RULE|SCORER]")
def command(name: str | None) -> None:
    """Explain a rule, a scorer or the columns of a test table.

    Without a name, it lists them all.

    \b
    Examples:
      aieval-meta explain empty-topic
      aieval-meta explain coherence
      aieval-meta explain columns
    """
    write_standard_output(explain(name))
