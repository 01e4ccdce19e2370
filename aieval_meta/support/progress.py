"""What a job shows before it is done: notices, and a progress bar on a terminal."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")

# The command line sets this to its start time. The library leaves it unset, and so never draws.
started_at: ContextVar[float | None] = ContextVar("started_at", default=None)
_PATIENCE_SECONDS = 1.0
_REDRAW_SECONDS = 0.1
_BAR_WIDTH = 24

listener: ContextVar[Callable[[str], None] | None] = ContextVar("listener", default=None)


def progress(items: Iterable[Item], label: str, total: int = 0, only_bar: bool = False) -> Iterable[Item]:
    """Yield the items, with a bar if they take long.

    With `only_bar`, the work on each of several items draws no bar of its own.
    """
    start = started_at.get()
    if start is None or not sys.stderr.isatty():
        return items
    if isinstance(items, Sized):
        total = len(items)
    if only_bar and total > 1:
        items = _without_other_bars(items, start)
    return _with_bar(items, label, total, start + _PATIENCE_SECONDS)


def _without_other_bars(items: Iterable[Item], start: float) -> Iterator[Item]:
    started_at.set(None)
    try:
        yield from items
    finally:
        started_at.set(start)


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


def announce(message: str) -> None:
    if tell := listener.get():
        tell(message)
