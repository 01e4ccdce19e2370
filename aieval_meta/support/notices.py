"""What a job has to say before it is done. The command line listens; the library stays silent."""

from collections.abc import Callable
from contextvars import ContextVar

listener: ContextVar[Callable[[str], None] | None] = ContextVar("listener", default=None)


def announce(message: str) -> None:
    if tell := listener.get():
        tell(message)
