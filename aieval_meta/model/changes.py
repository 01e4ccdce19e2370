"""Changes to a suite, in the model's terms. Each names nodes of the suite as it was read from its file."""

from dataclasses import dataclass

from aieval_meta.model.definition import Node


@dataclass(frozen=True, eq=False)
class SetField:
    node: Node
    field: str
    value: str | int | bool | None  # None removes the field


@dataclass(frozen=True, eq=False)
class Remove:
    node: Node


@dataclass(frozen=True, eq=False)
class Insert:
    """Adds `new` to the list `field` of `node`: before the item `before`, or else at the end."""

    node: Node
    field: str
    new: Node
    before: Node | None = None


@dataclass(frozen=True, eq=False)
class Replace:
    """Only what differs is rewritten. Expectations, variables and parameters pair by name, and keep their order."""

    node: Node
    new: Node


@dataclass(frozen=True, eq=False)
class RenameTag:
    """XML only. The new tag must mean the same as the old one."""

    node: Node
    tag: str


@dataclass(frozen=True, eq=False)
class Regroup:
    """XML only. Moves the element, and later ones with its tag, up to the earlier ones with that tag."""

    node: Node


@dataclass(frozen=True, eq=False)
class Respell:
    """YAML only. Puts `text` in place of the file's characters from `start` up to `end`. It must mean the same."""

    node: Node
    start: int
    end: int
    text: str


@dataclass(frozen=True, eq=False)
class SaveAsUtf8:
    """YAML only."""

    node: Node


Change = SetField | Remove | Insert | Replace | RenameTag | Regroup | Respell | SaveAsUtf8
