"""Reading within limits, walking folders, and writing atomically."""

import errno
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from aieval_meta.support.errors import AievalError
from aieval_meta.support.limits import MAX_FILE_BYTES, MEBIBYTE
from aieval_meta.support.progress import progress
from aieval_meta.support.signals import uninterrupted
from aieval_meta.support.streams import is_stream, write_stream

STANDARD_STREAM = Path("-")
StrPath = str | os.PathLike[str]
Content = bytes | Iterator[bytes]  # a large file comes in pieces, so that it is never in memory as a whole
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
            from glob import glob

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
    except OSError as error:
        raise AievalError(f"{display(path)} cannot be read: {error.strerror}.") from None
    if len(data) > limit:
        raise _too_large(path, limit)
    return data


def _too_large(path: Path, limit: int) -> AievalError:
    return AievalError(f"{display(path)} is over the limit of {limit // MEBIBYTE} MiB. Split it into smaller files.")


def read_start(path: Path) -> bytes:
    """Read enough of a file to tell what it is."""
    try:
        with path.open("rb") as file:
            return file.read(65536)
    except OSError as error:
        raise AievalError(f"{display(path)} cannot be read: {error.strerror}.") from None


def walk(folder: Path) -> Iterator[Path]:
    """Yield the files below a folder, in a stable order, without hidden folders and installed packages.

    Each folder is searched once. Links to folders are followed last, so that a file keeps its own path if it can.
    """

    def refuse(error: OSError) -> None:
        raise AievalError(f"{error.filename} cannot be read: {error.strerror}.")

    seen = set()
    tops = [folder]
    for top in tops:
        for parent, folders, files in os.walk(top, onerror=refuse):
            base = Path(parent)
            identity = file_identity(base)
            if identity in seen:
                folders.clear()
                continue
            seen.add(identity)
            folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in _NEVER_WALKED)
            links = [base / name for name in folders if os.path.islink(base / name)]
            # A link to a folder above is a circle, and would bring in all that lies beside this folder.
            tops += [link for link in links if not folder.resolve().is_relative_to(link.resolve())]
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
    """Return a value that is equal for two names of one file: through a link, or in another letter case."""
    try:
        status = path.stat()
    except OSError:
        return path
    if not status.st_ino:  # some network drives do not number their files
        return path.resolve()
    return status.st_dev, status.st_ino


def real_path(path: Path, real_folders: dict[str, str]) -> str:
    """Follows links. `real_folders` remembers each folder for its other files, which may be thousands."""
    folder, name = os.path.split(path)
    if name in ("", ".", "..") or os.path.islink(path):
        return os.path.realpath(path)
    if folder not in real_folders:
        real_folders[folder] = os.path.realpath(folder)
    return os.path.join(real_folders[folder], name)


def write_files(
    contents: Mapping[Path, Content],
    remove: Iterable[Path] = (),
    meanwhile: Mapping[Path, bytes] | None = None,
    new_folders: Mapping[Path, Mapping[Path, bytes]] | None = None,
) -> None:
    """Writes all to temporary files first, so that an error leaves the old files as they were.

    `meanwhile` is what some files hold while the others are replaced, which is what a kill would leave in them. They
    are the first to change and, in reverse order, the last.

    `new_folders` do not exist yet. Each is filled under a hidden name and renamed once, which is far quicker.
    """
    meanwhile = meanwhile or {}
    with _staging() as staging:
        first = [(folder, staging.add_folder(folder, files)) for folder, files in (new_folders or {}).items()]
        first += [(path, staging.add(path, data)) for path, data in meanwhile.items()]
        steps: dict[Path, Path | None] = {}
        for path, data in progress(list(contents.items()), "Saving files"):
            if path == STANDARD_STREAM:
                continue
            with _naming_errors(path):
                if is_stream(path):
                    write_stream(path, b"".join(pieces_of(data)))
                else:
                    steps[path] = staging.add(path, data)
        steps |= dict.fromkeys(remove)
        for path in (*meanwhile, *steps):
            with _naming_errors(path):
                check_replaceable(path)
        last = [(path, steps.pop(path)) for path in reversed(list(meanwhile)) if path in steps]
        with uninterrupted():
            for path, temporary in (*first, *steps.items(), *last):
                staging.put(path, temporary)
    if STANDARD_STREAM in contents:
        for piece in pieces_of(contents[STANDARD_STREAM]):
            write_standard_output(piece)


def check_replaceable(path: Path) -> None:
    """Raise OSError for a file that Windows would not replace: one that is read-only, or open in another program."""
    if sys.platform == "win32" and os.path.isfile(path):
        path.open("r+b").close()
        os.replace(path, path)  # a program may let others write to its file, and still not let them rename it


def pieces_of(content: Content) -> Iterable[bytes]:
    if isinstance(content, bytes):
        return [content]
    return content


def write_edits(contents: Mapping[Path, bytes | None], as_read: Mapping[Path, bytes]) -> None:
    """Changes all the files or none, and none if one of `as_read` has changed since it was read.

    A content of None removes the file. A file that is not in `as_read` must not exist yet.
    """
    with _staging() as staging:
        steps: dict[Path, Path | None] = {}
        for path, data in contents.items():
            if data is not None:
                steps[path] = staging.add(path, data)
        steps |= {path: None for path, data in contents.items() if data is None}
        # Made now, because a full disk would have no room for them later. The last step is never undone.
        undo = {path: staging.add(path, as_read[path]) for path in list(steps)[:-1] if path in as_read}
        for path in {**contents, **as_read}:
            if _content_now(path) != as_read.get(path):
                raise AievalError(f"{display(path)} has changed meanwhile, so it was left as it is. Try again.")
        done = []
        with uninterrupted():
            try:
                for path, temporary in steps.items():
                    staging.put(path, temporary)
                    done.append(path)
            except AievalError:
                for path in reversed(done):
                    staging.put(path, undo.get(path))
                raise


def _content_now(path: Path) -> bytes | None:
    if not os.path.exists(path):
        return None
    if is_stream(path):
        raise AievalError(f"{display(path)} is a stream, which cannot be changed. Name a file.")
    return read_bytes(path)


class _Staging:
    def __init__(self) -> None:
        self.targets: dict[Path, Path] = {}  # by temporary file
        self._real_folders: dict[str, str] = {}
        self._made_folders: dict[str, Path] = {}

    def add(self, path: Path, data: Content) -> Path:
        with _naming_errors(path):
            temporary = self._temporary_for(path)
            target = self.targets[temporary]
            with temporary.open("xb") as file:
                file.writelines(pieces_of(data))
            if os.path.exists(target):
                temporary.chmod(target.stat().st_mode)
        return temporary

    def add_folder(self, folder: Path, files: Mapping[Path, bytes]) -> Path:
        with _naming_errors(folder):
            temporary = self._temporary_for(folder)
            temporary.mkdir()
            depth = len(folder.parts)
            for path, data in progress(list(files.items()), "Saving files"):
                below = path.parts[depth:]
                staged = os.sep.join((str(temporary), *below))
                if len(below) > 1:
                    self._folder(os.path.dirname(staged))
                with open(staged, "xb") as file:
                    file.write(data)
        return temporary

    def _temporary_for(self, path: Path) -> Path:
        folder_name, name = os.path.split(real_path(path, self._real_folders))
        folder = self._folder(folder_name)
        temporary = folder / f".aieval-meta-{os.urandom(6).hex()}.tmp"
        self.targets[temporary] = folder / name
        return temporary

    def _folder(self, name: str) -> Path:
        if name not in self._made_folders:
            Path(name).mkdir(parents=True, exist_ok=True)
            self._made_folders[name] = Path(name)
        return self._made_folders[name]

    def put(self, path: Path, temporary: Path | None) -> None:
        """Without a temporary file to take its place, the file is removed."""
        with _naming_errors(path):
            if temporary is None:
                path.unlink(missing_ok=True)
            else:
                temporary.replace(self.targets[temporary])
                del self.targets[temporary]


@contextmanager
def _staging() -> Iterator[_Staging]:
    staging = _Staging()
    try:
        yield staging
    finally:
        with uninterrupted():
            for temporary in staging.targets:
                with suppress(OSError):
                    if temporary.is_dir():
                        import shutil  # loads three compression libraries

                        shutil.rmtree(temporary)
                    else:
                        temporary.unlink()


@contextmanager
def _naming_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise AievalError(why_not_written(path, error)) from None


def why_not_written(path: Path, error: OSError) -> str:
    message = f"{display(path)} cannot be written: {error.strerror}."
    if isinstance(error, PermissionError):
        message += " Check that the folder is writable and the file is not open."
    return message


def write_standard_output(content: bytes | str) -> None:
    """Write to standard output. A reader that has gone away, such as `head`, does not change the exit code."""
    try:
        if isinstance(content, str):
            sys.stdout.write(content)
        else:
            rest = memoryview(content)
            while rest:  # an unbuffered stream may take only a part
                rest = rest[sys.stdout.buffer.write(rest) :]
        sys.stdout.flush()
    except OSError as error:
        # Python would try the rest again on leaving.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # Windows reports a closed pipe as EINVAL
            raise AievalError(f"Standard output cannot be written: {error.strerror}.") from None
