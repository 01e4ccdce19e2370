"""Suites as the YAML test specs of sf."""
