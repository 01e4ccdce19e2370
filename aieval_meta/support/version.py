"""The installed version. pyproject.toml is the one place that states it."""


def version() -> str:
    from importlib import metadata

    return metadata.version("aieval-meta")
