"""Reads `.forceignore` as sf does: by gitignore's rules, without regard to letter case."""

import contextlib
from pathlib import Path
from typing import Any, NamedTuple

from pathspec import GitIgnoreSpec

from aieval_meta.support.files import read_bytes


class _Rule(NamedTuple):
    pattern: Any  # its class has another name in each version of pathspec
    folders_only: bool


class ForceIgnore:
    def __init__(self, file: Path) -> None:
        self._folder = file.parent
        self._rules: list[_Rule] = []
        for line in read_bytes(file).decode("utf-8-sig", errors="replace").lower().splitlines():
            text = line.rstrip()
            if text.endswith("/**/"):  # unlike git, sf takes this for the folder itself too
                text = text.removesuffix("**/")
            with contextlib.suppress(ValueError):  # for sf, a malformed line matches nothing
                for pattern in GitIgnoreSpec.from_lines([text.removesuffix("/")]).patterns:
                    if pattern.include is not None:
                        self._rules.append(_Rule(pattern, folders_only=text.endswith("/")))

    def ignores(self, path: Path) -> bool:
        """`path` is absolute. A `!` line cannot bring back a file whose folder is ignored."""
        if not path.is_relative_to(self._folder):
            return False
        parts = path.relative_to(self._folder).as_posix().lower().split("/")
        for depth in range(1, len(parts) + 1):
            if self._is_ignored("/".join(parts[:depth]), is_folder=depth < len(parts)):
                return True
        return False

    def _is_ignored(self, name: str, is_folder: bool) -> bool:
        for rule in reversed(self._rules):
            if rule.folders_only and not is_folder:
                continue
            result = rule.pattern.match_file(name)
            # With this group, pathspec says that the rule matched only a folder above.
            if result and not result.match.groupdict().get("ps_d"):
                return bool(rule.pattern.include)
        return False
