"""Values in a form to compare, so that another spelling of the same thing is no change."""

import re
from collections.abc import Hashable

from aieval_meta.model.actions import action_names
from aieval_meta.model.definition import Expectation, Parameter
from aieval_meta.model.scorers import ACTIONS

_WRAP = re.compile(r"\n\s*[ \t]")


def unwrapped(text: str | None) -> str:
    """Without the indented line breaks that a formatter adds. Other white space may be meant."""
    text = (text or "").replace("\r\n", "\n").replace("\r", "\n")
    if "\n" not in text:
        return text
    return " ".join(part.strip() for part in _WRAP.split(text)).strip()


def prose(text: str | None) -> str:
    return unwrapped(text).strip()


def value_meaning(expectation: Expectation) -> Hashable:
    if expectation.scorer == ACTIONS and (names := action_names(expectation.value)) is not None:
        return names
    return prose(expectation.value)


def parameter_meaning(parameter: Parameter) -> tuple[str, str, bool]:
    name, value = prose(parameter.name), unwrapped(parameter.value)
    if name == "operator" or parameter.is_reference:
        value = value.strip()
    return name, value, bool(parameter.is_reference)


def check_meaning(expectation: Expectation) -> Hashable:
    """What it checks, whatever its label."""
    parameters = sorted(map(parameter_meaning, expectation.parameters))
    return expectation.scorer, value_meaning(expectation), tuple(parameters)
