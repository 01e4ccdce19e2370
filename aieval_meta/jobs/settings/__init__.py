"""The team's settings, from aieval-meta.toml."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from aieval_meta.jobs.settings.reading import JudgeSection, ScorerSection
    from aieval_meta.model.verdicts import ActionMatch, ScaleOption

SETTINGS_FILE = "aieval-meta.toml"


class Settings(NamedTuple):
    """Plain, so that a command without a settings file does not load pydantic."""

    folder: Path = Path()
    ignore: frozenset[str] = frozenset()
    exclude: tuple[str, ...] = ()
    scale: "ScaleOption" = "auto"
    thresholds: Mapping[str, float] = {}
    min_pass_rate: float = 100
    action_match: "ActionMatch" = "contains"
    advisory: tuple[str, ...] = ()
    judge: "JudgeSection | None" = None
    scorers: "Mapping[str, ScorerSection]" = {}

    def excludes(self, paths: list[Path]) -> set[Path]:
        """The patterns are those of .gitignore, from the settings file's folder."""
        if not self.exclude:
            return set()
        from pathspec import GitIgnoreSpec

        matches, folder = GitIgnoreSpec.from_lines(self.exclude).match_file, self.folder.resolve()
        inside = {path: real.relative_to(folder) for path in paths if (real := path.resolve()).is_relative_to(folder)}
        return {path for path, relative in inside.items() if matches(relative.as_posix())}
