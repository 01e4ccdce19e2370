"""Ctrl-C, and the signals with which CI cancels a job or a terminal closes."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_STOPS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]


class Cancelled(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        self.exit_code = 128 + number


def stop_like_ctrl_c() -> None:
    """By default these signals end the process on the spot, with no cleaning up."""

    def cancel(number: int, _: object) -> None:
        raise Cancelled(number)

    for number in _STOPS:
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, cancel)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """A signal that comes meanwhile takes effect afterwards."""
    held: list[int] = []
    handlers = {}
    try:
        if threading.current_thread() is threading.main_thread():  # no other thread is ever interrupted
            for number in _STOPS:
                if signal.getsignal(number) not in (None, signal.SIG_IGN):
                    handlers[number] = signal.signal(number, lambda came, _: held.append(came))
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for number in held:
            signal.raise_signal(number)
