"""Standard output and standard error: logs, pipes, closed streams, and line breaks in messages."""

import os
import subprocess
import sys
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

FIXABLE = suite(
    case(
        expect("action_sequence_match", "[A, B]"),
        expect("bot_response_rating", "Bookings"),
        utterance="Hi ##vso[task.complete]",
    )
)


@pytest.fixture(autouse=True)
def a_run(in_empty_folder):
    write("run.json", run(result(PASSING)))


@posix_only
@pytest.mark.parametrize(
    ("name", "stream"),
    [("/dev/stdout", "stdout"), ("/dev/fd/1", "stdout"), ("log", "stdout"), ("/dev/stderr", "stderr")],
)
def test_a_log_is_added_to(name, stream):
    with Path(write("log", "earlier\n")).open("ab") as log:
        assert process("score", "run.json", f"-otap={name}", **{stream: log}).returncode == 0
    assert read("log").startswith("earlier\nTAP version 13")


@posix_only
@pytest.mark.parametrize("form", ["text", "json"])
def test_unbuffered_output_that_is_cut_short_is_an_error(form):
    setup = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))"
    environment = os.environ | {"PYTHONUNBUFFERED": "1", "PYTHONDONTWRITEBYTECODE": "1"}
    with Path("out").open("wb") as out:
        done = process("score", "run.json", "--format", form, setup=setup, stdout=out, env=environment)
    assert done.returncode == 2 and b"Standard output cannot be written" in done.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="needs sh")
@pytest.mark.parametrize("closed", ["<&-", ">&-", "2>&-"])
def test_a_closed_stream_does_not_change_the_gate(closed):
    command = [sys.executable, "-m", "aieval_meta", "score", write("r.json", run(result(PASSING))), "-o", "r.md"]
    assert subprocess.run(["sh", "-c", f'exec "$@" {closed}', "sh", *command], capture_output=True).returncode == 0


def test_a_line_break_does_not_split_a_warning_or_an_error(cli):
    write("twice.json", [run(result(PASSING), runId="a\nb")] * 2)
    assert "Run a\\nb is in both" in cli("score", "twice.json").stderr
    write("error.json", {"name": "One\nTwo", "message": "No"})
    assert cli("score", "error.json", exits=2).stderr.count("\n") == 1


def test_a_diff_is_exact_in_a_file_and_holds_no_ci_command_in_a_pipe():
    write(SUITE, FIXABLE.replace("Bookings", "##vso[x]\n::error::x\n"))
    piped = process("validate", "--diff")
    assert b"#\\#vso[" in piped.stdout and b" :\\:error" in piped.stdout and b"backslash" in piped.stderr
    with Path("fixes.diff").open("wb") as file:
        process("validate", "--diff", stdout=file)
    assert "##vso[" in read("fixes.diff") and "\n ::error::x\n" in read("fixes.diff")


def test_a_list_of_losses_keeps_its_lines(cli):
    write(SUITE, suite(case(expect("topic_sequence_match", "A"), expect("topic_sequence_match", "B"))))
    assert "\nAdd --allow-loss" in cli("convert", SUITE, "s.yaml", exits=2).stderr
