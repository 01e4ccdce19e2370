"""Turns the difference between two suites into splices of the first one's YAML spec."""

import codecs
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from aieval_meta.formats.definitions.additions import ADDITION_KEYS, NAME_FIELDS, additions_of, split_names
from aieval_meta.formats.definitions.document import Source
from aieval_meta.formats.definitions.yaml.keys import CORE_KEYS, SUITE_KEYS
from aieval_meta.formats.definitions.yaml.reading import YamlSource
from aieval_meta.formats.definitions.yaml.splicing import Keys, Splicer
from aieval_meta.formats.splices import EditError, Splice
from aieval_meta.model.actions import action_names, format_actions
from aieval_meta.model.changes import Change, Regroup, RenameTag, Respell, SetField
from aieval_meta.model.definition import TESTING, Case, Definition, Expectation, Inputs, Node, Turn, Variable
from aieval_meta.model.scorers import ACTIONS

_BYTE_ORDER_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_CORE_SCORERS = list(CORE_KEYS.values())


class YamlEditor:
    def __init__(self, source: Source, data: bytes) -> None:
        assert isinstance(source, YamlSource)
        self.text = source.file.text
        self._source = source
        self._data = data
        self._splicer = Splicer(source.file)
        self._old_positions: dict[Any, int | None] = {}  # of turns that have no index key
        self._lists_actions = False  # as a YAML list, in a Studio spec

    def encode(self, text: str) -> bytes:
        for mark, codec in _BYTE_ORDER_MARKS.items():
            if self._data.startswith(mark):
                return mark + text.encode(codec)
        if self._source.encoding == "ascii":
            return text.encode("utf-8")
        return text.encode(self._source.encoding)

    def splices(self, old: Definition, new: Definition, changes: Sequence[Change]) -> list[Splice]:
        for change in changes:
            if isinstance(change, RenameTag | Regroup) or (isinstance(change, SetField) and change.field == "number"):
                place = self._source.place(change.node, "")
                raise EditError(place, "A YAML spec has no tags or case numbers.", "Convert it to XML first.")
        for case in old.cases:
            self._lists_actions |= any(map(_is_listed, case.expectations))
            for inputs in case.inputs:
                self._old_positions |= {
                    turn.origin: turn.index for turn in inputs.history if "index" not in turn.origin
                }
        splices = [Splice(each.start, each.end, each.text) for each in changes if isinstance(each, Respell)]
        return [*splices, *self._splicer.mapping(old.origin[""], self._spec(old), self._spec(new))]

    def comparable(self, definition: Definition) -> Definition:
        cases = []
        for case in definition.cases:
            expectations = [_comparable(each) for each in case.expectations]
            if definition.type != TESTING:
                expectations.sort(key=_legacy_order)
            inputs = [replace(each, history=self._indexed(each.history)) for each in case.inputs]
            tags = tuple(sorted(case.tags))  # a case's id is read as its first tag
            cases.append(replace(case, number=None, inputs=inputs, expectations=expectations, tags=tags))
        return replace(definition, cases=cases)

    def _indexed(self, history: list[Turn]) -> list[Turn]:
        """Number each turn without an index key by its position, unless a change gave it an index."""
        turns = []
        for position, turn in enumerate(history):
            if turn.index in (None, self._old_positions.get(turn.origin)):
                turn = replace(turn, index=position)
            turns.append(turn)
        return turns

    def _spec(self, definition: Definition) -> Keys:
        spec = _keys(definition, **{key: getattr(definition, field) for key, field in SUITE_KEYS.items()})
        if definition.type == TESTING:
            spec["testCases"] = self._studio_cases(definition.cases)
        else:
            spec["testCases"] = [self._legacy_case(case) for case in definition.cases]
        return spec

    def _legacy_case(self, case: Case) -> Keys:
        keys = _keys(case)
        for inputs in case.inputs[:1]:
            keys.update(self._inputs(inputs))
        for key, scorer in CORE_KEYS.items():
            keys[key] = next((each.value for each in case.expectations if each.scorer == scorer), None)
        if (names := action_names(keys["expectedActions"])) is not None:
            keys["expectedActions"] = list(names)
        comparisons = [_comparison(each) for each in case.expectations if _is_comparison(each)]
        metrics = [each.name for each in case.expectations if each.name and _legacy_order(each) == _METRIC]
        keys.update(customEvaluations=comparisons or None, metrics=metrics or None, **addition_keys(case))
        return keys

    def _studio_cases(self, cases: list[Case]) -> list[Keys]:
        """Group cases into items of testCases. The inputs of one item are cases that share its scorers."""
        items = []
        seen = set()
        for node, group in groupby(cases, key=_studio_item):
            sharing = list(group)
            if node is None:
                items += [self._studio_keys(None, [case]) for case in sharing]
                continue
            if node in seen or any(_shared(case) != _shared(sharing[0]) for case in sharing):
                message = "The inputs of this test case share their scorers, and the change would separate them."
                hint = "Give the input its own item under testCases, then try again."
                raise EditError(self._source.file.place(node), message, hint)
            seen.add(node)
            items.append(self._studio_keys(node, sharing))
        return items

    def _studio_keys(self, node: Any, cases: list[Case]) -> Keys:
        inputs = [self._inputs(case.inputs[0]) for case in cases if case.inputs]
        scorers = [self._scorer(each) for each in cases[0].expectations]
        return Keys(node, inputs=inputs, scorers=scorers, **addition_keys(cases[0]))

    def _scorer(self, scorer: Expectation) -> Keys:
        keys = _keys(scorer, name=scorer.name, expected=scorer.value, scorerType=scorer.scorer_type)
        as_list = _is_listed(scorer) or (scorer.origin is None and self._lists_actions)
        if as_list and scorer.scorer == ACTIONS and (names := action_names(scorer.value)) is not None:
            keys["expected"] = list(names)
        return keys

    def _inputs(self, inputs: Inputs) -> Keys:
        turns = self._indexed(inputs.history)
        # sf wants an index on every turn or on none.
        has_indexes = any(turn.index != at or "index" in (turn.origin or ()) for at, turn in enumerate(turns))
        history = []
        for turn in turns:
            history.append(_keys(turn, role=turn.role, message=turn.message, topic=turn.topic, index=None))
            if has_indexes:
                history[-1]["index"] = turn.index
        return _keys(
            inputs,
            utterance=inputs.utterance,
            contextVariables=_variables(inputs.variables, "name"),
            conversationHistory=history or None,
            promptInput=_variables(inputs.prompt_inputs, "referenceName"),
        )


def addition_keys(case: Case) -> dict[str, Any]:
    """Return the keys for a case's tags and local checks. An id stays an id, and a single text stays one."""
    written = case.origin or {}
    keys: dict[str, Any] = {"id": None}
    own_id = None
    if "id" in written and str(written["id"].value).strip() in case.tags:
        keys["id"], own_id = written["id"].value, case.own_id
    for key, field in ADDITION_KEYS.items():
        texts = [text for text in getattr(case, field) if field != "tags" or text != own_id]
        keys[key] = texts or None
        node = written.get(field)
        was_single = node is not None and node is not written.get("id") and isinstance(node.value, str)
        if was_single and len(texts) == 1 and (field not in NAME_FIELDS or split_names(texts[0]) == (texts[0],)):
            keys[key] = texts[0]
    return keys


def _shared(case: Case) -> tuple[object, object]:
    """Return what the inputs of one Studio item have in common."""
    return case.expectations, additions_of(case)


def _keys(node: Node, /, **values: Any) -> Keys:
    if node.origin is None:
        return Keys(None, **values)
    return Keys(node.origin[""], **values)


def _variables(variables: list[Variable], name_key: str) -> list[Keys] | None:
    return [_keys(each, **{name_key: each.name}, value=each.value) for each in variables] or None


def _comparison(comparison: Expectation) -> Keys:
    parameters = [
        _keys(each, name=each.name, value=each.value, isReference=each.is_reference) for each in comparison.parameters
    ]
    return _keys(comparison, label=comparison.label, name=comparison.name, parameters=parameters or None)


def _studio_item(case: Case) -> Any:
    return case.origin and case.origin["item"]


def _is_listed(scorer: Expectation) -> bool:
    value = scorer.origin and scorer.origin.get("value")
    return value is not None and isinstance(value.value, list)


def _is_comparison(expectation: Expectation) -> bool:
    if expectation.origin and "name" in expectation.origin:
        return True
    return bool(expectation.parameters)


_COMPARISON = len(_CORE_SCORERS)
_METRIC = _COMPARISON + 1


def _legacy_order(expectation: Expectation) -> int:
    """Return a sort key for the order in which a legacy spec is read."""
    if _is_comparison(expectation):
        return _COMPARISON
    if expectation.scorer in _CORE_SCORERS and expectation.value is not None:
        return _CORE_SCORERS.index(expectation.scorer)
    return _METRIC


def _comparable(expectation: Expectation) -> Expectation:
    value = expectation.value
    if expectation.scorer == ACTIONS and (names := action_names(value)) is not None:
        value = format_actions(names)
    return replace(expectation, name=expectation.scorer, value=value)
