"""A new folder of records appears complete or not at all, and a half-replaced one never passes the gate."""

import shutil
import signal
import sys
from pathlib import Path

import pytest
from builders import (
    PASSING,
    result,
    run,
    write,
)
from processes import signal_at, started

import aieval_meta

RUN = "results/branch/run-1.json"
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
