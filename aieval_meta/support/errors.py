"""The one exception that users meet."""


class AievalError(Exception):
    """A job could not be done. The message names the place and the way out."""
