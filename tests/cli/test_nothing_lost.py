"""No write loses what was there, whatever it is aimed at and wherever it is stopped."""

import errno
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from builders import FAILING, PASSING, SUITE, case, expect, read, result, run, suite, write

import aieval_meta
from aieval_meta.lint import fixing
from aieval_meta.support.errors import AievalError
from aieval_meta.support.files import write_edits

posix_only = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals and devices")
SOUND = suite(case(expect("topic_sequence_match", "Bookings")))
FIXABLE = suite(
    case(
        expect("action_sequence_match", "[A, B]"),
        expect("bot_response_rating", "Bookings"),
        utterance="Hi ##vso[task.complete]",
    )
)
SPEC = "name: Suite\nsubjectType: AGENT\nsubjectName: A\ntestCases:\n  - utterance: Hi\n"


@pytest.fixture(autouse=True)
def a_run(in_empty_folder):
    write("run.json", run(result(PASSING)))


def process(*arguments, setup="", **options):
    code = f"{setup}\nfrom aieval_meta.cli import run\nrun()"
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.run([sys.executable, "-c", code, *arguments], check=False, **options)


def temporary_files():
    return list(Path().rglob("*.tmp"))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (SUITE, SOUND),
        ("plain.xml", SOUND[:-30]),
        ("spec.yaml", SPEC),
        ("spec.txt", SPEC),
        ("tests.csv", "Utterance,Expected Topic\nHi,Bookings\n"),
        ("download.csv", "Utterance,Expected Topic,Actual Topic,Topic Test Result\nHi,A,A,PASS\n"),
        ("old.json", run(result(FAILING))),
        ("old.txt", {"status": 0, "result": run(result(FAILING))}),
        ("cut.json", '{"status": "COMPLETED", "testCases": [{"inp'),
        ("record.xml", "<AiEvalTestCaseCritRslt><name>coherence</name></AiEvalTestCaseCritRslt>"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_report_never_replaces_tests_or_a_raw_run(cli, name, content, encoding):
    before = Path(write(name, content, encoding)).read_bytes()
    assert "never replaces" in cli("score", "run.json", "-o", "new.md", "-o", f"json={name}", exits=2).stderr
    assert Path(name).read_bytes() == before and not Path("new.md").exists()


def test_a_workbook_of_tests_is_kept(cli):
    cli("convert", write(SUITE, SOUND), "tests.xlsx")
    assert "a test definition" in cli("score", "run.json", "-o", "tests.xlsx", exits=2).stderr


def test_every_report_replaces_its_older_self(cli):
    outputs = [f"-or{end}" for end in (".txt", ".json", ".junit.xml", ".xml", ".tap", ".md", ".html", ".csv", ".xlsx")]
    cli("score", write("bad.json", run(result(FAILING))), *outputs, "-or/", exits=1)
    cli("score", "run.json", *outputs, "-or/")
    assert "Returns" not in read("r.csv")


def test_two_spellings_of_one_path_are_refused(cli):
    for other in ("sub/../r.md", Path("r.md").absolute()):
        assert "Two reports" in cli("score", "run.json", "-or.md", f"-ojson={other}", exits=2).stderr
    assert not Path("r.md").exists()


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


@pytest.mark.parametrize(
    ("old", "new"), [("AB", "AB"), ("AB", "BC"), ("ABC", "AB"), ("A", "AB"), ("AB", "A"), ("", "AB")]
)
def test_no_state_of_a_record_folder_passes_before_it_is_whole(monkeypatch, old, new):
    def runs(age, names):
        return [write(f"{age}{name}.json", run(result(PASSING, utterance=age), subjectName=name)) for name in names]

    def watched(real):
        def step(*given, **options):
            real(*given, **options)
            states.append(shutil.copytree("out", f"state{len(states)}"))  # what a kill would leave

        return step

    Path("out").mkdir()  # a folder that does not exist yet appears in one step
    if old:
        aieval_meta.score(runs("old", old), outputs="out/")
    states = []
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", watched(Path.replace))
        patch.setattr(Path, "unlink", watched(Path.unlink))
        aieval_meta.score(runs("new", new), outputs="out/")
    *cut_off, whole = states
    assert {aieval_meta.score(state).gate for state in cut_off} == {"inconclusive"}
    for state in cut_off:
        aieval_meta.score(runs("new", new), outputs=f"{state}/")
    for state in (whole, *cut_off):
        card = aieval_meta.score(state)
        assert (card.gate, [each.utterance for each in card.cases()]) == ("passed", ["new"] * len(new))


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


def test_a_pass_rate_of_one_is_valid_and_gets_a_hint(cli):
    write("half.json", run(result(PASSING), result(FAILING)))
    write("aieval-meta.toml", "[score]\nmin-pass-rate = 1")
    assert "1 means 1%" in cli("score", "half.json").stderr
    assert "1 means 1%" not in cli("score", "half.json", "--min-pass-rate", "2").stderr
