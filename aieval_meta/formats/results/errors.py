"""Why a file gives no run. The message says where; the caller adds the file's name."""


class ShapeError(Exception):
    """A result file is damaged."""


class OtherFileError(ShapeError):
    """The file is sound, but holds something other than results."""


class NoScoresError(ShapeError):
    """The file may be sf's JUnit, TAP or table output, which stands for a run but has no scores."""
