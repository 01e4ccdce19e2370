"""The steps of `run`, in order. The free checks come before the paid runs."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple, Unpack

from aieval_meta.jobs.arguments import Paths
from aieval_meta.jobs.outputs import Output
from aieval_meta.jobs.run.changed import changed_cases
from aieval_meta.jobs.run.failed import not_passed
from aieval_meta.jobs.run.local_checks import with_held_checks
from aieval_meta.jobs.run.retrying import Retrying, check_runner, retries_as_now, retry_is_due
from aieval_meta.jobs.run.runners import RunnerFlags
from aieval_meta.jobs.run.saving import FolderSaver
from aieval_meta.jobs.run.selecting import Reasons, Selectors, saved_selections, select
from aieval_meta.jobs.run.suites import suites_to_run, valid_suites, with_fetched_values
from aieval_meta.jobs.run.writable import check_outputs
from aieval_meta.jobs.score import ScoreArguments, Scoring
from aieval_meta.model.findings import Finding
from aieval_meta.model.verdicts import Scorecard
from aieval_meta.org.checks import OrgChecks
from aieval_meta.org.connection import Org, connected
from aieval_meta.org.plan import plan_runs, plan_to_resume
from aieval_meta.org.run_folder import (
    DEFAULT_FOLDER,
    RunFolder,
    folder_to_resume,
    locked,
    new_folder,
    note_latest_run,
    project_root,
)
from aieval_meta.org.runner import Pace, Runner, Waited
from aieval_meta.org.suite import SuiteToRun, without_values
from aieval_meta.settings.policy import parse_selectors
from aieval_meta.settings.values import RunOptions
from aieval_meta.support.commands import command_line
from aieval_meta.support.errors import AievalError, ListingError
from aieval_meta.support.files import StrPath, as_paths, display
from aieval_meta.support.ignored_folders import CACHE_FOLDER
from aieval_meta.support.progress import announce
from aieval_meta.support.words import count


class RunResult(NamedTuple):
    """How far `run` has come."""

    suites: list[str]  # the API names of those that have a selected case
    findings: list[Finding]  # the warnings and notes of their validation
    outputs: list[Output]
    options: RunOptions  # from the flags and the settings
    folder: Path | None = None  # of the saved runs
    can_resume: bool = False
    warnings: Sequence[str] = ()
    scorecard: Scorecard | None = None  # None after a dry run, and if there was nothing to run


class RunRefusedError(ListingError):
    """The org or sf refused a run. `result` has the runs that ended all the same."""

    result: RunResult


def run(
    suites: Paths = (),
    *,
    runner: str | None = None,
    live_actions: bool = False,
    target_org: str | None = None,
    subject_name: str | None = None,
    only: Iterable[str] = (),
    skip: Iterable[str] = (),
    failed: bool = False,
    changed: str | None = None,
    repeat: int | None = None,
    retries: int | None = None,
    parallel: int | None = None,
    wait: float | None = None,
    no_deploy: bool | None = None,
    save: StrPath | None = None,
    resume: bool = False,
    dry_run: bool = False,
    as_deployed: bool | None = None,
    allow_production: bool = False,
    on_step: Callable[[RunResult], object] = lambda _: None,
    **arguments: Unpack[ScoreArguments],
) -> RunResult:
    """Run suites in an org through sf, save the runs, and decide the gate. Runs cost credits.

    The keywords are the command's options, with all those of `score`. None leaves one to [run] in the settings.

    `on_step` gets the result so far, once the
    suites are validated, once the runs have a folder, and when the waiting ends. Errors in the tests raise
    `AievalError` with its `findings`, and nothing is sent.
    """
    if not dry_run and not resume:
        note_latest_run(None)
    scoring = Scoring(arguments)
    options = _options(
        scoring.workspace.settings.run,
        runner=runner,
        target_org=target_org,
        subject_name=subject_name,
        repeat=repeat,
        retries=retries,
        parallel=parallel,
        wait=wait,
        no_deploy=no_deploy,
        as_deployed=as_deployed,
        save=save,
    )
    selectors = Selectors(only=parse_selectors(only, option="--only"), skip=parse_selectors(skip, option="--skip"))
    valid = valid_suites(scoring.workspace, as_paths(suites), options.subject_name, list_others=dry_run)
    parent = Path(options.save or project_root() / DEFAULT_FOLDER)

    with ExitStack() as locks:
        connect = cache(lambda: locks.enter_context(connected(options.target_org)))  # not before it is needed
        saved = None
        if resume:
            saved = _open_to_resume(parent, [suite.api_name for suite in valid.suites], connect().name, locks)
        flags = RunnerFlags(runner=runner, live_actions=live_actions, no_deploy=no_deploy, as_deployed=as_deployed)
        choice = flags.choose(options, saved.runs[0] if saved else None)
        options = options._replace(runner=choice.name, no_deploy=choice.no_deploy)
        scoring.check_against_suites(valid.suites, live=choice.is_live)
        if saved:
            if not retry_is_due(scoring, saved, options.retries):
                _announce_resuming(saved)
            selections = saved_selections(valid.suites, saved.runs)
        else:
            selectors.check(valid.suites)
            found: dict[str, Reasons] = {}
            if changed is not None:
                found[f"--changed {changed}"] = changed_cases(
                    scoring.workspace, valid.suites, changed, scoring.policy.known
                )
            if failed:
                found["--failed"] = not_passed(valid.suites, parent, connect().name, choice, scoring)
            selections = select(valid.suites, selectors, found, list_cases=dry_run)
        to_run = suites_to_run(scoring.workspace, valid, selections)
        names = [suite.name for suite in to_run]
        findings = valid.findings
        if choice.is_live:  # this note only says to use a live runner
            findings = [each for each in findings if (each.rule, each.severity) != ("history-order", "note")]
        result = RunResult(suites=names, findings=findings, outputs=scoring.outputs, options=options)
        if not to_run:
            announce("There is nothing to run, so nothing was deployed or started, and no report is written.")
            return result
        chosen = choice.make_runner(to_run)  # it refuses what it cannot run, before anything is sent
        check_outputs(
            scoring,
            names * options.repeat,
            [] if resume else [parent, project_root() / CACHE_FOLDER],
            options.retries > 0,
        )
        if options.retries:
            check_runner(choice.make_runner, to_run)
        on_step(result)

        org = connect()
        checks = OrgChecks(
            org,
            allow_production,
            options.as_deployed,
            chosen.why_version_is_unknown,
            needs_published_agent=choice.name != "preview",
        )
        only_fetches = saved is not None and not options.retries and all(each.state != "queued" for each in saved.runs)
        only_fetches = only_fetches and not choice.is_live  # a live run that goes on starts more cases
        if queries := {name: soql for suite in to_run for name, soql in suite.queries.items()}:
            if only_fetches:
                checks = checks._replace(allow_production=True)  # fetching runs no action
            to_run = with_fetched_values(scoring.workspace, to_run, checks.fetch_values(queries))
            chosen = choice.make_runner(to_run)
            checks = checks._replace(allow_production=True)  # that check has passed
        org.sf.test_text = "\n".join(text for suite in to_run for text in suite.texts())
        if saved:
            plan = plan_to_resume(checks, to_run, [each for each in saved.runs if not each.retry], only_fetches)
        else:
            plan = plan_runs(checks, to_run, options.repeat)
        if options.retries:
            announce(f"A case that fails or errors runs again, up to {count(options.retries, 'time')}.")
        if dry_run:
            return result
        declared = {suite.name: suite.declared for suite in to_run}
        plan = plan._replace(runs=with_held_checks(list(map(choice.marked, plan.runs)), declared, scoring.checks))

        if saved:
            folder = saved.with_runs([*plan.runs, *retries_as_now(saved.runs, plan.runs, to_run)])
        else:
            folder = new_folder(parent, plan.runs)  # first, so that a full disk changes nothing in the org
            locks.enter_context(locked(folder.path))
        note_latest_run(folder.path)
        if plan.nothing_started or (choice.is_live and not plan.why_not_to_start):
            _prepare(chosen, org, folder, to_run)
        announce(f"Saving the runs in {display(folder.path)}")
        result = result._replace(folder=folder.path, can_resume=True)
        on_step(result)
        pace = Pace(minutes=options.wait, parallel=options.parallel, may_start=not plan.why_not_to_start)
        deadline = time.monotonic() + 60 * pace.minutes
        waited = chosen.run(org, plan.runs, FolderSaver(folder, to_run), pace)

        def run_retries(suites: list[SuiteToRun], retries: RunFolder, pace: Pace) -> Waited:
            for_retries = choice.make_runner(suites)
            if pace.may_start and (choice.is_live or any(each.state == "queued" for each in retries.runs)):
                try:
                    _prepare(for_retries, org, retries, suites)
                except ListingError as fault:  # the runs that were paid for are still reported
                    return Waited(retries.runs, list(fault.lines), [])
            return for_retries.run(org, retries.runs, FolderSaver(retries, suites), pace)

        retrying = Retrying(scoring=scoring, suites=to_run, most_retries=options.retries, run_retries=run_retries)
        folder, waited = retrying.go_on(folder, waited, pace, deadline)

    refusals = [without_values(each, to_run) for each in [*waited.refusals, plan.why_not_to_start] if each]
    result = result._replace(warnings=[without_values(each, to_run) for each in waited.warnings])
    on_step(result._replace(warnings=[*result.warnings, *refusals]))  # in case a report cannot be written
    if not refusals or any(each.state != "queued" for each in waited.runs):
        result = result._replace(scorecard=scoring.score_files(folder.files))
    result = result._replace(can_resume=any(each.can_be_resumed for each in waited.runs))
    if refusals:
        error = RunRefusedError(*refusals)
        error.result = result
        raise error
    return result


def _options(team: RunOptions, **flags: object) -> RunOptions:
    """Return the flags over the settings, and say which settings hold, since the command does not show them."""
    options = team.with_flags(**flags)
    held = []
    for name, value, default in zip(team._fields, team, RunOptions(), strict=True):
        if flags.get(name) is None and value != default:
            key = name.replace("_", "-")
            held.append(key if value is True else f"{key} = {value}")
    if held:
        announce(f"From the settings: {', '.join(held)}.")
    return options


def _open_to_resume(parent: Path, suites: list[str], org: str, locks: ExitStack) -> RunFolder:
    path = folder_to_resume(parent, suites, org).path
    locks.enter_context(locked(path))
    return folder_to_resume(path, suites, org)  # again, now that no other command can change it


def _announce_resuming(saved: RunFolder) -> None:
    """Raises if every run has ended."""
    path = saved.path
    states = Counter(each.state for each in saved.runs)
    if states["fetched"] == len(saved.runs):
        raise AievalError(
            f"There is nothing to resume: every run in {display(path)} has ended. Leave out --resume to test "
            f"again, or see those results with `{command_line(['score', display(path)])}`."
        )
    to_do = "fetch" if saved.runs[0].runner == "deploy" else "finish"
    announce(
        f"Resuming {display(path)}: of {count(len(saved.runs), 'run')}, {states['started']} to {to_do} and "
        f"{states['queued']} to start."
    )


def _prepare(runner: Runner, org: Org, folder: RunFolder, suites: list[SuiteToRun]) -> None:
    """Let the runner prepare the org. If the org refuses, the saved runs say so."""
    try:
        runner.prepare(org, folder.runs)
    except AievalError as fault:
        lines = fault.lines if isinstance(fault, ListingError) else [str(fault)]
        with suppress(AievalError):  # the org's refusal matters more than a full disk
            for each in folder.runs:
                if each.state == "queued":  # any other has results to keep
                    FolderSaver(folder, suites).save(each._replace(trouble=" ".join(lines)), None)
        raise ListingError(*(without_values(line, suites) for line in lines)) from None
