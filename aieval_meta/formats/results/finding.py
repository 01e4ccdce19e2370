"""Picks the files of a folder that may hold results."""

from collections.abc import Iterator
from pathlib import Path

from aieval_meta.formats.forms import form_by_content, form_by_name
from aieval_meta.support.files import display, read_start, walk
from aieval_meta.support.words import listed

_SAVED_OUTPUT_SUFFIXES = ("", ".txt", ".log", ".out")
_NEVER_RESULTS = ("-meta.xml", ".yaml", ".yml", ".html", ".md")


def find_result_files(paths: list[Path], warnings: list[str]) -> Iterator[tuple[Path, bool]]:
    """Each file, and whether the user named it."""
    unread = []
    for path in paths:
        if not path.is_dir():
            yield path, True
            continue
        for file in walk(path):
            if file.name.startswith("test-result-"):
                yield file, False
            elif file.name.lower().endswith(_NEVER_RESULTS):
                continue
            elif form_by_name(file) or _is_saved_json(file):
                yield file, False
            else:
                unread.append(file)
    if unread := [file for file in unread if file not in paths]:
        warnings.append(f"Left out by file type: {listed(map(display, unread))}. To score such a file, name it.")


def _is_saved_json(file: Path) -> bool:
    return file.suffix.lower() in _SAVED_OUTPUT_SUFFIXES and form_by_content(read_start(file)) == "json"
