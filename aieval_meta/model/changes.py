"""Changes to a suite, in the model's terms. Each names nodes of the suite as it was read from its file."""

from dataclasses import dataclass

from aieval_meta.model.definition import Node


@dataclass(eq=False, repr=False)
class SetField:
    """Gives one field of `node` another value."""

    node: Node
    field: str
    value: str | int | bool | tuple[str, ...] | None  # None removes the field


@dataclass(eq=False, repr=False)
class Remove:
    """Removes `node` from its list."""

    node: Node


@dataclass(eq=False, repr=False)
class Insert:
    """Adds `new` to the list `field` of `node`: before the item `before`, or else at the end."""

    node: Node
    field: str
    new: Node
    before: Node | None = None


@dataclass(eq=False, repr=False)
class Replace:
    """Rewrites what differs in `new`. Expectations, variables and parameters pair by name, and keep their order."""

    node: Node
    new: Node


@dataclass(eq=False, repr=False)
class RenameTag:
    """Gives an XML element another tag, which must mean the same."""

    node: Node
    tag: str


@dataclass(eq=False, repr=False)
class Regroup:
    """Moves an XML element, and later ones with its tag, up to the earlier ones with that tag."""

    node: Node


@dataclass(eq=False, repr=False)
class Respell:
    """Puts `text` in place of a YAML file's characters from `start` up to `end`. It must mean the same."""

    node: Node
    start: int
    end: int
    text: str


@dataclass(eq=False, repr=False)
class SaveAsUtf8:
    """Saves a YAML file as UTF-8."""

    node: Node


Change = SetField | Remove | Insert | Replace | RenameTag | Regroup | Respell | SaveAsUtf8
