"""One preview session: its start, a send for each message, and its end."""

import json
import re
import shutil
from contextlib import suppress
from typing import Any

from aieval_meta.formats.results.json.live import LiveTurn
from aieval_meta.formats.results.json.traces import turn_from_trace
from aieval_meta.model.definition import Variable
from aieval_meta.org.connection import Org, objects_in
from aieval_meta.org.preview.flags import variable_line
from aieval_meta.org.preview.script import AgentScript, in_own_project
from aieval_meta.org.sf import Sf
from aieval_meta.suites.placeholders import hide_values
from aieval_meta.support.errors import AievalError
from aieval_meta.support.text import utf8

_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]*")


class SessionError(AievalError):
    """A session went wrong. It is the error of one case, and the others go on."""


class Session:
    def __init__(self, org: Org, script: AgentScript) -> None:
        self._script = script
        self._org = in_own_project(org, script)
        # Ctrl-C stops the org's own sf. A start must still give its id, and the session must still be ended.
        self._unstopped = self._org._replace(sf=Sf())
        self._unstopped.sf.test_text = org.sf.test_text
        self.id: str | None = None

    def start(self, variables: list[Variable], live_actions: bool) -> None:
        flags = ["--use-live-actions" if live_actions else "--simulate-actions"]
        if variables:
            flags += self._flag_file("context-variables", [variable_line(each, self._script) for each in variables])
        result = self._call(self._unstopped, "start", flags, "The session did not start")
        session_id = result.get("sessionId")
        if not isinstance(session_id, str) or not _ID.fullmatch(session_id):
            raise SessionError("The session did not start: sf gave no session id.")
        self.id = session_id

    def send(self, message: str) -> LiveTurn:
        """Return the turn, with its error if the send failed or left no trace."""
        flags = ["--session-id", str(self.id), *self._flag_file("utterance", [message])]
        try:
            messages = objects_in(self._call(self._org, "send", flags, "The agent did not answer").get("messages"))
        except SessionError as fault:
            return LiveTurn(utterance=message, error=str(fault))
        if not messages:
            return LiveTurn(utterance=message, error="The agent did not answer: sf gave no message.")
        reply = "\n".join(str(each["message"]) for each in messages if each.get("message"))
        plan_id = str(messages[0].get("planId"))
        trace = self._trace(plan_id)
        if isinstance(trace, dict) and trace.get("planId") not in (None, "", plan_id):
            return LiveTurn(utterance=message, reply=reply or None, error="Its trace is that of another turn.")
        return turn_from_trace(trace, message, reply)

    def end(self) -> str | None:
        """End the session, and delete its traces, which hold prompts and variables. Return what went wrong."""
        try:
            if self.id:
                self._call(self._unstopped, "end", ["--session-id", self.id], "The session could not be ended")
        except AievalError as fault:
            return str(fault)
        finally:
            shutil.rmtree(self._org.folder, ignore_errors=True)
        return None

    def _trace(self, plan_id: str) -> object:
        """Read the trace that `send` has written, or return None."""
        session = self._org.folder / ".sfdx" / "agents" / self._script.bundle / "sessions" / str(self.id)
        if _ID.fullmatch(plan_id):
            with suppress(OSError, ValueError, RecursionError):
                return json.loads(self._org.sf.as_text((session / "traces" / f"{plan_id}.json").read_bytes()))
        return None

    def _flag_file(self, flag: str, lines: list[str]) -> list[str]:
        """Write a flag's values into a folder of its name, and return the arguments that make sf read them."""
        folder = self._org.folder / flag
        folder.mkdir(exist_ok=True)
        (folder / flag).write_bytes(utf8("\n".join(lines)))
        return ["--flags-dir", flag]

    def _call(self, org: Org, command: str, flags: list[str], failure: str) -> dict[str, Any]:
        reply = org.call("agent", "preview", command, "--authoring-bundle", self._script.bundle, *flags, "--json")
        if reply.exit_code != 0:
            raise SessionError(f"{failure}: {hide_values(reply.said, self._script.values)}")
        if not reply.result:
            raise SessionError(f"{failure}: sf's answer cannot be read.")
        return reply.result
