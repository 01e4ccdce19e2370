"""Users' text as the files of sf's --flags-dir, which keeps it off the command line but changes some of it."""

import re

from aieval_meta.model.definition import Variable, bare_variable_name
from aieval_meta.org.preview.script import AgentScript

_SPACE = r"[\s\ufeff]"  # JavaScript trims a byte order mark too
_SEVERAL_LINES = (r"[\r\n]", "has a line break")
_SPACE_AT_END = (rf"{_SPACE}\Z", "ends with white space, which sf would remove")
_MESSAGE_FAULTS = [
    (r"\A\Z", "is empty"),
    _SEVERAL_LINES,
    (rf"\A{_SPACE}", "starts with white space, which sf would remove"),
    _SPACE_AT_END,
    (r"\A(#|//)", "starts with # or //, which sf takes for a comment"),
    (r"\A-[-A-Za-z]", "starts with a hyphen, which sf may take for a flag"),
]


def message_fault(message: str) -> str | None:
    """Say why this message would not reach the agent as it is."""
    return _first_fault(message, _MESSAGE_FAULTS)


def variable_fault(variable: Variable) -> str | None:
    """Say why this context variable would not reach the agent as it is."""
    if not re.fullmatch(r"\w[\w.]*", bare_variable_name(variable.name or "")):
        return "has a name that is no API name"
    return _first_fault(variable.value or "", [_SEVERAL_LINES, _SPACE_AT_END])


def _first_fault(text: str, faults: list[tuple[str, str]]) -> str | None:
    return next((why for pattern, why in faults if re.search(pattern, text)), None)


def variable_line(variable: Variable, script: AgentScript) -> str:
    """Return `Name=Value`. A script's own variable goes by its bare name, and any other by `$Context.Name`."""
    name = bare_variable_name(variable.name or "")
    names = {each: f"$Context.{each}" for each in script.linked_variables}
    names |= {each: each for each in script.own_variables}
    in_any_case = {declared.casefold(): sent for declared, sent in names.items()}
    sent_name = names.get(name) or in_any_case.get(name.casefold(), f"$Context.{name}")
    value = (variable.value or "").replace(",", "\\,")
    return f"{sent_name}={value}"
