"""What `run` saves with a run, so that its local checks get the same verdicts later."""

import json

from aieval_meta.formats.definitions.declared import DeclaredSuite
from aieval_meta.formats.results.errors import ShapeError
from aieval_meta.formats.results.json.org_runs import read_saved_run, write_org_run
from aieval_meta.model.local_checks import read_held_checks
from aieval_meta.model.org_run import OrgRun
from aieval_meta.scoring.placeholders import comparison_notes, reply_notes
from aieval_meta.scoring.team_checks import TeamChecks
from aieval_meta.suites.placeholders.values import Values


def with_held_checks(runs: list[OrgRun], suites: dict[str, DeclaredSuite], checks: TeamChecks) -> list[OrgRun]:
    """Give each run the [[checks]] of the settings. `suites` is by the runs' suite names."""
    holding = []
    for run in runs:
        held = checks.to_hold(suites[run.suite], read_held_checks(run.held_checks or "", run.title))
        holding.append(run._replace(held_checks=held.as_text() or None))
    return holding


def with_reply_notes(restored: str, raw: str, run: OrgRun, suite: DeclaredSuite, values: Values) -> str:
    """Note in a result which texts its replies had, and how live comparisons came out, with the values."""
    if not values:
        return restored
    try:
        after, before = (read_saved_run(json.loads(write_org_run(run, result))) for result in (restored, raw))
    except (ShapeError, ValueError):  # the result is saved all the same, and scoring says what is wrong with it
        return restored
    notes = reply_notes(after, before, suite, values)
    if after.runner.is_live:
        for own, judged in zip(notes, comparison_notes(after, before, suite, values), strict=False):
            own.update(judged)
    document = json.loads(restored)
    if not any(notes) or len(document.get("testCases") or ()) != len(notes):
        return restored
    for case, own in zip(document["testCases"], notes, strict=True):
        case.update(own)
    return json.dumps(document, indent=2)
