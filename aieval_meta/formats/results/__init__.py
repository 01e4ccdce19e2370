"""Test results as JSON, record XML and tables."""
