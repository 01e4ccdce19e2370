"""Writes new YAML as a file already does: its quotes, its indentation, and block or flow for each key."""

import re
from difflib import SequenceMatcher
from typing import Any

from yaml import MappingNode, ScalarNode, SequenceNode

from aieval_meta.formats.definitions.yaml.parsing import YamlFile
from aieval_meta.formats.definitions.yaml.writing import double_quoted, write_scalar


class YamlStyle:
    """Writes each key as the file first writes it."""

    def __init__(self, file: YamlFile) -> None:
        self._file = file
        self._quotes: dict[str, str] = {}
        self._flow_lists: dict[str, bool] = {}
        self._flow_items: dict[str, bool] = {}
        self._padding: dict[str, str] = {}  # inside [ ] and { }
        self._dash_indents: dict[str, int] = {}
        self._learn("", file.root)

    def scalar(self, key: str, value: Any, in_flow: bool, quote: str | None = None) -> str:
        if not isinstance(value, str):
            return write_scalar(value)
        if quote is None:
            quote = self._quotes.get(key, "")
        if quote == "'" and value.isprintable():
            return "'" + value.replace("'", "''") + "'"
        if quote or (in_flow and any(symbol in value for symbol in ",[]{}:?")):
            return double_quoted(value)
        return write_scalar(value)

    def flow(self, key: str, value: Any) -> str:
        if isinstance(value, dict):
            brackets = "{}"
            parts = [f"{name}: {self.flow(name, each)}" for name, each in value.items() if each is not None]
        elif isinstance(value, list):
            brackets = "[]"
            parts = [self.flow(key, each) for each in value]
        else:
            return self.scalar(key, value, in_flow=True)
        if not parts:
            return brackets
        padding = self._padding.get(brackets[0], "")
        return brackets[0] + padding + ", ".join(parts) + padding + brackets[1]

    def entry_lines(self, key: str, value: Any) -> list[str]:
        if not isinstance(value, list):
            return [f"{key}: {self.scalar(key, value, in_flow=False)}"]
        if not value or self._flow_lists.get(key):
            return [f"{key}: {self.flow(key, value)}"]
        usual = next(iter(self._dash_indents.values()), 2)
        indent = " " * self._dash_indents.get(key, usual)
        lines = [f"{key}:"]
        for item in value:
            lines += [indent + line for line in self.item_lines(key, item)]
        return lines

    def item_lines(self, key: str, item: Any, dash: str = "- ") -> list[str]:
        if not isinstance(item, dict):
            return [dash + self.scalar(key, item, in_flow=False)]
        lines = []
        if not self._flow_items.get(key):
            for name, value in item.items():
                if value is not None:
                    lines += self.entry_lines(name, value)
        if not lines:
            return [dash + self.flow(key, item)]
        return [dash + lines[0], *(" " * len(dash) + line for line in lines[1:])]

    def _learn(self, key: str, node: Any) -> None:
        if isinstance(node, ScalarNode):
            if node.style not in ("|", ">"):
                self._quotes.setdefault(key, node.style or "")
            return
        if not node.value or node in self._file.aliases:
            return
        start = node.start_mark.index
        if node.flow_style:
            padding = ""
            if self._file.text[start + 1] == " ":
                padding = " "
            self._padding.setdefault(self._file.text[start], padding)
        if isinstance(node, MappingNode):
            self._flow_items.setdefault(key, bool(node.flow_style))
            for name, value in node.value:
                if isinstance(value, SequenceNode) and not value.flow_style and value not in self._file.shared:
                    self._dash_indents.setdefault(str(name.value), value.start_mark.column - name.start_mark.column)
                self._learn(str(name.value), value)
        else:
            self._flow_lists.setdefault(key, bool(node.flow_style))
            for item in node.value:
                self._learn(key, item)


def can_keep_paragraphs(old: str, value: str) -> bool:
    """Return True if `old` is wrapped, and blank lines can stand for the line breaks of `value`."""
    return "\n" in old.strip() and value == value.strip() and not re.search(r" \n|\n ", value)


def wrapped_like(old: str, new: str, line_break: str | None = None) -> str:
    """Breaks the scalar `new` where `old` is broken. YAML reads such a break as the space that it replaces.

    A line break of `new` itself becomes a blank line: see `can_keep_paragraphs`.
    """
    old_breaks = re.findall(r"\r?\n *", old.strip())
    if not old_breaks:
        return new
    old_parts, new_parts = re.split(r"([ \t\r\n]+)", old.strip()), re.split(r"( +|\n+)", new)
    old_gaps = old_parts[1::2]
    usual_break = line_break or old_breaks[-1]
    for gap in range(1, len(new_parts), 2):
        if "\n" in new_parts[gap]:
            new_parts[gap] = usual_break.rstrip(" ") * len(new_parts[gap]) + usual_break
    matcher = SequenceMatcher(None, old_parts[::2], new_parts[::2], autojunk=False)
    for _, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        for word in range(max(old_start, 1), old_end):
            found = re.search(r"\r?\n *\Z", old_gaps[word - 1])
            new_word = min(new_start + word - old_start, new_end)
            gap = 2 * new_word - 1
            if found and 0 < gap < len(new_parts) and new_parts[gap] == " ":
                new_parts[gap] = line_break or found[0]
    return "".join(new_parts)
