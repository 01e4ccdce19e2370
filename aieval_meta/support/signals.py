"""Ctrl-C, and the signals with which CI cancels a job or a terminal closes."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_STOPS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]


class Cancelled(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        self.number = number
        self.exit_code = 128 + number


def stop_like_ctrl_c() -> None:
    """Make the signals that cancel a job act like Ctrl-C.

    By default these signals end the process on the spot, with no cleaning up.
    """

    def cancel(number: int, _: object) -> None:
        raise Cancelled(number)

    for number in _STOPS:
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, cancel)
    sys.unraisablehook = _repeat_lost_signal


def _repeat_lost_signal(lost: "sys.UnraisableHookArgs") -> None:
    """Python prints what is raised in a clean-up callback, such as one after each import, and carries on."""
    if not isinstance(lost.exc_value, KeyboardInterrupt):
        sys.__unraisablehook__(lost)
        return
    number: int = signal.SIGINT
    if isinstance(lost.exc_value, Cancelled):
        number = lost.exc_value.number
    threading.Timer(0.01, signal.raise_signal, [number]).start()  # at once, it would be lost in this hook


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
