"""Puts a suite's placeholders back where a result has their values, which may be secret and differ from org to org."""

import html
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from aieval_meta.model.definition import Case, Definition, walk_nodes
from aieval_meta.model.placeholders import PLACEHOLDERS, SETTLED
from aieval_meta.model.scorers import ACTIONS, NAME_SCORERS, scorer_name
from aieval_meta.project.placeholder_texts import CaseTexts, Hider, Values, WrittenCases, escaped_like, unescaped
from aieval_meta.project.replacements import Replacement

_CASE_LISTS = ("testCases", "results", "tests")
_JSON_IN_TEXT = {"invokedActions", "subjectResponse", "scorerResponse"}
_UTTERANCES = {"utterance", "userInput", "userUtterance"}
_INPUTS = {"inputs", "contextVariables", "conversationHistory"}
_EXPECTED = {"expectedValue", "expected", "expected_value"}
_ACTUAL = {"actualValue", "actual", "actual_value"}
# What the platform says of a run. A value that one of these holds is there by chance.
_PLATFORM_KEY = re.compile(
    r"(?i:.*(status|time|version|type)|id|result|role|(metric_?)?score)|.*(Id|Name|_id)|addedBy|errorCode|testNumber"
)


def placeholders_in(written: Definition, replacements: Iterable[Replacement]) -> set[str]:
    """As the suite spells them."""
    return {found[0] for replacement in replacements for found in _matches(written, replacement)}


def values_in(
    written: Definition, replacements: Iterable[Replacement], environment: Mapping[str, str]
) -> dict[str, str]:
    """Each placeholder of the suite, with the value that a deploy gives it. Raises if a value is not there."""
    values: dict[str, str] = {}
    for replacement in replacements:
        if not replacement.applies(environment):
            continue
        matches = _matches(written, replacement)
        if not matches and not any(map(replacement.pattern.search, values.values())):
            continue
        value = html.unescape(replacement.value(environment))  # sf puts it into XML as it is
        values = {placeholder: replacement.replace(earlier, value) for placeholder, earlier in values.items()}
        for found in matches:
            values.setdefault(found[0], _value_at(found, replacement, value))
    return values


def _value_at(found: re.Match[str], replacement: Replacement, value: str) -> str:
    """The value may refer to the groups of a pattern, and the pattern may look at the text around it."""
    if replacement.pattern.fullmatch(found[0]):
        return replacement.replace(found[0], value)
    return value


def _matches(written: Definition, replacement: Replacement) -> list[re.Match[str]]:
    matches = []
    for node in walk_nodes(written):
        for name, text in node.content():
            if isinstance(text, str) and name != "type":
                matches += [found for found in replacement.pattern.finditer(text) if found[0]]
    return matches


def hide_values(text: str, values: Values) -> str:
    """A message, with the placeholder for each value that cannot be ordinary text."""
    return Hider(values, sent=values).hide(text)


def with_placeholders(result: str, written: Definition, values: Values) -> str:
    """The JSON text of a run as the org sent it, with the placeholders of the suite as it is written."""
    if not values:
        return result
    try:
        return json.dumps(put_back(json.loads(result, strict=False), written, values, escaped=True))
    except (ValueError, RecursionError):
        return hide_values(result, values)  # whoever reads it says what is wrong with it


def put_back(document: Any, written: Definition, values: Values, escaped: bool = False) -> Any:
    """A copy of a run's JSON with the placeholders. `escaped` says that its texts may be HTML-escaped."""
    outside = _Rewriter(CaseTexts(Case(), values, sent=values), escaped)
    if not isinstance(document, dict):
        return outside.rewrite(document)
    cases = WrittenCases(written, values)
    restored = {}
    for key, item in document.items():
        if key in _CASE_LISTS and isinstance(item, list):
            restored[key] = [_in_case(case, place, cases, escaped) for place, case in enumerate(item, 1)]
        elif key == "result" and isinstance(item, dict):
            restored[key] = put_back(item, written, values, escaped)
        else:
            restored[key] = outside.rewrite(item, key)
    return restored


def _in_case(case: Any, place: int, cases: WrittenCases, escaped: bool) -> Any:
    texts = list(_texts(case, "", escaped))
    utterance = next((text for key, text in texts if key in _UTTERANCES), "")
    number = case.get("testNumber", place) if isinstance(case, dict) else place
    written = cases.take(str(number), utterance, [text for _, text in texts])
    restored = _Rewriter(written, escaped).rewrite(case)
    if isinstance(restored, dict) and (held := written.placeholders_with(json.dumps(restored, ensure_ascii=False))):
        restored[PLACEHOLDERS] = sorted({*held, *restored.get(PLACEHOLDERS, ())})
        if written.comparisons:
            restored.setdefault(SETTLED, written.comparisons)
    return restored


def _texts(item: Any, key: str, escaped: bool) -> Iterator[tuple[str, str]]:
    if isinstance(item, dict):
        for name, child in item.items():
            yield from _texts(child, name, escaped)
    elif isinstance(item, list):
        for child in item:
            yield from _texts(child, key, escaped)
    elif isinstance(item, str):
        text = unescaped(item) if escaped else item
        if key in _JSON_IN_TEXT:
            yield from _texts(_parsed(text), "", False)
        else:
            yield key, text


def _parsed(text: str) -> Any:
    """None unless it is a JSON object or list."""
    try:
        parsed = json.loads(text, strict=False)
    except ValueError:
        return None
    return parsed if isinstance(parsed, dict | list) else None


class _Rewriter:
    """Goes through one case. It knows a field by its key alone, wherever a runner nests it."""

    def __init__(self, case: CaseTexts, escaped: bool) -> None:
        self._case = case
        self._escaped = escaped
        self._scorer = ""  # of the row that it is in
        self._label: str | None = None

    def rewrite(self, item: Any, key: str = "") -> Any:
        if key in (PLACEHOLDERS, SETTLED):
            return item
        if key in _INPUTS:
            return self._input(item, key)
        if key in ("input", "output"):
            return self._action_data(item)
        if isinstance(item, list):
            return [self.rewrite(child, key) for child in item]
        if isinstance(item, dict):
            return self._object(item, key)
        if isinstance(item, str):
            return self._decoded(item, lambda text: self._text(text, key))
        if type(item) in (int, float) and key in _EXPECTED | _ACTUAL:
            return _number_or_placeholder(item, lambda text: self._text(text, key))
        return item

    def _object(self, fields: dict[str, Any], key: str) -> dict[str, Any]:
        if key in ("testResults", "testScorerResults"):
            label = fields.get("metricLabel")
            self._scorer = scorer_name(str(fields.get("name") or fields.get("scorerName") or label))
            self._label = unescaped(label) if isinstance(label, str) else None
        rewritten = dict(fields)
        for name in sorted(fields, key=lambda name: name not in _EXPECTED):  # the actual value follows the expected
            if name != "name":
                rewritten[name] = self.rewrite(fields[name], name)
            elif key == "function":
                rewritten[name] = self.rewrite(fields[name], "actionsSequence")
        return rewritten

    def _decoded(self, text: str, change: Callable[[str], str]) -> str:
        plain = unescaped(text) if self._escaped else text
        if plain == text:
            return change(text)
        changed = change(plain)
        return text if changed == plain else escaped_like(text, changed)

    def _text(self, text: str, key: str) -> str:
        case = self._case
        if key in _JSON_IN_TEXT and (parsed := _parsed(text)) is not None:
            escaped, self._escaped = self._escaped, False
            rewritten = self.rewrite(parsed)
            self._escaped = escaped
            return text if rewritten == parsed else json.dumps(rewritten, ensure_ascii=False)
        if key in _UTTERANCES:
            return case.input("utterance", text)
        if key in _EXPECTED and (written := case.expected(self._scorer, self._label, text)) is not None:
            return written
        compared = key in _EXPECTED or key in _ACTUAL
        if key == "actionsSequence" or (compared and self._scorer == ACTIONS):
            return case.actions(text)
        if key == "topic" or (compared and self._scorer in NAME_SCORERS):
            return case.name(text)
        if key in _ACTUAL:
            return case.actual(text)
        if key == "metricLabel":
            return case.label(text)
        if _PLATFORM_KEY.fullmatch(key):
            return text
        return case.hide(text)

    def _input(self, item: Any, key: str) -> Any:
        if isinstance(item, list):
            return [self._input(child, key) for child in item]
        if isinstance(item, dict):
            named = str(item.get("name", "value"))  # a list of names and values
            return {name: self._input(child, named if name == "value" else name) for name, child in item.items()}
        if isinstance(item, str):
            return self._decoded(item, lambda text: self._case.input(key, text))
        if item is None or key == "index":
            return item
        return _number_or_placeholder(item, lambda text: self._case.input(key, text))

    def _action_data(self, item: Any) -> Any:
        if isinstance(item, list):
            return list(map(self._action_data, item))
        if isinstance(item, dict):
            return {self._case.hide_in_key(name): self._action_data(child) for name, child in item.items()}
        if isinstance(item, str):
            return self._decoded(item, self._case.hide)
        return _number_or_placeholder(item, self._case.hide)


def _number_or_placeholder(number: Any, change: Callable[[str], str]) -> Any:
    text = json.dumps(number).removesuffix(".0")
    changed = change(text)
    return number if changed == text else changed
