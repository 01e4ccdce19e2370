"""Builds an agent from a project's bots, planners and scripts. Only the agents asked for are read."""

import base64
import copy
import os
import re
from functools import cache, cached_property
from pathlib import Path

from lxml import etree
from lxml.etree import _Element as Element

from aieval_meta.model.agent import Action, Agent
from aieval_meta.model.definition import Definition
from aieval_meta.project.agent_script import Script, read_script
from aieval_meta.project.planners import add_planner, describe, planner_names, text, texts
from aieval_meta.project.sfdx import Project, name_of
from aieval_meta.support.errors import AievalError
from aieval_meta.support.files import read_bytes


class AgentIndex:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.agent = cache(self._agent)

    def names(self, folder: Path | None = None) -> list[str]:
        """Each agent once, whatever the letter case. With `folder`, only those that have source in it."""
        sources = [
            (name_of(path), path) for path in self.project.files("bot") + self.project.files("aiAgentDefinition")
        ]
        sources += [(name, path) for name, _, path in self._version_files]
        sources += [(name, path) for name, path, _ in self._scripts]
        spellings: dict[str, str] = {}
        names = set()
        for name, path in sources:
            spelling = spellings.setdefault(name.casefold(), name)
            if folder is None or path.is_relative_to(os.path.abspath(folder)):
                names.add(spelling)
        return sorted(names)

    def scorer_names(self) -> list[str]:
        return [name_of(path) for path in self.project.files("aiAgentScorerDefinition")]

    def possible_agents(self, definition: Definition) -> list[Agent]:
        """The suite's agent, or all of the project's if it names none."""
        agents = [self.agent_of(definition)]
        if definition.subject_name is None and not definition.tests_prompt:
            agents = [self.agent(name) for name in self.names()]
        return [agent for agent in agents if agent]

    def agent_of(self, definition: Definition) -> Agent | None:
        name = (definition.subject_name or "").strip()
        if not name or definition.tests_prompt:
            return None
        return self.agent(name, definition.version)

    def script_files(self, name: str) -> list[Path]:
        return [path for own, path, _ in self._scripts if own.casefold() == name.casefold()]

    def published_versions(self, name: str) -> tuple[dict[str, Path | Element], str]:
        """Each version's file, or its element in the bot's file, and the version that is meant if none is named."""
        agent = Agent(name)
        versions = self._versions(agent, self._heads(agent))
        agent.versions = sorted(versions, key=version_order)
        return versions, self._default_version(agent, versions)

    def _agent(self, name: str, version: str | None = None) -> Agent | None:
        """Without a version, the newest active one. An agent may have published versions, a script, or both."""
        own_name = next((each for each in self.names() if each.casefold() == name.casefold()), None)
        if own_name is None:
            return None
        agent = Agent(own_name)
        self._add_published(agent, version)
        scripts = [(path, script) for own, path, script in self._scripts if own.casefold() == name.casefold()]
        for path, script in _for_version(scripts, version):
            if not script.topics:
                agent.faults.append(f"{self.project.relative(path)} declares no subagent that can be read")
            _add_script(agent, script)
            agent.topics_known = agent.variables_known = True
        if agent.faults:
            agent.topics_known = agent.variables_known = False
        return agent

    def _add_published(self, agent: Agent, version: str | None) -> None:
        """From a bot, or from the agent definition that takes its place in API 68."""
        heads = self._heads(agent)
        versions = self._versions(agent, heads)
        agent.versions = sorted(versions, key=version_order)
        details = versions.get(version or self._default_version(agent, versions))
        if isinstance(details, Path):
            details = self._parse(details, agent)
        if details is None:
            return
        for element in (*heads, details):
            agent.variables.update(texts(element, "contextVariables/developerName"))
            agent.variables.update(texts(element, "conversationVariables/developerName"))
        agent.variables_known = bool(heads)
        self._add_planners(agent, details)
        for action in agent.all_actions():
            self._describe_linked(action)

    def _heads(self, agent: Agent) -> list[Element]:
        heads = [self._parse(self.find(kind, agent.name), agent) for kind in ("bot", "aiAgentDefinition")]
        return [head for head in heads if head is not None]

    def _versions(self, agent: Agent, heads: list[Element]) -> dict[str, Path | Element]:
        versions: dict[str, Path | Element] = {}
        for head in heads:
            for nested in head.iterfind("{*}botVersions"):
                for name in texts(nested, "fullName"):
                    versions[name] = nested
        for file in self.project.files("botVersion"):
            if file.parent.name.casefold() == agent.name.casefold():
                versions[name_of(file)] = file
        for name, version, file in self._version_files:
            if name.casefold() == agent.name.casefold():
                versions[version] = file
        return versions

    def _default_version(self, agent: Agent, versions: dict[str, Path | Element]) -> str:
        """Only API 68 says which version is active. Otherwise the newest is taken."""
        with_status = {file for _, _, file in self._version_files}
        for name in reversed(agent.versions):
            file = versions[name]
            if not isinstance(file, Path) or file not in with_status:
                break
            details = self._parse(file, agent)
            if details is None or text(details, "status") == "Active":
                return name
        return "".join(agent.versions[-1:])

    def _add_planners(self, agent: Agent, details: Element) -> None:
        planners: list[Element | None] = list(details.iterfind("{*}planner"))
        paths = []
        if not planners:
            names = planner_names(details)
            paths = [self.find("genAiPlannerBundle", name) or self.find("genAiPlanner", name) for name in names]
            planners = [self._parse(path, agent) for path in paths]
        agent.topics_known = bool(planners) and all(planner is not None for planner in planners)
        for planner in planners:
            if planner is not None:
                add_planner(agent, planner, lambda name: self._parse(self.find("genAiPlugin", name), agent))
        for path in filter(None, paths):
            for file in self.project.files("agent"):
                if file.parent == path.parent / "agentScript":
                    _add_script(agent, _read_encoded_script(file))

    def _describe_linked(self, action: Action) -> None:
        """A linked action has its label in a file of its own. No name depends on that file, so it may be broken."""
        if action.label is None:
            function = self._parse(self.find("genAiFunction", action.name), Agent(""))
            if function is not None:
                describe(action, function)

    @cached_property
    def _version_files(self) -> list[tuple[str, str, Path]]:
        """The agent and the version of each `Name#2.aiAgentDefinitionVersion`."""
        files = []
        for path in self.project.files("aiAgentDefinitionVersion"):
            if parts := re.fullmatch(r"(.+)(?:#|%23)([0-9]+)", name_of(path)):
                files.append((parts[1], f"v{parts[2]}", path))
        return files

    @cached_property
    def _scripts(self) -> list[tuple[str, Path, Script]]:
        """All are read, because an agent's name stands inside its script."""
        scripts = []
        for path in self.project.files("agent"):
            if path.parent.name == "agentScript":
                continue  # a retrieve puts a copy here, in base64, beside the planner that was compiled from it
            try:
                script = read_script(read_bytes(path).decode("utf-8-sig", errors="replace"))
            except AievalError:
                script = Script(None, [], set())
            scripts.append((script.name or name_of(path), path, script))
        return scripts

    def find(self, metadata_type: str, name: str) -> Path | None:
        files = self.project.files(metadata_type)
        return next((path for path in files if name_of(path).casefold() == name.casefold()), None)

    def _parse(self, path: Path | None, agent: Agent) -> Element | None:
        if path is None:
            return None
        parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True)
        try:
            return etree.fromstring(read_bytes(path), parser)
        except (AievalError, etree.XMLSyntaxError):
            fault = f"{self.project.relative(path)} cannot be read as XML"
            if fault not in agent.faults:
                agent.faults.append(fault)
            return None


def version_order(version: str) -> tuple[int, str]:
    """A key that puts v10 after v9."""
    return len(version), version


def _add_script(agent: Agent, script: Script) -> None:
    for topic in script.topics:
        agent.add_topic(topic)
    agent.variables |= script.variables


def _read_encoded_script(path: Path) -> Script:
    """The copy in a retrieved planner. It adds the router and the aliases; the planner does without it."""
    try:
        return read_script(base64.b64decode(read_bytes(path)).decode("utf-8-sig", errors="replace"))
    except (AievalError, ValueError):
        return Script(None, [], set())


def _for_version(scripts: list[tuple[Path, Script]], version: str | None) -> list[tuple[Path, Script]]:
    """Of several bundles of one agent, those whose file is named for the version (`Name_2`, `Name_v2`), if any."""
    number = (version or "").removeprefix("v")
    named = [each for each in scripts if number and re.search(rf"_v?{re.escape(number)}$", name_of(each[0]))]
    return copy.deepcopy(named or scripts)  # merging changes topics, and each version gets its own
