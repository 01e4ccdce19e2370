"""Folders that keep themselves out of git."""

from pathlib import Path

from aieval_meta.support.files import write_files

CACHE_FOLDER = ".aieval-meta-cache"


def make_ignored_folder(folder: Path) -> None:
    """Make the folder, with a .gitignore for all of it. One that is there is left alone, so a team can empty it."""
    if not (folder / ".gitignore").exists():
        write_files({folder / ".gitignore": b"# Made by aieval-meta. Empty this file to keep the folder in git.\n*\n"})
