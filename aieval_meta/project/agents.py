"""Builds an agent from a project's bots, planners and scripts. Only the agents asked for are read."""

import copy
import re
from functools import cache, cached_property
from pathlib import Path

from lxml import etree
from lxml.etree import _Element as Element

from aieval_meta.model.agent import Agent
from aieval_meta.model.definition import Definition
from aieval_meta.project.agent_script import Script, read_script
from aieval_meta.project.planners import add_planner, texts
from aieval_meta.project.sfdx import Project, name_of
from aieval_meta.support.errors import AievalError
from aieval_meta.support.files import read_bytes


class AgentIndex:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.agent = cache(self._agent)

    def names(self) -> list[str]:
        bots = {name_of(path) for path in self.project.files("bot")}
        return sorted(bots | {name for name, _, _ in self._scripts})

    def scorer_names(self) -> list[str]:
        return [name_of(path) for path in self.project.files("aiAgentScorerDefinition")]

    def agent_of(self, definition: Definition) -> Agent | None:
        name = (definition.subject_name or "").strip()
        if not name or definition.tests_prompt:
            return None
        return self.agent(name, definition.version)

    def _agent(self, name: str, version: str | None = None) -> Agent | None:
        """Without a version, the newest. An agent may have a bot, a script, or both."""
        bot = self._find("bot", name)
        scripts = [(path, script) for own, path, script in self._scripts if own.casefold() == name.casefold()]
        if bot is None and not scripts:
            return None
        agent = Agent(name)
        if bot:
            agent.name = name_of(bot)
            self._add_bot(agent, bot, version)
        for path, script in _for_version(scripts, version):
            if not script.topics:
                agent.faults.append(f"{self.project.relative(path)} declares no subagent that can be read")
            for topic in script.topics:
                agent.add_topic(topic)
            agent.variables |= script.variables
            agent.topics_known = agent.variables_known = True
        if agent.faults:
            agent.topics_known = agent.variables_known = False
        return agent

    def _add_bot(self, agent: Agent, path: Path, version: str | None) -> None:
        bot = self._parse(path, agent)
        if bot is None:
            return
        versions: dict[str, Path | Element] = {}
        for nested in bot.iterfind("{*}botVersions"):
            for name in texts(nested, "fullName"):
                versions[name] = nested
        for file in self.project.files("botVersion"):
            if file.parent.name == name_of(path):
                versions[name_of(file)] = file
        agent.versions = sorted(versions, key=lambda name: (len(name), name))
        details = versions.get(version or "".join(agent.versions[-1:]))
        if isinstance(details, Path):
            details = self._parse(details, agent)
        if details is None:
            return
        agent.variables = {
            *texts(bot, "contextVariables/developerName"),
            *texts(details, "conversationVariables/developerName"),
        }
        agent.variables_known = True
        names = texts(details, "conversationDefinitionPlanners/genAiPlannerName")
        paths = [self._find("genAiPlannerBundle", name) or self._find("genAiPlanner", name) for name in names]
        agent.topics_known = bool(paths) and all(paths)
        for planner in (self._parse(each, agent) for each in paths):
            if planner is not None:
                add_planner(agent, planner, lambda name: self._parse(self._find("genAiPlugin", name), agent))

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

    def _find(self, metadata_type: str, name: str) -> Path | None:
        files = self.project.files(metadata_type)
        return next((path for path in files if name_of(path).casefold() == name.casefold()), None)

    def _parse(self, path: Path | None, agent: Agent) -> Element | None:
        if path is None:
            return None
        parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True)
        try:
            return etree.fromstring(read_bytes(path), parser)
        except (AievalError, etree.XMLSyntaxError):
            agent.faults.append(f"{self.project.relative(path)} cannot be read as XML")
            return None


def _for_version(scripts: list[tuple[Path, Script]], version: str | None) -> list[tuple[Path, Script]]:
    """Of several bundles of one agent, those whose file is named for the version (`Name_2`, `Name_v2`), if any."""
    number = (version or "").removeprefix("v")
    named = [each for each in scripts if number and re.search(rf"_v?{re.escape(number)}$", name_of(each[0]))]
    return copy.deepcopy(named or scripts)  # merging changes topics, and each version gets its own
