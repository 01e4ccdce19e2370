"""What `run` still imports, until it takes these from suites/placeholders."""

from aieval_meta.suites.placeholders import hide_values, values_in, with_placeholders

__all__ = ["hide_values", "values_in", "with_placeholders"]
