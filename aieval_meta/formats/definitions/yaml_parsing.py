"""YAML text to nodes with positions, within limits on nesting and alias expansion."""

import re
from functools import cached_property
from typing import Any

import yaml
from yaml import CBaseLoader, CollectionEndEvent, CollectionStartEvent, Node

from aieval_meta.model.findings import Fault, Place
from aieval_meta.support.limits import MAX_NESTING, MAX_YAML_NODES

_BREAK = "\r\n|[\r\n\x85\u2028\u2029]"  # what libyaml counts as a line break
_SYNTAX_HINT = 'Check the indentation, and put quotes around text that has ": " in it or starts with a symbol.'
_WORDING = {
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
            self._check_limits()
            if not self.faults:
                self.root = yaml.compose(text, Loader=CBaseLoader)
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

    def _check_limits(self) -> None:
        """Counts on the event stream, because libyaml's composer recurses and would crash on deep nesting."""
        total = 0
        sizes: dict[str | None, int] = {}
        opened: list[tuple[str | None, int]] = []
        for event in yaml.parse(self.text, Loader=CBaseLoader):
            if isinstance(event, yaml.ScalarEvent):
                size = sizes[event.anchor] = 1 + len(event.value) // 100  # an alias repeats long text too
                total += size
            elif isinstance(event, CollectionStartEvent):
                opened.append((event.anchor, total))
                sizes[event.anchor] = MAX_YAML_NODES  # an alias inside its own anchor never ends
                total += 1
            elif isinstance(event, CollectionEndEvent):
                anchor, start = opened.pop()
                sizes[anchor] = total - start
            elif isinstance(event, yaml.AliasEvent):
                total += sizes.get(event.anchor, 1)
            if len(opened) > MAX_NESTING or total > MAX_YAML_NODES:
                limits = f"{MAX_NESTING} levels, or {MAX_YAML_NODES:,} values with its aliases expanded"
                self._refuse(event.start_mark, f"The spec is over the limit of {limits}.", "Flatten or split it.")
                return
