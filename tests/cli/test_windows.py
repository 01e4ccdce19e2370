"""What differs on Windows. `.ci/run` runs this file under Wine."""

import shutil
import sys
from pathlib import Path

import pytest
from builders import FAILING, read, result, run, write
from fake_org import RUN, files
from processes import process

windows_only = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows: make test-windows")


@windows_only
def test_run_starts_sf_cmd_and_not_the_shell_script_beside_it(cli, org, monkeypatch):
    def which_of_python_3_12_0(name):
        return next((str(path) for path in (org.home / name, org.home / f"{name}.cmd") if path.exists()), None)

    monkeypatch.setattr(shutil, "which", which_of_python_3_12_0)
    cli(*RUN)
    assert "fetch" in org.calls() and len(files()) == 1


@windows_only
def test_run_finds_sf_cmd_on_the_path(org):
    done = process(*RUN, "-o", "report.md")
    assert done.returncode == 0, done.stderr
    assert "fetch" in org.calls() and Path("report.md").exists()


@windows_only
def test_one_report_that_is_open_keeps_all_as_they_were(cli):
    write("run.json", run(result(FAILING)))
    reports = [write(name, "old") for name in ("a.md", "b.md", "c.md")]
    with open("b.md", "rb"):
        said = cli("score", "run.json", *(f"-o{name}" for name in reports), exits=2).stderr
    assert "b.md cannot be written" in said
    assert list(map(read, reports)) == ["old"] * 3
    assert list(Path().glob("*.tmp")) == []


def test_piped_output_is_utf8(monkeypatch):
    monkeypatch.delenv("PYTHONIOENCODING", raising=False)
    write("run.json", run(result(FAILING, utterance="注文")))
    code_page = "sys.stdout.reconfigure(encoding='cp1252'); sys.stderr.reconfigure(encoding='cp1252')"
    assert "注文".encode() in process("score", "run.json", setup=code_page).stdout
    assert "注文".encode() in process("score", "注文.json", setup=code_page).stderr
