"""Keeps the user's key from a server that only the settings name: anyone who can open a pull request can edit those."""

import os
from typing import Any
from urllib.parse import urlsplit

KEY_VARIABLE = "OPENAI_API_KEY"
ADDRESS_VARIABLE = "OPENAI_BASE_URL"
_CLIENTS_DEFAULT = "https://api.openai.com/v1"
_DEFAULT_PORTS = {"http": 80, "https": 443}
# The client also takes an organisation, a project and any further headers from the environment.
_PUBLIC_HEADERS = {"host", "accept", "accept-encoding", "connection", "content-type", "content-length", "user-agent"}


def may_have_key(address: str) -> bool:
    """Whether it has the scheme, host and port of the server that the key is for."""
    owner = _origin(os.environ.get(ADDRESS_VARIABLE, "").strip() or _CLIENTS_DEFAULT)
    return owner is not None and _origin(address) == owner


def withhold_credentials(request: Any) -> None:
    """The HTTP client calls this before each request, also one that follows a redirect."""
    if not may_have_key(str(request.url)):
        for name in set(request.headers) - _PUBLIC_HEADERS:
            del request.headers[name]


def how_to_send_key(address: str) -> str:
    parts = urlsplit(address)
    server = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
    return (
        f"No key was sent to {server}, because {ADDRESS_VARIABLE} does not name it. If you trust that server with the "
        f"key in {KEY_VARIABLE}, set the environment variable {ADDRESS_VARIABLE} to its address."
    )


def _origin(address: str) -> tuple[str, str, int] | None:
    try:
        parts = urlsplit(address)
        port = parts.port
    except ValueError:
        return None
    if parts.scheme not in _DEFAULT_PORTS or not parts.hostname:
        return None
    return parts.scheme, parts.hostname, port or _DEFAULT_PORTS[parts.scheme]
