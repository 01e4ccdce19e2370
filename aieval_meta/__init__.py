"""Validate, score and convert Salesforce Agentforce test metadata. What `__all__` lists is public; the rest is not."""

from aieval_meta.api import compare, convert, coverage, score, validate
from aieval_meta.support.errors import AievalError

__all__ = ["AievalError", "compare", "convert", "coverage", "score", "validate"]
