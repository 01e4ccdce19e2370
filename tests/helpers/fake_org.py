"""A project with one suite, and a script in place of sf."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from builders import ROOT, STUDIO_SUITE, SUITE, TOPIC, case, expect, read, suite, write

from aieval_meta.org.deploy import waiting
from aieval_meta.support.progress import listener

RUN = ("run", "--target-org", "uat")
TESTS = f"force-app/{SUITE}"
CASE = case(expect(TOPIC, "Bookings"), number=1)
SHEET = "Utterance,Expected Topic\nIs the canoe free?,Bookings\n"
SPEC = (
    "name: Spec\nsubjectType: AGENT\nsubjectName: Trail_Agent\ntestCases:\n- utterance: Hi\n  expectedTopic: Bookings\n"
)
TOKEN, AUTH_URL = "00D000000000001!made.up.token", "force://PlatformCLI::made.up.refresh@example.invalid"


class FakeOrg:
    def __init__(self, home):
        self.home = home
        self.set()

    def set(self, **how):
        write(self.home / "org.json", how)
        write(self.home / "calls.jsonl", "")

    def log(self):
        return list(map(json.loads, read(self.home / "calls.jsonl").splitlines()))

    def calls(self):
        """Without the query for the kind of org, which runs beside the others."""
        return [each["call"] for each in self.log() if each["call"] != "kind"]

    def deployed(self):
        return sorted(path.stem for path in self.home.glob("*.xml"))


def install_sf(folder, script):
    """As npm does it: a shell script, and on Windows a batch file beside it."""
    command = [sys.executable, "-IS", str(ROOT / "tests" / "helpers" / script)]
    write(folder / "sf", f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n').chmod(0o755)
    if os.name == "nt":
        write(folder / "sf.cmd", f"@{subprocess.list2cmdline(command)} %*\r\n")


@pytest.fixture
def org(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("org")
    install_sf(home, "fake_sf.py")
    monkeypatch.setenv("PATH", str(home))
    monkeypatch.setenv("FAKE_SF", str(home))
    monkeypatch.setattr(waiting, "_FIRST_PAUSE", 0)
    write("sfdx-project.json", {"packageDirectories": [{"path": "force-app"}]})
    write(TESTS, suite(CASE))
    yield FakeOrg(home)
    listener.set(None)


def studio():
    Path(TESTS).unlink()
    scored = case(expect(TOPIC, "Bookings", tag="scorer"), number=1)
    write(f"force-app/{STUDIO_SUITE}", suite(scored, root="AiTestingDefinition"))


def files():
    return sorted(Path("agent-test-runs").glob("*/*.json"))


def saved(key):
    return [json.loads(read(file))[key] for file in files()]


def resume_command(said):
    words = shlex.split(next(line for line in said.splitlines() if line.startswith("  aieval-meta run")))
    assert words.count("--resume") == 1
    return words[1:]
