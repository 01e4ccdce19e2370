"""A scorecard, a module for each format."""
