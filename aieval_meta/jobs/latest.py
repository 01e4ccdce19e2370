"""The results that `score` and `accept` take when none are named."""

from aieval_meta.jobs.arguments import Paths
from aieval_meta.support.files import display
from aieval_meta.support.progress import announce


def given_or_latest(results: Paths | None) -> Paths:
    if results is not None:
        return results
    from aieval_meta.jobs.run.folder import latest_run

    folder = latest_run()
    announce(f"Taking the latest run: {display(folder)}")
    return folder
