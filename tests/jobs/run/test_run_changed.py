"""`run --changed`, from the command line to the org."""

import os
import shutil
import subprocess

import pytest
from builders import TOPIC, case, expect, read, suite, write
from fake_org import CASE, RUN, TESTS

GIT = shutil.which("git")


@pytest.fixture(autouse=True)
def repository(org):
    if GIT is None:
        pytest.skip("needs git")
    (org.home / "git").symlink_to(GIT)
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for arguments in (["init"], ["add", "--all"], ["commit", "--message", "Start"]):
        subprocess.run([GIT, *author, *arguments], env={"HOME": os.getcwd()}, check=True, capture_output=True)


def test_only_the_new_case_is_sent_and_the_plan_says_why(cli, org):
    write(TESTS, suite(CASE, case(expect(TOPIC, "Bookings"), utterance="Is a tent free?", number=2)))
    done = cli(*RUN, "--changed", "HEAD")
    assert "1 of 2 cases (--changed HEAD)" in done.output
    assert "1 case: added or edited" in done.output
    [sent] = map(read, org.home.glob("*.xml"))
    assert ("tent" in sent, "canoe" in sent) == (True, False)


@pytest.mark.parametrize(("ref", "code", "said"), [("HEAD", 0, "nothing to run"), ("mian", 2, "finds no commit")])
def test_no_change_and_an_unknown_ref_never_reach_the_org(cli, org, ref, code, said):
    done = cli(*RUN, "--changed", ref, exits=code)
    assert org.log() == []
    assert said in done.output


def test_a_case_whose_known_failure_was_removed_runs(cli, org):
    write("known.toml", '[[failure]]\nutterance = "Is the canoe free?"\nreason = "Ticket 1"\n')
    subprocess.run([GIT, "add", "known.toml"], check=True, capture_output=True)
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    subprocess.run([GIT, *author, "commit", "-m", "Known"], env={"HOME": os.getcwd()}, check=True, capture_output=True)
    write("known.toml", "")
    org.set(topic="Other")
    assert "known failure was removed" in cli(*RUN, "--changed", "HEAD", "--known", "known.toml", exits=1).output
