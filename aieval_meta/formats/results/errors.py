"""Why a file gives no run. The message says where; the caller adds the file's name."""

from aieval_meta.model.results import Run


class ShapeError(Exception):
    """A result file is damaged."""


class OtherFileError(ShapeError):
    """The file is sound, but holds something other than results."""


class NoScoresError(ShapeError):
    """The file may be sf's JUnit, TAP or table output, which stands for a run but has no scores."""


class UnreadResultsError(ShapeError):
    """The file may have held results. Found in a folder, it makes the gate inconclusive."""


def unread_run(reason: str) -> Run:
    """Stands for what may have been a run, so that no gate, comparison or report can overlook it."""
    return Run(missing_work=(reason,))
