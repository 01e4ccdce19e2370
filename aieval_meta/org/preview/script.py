"""The Agent Script that a suite tests, and the copy of it that sf is given.

sf works in a temporary project, because it writes whole traces into the project that it runs in, and because it
applies `replacements` to a script only when it publishes.
"""

import hashlib
import json
import os
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple

from aieval_meta.org.connection import Org, objects_in
from aieval_meta.org.suite import SuiteToRun
from aieval_meta.project.agent_script import outline
from aieval_meta.project.sfdx import PROJECT_FILE, Project, name_of
from aieval_meta.suites.placeholders import hide_values
from aieval_meta.support.errors import AievalError, ListingError
from aieval_meta.support.files import display, read_bytes
from aieval_meta.support.text import utf8
from aieval_meta.support.words import listed

_BUNDLE_META = b"""<?xml version="1.0" encoding="UTF-8"?>
<AiAuthoringBundle xmlns="http://soap.sforce.com/2006/04/metadata">
    <bundleType>AGENT</bundleType>
</AiAuthoringBundle>
"""


class AgentScript(NamedTuple):
    path: Path  # from the root of its project
    checksum: str  # of the file's text, with its placeholders
    text: str  # with the project's replacements applied
    values: dict[str, str]  # of those replacements, by placeholder
    bundle_meta: bytes
    own_variables: list[str]  # all but the linked ones
    linked_variables: list[str]
    api_version: float | None

    @property
    def bundle(self) -> str:
        return name_of(self.path)


def script_of(suite: SuiteToRun) -> AgentScript:
    """Read the script of the suite's agent. Raises unless the project has exactly one to test."""
    where = suite.declared.path
    if (suite.sent.subject_version or "").strip():
        raise AievalError(
            f"{where} tests version {suite.sent.subject_version} of {suite.agent}, but preview tests the script on "
            "disk, which has no version. Remove its subjectVersion, or use --runner run-eval."
        )
    if suite.agents is None:
        raise AievalError(f"Preview tests a project's script, but {where} is in no SFDX project. Move it into one.")
    project = suite.agents.project
    files = suite.agents.working_script_files(suite.agent)
    if not files:
        raise AievalError(
            f"The project has no Agent Script (.agent file) for {suite.agent}, which {where} tests. Retrieve its "
            "AiAuthoringBundle, or test the org's agent with --runner run-eval."
        )
    if len(files) > 1:
        raise AievalError(
            f"{suite.agent} has several scripts, so preview cannot tell which to test: "
            f"{listed([project.relative(file) for file in files])}. Name all but one in .forceignore."
        )
    return _read(files[0], project)


def _read(path: Path, project: Project) -> AgentScript:
    try:
        written = read_bytes(path).decode("utf-8")
    except UnicodeDecodeError:
        raise AievalError(f"{project.relative(path)} is not UTF-8, which sf needs. Save it as UTF-8.") from None
    project.check_replacements()
    text, values = written, {}
    for replacement in project.replacements_for(path):
        if replacement.applies(os.environ) and replacement.pattern.search(text):
            values[replacement.placeholder] = replacement.value(os.environ)
            text = replacement.replace(text, values[replacement.placeholder])
    meta = path.with_name(f"{name_of(path)}.bundle-meta.xml")
    variables = outline(text.removeprefix("\ufeff")).entries("variables")
    return AgentScript(
        path=Path(project.relative(path)),
        checksum=hashlib.sha256(utf8(written.replace("\r\n", "\n"))).hexdigest()[:12],
        text=text,
        values=values,
        bundle_meta=read_bytes(meta) if meta.is_file() else _BUNDLE_META,
        own_variables=[line.key for line in variables if not line.value.startswith("linked")],
        linked_variables=[line.key for line in variables if line.value.startswith("linked")],
        api_version=project.api_version,
    )


def in_own_project(org: Org, script: AgentScript) -> Org:
    """Return the org, with a new folder for sf to run in: a project that holds only this script."""
    root = Path(mkdtemp(prefix="preview-", dir=org.folder))
    config: dict[str, object] = {"packageDirectories": [{"path": "source", "default": True}]}
    if script.api_version:
        config["sourceApiVersion"] = f"{script.api_version:.1f}"
    (root / PROJECT_FILE).write_bytes(utf8(json.dumps(config)))
    bundle = root / "source" / "aiAuthoringBundles" / script.bundle
    bundle.mkdir(parents=True)
    (bundle / f"{script.bundle}.agent").write_bytes(utf8(script.text))
    (bundle / f"{script.bundle}.bundle-meta.xml").write_bytes(script.bundle_meta)
    return org._replace(folder=root)


def check_compiles(org: Org, script: AgentScript) -> None:
    """Raise with the line of each fault. A failed `preview start` would not say where it is."""
    reply = in_own_project(org, script).call(
        "agent", "validate", "authoring-bundle", "--api-name", script.bundle, "--json"
    )
    if reply.exit_code == 0 and reply.result.get("success") is True:
        return
    file = display(script.path)
    data = reply.content.get("data") if isinstance(reply.content, dict) else None
    faults = objects_in(data.get("errors")) if isinstance(data, dict) else []
    if not faults:
        said = hide_values(reply.said, script.values)
        raise AievalError(f"{file} could not be compiled in {org.name}, so no case is started: {said}")
    lines = [
        f"  {file}:{fault.get('lineStart')}:{fault.get('colStart')}: "
        + hide_values(f"{fault.get('errorType')}: {fault.get('description')}", script.values)
        for fault in faults
    ]
    if any("\n" in value for value in script.values.values()):
        lines.append("The lines are counted after the replacements of sfdx-project.json, which add some.")
    raise ListingError(f"{file} does not compile, so no case is started:", *lines)


def version_of(script: AgentScript) -> str:
    """Return what stands for the agent's version in a preview run, so that runs of two scripts are not repeats."""
    return f"{script.path.name} (checksum {script.checksum})"
