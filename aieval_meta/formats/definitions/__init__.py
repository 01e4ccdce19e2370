"""Test definitions as XML, YAML specs and tables."""
