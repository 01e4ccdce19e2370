"""What happens in the org before a run: which kind of org it is, which version is active, and the deploy."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from aieval_meta.formats.xml.writing import write_xml
from aieval_meta.model.definition import DefinitionType
from aieval_meta.org.sf import Reply, Sf
from aieval_meta.support.errors import AievalError, ListingError
from aieval_meta.support.words import listed

_CALL_SECONDS = 180
_DEPLOY_MINUTES = 10
_DEPLOYED = ("Created", "Changed", "Unchanged")


class Org(NamedTuple):
    sf: Sf
    name: str
    folder: Path  # temporary: sf runs in it, and finds the files that its arguments name

    def call(self, *arguments: str, seconds: float = _CALL_SECONDS) -> Reply:
        reply = self.sf.call(list(arguments), self.folder, self.name, seconds)
        reply.check_login(self.name)
        return reply


class Metadata(NamedTuple):
    """A definition as it is sent."""

    api_name: str
    type: DefinitionType
    content: bytes
    source: str  # the user's own file
    has_own_lines: bool  # False if it was made from a spec or a table
    added_line: int | None = None  # the line with the agent's version, where the user's file has none


def default_org(sf: Sf) -> str:
    """Asked in the working folder, since a project can have its own."""
    reply = sf.call(["config", "get", "target-org", "--json"], Path.cwd(), None, _CALL_SECONDS)
    if reply.exit_code != 0 or not isinstance(reply.content, dict):
        raise AievalError(f"sf did not say which org is its default: {reply.said} Name one with --target-org.")
    for setting in _objects(reply.content.get("result")):
        if setting.get("value"):
            return str(setting["value"])
    raise AievalError("sf has no default org. Name one with --target-org, or run `sf config set target-org NAME`.")


def query(org: Org, soql: str, wanted: str, hint: str) -> list[dict[str, Any]]:
    """Return the records that a query finds. `wanted` and `hint` are for the message if it fails."""
    name = f"query-{os.urandom(4).hex()}.soql"  # queries run side by side
    (org.folder / name).write_text(soql, encoding="utf-8")
    reply = org.call("data", "query", "--file", name, "--json")
    if reply.exit_code != 0 or "records" not in reply.result:
        raise AievalError(f"{wanted} cannot be looked up in {org.name}: {reply.said} {hint}")
    return _objects(reply.result["records"])


def refuse_production(org: Org) -> None:
    """Raise unless the org is a sandbox, a scratch or trial org, or a Developer Edition."""
    go_ahead = "add --allow-production if you mean to test there."
    soql = "SELECT IsSandbox, OrganizationType, TrialExpirationDate FROM Organization"
    records = query(org, soql, "The kind of org", f"Check the network, or {go_ahead}")
    if not records:
        raise AievalError(f"{org.name} does not say whether it is a production org. Name another org, or {go_ahead}")
    kind = records[0]
    if kind.get("IsSandbox") is True or kind.get("TrialExpirationDate"):
        return
    if kind.get("OrganizationType") != "Developer Edition":
        raise AievalError(
            f"{org.name} is a production org, and tests run real actions, so none was run. Name a sandbox with "
            f"--target-org, or {go_ahead}"
        )


def agent_versions(org: Org, agent: str) -> dict[str, bool]:
    """Return whether each version of the agent is active, oldest first."""
    name = agent.replace("\\", "\\\\").replace("'", "\\'")
    soql = f"SELECT DeveloperName, Status FROM BotVersion WHERE BotDefinition.DeveloperName = '{name}'"
    records = query(org, soql, f"The versions of {agent}", "Check the network, and that this user may see Agentforce.")
    versions = {str(record.get("DeveloperName")): record.get("Status") == "Active" for record in records}
    return dict(sorted(versions.items(), key=lambda item: (len(item[0]), item[0])))


def deploy(org: Org, definitions: Sequence[Metadata], api_version: float) -> None:
    """In Metadata API format, which no .forceignore applies to. Raises unless every one of them went."""
    _write_package(org.folder / "deploy", definitions, api_version)
    arguments = ("project", "deploy", "start", "--metadata-dir", "deploy", "--wait", str(_DEPLOY_MINUTES), "--json")
    reply = org.call(*arguments, seconds=60 * _DEPLOY_MINUTES + _CALL_SECONDS)
    files = _objects(reply.result.get("files"))
    if refusals := _refusals(files, definitions):
        raise ListingError(f"{org.name} refused the deploy, so no test was run. Fix this, and run again:", *refusals)
    if reply.exit_code != 0 or reply.result.get("status") != "Succeeded":
        said = reply.said
        if reply.result:
            said = str(reply.result.get("errorMessage") or f"its status is {reply.result.get('status')}.")
        raise AievalError(
            f"The deploy to {org.name} did not succeed, so no test was run: {said} Look at Deployment Status in "
            "Setup, and run again."
        )
    deployed = {(file.get("type"), file.get("fullName")) for file in files if file.get("state") in _DEPLOYED}
    if missing := [each.source for each in definitions if (each.type, each.api_name) not in deployed]:
        raise AievalError(
            f"sf does not list {listed(missing)} as deployed, so an old copy might run, and no test was run. Update "
            "sf, or deploy it yourself and add --no-deploy."
        )


def _write_package(folder: Path, definitions: Sequence[Metadata], api_version: float) -> None:
    members: dict[str, list[str]] = {}
    for each in definitions:
        suffix = each.type[0].lower() + each.type[1:]
        path = folder / f"{suffix}s" / f"{each.api_name}.{suffix}"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(each.content)
        members.setdefault(each.type, []).append(each.api_name)
    types = [{"members": names, "name": kind} for kind, names in members.items()]
    (folder / "package.xml").write_bytes(write_xml("Package", {"types": types, "version": f"{api_version:.1f}"}))


def _refusals(files: list[dict[str, Any]], definitions: Sequence[Metadata]) -> list[str]:
    by_name = {each.api_name: each for each in definitions}
    refusals = []
    for file in files:
        if file.get("state") != "Failed":
            continue
        place = str(file.get("fullName"))
        if sent := by_name.get(place):
            place = sent.source
            if sent.has_own_lines and re.fullmatch(r"[0-9]+", str(file.get("lineNumber"))):
                line = int(file["lineNumber"])
                if sent.added_line and line >= sent.added_line:
                    line -= 1
                place += f":{line}"
        refusals.append(f"{place}: {file.get('error') or 'sf gives no reason.'}")
    return refusals


def _objects(value: object) -> list[dict[str, Any]]:
    if not isinstance(value, list):
        return []
    return [item for item in value if isinstance(item, dict)]
