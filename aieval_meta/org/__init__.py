"""Talks to an org through `sf`. The login stays with `sf`: nothing here holds a token."""
