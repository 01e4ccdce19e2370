"""Reads `.forceignore` as sf does: by gitignore's rules, without regard to letter case."""

import contextlib
from pathlib import Path

from pathspec import GitIgnoreSpec

from aieval_meta.support.files import read_bytes


class ForceIgnore:
    def __init__(self, file: Path) -> None:
        self._folder = file.parent
        self._spec = GitIgnoreSpec.from_lines([])
        for line in read_bytes(file).decode("utf-8-sig", errors="replace").lower().splitlines():
            if line.rstrip().endswith("/**"):
                line = line.rstrip() + "/*"  # the same files, but pathspec no longer matches the folder itself
            with contextlib.suppress(ValueError):  # for sf, a malformed line matches nothing
                self._spec += GitIgnoreSpec.from_lines([line])

    def ignores(self, path: Path) -> bool:
        """`path` is absolute. A `!` line cannot bring back a file whose folder is ignored."""
        if not path.is_relative_to(self._folder):
            return False
        parts = path.relative_to(self._folder).as_posix().lower().split("/")
        folders = ["/".join(parts[:depth]) + "/" for depth in range(1, len(parts))]
        return any(map(self._spec.match_file, [*folders, "/".join(parts)]))
