"""The line by which a page tells one run from another."""

from datetime import UTC, datetime

from aieval_meta.model.results import Run


def run_facts(run: Run) -> str:
    facts = [_start(run)]
    if run.run_id:
        facts.append(f"id {run.run_id}")
    if run.agent_version:
        facts.append(f"agent version {run.agent_version}")
    return " · ".join([*facts, run.source])


def _start(run: Run) -> str:
    start = run.start_time or min((case.start_time for case in run.test_cases if case.start_time), default=None)
    if not start:
        return "no date recorded"
    try:
        moment = datetime.fromisoformat(start)
        if moment.tzinfo:
            return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M} UTC"
    except (ValueError, OverflowError):
        pass
    return start
