"""Starts the stand-in org on this machine, with a real `sf` that knows no other org."""

import json
import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from standin_org import Org, make_servers

ROOT = Path(__file__).resolve().parent.parent
ALIAS = "uat"
REFRESH_TOKEN = "standin.refresh"

_SF_FOLDER = ROOT / "build" / "sf" / "node_modules" / ".bin"
_NODE_FOLDER = ROOT / "build" / "tools" / "bin"
# Nothing else is inherited: a proxy, or a setting of the user's own sf, could name another host.
_INHERITED = ("LANG", "LC_ALL", "TMPDIR", "TEMP", "TMP", "SYSTEMROOT", "COMSPEC", "PATHEXT")
_SWITCHED_ON = (
    "SF_DISABLE_TELEMETRY",
    "SF_DISABLE_AUTOUPDATE",
    "SF_SKIP_NEW_VERSION_CHECK",
    "SF_DISABLE_DNS_CHECK",
    "SF_USE_GENERIC_UNIX_KEYRING",
)


def find_sf() -> str | None:
    """Only the pinned one, which `make` installs: a user's own may have plugins that call other hosts."""
    return shutil.which("sf", path=_SF_FOLDER)


class StandIn:
    def __init__(self, org: Org) -> None:
        self.org = org
        self.auth_url = f"force://PlatformCLI::{REFRESH_TOKEN}@{org.url.removeprefix('https://')}"
        self.environment = self.environment_for(org.folder / "home")

    def environment_for(self, home: Path) -> dict[str, str]:
        """With `sf` and `aieval-meta` on the PATH. In a new home folder, sf is logged in to nothing."""
        home.mkdir(parents=True, exist_ok=True)
        folders = [_SF_FOLDER, Path(sys.executable).parent, _NODE_FOLDER, os.environ["PATH"]]
        environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        environment |= dict.fromkeys(_SWITCHED_ON, "true")
        environment |= dict.fromkeys(("HOME", "USERPROFILE", "LOCALAPPDATA"), str(home))
        environment["PATH"] = os.pathsep.join(map(str, folders))
        environment["NODE_EXTRA_CA_CERTS"] = str(self.org.folder / "cert.pem")
        environment["NODE_COMPILE_CACHE"] = str(self.org.folder / "node-cache")
        environment["https_proxy"] = self.org.proxy_url
        return environment

    def sf(self, *arguments: str) -> None:
        done = subprocess.run(
            [str(find_sf()), *arguments], env=self.environment, capture_output=True, encoding="utf-8", timeout=300
        )
        if done.returncode != 0:
            raise RuntimeError(f"sf {' '.join(arguments)} failed: {done.stdout}{done.stderr}")

    def log_in(self) -> None:
        file = self.org.folder / "auth-url"
        file.write_text(self.auth_url, encoding="utf-8")
        self.sf("org", "login", "sfdx-url", "--alias", ALIAS, "--sfdx-url-file", str(file))

    def set_scenario(self, **scenario: Any) -> None:
        """The keys are listed in standin_org.py."""
        draft = self.org.folder / "scenario.draft"
        draft.write_text(json.dumps(scenario), encoding="utf-8")
        draft.replace(self.org.folder / "scenario.json")

    def reset(self, **scenario: Any) -> None:
        """Forgets definitions, runs and requests. The login stays."""
        self.org.definitions.clear()
        self.org.runs.clear()
        self.org.attempts.clear()
        self.org.traces.clear()
        self.org.versions.clear()
        for log in ("requests.jsonl", "started.jsonl"):
            (self.org.folder / log).write_bytes(b"")
        self.set_scenario(**scenario)

    def requests(self) -> list[dict[str, Any]]:
        """Each has `method`, `path`, `sent` and `status`."""
        return self._read_log("requests.jsonl")

    def started_runs(self) -> list[dict[str, Any]]:
        """Each has `suite`, `utterances`, and how many others were `running`."""
        return self._read_log("started.jsonl")

    def _read_log(self, name: str) -> list[dict[str, Any]]:
        lines = (self.org.folder / name).read_text(encoding="utf-8").splitlines()
        return [json.loads(line) for line in lines]


@contextmanager
def started(folder: Path) -> Iterator[StandIn]:
    org = Org(folder)
    server, proxy = make_servers(org)
    with server, proxy:
        for each in (server, proxy):
            threading.Thread(target=each.serve_forever, daemon=True).start()
        try:
            standin = StandIn(org)
            standin.log_in()
            yield standin
        finally:
            server.shutdown()
            proxy.shutdown()
