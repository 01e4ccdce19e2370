"""The one exception that users meet."""

from collections.abc import Sequence
from typing import Any


class AievalError(Exception):
    """A job could not be done. The message names the place and the way out."""

    findings: Sequence[Any] = ()  # where a conversion was refused for them, those of its source


class ListingError(AievalError):
    """A message of several lines. In any other, a line break comes from users' text, and is shown as \\n."""

    def __init__(self, *lines: str) -> None:
        super().__init__(*lines)
        self.lines = lines

    def __str__(self) -> str:
        return "\n".join(self.lines)
