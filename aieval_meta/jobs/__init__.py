"""A module for each command: read, work, write. The public functions live here."""
