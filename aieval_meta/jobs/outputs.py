"""`-o [FORMAT=]PATH` for any command: where each report goes, and what it may not replace."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from aieval_meta.support.errors import AievalError
from aieval_meta.support.files import STANDARD_STREAM, StrPath, display, file_identity, names_a_folder, write_files
from aieval_meta.support.text import utf8
from aieval_meta.support.words import listed

# Sees every file that would be replaced or removed, and raises to stop it all.
Guard = Callable[[list[Path]], None]


class Output(NamedTuple):
    format: str
    path: Path  # STANDARD_STREAM for standard output, by any of its names
    is_folder: bool = False


def parse_outputs(specs: StrPath | Iterable[StrPath], format_by_suffix: Mapping[str, str]) -> list[Output]:
    """The longer of two like suffixes stands first. The suffix "/" is for the format that can fill a folder."""
    if isinstance(specs, str | os.PathLike):
        specs = [specs]
    return [_parse_output(os.fspath(spec), format_by_suffix) for spec in specs]


def _parse_output(text: str, format_by_suffix: Mapping[str, str]) -> Output:
    chosen, target = None, text
    named, equals, rest = text.partition("=")
    if equals and named in format_by_suffix.values():
        chosen, target = named, rest
    if not target:
        raise AievalError(f"-o {text} names no file.")
    path = Path(target)
    if target != "-" and names_a_folder(target):
        for_folders = format_by_suffix.get("/")
        if for_folders is None:
            raise AievalError(f"-o {text} is a folder. Name a file.")
        if chosen not in (None, for_folders):
            raise AievalError(f"-o {text} is a folder, which only {for_folders} can go to. Name a file.")
        return Output(for_folders, path, is_folder=True)
    if chosen:
        return Output(chosen, path)
    name = f".{path.name.lower()}"  # so that plain junit.xml is JUnit too
    for suffix, form in format_by_suffix.items():
        if name.endswith(suffix):
            return Output(form, path)
    raise AievalError(
        f"-o {text} does not say its format. End it in one of {listed(format_by_suffix, 20)}, or write FORMAT={text}."
    )


def write_reports(outputs: Iterable[Output], render: Callable[[str], bytes | str], inputs: Iterable[Path]) -> None:
    """Writes all or none. `render` makes the report of a format."""
    outputs = list(outputs)
    check_targets([output.path for output in outputs], never_an_input(inputs))
    files = {}
    for output in outputs:
        content = render(output.format)
        if isinstance(content, str):
            content = utf8(content)
        files[output.path] = content
    write_files(files)


def check_targets(written: Sequence[Path], guard: Guard, removed: Sequence[Path] = ()) -> None:
    seen = set()
    for path in written:
        if path in seen:
            place = "standard output" if path == STANDARD_STREAM else display(path)
            raise AievalError(f"Two reports would go to {place}.")
        seen.add(path)
    guard([path for path in (*written, *removed) if path != STANDARD_STREAM and path.is_file()])


def never_an_input(inputs: Iterable[Path]) -> Guard:
    def guard(replaced: list[Path]) -> None:
        identities = set(map(file_identity, inputs)) if replaced else set()
        for path in replaced:
            if file_identity(path) in identities:
                raise AievalError(f"{display(path)} is an input, and is never replaced. Write the report elsewhere.")

    return guard
