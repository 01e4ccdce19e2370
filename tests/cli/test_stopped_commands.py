"""Each command that writes, as a real process that is stopped or runs out of disk: all files change, or none."""

import signal
import sys
from pathlib import Path

import pytest
from builders import GEAR_RENTAL, write
from processes import signal_at, started

pytestmark = pytest.mark.usefixtures("files_to_change")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs signals, RLIMIT_FSIZE and /dev/full")

RUN = "results/branch/run-1.json"
COMMANDS = {
    "merge": ["merge", "new-tests.csv", GEAR_RENTAL],
    "rename": ["rename", "topic", "Returns", "Refunds", "--no-project"],
    "accept": ["accept", RUN, "--definition", GEAR_RENTAL, "--case", "3"],
    "trend": ["trend", "results/main", "-o", "old.md", "-o", "new.html"],
    "compare": ["compare", "--baseline", "results/main", "--candidate", RUN, "-o", "old.md", "-o", "new.html"],
    "draft": ["coverage", "--draft", "todo.xlsx"],
    "known": ["score", RUN, "--known", "known-failures.toml", "--update-known"],
}
each_command = pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)


@pytest.fixture
def files_to_change(example):
    write("old.md", "old")
    write(
        "Second.yaml", "name: Second\nsubjectName: Trail_Agent\ntestCases:\n- utterance: Hi\n  expectedTopic: Returns\n"
    )


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@each_command
@linux_only
def test_a_full_disk_changes_nothing(command):
    before = files()
    done = started(command, "resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300))")
    assert done.returncode == 2
    assert "cannot be written: File too large.\n" in done.stderr
    assert files() == before


@each_command
@linux_only
def test_ctrl_c_before_the_files_are_replaced_changes_nothing(command):
    before = files()
    done = started(command, signal_at("open", signal.SIGINT))
    assert (done.returncode, done.stderr.splitlines()[0]) == (130, "Interrupted.")
    assert files() == before


@each_command
@linux_only
def test_cancelling_while_the_files_are_replaced_changes_them_all(command):
    before = files()
    done = started(command, signal_at("os.rename", signal.SIGTERM))
    assert (done.returncode, done.stderr) == (143, "Cancelled.\n")
    changed = [path for path, data in files().items() if data != before.get(path)]
    assert len(changed) == 1 + (command[0] in ("rename", "trend", "compare"))
    assert not list(Path().rglob("*.tmp"))


@pytest.mark.parametrize("name", ["merge", "rename", "accept"])
@linux_only
def test_a_diff_that_cannot_be_saved_is_exit_2(name):
    with open("/dev/full", "wb") as full:
        done = started([*COMMANDS[name], "--diff"], "", stdout=full)
    assert (done.returncode, done.stderr) == (2, "error: Standard output cannot be written: No space left on device.\n")


@pytest.mark.parametrize(("stop", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
@pytest.mark.parametrize("times", [1, 2, 3])
@linux_only
def test_signals_during_a_message_are_not_taken_for_a_failed_gate(times, stop, code):
    fault = f"""
signal.signal(signal.SIGINT, signal.default_int_handler)
class Stopping:
    left = {times}
    def __getattr__(self, name):
        return getattr(sys.__stderr__, name)
    def write(self, text):
        if text and self.left:
            self.left -= 1
            signal.raise_signal({int(stop)})
        return sys.__stderr__.write(text)
sys.stderr = Stopping()
"""
    done = started(["merge", "missing.csv", GEAR_RENTAL], fault)
    assert done.returncode == code
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize(("stop", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
@pytest.mark.parametrize("method", ["__set_name__", "__del__"])
@linux_only
def test_a_signal_that_python_wraps_or_drops_still_stops_the_command(method, stop, code):
    fault = f"""
import time
signal.signal(signal.SIGINT, signal.default_int_handler)
class Stopping:
    def {method}(*_):
        signal.raise_signal({int(stop)})
def on_reading(event, about):
    if event == "open" and str(about[0]) == "new-tests.csv":
        type("Any", (), {{"field": Stopping()}}).field = None
        for _ in range(500):
            time.sleep(0.01)
sys.addaudithook(on_reading)
"""
    before = files()
    done = started(COMMANDS["merge"], fault)
    assert done.returncode == code
    assert done.stderr in ("", "Interrupted.\n", "Cancelled.\n")
    assert files() == before


DAMAGES = {
    "emptied": lambda data: b"",
    "cut": lambda data: data[: len(data) // 2],
    "zeroed": lambda data: bytes(len(data)),
    "in conflict": lambda data: b"<<<<<<< HEAD\n" + data + b"=======\n",
}


@pytest.mark.parametrize("damage", DAMAGES.values(), ids=DAMAGES)
@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("merge", GEAR_RENTAL),
        ("accept", GEAR_RENTAL),
        ("accept", RUN),
        ("trend", "results/main/run-2.json"),
        ("compare", RUN),
        ("draft", "force-app/main/default/genAiPlannerBundles/Trail_Agent/Trail_Agent.genAiPlannerBundle"),
        ("known", RUN),
    ],
)
def test_a_damaged_file_is_named_and_nothing_changes(cli, name, file, damage):
    path = Path(file)
    path.write_bytes(damage(path.read_bytes()))
    before = files()
    assert path.name in cli(*COMMANDS[name], exits=2).stderr
    assert files() == before
