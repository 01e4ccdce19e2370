"""The rules of `validate` and their engine."""
