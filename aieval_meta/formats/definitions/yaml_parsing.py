"""YAML text to nodes with positions, within limits on nesting and alias expansion."""

import re
from functools import cached_property
from typing import Any

import yaml
from yaml import CBaseLoader, Node

from aieval_meta.model.findings import Fault, Place
from aieval_meta.support.limits import MAX_NESTING, MAX_YAML_NODES

_BREAK = "\r\n|[\r\n\x85\u2028\u2029]"  # what libyaml counts as a line break
_SYNTAX_HINT = 'Check the indentation, and put quotes around text that has ": " in it or starts with a symbol.'
_WORDING = {
    "too large": (f"With its aliases expanded, the spec is over the limit of {MAX_YAML_NODES:,} values.", "Split it."),
    "depth": (f"The spec is over the limit of {MAX_NESTING} levels.", "Flatten it."),
    "single document": ("A second YAML document starts here.", "Keep one spec in each file."),
    "undefined alias": ("This * refers to no anchor.", "Put quotes around text that starts with *."),
    "cannot start any token": (
        "A tab or symbol stands where YAML forbids it.",
        "Indent with spaces; quote @, ` and %.",
    ),
    "escape": ("A backslash here starts no YAML escape.", "Double the backslash, or use single quotes."),
    "end of stream": ("The file ends inside a quote or bracket.", "Close it."),
}


class YamlFile:
    def __init__(self, text: str) -> None:
        self.text = text
        self.root: Node | None = None
        self.faults: list[Fault] = []
        try:
            self.root = _compose(text)
        except yaml.MarkedYAMLError as fault:
            said = f"{fault.context} {fault.problem}"
            known = (wording for part, wording in _WORDING.items() if part in said)
            self._refuse(fault.problem_mark, *next(known, ("The YAML is malformed here.", _SYNTAX_HINT)))
        except yaml.reader.ReaderError as fault:
            before = text.encode("utf-8")[: fault.position].decode("utf-8", errors="ignore")
            lines = re.split(_BREAK, before)
            place = self._place(len(lines) - 1, len(lines[-1]))
            self.faults.append(Fault("yaml-syntax", place, "This character is not allowed in YAML.", "Delete it."))

    def place(self, node: Node) -> Place:
        return self._place(node.start_mark.line, node.start_mark.column)

    def offsets(self, node: Node) -> tuple[int, int]:
        return node.start_mark.index, node.end_mark.index

    def rest_of_line(self, node: Node) -> str:
        return self._lines[node.end_mark.line][node.end_mark.column :]

    @cached_property
    def _lines(self) -> list[str]:
        return [*re.split(_BREAK, self.text), ""]

    def _place(self, line: int, column: int) -> Place:
        return Place(line + 1, column + 1, self._lines[min(line, len(self._lines) - 1)])

    def _refuse(self, mark: Any, message: str, hint: str) -> None:
        self.faults.append(
            Fault("yaml-syntax", self._place(mark.line, mark.column) if mark else Place(), message, hint)
        )


def _compose(text: str) -> Node | None:
    """PyYAML's own composer recurses, so it would crash on deep nesting, and it does not count what aliases repeat."""
    documents: list[Node] = []
    opened: list[tuple[Any, list[Node], int]] = []  # a collection's start, its parent's items, and the total before it
    anchored: dict[str | None, tuple[Node, int]] = {}
    items, total = documents, 0
    event: Any
    for event in iter(CBaseLoader(text).get_event, None):
        kind, before = type(event), total
        if kind is yaml.ScalarEvent:
            total += 1 + len(event.value) // 100  # an alias repeats long text too
            items.append(yaml.ScalarNode("", event.value, event.start_mark, event.end_mark, event.style))
        elif kind in (yaml.SequenceStartEvent, yaml.MappingStartEvent):
            opened.append((event, items, total))
            items, total = [], total + 1
        elif kind in (yaml.SequenceEndEvent, yaml.MappingEndEvent):
            held, (event, items, before) = items, opened.pop()
            if kind is yaml.MappingEndEvent:
                items.append(yaml.MappingNode("", list(zip(held[::2], held[1::2], strict=True)), event.start_mark))
            else:
                items.append(yaml.SequenceNode("", held, event.start_mark))
        elif kind is yaml.AliasEvent:
            if event.anchor not in anchored:
                raise yaml.MarkedYAMLError(problem="undefined alias", problem_mark=event.start_mark)
            items.append(anchored[event.anchor][0])
            total += anchored[event.anchor][1]
        elif kind is yaml.DocumentStartEvent and documents:
            raise yaml.MarkedYAMLError(problem="single document", problem_mark=event.start_mark)
        if items and getattr(event, "anchor", None):
            anchored[event.anchor] = items[-1], total - before
        if len(opened) > MAX_NESTING or total > MAX_YAML_NODES:
            raise yaml.MarkedYAMLError(
                problem="too large" if total > MAX_YAML_NODES else "depth", problem_mark=event.start_mark
            )
    return documents[0] if documents else None
