"""Tells which local check a user meant by a name of their own, so that no hint suggests its opposite."""

import re

from aieval_meta.model.scorers import FORBIDDEN_ACTIONS, RESPONSE_CONTAINS, RESPONSE_EXCLUDES

_NEGATION = re.compile(
    r"\b(?:not|no|non|never|ne|neq|without|(?:does|do|must|should|is|can)n?[ ]?n?o?t|unexpected)\b"
    r"|\b(?:not(?=contain|equal|expect|start|end|includ|match)|forbid|exclud|disallow|prohibit|banned|unequal)|!|<>"
)


def _words(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.sub(r"[\s_'’-]+", " ", spaced).lower()


def is_negated(name: str) -> bool:
    """True for a name such as not_contains, doesNotEqual or !=."""
    return _NEGATION.search(_words(name)) is not None


def local_check_meant(name: str) -> str | None:
    """Return the scorer for a key or header such as notExpectedActions, Must Not Say or mustContain."""
    words = _words(name)
    about_text = re.search(r"contain|includ|mention|\bsay|phrase|keyword", words)
    if is_negated(name):
        if re.search(r"\b(?:action|call|invoke)|actions$", words) and not re.search(r"\bno$|\bno of", words):
            return FORBIDDEN_ACTIONS
        if about_text or re.search(r"response|reply|\btext|\bwords|^(?:must|should) ?not$", words):
            return RESPONSE_EXCLUDES
    elif about_text and re.search(r"must|should|expect|response|reply|outcome|^contains?$", words):
        return RESPONSE_CONTAINS
    return None
