"""Salesforce's byte form: children in alphabetical order, four spaces, LF, and quotes as entities."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from aieval_meta.formats.xml import NAMESPACE

# A tag's content is text, another Tree, a list of either, or None for no element. "@name" is an attribute.
Tree = Mapping[str, Any]
COMMENT = "!--"  # as a tag, it sorts first; its content is a tuple of lines


@lru_cache(maxsize=1024)  # most texts of a large file are repeats
def escape(text: str) -> str:
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    # A parser would turn a literal carriage return into a line feed.
    return text.replace('"', "&quot;").replace("'", "&apos;").replace("\r", "&#13;")


def escape_attribute(text: str) -> str:
    """Escape an attribute's value. A parser would turn a literal tab or line feed into a space."""
    return escape(text).replace("\n", "&#10;").replace("\t", "&#9;")


def write_comment(lines: tuple[str, ...], line_break: str) -> str:
    return f"<!-- {line_break.join(lines)} -->"


def attributes_of(tree: Tree) -> str:
    attributes = ""
    for key in _names(tuple(tree))[0]:
        attributes += f' {key[1:]}="{escape_attribute(tree[key])}"'
    return attributes


def child_tags(tree: Tree) -> tuple[str, ...]:
    return _names(tuple(tree))[1]


@lru_cache(maxsize=1024)
def _names(keys: tuple[str, ...]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The attributes, and the tags in their order."""
    attributes = tuple(key for key in keys if key.startswith("@"))
    return attributes, tuple(sorted(set(keys).difference(attributes)))


def write_xml(root: str, tree: Tree) -> bytes:
    return document_start(root) + _children_of_root(tree) + _closing(root)


def stream_xml(root: str, trees: Iterable[Tree]) -> Iterator[bytes]:
    """Yield a large file in pieces. The root gets the children of each tree in turn."""
    yield document_start(root)
    yield from map(_children_of_root, trees)
    yield _closing(root)


def document_start(root: str) -> bytes:
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<{root} xmlns="{NAMESPACE}">\n'.encode()


def _closing(root: str) -> bytes:
    return f"</{root}>\n".encode()


def _children_of_root(tree: Tree) -> bytes:
    lines: list[str] = []
    _add_children(lines, tree, "    ")
    return "".join(lines).encode("utf-8")


def _add_children(lines: list[str], tree: Tree, indent: str) -> None:
    for tag in child_tags(tree):
        content = tree[tag]
        if isinstance(content, str):  # by far the most common
            lines.append(f"{indent}<{tag}>{escape(content)}</{tag}>\n")
            continue
        if tag == COMMENT:
            lines.append(indent + write_comment(content, f"\n{indent}    ") + "\n")
            continue
        if not isinstance(content, list):
            content = [content]
        for item in content:
            if isinstance(item, str):
                lines.append(f"{indent}<{tag}>{escape(item)}</{tag}>\n")
            elif item is not None:
                lines.append(f"{indent}<{tag}{attributes_of(item)}>\n")
                _add_children(lines, item, indent + "    ")
                lines.append(f"{indent}</{tag}>\n")
