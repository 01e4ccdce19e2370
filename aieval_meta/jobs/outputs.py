"""Where each report of a score goes: `[FORMAT=]PATH`."""

import os
from collections.abc import Callable, Iterable, Mapping
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from aieval_meta.model.verdicts import Scorecard
from aieval_meta.support.errors import AievalError
from aieval_meta.support.files import STANDARD_STREAM, StrPath, display, file_identity, names_a_folder, write_files
from aieval_meta.support.text import utf8
from aieval_meta.support.words import listed

Extra = Mapping[str, list[str]]  # the user's own columns
# The longer of two like suffixes stands first.
FORMAT_BY_SUFFIX = {
    ".txt": "text",
    ".json": "json",
    ".junit.xml": "junit",
    ".xml": "records",
    ".tap": "tap",
    ".md": "markdown",
    ".html": "html",
    ".csv": "csv",
    ".xlsx": "xlsx",
}
FORMATS = list(FORMAT_BY_SUFFIX.values())

# A module of `report` and its function. Each loads only when it is asked for.
_RENDERERS = {
    "text": ("score.text", "score_text"),
    "json": ("score.json", "score_json"),
    "junit": ("score.junit", "score_junit"),
    "records": ("score.records", "score_records"),
    "tap": ("score.tap", "score_tap"),
    "markdown": ("score.markdown", "score_markdown"),
    "html": ("page", "score_page"),
    "csv": ("score.csv", "score_csv"),
    "xlsx": ("score.workbook", "score_workbook"),
}
_WITH_OWN_COLUMNS = ("json", "html", "csv", "xlsx")


class Output(NamedTuple):
    format: str
    path: Path
    is_folder: bool = False


def parse_output(spec: StrPath) -> Output:
    text = os.fspath(spec)
    chosen, target = None, text
    named, equals, rest = text.partition("=")
    if equals and named in FORMATS:
        chosen, target = named, rest
    if not target:
        raise AievalError(f"-o {text} names no file.")
    if target != "-" and names_a_folder(target):
        if chosen not in (None, "records"):
            raise AievalError(f"-o {text} is a folder, which only records can go to. Name a file.")
        return Output("records", Path(target), is_folder=True)
    if chosen:
        return Output(chosen, Path(target))
    name = f".{Path(target).name.lower()}"  # so that plain junit.xml is JUnit too
    for suffix, form in FORMAT_BY_SUFFIX.items():
        if name.endswith(suffix):
            return Output(form, Path(target))
    raise AievalError(
        f"-o {text} does not say its format. End it in {listed(FORMAT_BY_SUFFIX, 20)} or /, or write FORMAT={text}."
    )


def render(card: Scorecard, form: str, extra: Extra) -> bytes:
    module, function = _RENDERERS[form]
    write = getattr(import_module(f"aieval_meta.report.{module}"), function)
    if form in _WITH_OWN_COLUMNS:
        content = write(card, extra)
    else:
        content = write(card)
    if isinstance(content, str):
        return utf8(content)
    return bytes(content)


def write_outputs(
    card: Scorecard, outputs: Iterable[Output], extra: Extra, guard: Callable[[list[Path]], None]
) -> list[Path]:
    """`guard` sees every file that would be replaced or removed, and raises to stop it all."""
    files: dict[Path, bytes] = {}
    stale: list[Path] = []
    for output in outputs:
        if output.is_folder:
            from aieval_meta.formats.results.record_folders import plan_folder

            made, old = plan_folder(card.runs, output.path)
            stale += old
        else:
            made = {output.path: render(card, output.format, extra)}
        if twice := files.keys() & made.keys():
            raise AievalError(
                f"Two reports would go to {'standard output' if STANDARD_STREAM in twice else display(min(twice))}."
            )
        files |= made
    guard([path for path in (*files, *stale) if path != STANDARD_STREAM and path.is_file()])
    write_files(files, remove=stale)
    return list(files)


def never_an_input(inputs: list[Path]) -> Callable[[list[Path]], None]:
    def guard(replaced: list[Path]) -> None:
        identities = set(map(file_identity, inputs)) if replaced else set()
        for path in replaced:
            if file_identity(path) in identities:
                raise AievalError(f"{display(path)} is an input, and is never replaced. Write the report elsewhere.")

    return guard
