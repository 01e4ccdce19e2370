"""The installed version. pyproject.toml is the one place that states it."""


def version() -> str:
    from importlib import metadata  # slow to load

    return metadata.version("aieval-meta")
