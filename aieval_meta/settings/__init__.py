"""The team's settings, from aieval-meta.toml."""
