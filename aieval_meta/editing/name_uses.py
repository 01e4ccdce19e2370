"""The places where a suite names a topic, an action, a variable or an agent. Prose is none of them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from aieval_meta.editing.names import NameKind, Renaming
from aieval_meta.model.actions import parse_actions
from aieval_meta.model.changes import SetField
from aieval_meta.model.comparisons import is_run_eval_reference, looks_like_path
from aieval_meta.model.definition import Case, Definition, Expectation, Node
from aieval_meta.model.scorers import ACTIONS, HANDOFF, TOPIC

Span = tuple[int, int]

_SCORERS = {"topic": TOPIC, "action": ACTIONS, "agent": HANDOFF}
_LIST_ITEM = re.compile(r"""&#?\w+;|([^,;&\r\n\[\]'"‘’‚‛`´“”„«»]+)""")
_QUOTED = r"""(?:'[^']*'|"[^"]*")"""
_VALUES = rf"(?:{_QUOTED}|\[\s*{_QUOTED}(?:\s*,\s*{_QUOTED})*\s*\])"
_OPERATOR = r"\s*(?:[=!]==?|in|contains)\s*"
# What stands for such a name in a path's filter, as in [?(@.function.name == 'Find_Gear')].
_IN_FILTER = {
    "topic": r"(?:@|generatedData)(?:\.topic|\[['\"]topic['\"]\])(?![\w.])",
    "action": r"(?:\.function|\[['\"]function['\"]\])(?:\.name|\[['\"]name['\"]\])(?![\w.])"
    r"|actionsSequence\[\?\(?\s*@",
    "variable": r"[vV]ariables\[\?\(?\s*@\.(?:name|variableName)",
}
# The paths that lead to such a name.
_ENDS_IN_NAME = {
    "topic": r"(?:generatedData|lastExecution)\W+topic\W*$",
    "action": r"\bfunction\W+name\W*$|\bactionsSequence\b",
}


class Use(NamedTuple):
    """A field that holds names, and where each of them stands in its text."""

    case: Case | None
    node: Node
    field: str
    spans: list[Span]
    is_literal: bool = False  # one side of a comparison, which may hold only a part of a name

    @property
    def text(self) -> str:
        value = getattr(self.node, self.field)
        if isinstance(value, tuple):
            return "\n".join(value)
        return value or ""

    @property
    def names(self) -> list[str]:
        return [name for start, end in self.spans if (name := self.text[start:end].strip())]

    def change(self, renaming: Renaming) -> SetField:
        if isinstance(names := getattr(self.node, self.field), tuple):
            return SetField(self.node, self.field, tuple(map(renaming.applied, names)))
        text = self.text
        for start, end in reversed(self.spans):
            text = text[:start] + renaming.applied(text[start:end]) + text[end:]
        return SetField(self.node, self.field, text)


def name_uses(definition: Definition, kind: NameKind) -> Iterator[Use]:
    if kind == "agent" and not definition.tests_prompt:
        yield _whole(None, definition, "subject_name")
    for case in definition.cases:
        if kind == "action" and case.forbidden_actions:
            names = re.finditer(r"(?m)^ *[\w.]+ *$", "\n".join(case.forbidden_actions))  # not * or a pattern
            yield Use(case, case, "forbidden_actions", [name.span() for name in names])
        for inputs in case.inputs:
            if kind == "topic":
                yield from (_whole(case, turn, "topic") for turn in inputs.history)
            elif kind == "variable":
                yield from (_whole(case, variable, "name") for variable in inputs.variables)
        for expectation in case.expectations:
            if expectation.scorer != _SCORERS.get(kind):
                yield from _in_comparison(case, expectation, kind)
            elif kind == "action":
                yield Use(case, expectation, "value", _list_items(expectation.value or ""))
            else:
                yield _whole(case, expectation, "value")


def _whole(case: Case | None, node: Node, field: str) -> Use:
    return Use(case, node, field, [(0, len(getattr(node, field) or ""))])


def _list_items(text: str) -> list[Span]:
    parsed = parse_actions(text)
    if parsed is None:
        return []
    return [item.span() for item in _LIST_ITEM.finditer(text) if item[1] and item[1].strip() in parsed.names]


def _in_comparison(case: Case, comparison: Expectation, kind: NameKind) -> Iterator[Use]:
    literals = []
    compares_name = False
    for side in comparison.parameters:
        text = side.value or ""
        if looks_like_path(text) or is_run_eval_reference(text):
            yield Use(case, side, "value", _in_path(text, kind))
            compares_name |= kind in _ENDS_IN_NAME and re.search(_ENDS_IN_NAME[kind], text) is not None
        elif (side.name or "").strip() != "operator":
            literals.append(side)
    for side in literals:
        text = side.value or ""
        if compares_name and kind == "action":
            yield Use(case, side, "value", _list_items(text), is_literal=True)
        elif compares_name or (kind == "variable" and text.strip().startswith("$Context.")):
            yield _whole(case, side, "value")._replace(is_literal=True)


def _in_path(path: str, kind: NameKind) -> list[Span]:
    if kind not in _IN_FILTER:
        return []
    subject = f"(?:{_IN_FILTER[kind]})"
    spans = set()
    for pattern in (rf"{subject}{_OPERATOR}({_VALUES})", rf"({_VALUES}){_OPERATOR}(?=@?{subject})"):
        for test in re.finditer(pattern, path):
            for value in re.compile(_QUOTED).finditer(path, *test.span(1)):
                spans.add((value.start() + 1, value.end() - 1))
    if kind == "variable":
        for step in re.finditer(r"(?:\$Context|\b(?:contextV|v)ariables)(?:\.|\[['\"])(\w+)", path):
            if not any(start <= step.start(1) < end for start, end in spans):
                spans.add(step.span(1))
    return sorted(spans)
