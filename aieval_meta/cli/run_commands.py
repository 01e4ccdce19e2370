"""The commands that `run` offers at its end, made from the one that was typed."""

from collections.abc import Iterator

import click

from aieval_meta.settings.values import RunOptions
from aieval_meta.support.commands import command_line

# These would select more cases, or take the failed ones for the whole suite.
_NOT_FOR_FAILED: tuple[str, ...] = ("--failed", "--resume", "--changed", "--update-known")
_MOST_NUMBERS = 20


def resume_command(command: click.Command, arguments: list[str]) -> str:
    return _edited(command, arguments, ["--resume"], without=("--resume",))


def failed_command(command: click.Command, arguments: list[str], numbers: list[int], options: RunOptions) -> str:
    """`numbers` are those of the cases that did not pass."""
    typed = {group[0].partition("=")[0] for group in _grouped(command, arguments)}
    added, without = ["--failed"], _NOT_FOR_FAILED
    if "--resume" in typed and "--runner" not in typed and options.runner != "deploy":
        added += ["--runner", options.runner]  # it came from the saved runs
    if options.no_deploy:
        added.append("--deploy")  # a selection deploys, under a spare name
        without += ("--no-deploy",)
    if "--changed" in typed and len(numbers) <= _MOST_NUMBERS:
        # The cases that were left out may have no saved result, and --failed would take them too.
        added += [f"--only=case={number}" for number in numbers]
        without += ("--only",)
    return _edited(command, arguments, added, without)


def _edited(command: click.Command, arguments: list[str], added: list[str], without: tuple[str, ...]) -> str:
    words = ["run"]
    paths: list[str] = []
    for group in _grouped(command, arguments):
        name = group[0].partition("=")[0]
        if name == "--":
            paths = group
        elif name not in without:
            words += group
    return command_line([*words, *added, *paths])


def _grouped(command: click.Command, arguments: list[str]) -> Iterator[list[str]]:
    """Yield each option with its value, each suite alone, and `--` with all that follows it."""
    options = [each for each in command.params if isinstance(each, click.Option) and not each.is_flag]
    takes_value = {name for option in options for name in option.opts}
    words = iter(arguments)
    for word in words:
        if word == "--":
            yield [word, *words]
        elif word in takes_value:
            yield [word, next(words, "")]
        else:
            yield [word]
