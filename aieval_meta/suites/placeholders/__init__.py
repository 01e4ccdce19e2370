"""A case is known by its placeholders, since their values may be secret and differ from org to org."""

from aieval_meta.suites.placeholders.putting_back import hide_values, with_placeholders
from aieval_meta.suites.placeholders.values import values_in

__all__ = ["hide_values", "values_in", "with_placeholders"]
