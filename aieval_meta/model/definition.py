"""A test suite, whichever form it came in.

None means that a value is absent and "" that it is blank. Text is kept exactly as it was written.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any, Literal

from aieval_meta.model.comparisons import is_run_eval_reference
from aieval_meta.model.scorers import BY_NAME, canonical_name

DefinitionType = Literal["AiEvaluationDefinition", "AiTestingDefinition"]
EVALUATION: DefinitionType = "AiEvaluationDefinition"
TESTING: DefinitionType = "AiTestingDefinition"
FILE_SUFFIXES = {EVALUATION: ".aiEvaluationDefinition-meta.xml", TESTING: ".aiTestingDefinition-meta.xml"}
PROMPT_API_VERSION = 68  # a prompt template's suite deploys at it, and is refused at 66
MAX_API_NAME = 80


@dataclass(slots=True)
class Node:
    """A part of a suite. A field that is a list holds other nodes; several texts are a tuple."""

    # Where the node stands in its file. Only the reader that set it can interpret it.
    origin: Any = field(default=None, kw_only=True, compare=False, repr=False)

    def content(self) -> list[tuple[str, Any]]:
        """List the name and value of each field that counts when nodes are compared."""
        return [(name, getattr(self, name)) for name in _content_fields(type(self))]  # type: ignore[arg-type]

    def other_content(self) -> dict[str, Any]:
        """Return the fields beyond Salesforce's own, which `merge` and `convert` handle without naming them."""
        return {name: getattr(self, name) for name in _other_fields(type(self))}  # type: ignore[arg-type]


@cache
def _other_fields(kind: type[Node]) -> list[str]:
    own: list[str] = []
    for base, names in _SALESFORCE_FIELDS.items():
        if issubclass(kind, base):
            own = names.split()
    return [each.name for each in fields(kind) if each.compare and each.name not in own]


@cache
def _content_fields(kind: type[Node]) -> list[str]:
    return [each.name for each in fields(kind) if each.compare]


@dataclass(slots=True)
class Parameter(Node):
    """The operator of a comparison, or one of its two sides."""

    name: str | None = None
    value: str | None = None
    is_reference: bool | None = None


@dataclass(slots=True)
class Expectation(Node):
    """One check of a case. `name` is the scorer, and `value` what it expects."""

    name: str | None = None
    value: str | None = None
    label: str | None = None
    parameters: list[Parameter] = field(default_factory=list)
    scorer_type: str | None = None  # only in an AiTestingDefinition
    type_is_attribute: bool = field(default=False, compare=False)  # the XML had scorerType in the start tag

    @property
    def scorer(self) -> str:
        return canonical_name(self.name or "")

    @property
    def has_value(self) -> bool:
        """Return True if its scorer needs a value, and it has one."""
        return self._needs_value and bool((self.value or "").strip())

    @property
    def is_empty(self) -> bool:
        """Return True if its scorer needs a value and it has none, so that it asks for nothing."""
        return self._needs_value and not self.has_value

    @property
    def _needs_value(self) -> bool:
        return self.scorer in BY_NAME and BY_NAME[self.scorer].needs_value

    def parameter(self, name: str) -> Parameter | None:
        for parameter in self.parameters:
            if (parameter.name or "").strip() == name:
                return parameter
        return None


@dataclass(slots=True)
class Variable(Node):
    """A context variable, or the input of a prompt template."""

    name: str | None = None
    value: str | None = None
    plural_tag: bool = field(default=False, compare=False)  # it was spelt `contextVariables`, as in API 64


@dataclass(slots=True)
class Turn(Node):
    """One message of the conversation before the utterance."""

    role: str | None = None
    message: str | None = None
    topic: str | None = None
    index: int | None = None

    @property
    def lacks_topic(self) -> bool:
        """Return True for a turn of the agent that has no topic."""
        return (self.role or "").strip() == "agent" and not (self.topic or "").strip()


@dataclass(slots=True)
class Inputs(Node):
    """What a case sends to the agent."""

    utterance: str | None = None
    variables: list[Variable] = field(default_factory=list)
    history: list[Turn] = field(default_factory=list)
    prompt_inputs: list[Variable] = field(default_factory=list)

    @property
    def has_user_only_history(self) -> bool:
        return {(turn.role or "").strip() for turn in self.history} == {"user"}


@dataclass(slots=True)
class Case(Node):
    """One test case."""

    number: int | None = None
    inputs: list[Inputs] = field(default_factory=list)  # the WSDL lets it repeat; real suites have one
    expectations: list[Expectation] = field(default_factory=list)
    # The team's own additions. No org receives them as tests.
    tags: tuple[str, ...] = ()
    forbidden_actions: tuple[str, ...] = ()
    response_contains: tuple[str, ...] = ()
    response_excludes: tuple[str, ...] = ()
    # The tag that its file has only as the case's id.
    own_id: str | None = field(default=None, kw_only=True, compare=False, repr=False)
    # The Row Memory cell, which may be blank. None for a case that was not read from a table.
    row_memory: str | None = field(default=None, kw_only=True, compare=False, repr=False)


@dataclass(slots=True)
class Definition(Node):
    """A test suite. `name` is its label; its API name is the name of its file."""

    type: DefinitionType = EVALUATION
    name: str | None = None
    description: str | None = None
    subject_name: str | None = None
    subject_type: str | None = None
    subject_version: str | None = None
    full_name: str | None = None
    cases: list[Case] = field(default_factory=list)

    @property
    def tests_prompt(self) -> bool:
        return (self.subject_type or "").strip().upper() == "PROMPT"

    @property
    def needs_run_eval(self) -> bool:
        for case in self.cases:
            for expectation in case.expectations:
                if any(is_run_eval_reference(each.value) for each in expectation.parameters):
                    return True
        return False

    @property
    def has_user_only_history(self) -> bool:
        return any(inputs.has_user_only_history for case in self.cases for inputs in case.inputs)

    @property
    def version(self) -> str | None:
        """Return the version that the suite pins, or None if it pins none clearly."""
        number = re.fullmatch(r"[vV]?([0-9]+)", (self.subject_version or "").strip())
        if number is None:
            return None
        return f"v{number[1]}"

    def numbered_cases(self) -> Iterator[tuple[int, Case]]:
        """Yield each case with its number, or with its position if it has none."""
        for position, case in enumerate(self.cases, 1):
            if case.number is None:
                yield position, case
            else:
                yield case.number, case


# A field that is added to a class above does not belong here: see `Node.other_content`.
_SALESFORCE_FIELDS: dict[type[Node], str] = {
    Parameter: "name value is_reference",
    Expectation: "name value label parameters scorer_type",
    Variable: "name value",
    Turn: "role message topic index",
    Inputs: "utterance variables history prompt_inputs",
    Case: "number inputs expectations",
    Definition: "type name description subject_name subject_type subject_version full_name cases",
}


def default_subject_type(definition: Definition) -> str:
    for case in definition.cases:
        if any(inputs.prompt_inputs for inputs in case.inputs):
            return "PROMPT"
    return "AGENT"


def walk_nodes(top: Node) -> list[Node]:
    nodes = [top]
    for node in nodes:
        for _, children in node.content():
            if isinstance(children, list):
                nodes += children
    return nodes


def bare_variable_name(name: str) -> str:
    """Remove the prefix that tests may give a context variable."""
    return name.strip().removeprefix("$Context.")


def type_by_file_name(name: str) -> DefinitionType | None:
    """Tell the type from the suffix, with or without `-meta.xml`, also in the wrong letter case or the plural."""
    folded = name.casefold().removesuffix("-meta.xml").removesuffix("s")
    return next((kind for kind in FILE_SUFFIXES if folded.endswith(f".{kind.casefold()}")), None)


def corrected_file_name(name: str) -> str:
    """Spell a definition's suffix as sf needs it. Any other name stays as it is."""
    kind = type_by_file_name(name)
    if kind is None:
        return name
    corrected = stem_of(name) + FILE_SUFFIXES[kind]
    if name.casefold().endswith("-meta.xml"):
        return corrected
    return corrected.removesuffix("-meta.xml")


def looks_meant_to_deploy(folder_name: str, file_name: str) -> bool:
    """Return True if the file has nearly a definition's suffix, or is in a definition's usual folder."""
    return re.search(r"(?i)\.ai(eval|test)|^ai(eval|test)\w*Definitions/", f"{folder_name}/{file_name}") is not None


def stem_of(file_name: str) -> str:
    return re.sub(r"(?i)(\.ai(Evaluation|Testing)Definitions?(-meta\.xml)?|\.\w+)$", "", file_name)


def is_api_name(name: str) -> bool:
    return len(name) <= MAX_API_NAME and re.fullmatch(r"[A-Za-z](?:_?[A-Za-z0-9])*", name) is not None


def to_api_name(name: str) -> str:
    """Return the nearest valid API name, which is also a safe file name."""
    joined = "_".join(re.findall(r"[A-Za-z0-9]+", name))
    if not joined[:1].isalpha() or re.fullmatch(r"(?i)con|prn|aux|nul|(com|lpt)\d", joined):  # Windows devices
        joined = f"Suite_{joined}"
    return joined[:MAX_API_NAME].rstrip("_")
