"""Salesforce's byte form: children in alphabetical order, four spaces, LF, and quotes as entities."""

from collections.abc import Mapping
from typing import Any

from aieval_meta.formats.xml import NAMESPACE

# A tag's content is text, another Tree, a list of either, or None for no element. "@name" is an attribute.
Tree = Mapping[str, Any]


def escape(text: str) -> str:
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    # A parser would turn a literal carriage return into a line feed.
    return text.replace('"', "&quot;").replace("'", "&apos;").replace("\r", "&#13;")


def escape_attribute(text: str) -> str:
    """A parser would turn a literal tab or line feed into a space."""
    return escape(text).replace("\n", "&#10;").replace("\t", "&#9;")


def attributes_of(tree: Tree) -> str:
    return "".join(f' {key[1:]}="{escape_attribute(value)}"' for key, value in tree.items() if key.startswith("@"))


def child_tags(tree: Tree) -> list[str]:
    return sorted(key for key in tree if not key.startswith("@"))


def write_xml(root: str, tree: Tree) -> bytes:
    lines = ['<?xml version="1.0" encoding="UTF-8"?>', f'<{root} xmlns="{NAMESPACE}">']
    _add_children(lines, tree, "    ")
    lines += [f"</{root}>", ""]
    return "\n".join(lines).encode("utf-8")


def _add_children(lines: list[str], tree: Tree, indent: str) -> None:
    for tag in child_tags(tree):
        content = tree[tag]
        if not isinstance(content, list):
            content = [content]
        for item in content:
            if isinstance(item, str):
                lines.append(f"{indent}<{tag}>{escape(item)}</{tag}>")
            elif item is not None:
                lines.append(f"{indent}<{tag}{attributes_of(item)}>")
                _add_children(lines, item, indent + "    ")
                lines.append(f"{indent}</{tag}>")
