"""The line by which a page tells one run from another."""

from aieval_meta.model.results import Run
from aieval_meta.model.run_start import start_of


def run_facts(run: Run) -> str:
    facts = [_date(run)]
    if run.run_id:
        facts.append(f"id {run.run_id}")
    if run.agent_version:
        facts.append(f"agent version {run.agent_version}")
    return " · ".join([*facts, run.source])


def _date(run: Run) -> str:
    start = start_of(run)
    if start.time is None:
        return run.start_time or "no date recorded"
    if start.lacks_zone:
        return f"{start.time:%Y-%m-%d %H:%M}"
    return f"{start.time:%Y-%m-%d %H:%M} UTC"
