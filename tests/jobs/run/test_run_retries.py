"""`run --retries`, with a script in place of sf."""

import pytest
from builders import TOPIC, case, expect, read, suite, write
from fake_org import RUN, TESTS, files, resume_command, saved

import aieval_meta

pytestmark = pytest.mark.usefixtures("org")
RETRY = (*RUN, "--retries", "2")


def write_suite(size):
    write(TESTS, suite(*(case(expect(TOPIC, "Bookings"), number=n, utterance=f"Ask {n}.") for n in range(1, size + 1))))


@pytest.fixture(autouse=True)
def _ten_cases(org):
    write_suite(10)


def paid_for(org):
    return [read(run).count("<testCase>") for run in sorted(org.home.glob("4KB*"))]


def test_five_flaky_cases_and_a_broken_one_cost_107(cli, org):
    write_suite(100)
    org.set(fails_in={f"Ask {n}.": [1] for n in range(2, 7)} | {"Ask 50.": [1, 2, 3]})
    said = cli(*RETRY, "-o", "r.csv", "-o", "records/", "-o", "r.html", exits=1).output
    assert paid_for(org) == [100, 6, 1]
    assert "99 of 100 cases passed" in said
    for results in (None, "r.csv", "records/"):
        card = aieval_meta.score(results)
        assert (card.gate, [each.number for each in card.cases() if each.flaky]) == ("failed", [2, 3, 4, 5, 6])
    cli(*RUN, "--failed")
    assert paid_for(org)[3:] == [1]


@pytest.mark.parametrize(
    ("flags", "exits", "paid"),
    [
        ([], 0, [10, 1]),
        (["--must-pass", "utterance=Ask 7."], 1, [10]),
        (["--known", "known.toml"], 0, [10]),
        (["--only", "case=7", "--only", "case=8"], 0, [2, 1]),
        (["--repeat", "2"], 0, [10, 10, 1]),
        (["--repeat", "2", "--pass-if", "all"], 0, [10, 10, 1]),
        (["--repeat", "2", "--pass-if", "any"], 0, [10, 10]),
        (["-o", "run.xml"], 2, []),
        (["--no-deploy"], 2, []),
    ],
)
def test_only_a_retry_that_can_help_is_paid_for(cli, org, flags, exits, paid):
    write("known.toml", '[[failure]]\nutterance = "Ask 7."\nreason = "T-1"\n')
    org.set(fails_in={"Ask 7.": [1]})
    cli(*RETRY, *flags, exits=exits)
    assert paid_for(org) == paid


def test_each_repeat_retries_its_own_cases(cli, org):
    org.set(fails_in={"Ask 7.": [1], "Ask 8.": [2], "Ask 9.": [2]})
    cli(*RETRY, "--repeat", "2")
    assert paid_for(org) == [10, 10, 1, 2]


def test_a_run_that_did_not_finish_is_not_retried(cli, org):
    org.set(fails_in={"Ask 7.": [1]}, ends={"1": {"status": "ERROR"}})
    cli(*RETRY, exits=1)
    assert paid_for(org) == [10]


def test_a_deleted_retry_is_missed(cli, org):
    org.set(fails_in={"Ask 7.": [1]}, ends={"2": {"status": "ERROR"}})
    cli(*RETRY, "--min-pass-rate", "90", exits=3)
    next(file for file in files() if "retry" in file.name).unlink()
    cli("score", "--min-pass-rate", "90", exits=3)


def test_resume_goes_on_with_the_retries(cli, org):
    org.set(fails_in={"Ask 7.": [1, 2]})
    command = resume_command(cli(*RETRY, "--wait", "0", exits=3).output)
    cli(*command, exits=1)
    cli(*command, exits=1)
    cli(*command)
    assert paid_for(org) == [10, 1, 1]
    assert "nothing to resume" in cli(*command, exits=2).output


def test_a_resumed_command_starts_no_retry_in_production(cli, org):
    org.set(fails_in={"Ask 7.": [1]}, organization=[{"IsSandbox": False, "OrganizationType": "Enterprise Edition"}])
    cli(*RETRY, "--allow-production", "--wait", "0", exits=3)
    assert "--allow-production" in cli(*RETRY, "--resume", exits=2).output
    assert paid_for(org) == [10]


def test_resume_between_two_retries(org):
    org.set(fails_in={"Ask 7.": [1, 2]})
    assert aieval_meta.run(target_org="uat", retries=1).scorecard.gate == "failed"
    assert aieval_meta.run(target_org="uat", retries=2, resume=True).scorecard.gate == "passed"
    assert paid_for(org) == [10, 1, 1]
    assert saved("runsInFolder") == [3, 3, 3]


def test_a_retry_that_the_wait_has_no_time_for_is_left_to_resume(cli, org):
    org.set(fails_in={"Ask 7.": [1]})
    cli(*RETRY, "--wait", "0", exits=3)
    said = cli(*RETRY, "--resume", "--wait", "0.000001", exits=1).output
    assert paid_for(org) == [10]
    cli(*resume_command(said), "--wait", "1")
    assert paid_for(org) == [10, 1]
