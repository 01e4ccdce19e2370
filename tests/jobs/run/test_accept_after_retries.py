"""`accept` on the folder of a `run --retries`."""

from builders import TOPIC, case, expect, read, suite, write
from fake_org import RUN, TESTS


def test_a_steady_failure_is_accepted_and_a_flaky_case_is_not(cli, org):
    cases = [case(expect(TOPIC, "Bookings"), utterance=text) for text in ("Good", "Flaky", "Wrong")]
    write(TESTS, suite(*cases))
    org.set(fails_in={"Flaky": [1], "Wrong": [1, 2, 3]})
    cli(*RUN, "--retries", 2, exits=1)
    cli("accept", "--case", 1)
    assert "passed on a retry" in cli("accept", "--case", 2, exits=2).output
    assert read(TESTS) == suite(*cases)
    cli("accept", "--case", 3)
    assert read(TESTS) == suite(*cases[:2], cases[2].replace("Bookings", "Other"))


def test_a_case_that_a_selection_left_out_has_not_errored(cli, org):
    write(TESTS, suite(*(case(expect(TOPIC, "Bookings"), utterance=text) for text in ("Good", "Wrong"))))
    org.set(fails_in={"Wrong": [1]})
    cli(*RUN, exits=1)
    cli(*RUN, "--only", "case=1")
    assert "have no case 2" in cli("accept", "--case", 2, exits=2).output
    cli("accept", "agent-test-runs", "--case", 2)
    assert read(TESTS).count("Other") == 1
