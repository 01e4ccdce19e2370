"""Reading within limits, walking folders, and writing atomically."""

import errno
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from glob import glob
from pathlib import Path

from aieval_meta.support.errors import AievalError
from aieval_meta.support.limits import MAX_FILE_BYTES, MEBIBYTE
from aieval_meta.support.progress import progress

STANDARD_STREAM = Path("-")
StrPath = str | os.PathLike[str]
_NEVER_WALKED = {"node_modules", "__pycache__", "site-packages"}


def as_paths(paths: StrPath | Iterable[StrPath]) -> list[Path]:
    """Expands wildcards too, because Windows shells leave that to the program."""
    if isinstance(paths, str | os.PathLike):
        paths = [paths]
    found: list[Path] = []
    for path in paths:
        name = os.fspath(path)
        matches = []
        if "*" in name and not os.path.exists(name):
            matches = sorted(glob(name, recursive=True))
        found += map(Path, matches or [name])
    return found


def display(path: Path) -> str:
    if path == STANDARD_STREAM:
        return "<stdin>"
    return path.as_posix()


def names_a_folder(path: StrPath) -> bool:
    return os.fspath(path).endswith(("/", os.sep)) or os.path.isdir(path)


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        if path == STANDARD_STREAM:
            data = sys.stdin.buffer.read(limit + 1)
        else:
            with path.open("rb") as file:
                size = os.fstat(file.fileno()).st_size
                if size > limit:
                    raise _too_large(path, limit)
                data = file.read(size or limit + 1)  # a pipe has no size
    except FileNotFoundError:
        raise AievalError(f"{display(path)}: no such file or folder.") from None
    except OSError as fault:
        raise AievalError(f"{display(path)} cannot be read: {fault.strerror}.") from None
    if len(data) > limit:
        raise _too_large(path, limit)
    return data


def _too_large(path: Path, limit: int) -> AievalError:
    return AievalError(f"{display(path)} is over the limit of {limit // MEBIBYTE} MiB. Split it into smaller files.")


def read_start(path: Path) -> bytes:
    """Enough of a file to tell what it is."""
    try:
        with path.open("rb") as file:
            return file.read(65536)
    except OSError as fault:
        raise AievalError(f"{display(path)} cannot be read: {fault.strerror}.") from None


def walk(folder: Path) -> Iterator[Path]:
    """The files below a folder, in a stable order, without hidden folders and installed packages."""

    def refuse(fault: OSError) -> None:
        raise AievalError(f"{fault.filename} cannot be read: {fault.strerror}.")

    for parent, folders, files in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in _NEVER_WALKED)
        base = Path(parent)
        for name in sorted(files):
            if not name.startswith((".", "~$")):  # "~$" marks Excel's lock files
                yield base / name


def find_upward(name: str, start: Path) -> Path | None:
    folder = Path(os.path.abspath(start))
    for parent in (folder, *folder.parents):
        if os.path.isfile(parent / name):
            return parent / name
    return None


def file_identity(path: Path) -> object:
    """Equal for two names of one file: through a link, or in another letter case on Windows and macOS."""
    try:
        status = path.stat()
    except OSError:
        return path
    if not status.st_ino:  # some network drives do not number their files
        return path.resolve()
    return status.st_dev, status.st_ino


def write_files(contents: Mapping[Path, bytes], remove: Iterable[Path] = ()) -> None:
    """Writes all to temporary files first, so that a fault leaves the old files as they were."""
    pending: list[tuple[Path, Path, Path]] = []
    path = STANDARD_STREAM
    try:
        for path, data in progress(list(contents.items()), "Saving files"):
            if path == STANDARD_STREAM:
                continue
            if path.is_char_device() or path.is_fifo():
                path.write_bytes(data)  # /dev/null or a pipe must not be replaced by a file
                continue
            target = Path(os.path.realpath(path))
            target.parent.mkdir(parents=True, exist_ok=True)
            temporary = target.with_name(f".aieval-meta-{os.urandom(6).hex()}.tmp")
            pending.append((path, temporary, target))
            with temporary.open("xb") as file:
                file.write(data)
            if target.exists():
                temporary.chmod(target.stat().st_mode)
        for path, temporary, target in pending:  # noqa: B007 (the message below names `path`)
            temporary.replace(target)
        for path in remove:
            path.unlink()
    except OSError as fault:
        message = f"{display(path)} cannot be written: {fault.strerror}."
        if fault.errno == errno.EACCES:
            message += " Check that the folder is writable and the file is not open."
        raise AievalError(message) from None
    finally:
        for _, temporary, _ in pending:
            with suppress(OSError):
                temporary.unlink()
    if STANDARD_STREAM in contents:
        write_standard_output(contents[STANDARD_STREAM])


def write_standard_output(content: bytes | str) -> None:
    """A reader that has gone away, such as `head`, does not change the exit code."""
    try:
        if isinstance(content, str):
            sys.stdout.write(content)
        else:
            sys.stdout.buffer.write(content)
        sys.stdout.flush()
    except OSError as fault:
        # Python would try the rest again on leaving.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if fault.errno not in (errno.EPIPE, errno.EINVAL):  # Windows reports a closed pipe as EINVAL
            raise AievalError(f"Standard output cannot be written: {fault.strerror}.") from None
