"""Tells which files of `-o` a failed command left as they were, so that nobody takes them for its reports."""

import os
import re
from contextlib import suppress
from pathlib import Path

import click

from aieval_meta.cli.console import say
from aieval_meta.support.files import STANDARD_STREAM, display
from aieval_meta.support.streams import is_standard_output, is_stream

Stamp = list[tuple[int, int]]


def reports_before(command: click.Command, arguments: list[str]) -> dict[Path, Stamp]:
    """What is at each `-o` before the command starts. It reads the arguments leniently, as they may be the fault."""
    if not any(parameter.name == "outputs" for parameter in command.params):
        return {}
    lenient = command.make_context(command.name, list(arguments), resilient_parsing=True, ignore_unknown_options=True)
    before = {}
    for given in lenient.params.get("outputs") or ():
        path = Path(given)
        if not os.path.exists(path):
            path = Path(re.sub(r"^[a-z]+=(?=.)", "", given))
        if stamp := _stamp(path):
            before[path] = stamp
    return before


def name_older_reports(before: dict[Path, Stamp]) -> None:
    for path, stamp in before.items():
        if _stamp(path) == stamp:
            say(f"{display(path)} was not written. What it holds is older, and is not from this command.", "warning")


def _stamp(path: Path) -> Stamp:
    """Changes when a report is written there. Empty where there is none."""
    if path == STANDARD_STREAM:
        return []
    with suppress(OSError, ValueError):
        places = []
        if path.is_file() and not is_standard_output(path) and not is_stream(path):
            places = [path]
        elif path.is_dir():  # of records, with a manifest for each run
            places = sorted([*path.glob("manifest.xml"), *path.glob("*/manifest.xml")])
        return [(status.st_ino, status.st_mtime_ns) for status in map(os.stat, places)]
    return []
