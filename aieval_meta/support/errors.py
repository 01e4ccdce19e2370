"""The one exception that users meet."""

from collections.abc import Sequence
from typing import Any


class AievalError(Exception):
    """A job could not be done. The message names the place and the way out."""

    findings: Sequence[Any] = ()  # where a conversion was refused for them, those of its source
