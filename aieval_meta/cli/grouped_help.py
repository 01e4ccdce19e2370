"""A `--help` that lists a command's options under headings."""

import click

_EVERYDAY = "Everyday options"
# An option that is not listed here is an everyday one.
_GROUPS = {
    "Choosing cases": ("--only", "--skip", "--changed"),
    "Running": ("--runner", "--live-actions", "--repeat", "--retries", "--parallel", "--wait", "--resume", "--save"),
    "The org": ("--no-deploy", "--as-deployed", "--allow-production"),
    "The gate": ("--must-pass", "--pass-if", "--advisory", "--known", "--update-known"),
    "Scoring": ("--threshold", "--action-match", "--scale", "--rescore", "--judge"),
    "Output": ("--format", "--column", "--no-formula-guard"),
    "Reading files": ("--only-tests", "--project", "--no-project", "--subject-name", "--sheet", "--encoding", "--map"),
}
_HEADINGS = {flag: heading for heading, flags in _GROUPS.items() for flag in flags}


class GroupedCommand(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {heading: [] for heading in (_EVERYDAY, *_GROUPS)}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (row := parameter.get_help_record(ctx)):
                sections[_HEADINGS.get(parameter.opts[-1], _EVERYDAY)].append(row)
        for heading, rows in sections.items():
            if rows:
                with formatter.section(heading):
                    formatter.write_dl(rows, col_max=26)
