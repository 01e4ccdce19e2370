"""A write changes all of its files or none, and keeps a file that was saved meanwhile."""

import errno
import os
import signal
from pathlib import Path

import pytest
from builders import (
    PASSING,
    SUITE,
    case,
    expect,
    read,
    result,
    run,
    suite,
    write,
)
from processes import posix_only, process

from aieval_meta.lint import fixing
from aieval_meta.support.errors import AievalError
from aieval_meta.support.files import write_edits

FIXABLE = suite(case(expect("action_sequence_match", "[A, B]")))


@pytest.fixture(autouse=True)
def a_run(in_empty_folder):
    write("run.json", run(result(PASSING)))


def temporary_files():
    return list(Path().rglob("*.tmp"))


@posix_only
@pytest.mark.parametrize(("during", "replaced"), [("chmod", False), ("replace", True)])
def test_sigterm_leaves_all_old_or_all_new_and_nothing_else(during, replaced):
    setup = (
        f"import signal, pathlib; real = pathlib.Path.{during}\n"
        f"pathlib.Path.{during} = lambda *given: (real(*given), signal.raise_signal(signal.SIGTERM))"
    )
    done = process("score", "run.json", "-o", write("a.md", "old"), "-o", write("b.md", "old"), setup=setup)
    assert (done.returncode, temporary_files()) == (128 + signal.SIGTERM, [])
    assert [read("a.md") != "old", read("b.md") != "old"] == [replaced, replaced]


def test_fix_keeps_a_file_that_was_saved_meanwhile(cli, monkeypatch):
    real = fixing.fix_file
    monkeypatch.setattr(fixing, "fix_file", lambda *given: (write(SUITE, "saved"), real(*given))[1])
    assert "has changed" in cli("validate", write(SUITE, FIXABLE), "--fix", exits=2).stderr
    assert (read(SUITE), temporary_files()) == ("saved", [])


@pytest.mark.parametrize("trouble", [None, "changed", "deleted", "created", "open in Excel"])
def test_edits_of_several_files_are_all_or_none(monkeypatch, trouble):
    def files():
        return {path.name: path.read_bytes() for path in Path().iterdir() if path.name != "run.json"}

    def locked(path, target):
        if target.name == "b":
            raise PermissionError(errno.EACCES, "Denied")
        os.replace(path, target)

    as_read = {Path(write(name, "old")): b"old" for name in ("a", "b", "gone")}
    contents = {Path("gone"): None, Path("a"): b"new", Path("made"): b"new", Path("b"): b"new"}
    if trouble is None:
        write_edits(contents, as_read)
        assert files() == dict.fromkeys(("a", "b", "made"), b"new")
        return
    if trouble == "changed":
        write("b", "odd")
    elif trouble == "deleted":
        Path("b").unlink()
    elif trouble == "created":
        write("made", "theirs")
    else:
        monkeypatch.setattr(Path, "replace", locked)
    before = files()
    with pytest.raises(AievalError):
        write_edits(contents, as_read)
    assert files() == before
