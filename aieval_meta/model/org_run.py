"""One run that `run` has asked of an org, from the queue to its result."""

from typing import Literal, NamedTuple

from aieval_meta.model.definition import DefinitionType

# "starting" is written before the start is sent. If it stays, nobody knows whether the org has the run.
State = Literal["queued", "starting", "started", "fetched"]
RunnerName = Literal["deploy", "run-eval", "preview"]


class SelectedCase(NamedTuple):
    position: int  # in the whole suite, from 1. Two cases may have one number
    why: str


class OrgRun(NamedTuple):
    suite: str
    type: DefinitionType
    repeat: int
    repeats: int
    runs_in_folder: int
    cases: int  # that it runs
    checksum: str  # of the whole local suite
    org: str
    agent: str
    agent_version: str | None = None
    git_commit: str | None = None
    state: State = "queued"
    run_id: str | None = None
    status: str | None = None  # the last that the org gave
    start_time: str | None = None
    trouble: str | None = None  # why it did not start or end well
    version_is_active: bool | None = None
    not_compared: str | None = "An earlier release made this run."  # None if the agent matched the project's source
    suite_xml: str | None = None  # with its placeholders; format version 1 has none
    held_checks: str | None = None  # `HeldChecks` as text
    selection: str | None = None  # `Selection` as text, if the command left out any case of any suite
    selected: tuple[SelectedCase, ...] = ()  # empty if it runs the whole suite
    retry: int = 0  # which retry of that repeat it is
    runner: RunnerName = "deploy"
    simulated_actions: bool = False

    @property
    def title(self) -> str:
        title = self.suite
        if self.repeats > 1:
            title += f" ({self.repeat} of {self.repeats})"
        if self.retry:
            title += f", retry {self.retry}"
        return title

    @property
    def can_be_resumed(self) -> bool:
        return self.state in ("queued", "started")
