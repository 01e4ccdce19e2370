"""A progress bar that appears only on a terminal, and only once work has taken a while."""

import sys
import time
from collections.abc import Iterable, Iterator, Sized
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")

# The command line sets this to its start time. The library leaves it unset, and so never draws.
started_at: ContextVar[float | None] = ContextVar("started_at", default=None)
_PATIENCE_SECONDS = 1.0
_REDRAW_SECONDS = 0.1
_BAR_WIDTH = 24


def progress(items: Iterable[Item], label: str, total: int = 0) -> Iterable[Item]:
    start = started_at.get()
    if start is None or not sys.stderr.isatty():
        return items
    if isinstance(items, Sized):
        total = len(items)
    return _with_bar(items, label, total, start + _PATIENCE_SECONDS)


def _with_bar(items: Iterable[Item], label: str, total: int, next_draw: float) -> Iterator[Item]:
    line = ""
    try:
        for done, item in enumerate(items):
            now = time.monotonic()
            if now >= next_draw:
                next_draw = now + _REDRAW_SECONDS
                filled = "#" * (_BAR_WIDTH * done // max(total, 1))
                line = f"{label} [{filled:-<{_BAR_WIDTH}}] {done:,}/{total:,}"
                print(f"\r{line}", end="", file=sys.stderr, flush=True)
            yield item
    finally:
        if line:
            print(f"\r{' ' * len(line)}\r", end="", file=sys.stderr, flush=True)
