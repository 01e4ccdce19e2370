"""Definitions, results, findings, verdicts and the scorer catalogue."""
