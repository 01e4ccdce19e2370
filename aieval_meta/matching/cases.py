"""Which case of one list is which case of another. docs/scoring.md gives the rules, under "The same case".

Cases are grouped by their keys and never compared two by two, so the work stays linear when many look alike.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from operator import attrgetter

from aieval_meta.matching.keys import (
    CaseInputs,
    CaseKey,
    expected_text,
    key_of_declared,
    loose_inputs,
    question_of,
    takes_value,
)
from aieval_meta.matching.matches import Group, Matches, split
from aieval_meta.model.definition import Case

Recorded = frozenset[str]  # the names of the inputs that a case records
Expectations = frozenset[tuple[str, str]]
NumberOf = Callable[[CaseKey], Hashable | None]

# Variables or a history alone do not show that two cases are the same.
_MAIN_INPUTS = frozenset({"utterance", "prompt_inputs"})
_NUMBERS: tuple[NumberOf, ...] = (attrgetter("test_id"), attrgetter("number"))


def match_cases(left: Sequence[CaseKey], right: Sequence[CaseKey]) -> Matches:
    return _Matcher(left, right).match()


def pair_declared(then: Sequence[tuple[int, Case]], now: Sequence[tuple[int, Case]]) -> dict[int, int]:
    """Return where each numbered case of a suite is now, by index. Cases that cannot be told apart pair in order."""
    matches = match_cases(
        [key_of_declared(case, number) for number, case in then],
        [key_of_declared(case, number) for number, case in now],
    )
    pairs = dict(matches.pairs)
    for group in matches.undecided:
        pairs.update(zip(group.left, group.right, strict=False))
    return pairs


class _Side:
    def __init__(self, keys: Sequence[CaseKey]) -> None:
        self.keys = keys
        self.recorded = [_recorded(key.inputs) for key in keys]

    def inputs(self, index: int, shared: Recorded, loosely: bool) -> Hashable | None:
        if not shared <= self.recorded[index]:
            return None
        inputs = self.keys[index].inputs
        if loosely:
            inputs = loose_inputs(inputs)
        return tuple([value for name, value in zip(CaseInputs._fields, inputs, strict=True) if name in shared])

    def by_recorded(self, indexes: list[int]) -> dict[Recorded, list[int]]:
        groups: dict[Recorded, list[int]] = {}
        for index in indexes:
            groups.setdefault(self.recorded[index], []).append(index)
        return groups

    def expectations(self, indexes: list[int]) -> dict[int, Expectations]:
        return {index: _expectations(self.keys[index]) for index in indexes}

    def numbers(self, indexes: list[int], number_of: NumberOf) -> dict[int, Hashable | None]:
        return {index: number_of(self.keys[index]) for index in indexes}


class _Matcher:
    def __init__(self, left: Sequence[CaseKey], right: Sequence[CaseKey]) -> None:
        self.left = _Side(left)
        self.right = _Side(right)
        self.everything = Group(list(range(len(left))), list(range(len(right))))
        self.matches = Matches()

    def match(self) -> Matches:
        """Cases that have more inputs in common go first, and exact text before loose text."""
        in_common = {one & other for one in set(self.left.recorded) for other in set(self.right.recorded)}
        for shared in sorted(in_common, key=_strongest_first):
            for loosely in (False, True):
                for group in self._with_same_inputs(self.matches.rest(self.everything), shared, loosely):
                    self._decide(self.matches.rest(group), shared, loosely)
        return self.matches

    def _with_same_inputs(self, cases: Group, shared: Recorded, loosely: bool) -> list[Group]:
        """Groups whose two sides have exactly the `shared` inputs in common, and agree on them."""
        if not cases.left or not cases.right:
            return []
        groups = []
        for group in split(
            cases,
            lambda index: self.left.inputs(index, shared, loosely),
            lambda index: self.right.inputs(index, shared, loosely),
        ):
            left, right = self.left.by_recorded(group.left), self.right.by_recorded(group.right)
            kinds = [(one, other) for one in left for other in right if one & other == shared]
            if len(kinds) == len(left) * len(right):
                groups.append(group)
                continue
            # Some of them differ in a further input. Those that record the same inputs are the likelier pairs.
            kinds.sort(key=lambda kind: (kind[0] != kind[1], sorted(kind[0]), sorted(kind[1])))
            groups += [Group(left[one], right[other]) for one, other in kinds]
        return groups

    def _decide(self, group: Group, shared: Recorded, loosely: bool) -> None:
        same_inputs = bool(shared & _MAIN_INPUTS)
        if group.is_pair and same_inputs:
            self.matches.take(group)
            return
        numbers = _NUMBERS
        if same_inputs:
            numbers = tuple([each for each in _NUMBERS if not self._may_have_moved(group, each)])
        self._pair_by_all_expectations(group, numbers)
        self._pair_by_one_expectation(self.matches.rest(group))
        self._pair_by_number(self._without_equals(self.matches.rest(group)), numbers)
        rest = self.matches.rest(group)
        if not same_inputs and self._all_have_numbers(rest):
            return  # the number is all that there is to go by, and it differs
        # The loose comparison may yet bring the cases that an uneven group lacks.
        if rest.is_even or loosely:
            self.matches.take(rest)

    def _with_same_expectations(self, group: Group) -> Iterable[Group]:
        left, right = self.left.expectations(group.left), self.right.expectations(group.right)
        scorers = _scorers(left) & _scorers(right)  # a shape may leave out the expected values of a scorer
        return split(group, lambda index: _of(scorers, left[index]), lambda index: _of(scorers, right[index]))

    def _without_equals(self, group: Group) -> Group:
        """Leaves out the cases whose expectations the other side still has: a number must not overrule those."""
        left, right = set(group.left), set(group.right)
        for alike in self._with_same_expectations(group):
            left.difference_update(alike.left)
            right.difference_update(alike.right)
        return Group(sorted(left), sorted(right))

    def _pair_by_all_expectations(self, group: Group, numbers: Sequence[NumberOf]) -> None:
        for alike in self._with_same_expectations(group):
            self._pair_by_number(alike, [each for each in numbers if not self._has_moved(alike, each)])
            if alike.is_even:
                self.matches.take(self.matches.rest(alike))

    def _pair_by_one_expectation(self, group: Group) -> None:
        """Pairs two cases that alone share an expectation, unless another expectation points elsewhere."""
        left = _holders(self.left.expectations(group.left))
        right = _holders(self.right.expectations(group.right))
        clues = [Group(indexes, right[each]) for each, indexes in left.items() if each in right]
        pairs = {(clue.left[0], clue.right[0]) for clue in clues if clue.is_pair}
        lefts, rights = Counter(one for one, _ in pairs), Counter(other for _, other in pairs)
        for one, other in sorted(pairs):
            if lefts[one] == 1 and rights[other] == 1:
                self.matches.take(Group([one], [other]))

    def _pair_by_number(self, group: Group, numbers: Sequence[NumberOf]) -> None:
        for number_of in numbers:
            left, right = self.left.numbers(group.left, number_of), self.right.numbers(group.right, number_of)
            for alike in split(self.matches.rest(group), left.get, right.get):
                if alike.is_pair:
                    self.matches.take(alike)

    def _may_have_moved(self, group: Group, number_of: NumberOf) -> bool:
        """A case that is put in or taken out shifts the numbers after it, and those then point at a neighbour."""
        left, right = self._numbers_in(group, number_of)
        if not left or not right or left == right:
            return False
        return self._has_moved(group, number_of) or number_of in self._renumbered

    def _has_moved(self, group: Group, number_of: NumberOf) -> bool:
        """Whether each side has a number that the other lacks."""
        left, right = self._numbers_in(group, number_of)
        return bool(left - right and right - left)

    def _numbers_in(self, group: Group, number_of: NumberOf) -> tuple[set[Hashable], set[Hashable]]:
        left, right = self.left.numbers(group.left, number_of), self.right.numbers(group.right, number_of)
        return set(left.values()) - {None}, set(right.values()) - {None}

    @cached_property
    def _renumbered(self) -> list[NumberOf]:
        """The kinds of number that have changed for any case."""
        groups = split(
            self.everything,
            lambda index: question_of(self.left.keys[index].inputs),
            lambda index: question_of(self.right.keys[index].inputs),
        )
        return [each for each in _NUMBERS if any(self._has_moved(group, each) for group in groups)]

    def _all_have_numbers(self, group: Group) -> bool:
        keys = [self.left.keys[index] for index in group.left] + [self.right.keys[index] for index in group.right]
        return any(None not in map(number_of, keys) for number_of in _NUMBERS)


def _recorded(inputs: CaseInputs) -> Recorded:
    return frozenset([name for name, value in zip(CaseInputs._fields, inputs, strict=True) if value is not None])


def _strongest_first(shared: Recorded) -> tuple[bool, int, list[str]]:
    return not shared & _MAIN_INPUTS, -len(shared), sorted(shared)


def _expectations(key: CaseKey) -> Expectations:
    """A metric counts by its name. An expectation that lacks its value says nothing."""
    found = set()
    for scorer, value in key.expectations:
        if not takes_value(scorer):
            found.add((scorer, ""))
        elif text := expected_text(scorer, value):
            found.add((scorer, text))
    return frozenset(found)


def _scorers(cases: dict[int, Expectations]) -> set[str]:
    return {scorer for expectations in cases.values() for scorer, _ in expectations}


def _of(scorers: set[str], expectations: Expectations) -> Expectations | None:
    return frozenset(each for each in expectations if each[0] in scorers) or None


def _holders(cases: dict[int, Expectations]) -> dict[tuple[str, str], list[int]]:
    holders: dict[tuple[str, str], list[int]] = {}
    for index, expectations in cases.items():
        for each in expectations:
            holders.setdefault(each, []).append(index)
    return holders
