"""Paths that stand for an open stream, such as /dev/stdout. Replacing what is behind one would wipe a log."""

import os
import re
import stat
from pathlib import Path

_MOST_LINKS = 40


def descriptor_of(path: Path) -> int | None:
    for _ in range(_MOST_LINKS):
        if path.name.isdecimal() and re.fullmatch(r"/dev/fd|/proc/\d+(/task/\d+)?/fd", os.path.realpath(path.parent)):
            return int(path.name)
        if not os.path.islink(path):
            break
        path = path.parent / path.readlink()
    return None


def is_stream(path: Path) -> bool:
    return descriptor_of(path) is not None or path.is_char_device() or path.is_fifo()


def is_standard_output(path: Path) -> bool:
    """Return True for standard output, and for the file that the shell sends it to."""
    try:
        if descriptor_of(path) == 1:
            return True
        status = path.stat()
        return stat.S_ISREG(status.st_mode) and status.st_ino != 0 and os.path.samestat(status, os.fstat(1))
    except OSError:
        return False


def write_stream(path: Path, data: bytes) -> None:
    descriptor = descriptor_of(path)
    if descriptor is None:
        path.write_bytes(data)
        return
    with open(descriptor, "wb", closefd=False) as stream:
        stream.write(data)
