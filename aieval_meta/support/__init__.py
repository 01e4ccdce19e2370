"""Plumbing that knows nothing of Agentforce."""
