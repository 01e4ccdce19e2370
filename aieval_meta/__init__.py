"""Validate, score and convert Salesforce Agentforce test metadata. What `__all__` lists is public; the rest is not."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from aieval_meta.jobs.compare import compare
    from aieval_meta.jobs.convert import convert
    from aieval_meta.jobs.coverage import coverage
    from aieval_meta.jobs.score import score
    from aieval_meta.jobs.validate import validate
    from aieval_meta.support.errors import AievalError

__all__ = ["AievalError", "compare", "convert", "coverage", "score", "validate"]

# A name loads its module on first use, so that one command does not pay for the others.
_MODULES = {
    "AievalError": "support.errors",
    "compare": "jobs.compare",
    "convert": "jobs.convert",
    "coverage": "jobs.coverage",
    "score": "jobs.score",
    "validate": "jobs.validate",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
