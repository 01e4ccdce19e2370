"""The outcome of matching two lists, by index in each."""

from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple

KeyOf = Callable[[int], Hashable | None]


class Group(NamedTuple):
    """Any of `left` may be any of `right`."""

    left: list[int]
    right: list[int]

    @property
    def is_pair(self) -> bool:
        return len(self.left) == len(self.right) == 1

    @property
    def is_even(self) -> bool:
        return len(self.left) == len(self.right)


class Matches:
    """What is in neither `pairs` nor `undecided` has no match on the other side."""

    def __init__(self) -> None:
        self.pairs: dict[int, int] = {}
        self.undecided: list[Group] = []
        self._taken_left: set[int] = set()
        self._taken_right: set[int] = set()

    def take(self, group: Group) -> None:
        """Records a pair, or else that these cannot be told apart."""
        if not group.left or not group.right:
            return
        if group.is_pair:
            self.pairs[group.left[0]] = group.right[0]
        else:
            self.undecided.append(group)
        self._taken_left.update(group.left)
        self._taken_right.update(group.right)

    def rest(self, group: Group) -> Group:
        left = [index for index in group.left if index not in self._taken_left]
        right = [index for index in group.right if index not in self._taken_right]
        return Group(left, right)


def split(group: Group, key_of_left: KeyOf, key_of_right: KeyOf) -> Iterable[Group]:
    """Return the parts that have one key on both sides. A key of None matches nothing."""
    left, right = _by_key(group.left, key_of_left), _by_key(group.right, key_of_right)
    return [Group(indexes, right[key]) for key, indexes in left.items() if key in right]


def _by_key(indexes: list[int], key_of: KeyOf) -> dict[Hashable, list[int]]:
    by_key: dict[Hashable, list[int]] = {}
    for index in indexes:
        key = key_of(index)
        if key is not None:
            by_key.setdefault(key, []).append(index)
    return by_key
