"""Judges recorded replies with the team's own model. Only `score --judge` loads this package."""
