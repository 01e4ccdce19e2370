"""A comparison of runs, a module for each format."""
