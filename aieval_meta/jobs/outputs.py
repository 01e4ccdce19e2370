"""Where each report of a score goes: `[FORMAT=]PATH`."""

import os
from collections.abc import Callable, Iterable, Mapping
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


class Output(NamedTuple):
    format: str
    path: Path
    is_folder: bool = False


def parse_output(spec: StrPath) -> Output:
    text = os.fspath(spec)
    named, equals, rest = text.partition("=")
    chosen, target = (named, rest) if equals and named in FORMATS else (None, text)
    if not target:
        raise AievalError(f"-o {text} names no file.")
    if target != "-" and names_a_folder(target):
        if chosen not in (None, "records"):
            raise AievalError(f"-o {text} is a folder, which only records can go to. Name a file.")
        return Output("records", Path(target), is_folder=True)
    name = f".{Path(target).name.lower()}"  # so that plain junit.xml is JUnit too
    chosen = chosen or next((each for suffix, each in FORMAT_BY_SUFFIX.items() if name.endswith(suffix)), None)
    if chosen is None:
        raise AievalError(
            f"-o {text} does not say its format. End it in {listed(FORMAT_BY_SUFFIX, 20)} or /, or write FORMAT={text}."
        )
    return Output(chosen, Path(target))


def render(card: Scorecard, form: str, extra: Extra) -> bytes:
    """Each format loads only when it is asked for."""
    match form:
        case "json":
            from aieval_meta.report.score.json import score_json

            return score_json(card, extra)
        case "junit":
            from aieval_meta.report.score.junit import score_junit

            return score_junit(card)
        case "tap":
            from aieval_meta.report.score.tap import score_tap

            return utf8(score_tap(card))
        case "markdown":
            from aieval_meta.report.score.markdown import score_markdown

            return utf8(score_markdown(card))
        case "html":
            from aieval_meta.report.page import score_page

            return utf8(score_page(card, extra))
        case "csv":
            from aieval_meta.formats.results.grid_writing import grid_rows
            from aieval_meta.formats.tables.delimited import write_csv

            return write_csv(grid_rows(card, extra))
        case "xlsx":
            from aieval_meta.report.score.workbook import score_workbook

            return score_workbook(card, extra)
        case "records":
            from aieval_meta.formats.results.records_writing import write_run

            if len(card.runs) > 1:
                raise AievalError(
                    f"One record file holds one run, and there are {len(card.runs)}. Write to a folder: records/."
                )
            return write_run(card.runs[0])
    from aieval_meta.report.score.text import score_text

    return utf8(score_text(card))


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
