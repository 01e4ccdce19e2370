"""Results go to standard output, and everything else to standard error."""

import os
import sys
from contextlib import suppress
from typing import TextIO

from aieval_meta.report.terminal import paint, safe

EXIT_FOUND, EXIT_CANNOT, EXIT_INCONCLUSIVE = 1, 2, 3


def has_colour(stream: TextIO) -> bool:
    # Of Windows consoles, only Windows Terminal is sure to understand colour codes.
    capable = os.name != "nt" or "WT_SESSION" in os.environ
    return capable and stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def say(message: str, kind: str = "") -> None:
    prefix = f"{paint(kind, kind, has_colour(sys.stderr))}: " if kind else ""
    show_aside(prefix + "".join(f"{safe(line)}\n" for line in message.split("\n")))


def show_aside(text: str) -> None:
    with suppress(OSError):  # there is nowhere left to report that
        sys.stderr.write(text)
        sys.stderr.flush()
