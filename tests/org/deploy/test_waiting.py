"""The waiting for runs, against an org and a clock in memory."""

import threading
import time
from collections import Counter
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aieval_meta.model.org_run import OrgRun
from aieval_meta.org.deploy.testing_api import Answer, Start
from aieval_meta.org.deploy.waiting import Clock, run_and_wait
from aieval_meta.org.runner import Pace
from aieval_meta.org.sf import NoLoginError
from aieval_meta.support.errors import AievalError
from aieval_meta.support.progress import listener

DOWN = Answer(None, "Service Unavailable")
RUNNING = Answer("IN_PROGRESS")
EXPIRED = Start("token expired", said="Session expired")
REFUSED = Start("refused", said="Not now.")
BUSY = Start("busy")
UNKNOWN = Start("unknown", said="The line broke.")


def queue(repeats, suite="A"):
    run = OrgRun(suite, "AiEvaluationDefinition", 1, repeats, repeats, 1, "sum", "uat", "Agent")
    return [run._replace(repeat=repeat) for repeat in range(1, repeats + 1)]


class Org:
    """`starts`, `polls` and `fetches` are the first answers. None, like all that follows, is a sound org's."""

    def __init__(self, seconds=0, room=100, starts=(), polls=(), fetches=()):
        self.seconds, self.room = seconds, room
        self.answers = {"start": iter(starts), "poll": iter(polls), "fetch": iter(fetches)}
        self.time, self.most_in_progress = 0, 0
        self.due, self.saved, self.results = {}, {}, {}
        self.calls, self.made = [], Counter()

    def wait(self, runs, minutes=60, may_start=True, parallel=10):
        self.saved |= {run.title: run for run in runs}
        return run_and_wait(
            self, runs, self.save, Pace(minutes, parallel, may_start), Clock(lambda: self.time, self.sleep)
        )

    def resume(self):
        return self.wait(list(self.saved.values()))

    def sleep(self, seconds):
        self.time += seconds

    def save(self, run, result):
        self.saved[run.title], self.results[run.title] = run, result

    def states(self):
        return [run.state for run in self.saved.values()]

    def _next(self, call):
        self.calls.append(call)
        answer = next(self.answers[call], None)
        if isinstance(answer, BaseException):
            raise answer
        return answer

    def start(self, run):
        assert self.saved[run.title].state == "starting"
        answer = self._next("start")
        in_progress = sum(due > self.time for due in self.due.values())
        if answer in (EXPIRED, REFUSED, BUSY) or in_progress >= self.room:
            return answer or REFUSED
        self.made[run.title] += 1
        self.due[run.title] = self.time + self.seconds
        self.most_in_progress = max(self.most_in_progress, in_progress + 1)
        return answer or Start("started", f"id of {run.title}")

    def poll(self, run):
        assert self.saved[run.title].run_id == f"id of {run.title}"
        return self._next("poll") or (RUNNING if self.due[run.title] > self.time else Answer("COMPLETED"))

    def fetch(self, run):
        return self._next("fetch") or Answer("COMPLETED", text=f"result of {run.title}")

    def stop_calls(self):
        pass


@pytest.mark.parametrize(("runs", "at_once"), [(9, 9), (10, 10), (11, 10), (25, 10)])
def test_ten_run_at_once_and_the_rest_queue(runs, at_once):
    org = Org(seconds=30)
    waited = org.wait(queue(runs))
    assert (org.most_in_progress, waited.refusals, waited.warnings) == (at_once, [], [])
    assert org.results == {run.title: f"result of {run.title}" for run in queue(runs)}


@pytest.mark.parametrize(("suites", "parallel", "at_once"), [(2, None, 2), (11, None, 10), (2, 1, 1), (2, 3, 3)])
def test_repeats_take_turns_unless_parallel_is_given(suites, parallel, at_once):
    org = Org(seconds=30)
    org.wait([run for number in range(suites) for run in queue(2, f"S{number}")], parallel=parallel)
    assert (org.most_in_progress, org.states()) == (at_once, ["fetched"] * 2 * suites)


def test_three_calls_are_made_at_a_time():
    three_inside, inside, seen = threading.Barrier(3, timeout=20), set(), []

    class SlowOrg(Org):
        def poll(self, run):
            inside.add(run.title)
            three_inside.wait()
            time.sleep(0.02)
            seen.append(len(inside))
            inside.remove(run.title)
            return super().poll(run)

    SlowOrg().wait(queue(9))
    assert max(seen) == 3


def test_each_id_and_the_progress_are_shown():
    said = []
    token = listener.set(said.append)
    Org(seconds=70).wait(queue(11))
    listener.reset(token)
    assert said[0] == "Started A (1 of 11): id of A (1 of 11)"
    assert said[10] == "After 1 min: 0 of 11 runs ended, 10 in progress, 1 queued."


@pytest.mark.parametrize(
    ("polls", "state"), [([DOWN] * 4, "fetched"), ([DOWN] * 5, "started"), ([*[DOWN] * 4, RUNNING] * 3, "fetched")]
)
def test_four_failed_polls_in_a_row_are_borne(polls, state):
    org = Org(polls=polls)
    waited = org.wait(queue(1))
    assert org.states() == [state]
    assert waited.warnings == ["A was given up after 5 tries: Service Unavailable"] * (state == "started")


def test_nothing_starts_once_a_run_cannot_be_polled():
    class OneIsDown(Org):
        def poll(self, run):
            return DOWN if run.repeat == 1 else super().poll(run)

    org = OneIsDown(seconds=100)
    org.wait(queue(11))
    assert org.states() == ["started", *["fetched"] * 9, "queued"]


@pytest.mark.parametrize(("expired", "state"), [(2, "fetched"), (3, "queued")])
def test_a_start_is_sent_again_with_a_new_token(expired, state):
    org = Org(starts=[EXPIRED] * expired)
    waited = org.wait(queue(1))
    assert (org.states(), bool(waited.refusals)) == ([state], state == "queued")


def test_a_refusal_is_tried_again_when_a_run_makes_room():
    org = Org(seconds=30, room=2)
    waited = org.wait(queue(5))
    assert (org.states(), waited.refusals, org.calls.count("start")) == (["fetched"] * 5, [], 7)
    assert {run.trouble for run in waited.runs} == {None}


@pytest.mark.parametrize(("minutes", "state"), [(0, "started"), (1, "started"), (5, "fetched")])
def test_a_refusal_that_stays_is_reported_however_the_wait_ends(minutes, state):
    org = Org(seconds=100, starts=[REFUSED, None, REFUSED])
    (refusal,) = org.wait(queue(2) + queue(1, "B"), minutes).refusals
    assert "refused to start A: Not now. Check" in refusal
    assert org.states() == ["queued", "queued", state]


def test_an_unknown_start_stops_the_queue_and_is_never_repeated():
    org = Org(starts=[None, UNKNOWN])
    assert "not known whether A (2 of 3) started: The line broke." in org.wait(queue(3)).warnings[0]
    assert org.states() == ["fetched", "starting", "queued"]
    org.resume()
    assert (org.states(), org.calls.count("start")) == (["fetched", "starting", "fetched"], 3)


@pytest.mark.parametrize(("seconds", "state"), [(60, "fetched"), (61, "started")])
def test_the_last_poll_is_at_the_deadline(seconds, state):
    org = Org(seconds)
    waited = org.wait(queue(1), minutes=1)
    assert (org.time, org.states(), bool(waited.warnings)) == (60, [state], state == "started")


def test_nothing_starts_at_the_deadline_and_that_is_said():
    waited = Org(seconds=60).wait(queue(11), minutes=1)
    assert waited.warnings == ["The 1 minutes of --wait are over: 10 of 11 runs ended, 0 in progress, 1 queued."]


def test_no_minutes_only_starts():
    org = Org(seconds=5)
    org.wait(queue(11), minutes=0)
    assert (org.calls, org.time) == (["start"] * 10, 0)


@pytest.mark.parametrize("answer", [DOWN, RUNNING])
def test_results_that_never_come_hold_up_no_other_run(answer):
    org = Org(fetches=[answer] * 1000)
    waited = org.wait(queue(11))
    assert (org.states(), len(waited.warnings), org.calls.count("fetch")) == (["started"] * 11, 11, 55)
    assert set(org.results.values()) == {None}


@pytest.mark.parametrize("status", ["ERROR", "FAILED", "TERMINATED"])
def test_a_broken_run_is_not_waited_for(status):
    org = Org(polls=[Answer(status, "It broke.")])
    (run,) = org.wait(queue(1)).runs
    assert (run.state, run.status, run.trouble, org.time) == ("fetched", status, "It broke.", 2)


def test_a_lost_login_keeps_the_results_that_came():
    org = Org(polls=[NoLoginError("revoked.")])
    assert "revoked" in org.wait(queue(3)).refusals[0]
    assert sorted(org.states()) == ["fetched", "fetched", "started"]


@pytest.mark.parametrize("fault", [NoLoginError("revoked."), AievalError("sf cannot be started.")])
def test_a_start_that_was_never_sent_stays_queued(fault):
    org = Org(starts=[None, fault])
    with suppress(AievalError):
        org.wait(queue(2))
    assert org.states() == ["started", "queued"]


@pytest.mark.parametrize(("full_at", "made", "said"), [("starting", 0, "No space"), ("started", 1, "--job-id id of A")])
def test_a_full_disk_stops_the_starts_and_names_the_id(full_at, made, said):
    class FullDisk(Org):
        def save(self, run, result):
            if run.state == full_at:
                raise AievalError("No space left.")
            super().save(run, result)

    org = FullDisk()
    with pytest.raises(AievalError, match=said):
        org.wait(queue(3))
    assert org.made.total() == made


@given(
    runs=st.integers(1, 14),
    room=st.integers(1, 12),
    seconds=st.integers(0, 90),
    waits=st.lists(st.sampled_from([0, 0.5, 5]), min_size=1, max_size=4),
    starts=st.lists(st.sampled_from([None, None, EXPIRED, REFUSED, UNKNOWN, NoLoginError("gone.")]), max_size=12),
    polls=st.lists(st.sampled_from([None, DOWN, DOWN, NoLoginError("gone."), KeyboardInterrupt()]), max_size=20),
    fetches=st.lists(st.sampled_from([None, DOWN, RUNNING]), max_size=10),
)
def test_no_run_starts_twice_and_none_is_lost(runs, room, seconds, waits, starts, polls, fetches):
    org = Org(seconds, room, starts, polls, fetches)
    org.saved = {run.title: run for run in queue(runs)}
    for minutes in waits:
        with suppress(KeyboardInterrupt):
            org.wait(list(org.saved.values()), minutes)
    org.answers = {call: iter(()) for call in org.answers}
    org.time += 100
    org.resume()
    assert org.made == dict.fromkeys(org.saved, 1)
    assert set(org.states()) <= {"fetched", "starting"}
    assert org.states().count("starting") <= starts.count(UNKNOWN)


def studio_queue(repeats, suite="A"):
    return [run._replace(type="AiTestingDefinition") for run in queue(repeats, suite)]


def test_one_studio_suite_runs_once_at_a_time_beside_others():
    org = Org(seconds=30)
    org.wait(studio_queue(3) + studio_queue(3, "B"))
    assert (org.most_in_progress, org.states()) == (2, ["fetched"] * 6)


@pytest.mark.parametrize(("minutes", "state"), [(60, "fetched"), (0, "queued")])
def test_a_studio_suite_that_someone_else_is_running_is_queued_again(minutes, state):
    org = Org(starts=[BUSY, BUSY])
    waited = org.wait(studio_queue(1), minutes)
    assert (org.states(), waited.refusals) == ([state], [])
