"""A folder of records that does not exist yet appears whole, or not at all."""

import signal
import sys
from pathlib import Path

import pytest
from test_faults_while_running import RUN, signal_at, started

pytestmark = pytest.mark.usefixtures("example")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs signals and RLIMIT_FSIZE")


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize("results", [RUN, "results/main"])
def test_it_holds_what_an_existing_folder_would(results):
    Path("existing").mkdir()
    started(["score", results, "-o", "existing/", "-o", "deep/new/"], "")
    assert Path("manifest.xml") in contents("deep/new")
    assert contents("deep/new") == contents("existing")
    assert Path("deep/new").stat().st_mode == Path("existing").stat().st_mode
    assert list(Path("deep").iterdir()) == [Path("deep/new")]


def test_another_report_can_go_into_it():
    started(["score", RUN, "-o", "new/", "-o", "new/report.md"], "")
    assert {Path("manifest.xml"), Path("report.md")} <= set(contents("new"))


@pytest.mark.parametrize("other", ["new/", "new/manifest.xml"])
def test_another_report_cannot_replace_its_files(cli, other):
    assert "Two reports would go to" in cli("score", RUN, "-o", "new/", "-o", other, exits=2).stderr
    assert not Path("new").exists()


@on_linux
@pytest.mark.parametrize(
    ("fault", "code"),
    [("resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300))", 2), (signal_at("open", signal.SIGINT), 130)],
    ids=["full disk", "ctrl-c"],
)
def test_a_fault_leaves_nothing(fault, code):
    before = set(Path().iterdir())
    assert started(["score", RUN, "-o", "new/"], fault).returncode == code
    assert set(Path().iterdir()) == before
