"""The runner that deploys each suite as metadata, and has the org run it."""
