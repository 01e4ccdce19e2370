"""The command as a real process: what it imports, its limits, and how it ends when its surroundings fail."""

import errno
import json
import os
import re
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import pytest
from builders import FAILING, GEAR_RENTAL, PASSING, SUITE, TOPIC, case, expect, read, result, row, run, suite, write

HEAVY = {
    "chardet",
    "jinja2",
    "jsonpath",
    "lxml",
    "openai",
    "pathspec",
    "pydantic",
    "python_calamine",
    "xlsxwriter",
    "xmlschema",
    "yaml",
}
COMMAND = [sys.executable, "-m", "aieval_meta"]
RUN = "results/main/run-1.json"
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


@pytest.mark.parametrize(
    ("arguments", "loaded"),
    [
        (["--version"], set()),
        (["explain"], set()),
        (["validate"], {"lxml"}),
        (["coverage"], {"lxml"}),
        (["score", RUN, "-o", "r.junit.xml"], {"chardet"}),
        (["score", RUN, "-o", "r.html"], {"chardet", "jinja2"}),
        (["compare", "--baseline", RUN.replace("main", "branch"), "--candidate", RUN], {"chardet"}),
        (["convert", GEAR_RENTAL, "t.yaml"], {"lxml", "yaml"}),
    ],
)
def test_each_command_imports_only_what_it_needs(example, arguments, loaded):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments],
        capture_output=True,
        encoding="utf-8",
        check=True,
    )
    assert set(re.findall(r"\| +(\w+)\S*$", done.stderr, re.MULTILINE)) & HEAVY == loaded


def huge_file():
    with open(SUITE, "wb") as file:
        file.truncate(2**30)
    return SUITE


def workbook_with(cli, part, content):
    cli("convert", write(SUITE, suite(case(expect(TOPIC, "A")))), "sound.xlsx")
    with (
        zipfile.ZipFile("sound.xlsx") as sound,
        zipfile.ZipFile("t.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as changed,
    ):
        for name in sound.namelist():
            changed.writestr(name, content(sound.read(name)) if name == part else sound.read(name))
    return "t.xlsx"


ALIASES = "testCases: []\na0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1},' * 9}]\n" for n in range(1, 12))
SHEET = "xl/worksheets/sheet1.xml"
PAST_A_LIMIT = {
    "size": ("validate", lambda _: huge_file(), "32 MiB"),
    "aliases": ("validate", lambda _: write("s.yaml", ALIASES), "aliases"),
    "YAML depth": ("validate", lambda _: write("s.yaml", "testCases: " + "[" * 200_000), "100 levels"),
    "XML depth": ("validate", lambda _: write(SUITE, "<a>" * 200_000), "Nesting"),
    "JSON depth": ("score", lambda _: write("r.json", '{"a":' * 200_000), "nested"),
    "entities": (
        "validate",
        lambda _: write(SUITE, '<!DOCTYPE a [<!ENTITY e SYSTEM "secret.txt">]><a>&e;</a>'),
        "DOCTYPE",
    ),
    "unpacked size": ("validate", lambda cli: workbook_with(cli, SHEET, lambda old: old + b" " * 2**28), "256 MiB"),
    "far cell": (
        "validate",
        lambda cli: workbook_with(cli, SHEET, lambda old: old.replace(b'r="B2"', b'r="XFD1048576"')),
        "cells",
    ),
}


@linux_only
@pytest.mark.parametrize(("command", "make", "said"), PAST_A_LIMIT.values(), ids=PAST_A_LIMIT)
def test_input_past_a_limit_is_refused_under_a_memory_cap(cli, command, make, said):
    capped = ["sh", "-c", 'ulimit -v 500000 && exec "$@"', "sh", *COMMAND, command, make(cli)]
    done = subprocess.run(capped, capture_output=True, encoding="utf-8", timeout=60)
    assert done.returncode in (1, 2)
    assert said in done.stdout + done.stderr


def test_a_closed_pipe_keeps_the_gates_exit_code():
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(
        [*COMMAND, "score", write("r.json", run(result(PASSING), status="NEW"))], stdout=writing, stderr=subprocess.PIPE
    )
    os.close(writing)
    assert (done.returncode, done.stderr) == (3, b"")


@linux_only
def test_a_full_disk_is_exit_2():
    with open("/dev/full", "wb") as full:
        done = subprocess.run(
            [*COMMAND, "score", write("r.json", run(result(PASSING)))], stdout=full, stderr=subprocess.PIPE
        )
    assert (done.returncode, done.stderr) == (
        2,
        b"error: Standard output cannot be written: No space left on device.\n",
    )


@pytest.mark.parametrize(
    ("fault", "code"),
    [(OSError(errno.ENOSPC, "No space"), 2), (PermissionError(errno.EACCES, "Denied"), 2), (KeyboardInterrupt(), 130)],
)
def test_a_failed_write_leaves_the_old_files_whole(cli, monkeypatch, fault, code):
    write("r.json", run(result(PASSING)))
    write("old.md", "old")
    real_open = Path.open

    def failing_open(path, *arguments, **options):
        if path.parent.name == "second":
            raise fault
        return real_open(path, *arguments, **options)

    monkeypatch.setattr(Path, "open", failing_open)
    cli("score", "r.json", "-o", "old.md", "-o", "second/new.md", exits=code)
    assert sorted(path.name for path in Path().rglob("*") if path.is_file()) == ["old.md", "r.json"]
    assert read("old.md") == "old"


@linux_only
def test_slow_work_shows_progress_on_a_terminal_only():
    import pty

    def aside(stream):
        process = subprocess.Popen(
            [*COMMAND, "score", "-"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=stream
        )
        # More than a pipe holds, so the command has started by the time that this returns.
        process.stdin.write(json.dumps(run(result(PASSING))).encode() + b" " * 200_000)
        time.sleep(1.1)
        return process.communicate()[1]

    terminal, its_end = pty.openpty()
    aside(its_end)
    os.close(its_end)
    assert b"Scoring [" in os.read(terminal, 65536)
    os.close(terminal)
    assert aside(subprocess.PIPE) == b""


def test_a_console_without_unicode_shows_codes():
    write("r.json", run(result(FAILING, utterance="日本 é")))
    done = subprocess.run(
        [*COMMAND, "score", "r.json"], capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    assert done.returncode == 1
    assert b"\\u65e5\\u672c \xe9" in done.stdout


def test_names_from_an_input_cannot_leave_the_output_folder(cli):
    write(
        "in/r.json", [run(result(row("../../x", 1, "PASS")), subjectName=name) for name in ("../../y", "C:\\z", "nul")]
    )
    write("in/t.csv", "Utterance,Expected Topic,Suite Name,Suite API Name\nHi,A,S,../../w")
    cli("score", "in/r.json", "-o", "a/b/out/")
    cli("convert", "in/t.csv", "a/b/out/", "--to", "csv")
    written = [path for path in Path().rglob("*") if path.is_file() and path.parts[0] != "in"]
    assert {path.parts[:4] for path in written} == {
        ("a", "b", "out", name) for name in ("y", "C_z", "Suite_nul", "w.csv", "manifest.xml")
    }
