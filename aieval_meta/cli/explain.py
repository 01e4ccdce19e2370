"""aieval-meta explain"""

from pathlib import Path

import click

from aieval_meta.cli import options
from aieval_meta.cli.console import say
from aieval_meta.report.manual import explain
from aieval_meta.support.files import display, write_standard_output


@click.command("explain")
@click.argument("name", required=False, metavar="[RULE|SCORER|columns|schema]")
@click.option("--save", type=options.path, metavar="DIR", help="With schema, write it and the XSDs to this folder.")
def command(name: str | None, save: str | None) -> None:
    """Explain a rule, a scorer, table columns or a spec's keys.

    Without a name, it lists them all. `schema` prints the JSON Schema of YAML specs, for an editor.

    \b
    Examples:
      aieval-meta explain empty-topic
      aieval-meta explain coherence
      aieval-meta explain columns
      aieval-meta explain schema --save .vscode
    """
    if save is None:
        write_standard_output(explain(name))
        return
    if (name or "").strip().lower() != "schema":
        raise click.UsageError("--save goes only with `explain schema`.")
    from aieval_meta.jobs.editor_schemas import save_schemas  # it loads lxml

    for path in save_schemas(Path(save)):
        say(f"Wrote {display(path)}")
