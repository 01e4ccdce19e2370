"""Puts a suite's placeholders back where a result has their values, which may be secret and differ from org to org."""

import html
import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Any

from aieval_meta.model.definition import Case, Definition, bare_variable_name, walk_nodes
from aieval_meta.model.placeholders import PLACEHOLDERS, SETTLED
from aieval_meta.model.scorers import ACTIONS, NAME_SCORERS, scorer_name
from aieval_meta.project.placeholder_texts import (
    CaseTexts,
    Hider,
    Values,
    WrittenCases,
    _is_unmistakable,
    _is_unusual,
    _spellings,
    escaped_like,
    filled,
    finder_of,
    placeholders_of,
    unescaped,
)
from aieval_meta.project.replacements import Replacement

MOST_SEARCHES = 50  # each goes through the whole run
_FEWEST_LETTERS = 3  # around a placeholder, to tell that a text is the same one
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
    return _OtherSpellings([values], sent=values).hide(Hider(values, sent=values).hide(text))


def with_placeholders(result: str, written: Definition, values: Values) -> str:
    """The JSON text of a run as the org sent it, with the placeholders of the suite as it is written."""
    if not values:
        return result
    try:
        document = json.loads(result, strict=False)
        in_org = {**values, **other_values(document, written, values, escaped=True)}
        return json.dumps(put_back(document, written, in_org, todays=values, escaped=True))
    except (ValueError, RecursionError):
        return hide_values(result, values)  # whoever reads it says what is wrong with it


def other_values(document: Any, written: Definition, values: Values, escaped: bool = False) -> dict[str, str]:
    """The values that a run shows instead of these, as after a secret was changed. All cases must agree."""
    finder = finder_of(values)
    seen: dict[str, set[str]] = {}
    for case, texts in _cases_with_texts(document, written, values, escaped):
        for keys, declared in _telling_texts(case, finder):
            recorded = {text.strip() for key, text in texts if bare_variable_name(key) in keys}
            if (deployed := filled(declared, values).strip()) in recorded:
                recorded = {deployed}
            fitting = [found for text in recorded if (found := fit(declared, text, finder))]
            if len(fitting) == 1:
                for placeholder, value in fitting[0]:
                    seen.setdefault(placeholder, set()).add(value)
    agreed = {placeholder: found.pop() for placeholder, found in seen.items() if len(found) == 1}
    return {name: value for name, value in agreed.items() if _is_other_value(value, values[name], name)}


def _is_other_value(shown: str, known: str, placeholder: str) -> bool:
    """Words beside the known value, or several in the place of one, are an edit of the text."""
    if placeholder in (shown, known) or not shown.strip():
        return False
    if len(known.split()) <= 1 < len(shown.split()):
        return False
    return not re.search(rf"(?<!\w){re.escape(known.strip())}(?!\w)", shown) or not known.strip()


def _cases_with_texts(
    document: Any, written: Definition, values: Values, escaped: bool
) -> Iterator[tuple[Case, list[tuple[str, str]]]]:
    """Each case that has a placeholder, with the texts of the one result that can be its own."""
    while isinstance(document, dict) and isinstance(document.get("result"), dict):
        document = document["result"]
    if not isinstance(document, dict):
        return
    results: list[Any] = next((document[key] for key in _CASE_LISTS if isinstance(document.get(key), list)), [])
    by_utterance: dict[str, dict[str, list[tuple[str, str]]]] = {}
    for place, result in enumerate(results, 1):
        texts = list(_texts(result, "", escaped))
        by_utterance.setdefault(_utterance_in(texts).strip(), {})[_number_of(result, place)] = texts
    finder = finder_of(values)
    cases = [(str(number), case) for number, case in written.numbered_cases() if case.inputs]
    unmatched = by_utterance.keys() - {filled(case.inputs[0].utterance or "", values).strip() for _, case in cases}
    by_number = {number: utterance for utterance in unmatched for number in by_utterance[utterance]}
    searches = 0
    for number, case in cases:
        if not placeholders_of(case, finder):
            continue
        utterance = case.inputs[0].utterance or ""
        alike = by_utterance.get(filled(utterance, values).strip(), {})
        if not alike and _has_own_words(utterance, finder):
            if number in by_number and fit(utterance, by_number[number], finder):
                alike = by_utterance[by_number[number]]
            elif (searches := searches + 1) <= MOST_SEARCHES:
                for fitting in (each for each in unmatched if fit(utterance, each, finder)):
                    alike = alike | by_utterance[fitting]
        if number in alike:
            yield case, alike[number]
        elif len(alike) == 1:
            yield case, next(iter(alike.values()))


def _telling_texts(case: Case, finder: re.Pattern[str]) -> list[tuple[set[str], str]]:
    """The texts that can show a value, each with its keys in a result. A variable is told by its name."""
    inputs = case.inputs[0]
    texts = [(_UTTERANCES, inputs.utterance), *(({"message"}, turn.message) for turn in inputs.history)]
    for each in case.expectations:
        if scorer_name(each.scorer) not in (ACTIONS, *NAME_SCORERS):  # another name is another expectation
            texts.append((_EXPECTED, (each.parameter("expected") or each).value))
    telling = [(keys, text) for keys, text in texts if text and _has_own_words(text, finder)]
    for variable in inputs.variables + inputs.prompt_inputs:
        telling.append(({bare_variable_name(variable.name or "")}, variable.value or ""))
    return [(keys, text) for keys, text in telling if finder.search(text)]


def _has_own_words(text: str, finder: re.Pattern[str]) -> bool:
    return sum(map(str.isalpha, finder.sub("", text))) >= _FEWEST_LETTERS


def fit(declared: str, recorded: str, finder: re.Pattern[str]) -> list[tuple[str, str]] | None:
    """What stands in `recorded` where `declared` has placeholders. None if the text around them differs."""
    start, *others = finder.split(declared.strip())
    rest = recorded.strip()
    if not rest.startswith(start):
        return None
    rest = rest.removeprefix(start)
    values = []
    for between in others[:-1]:
        if not between or between not in rest:
            return None
        value, _, rest = rest.partition(between)
        values.append(value)
    if others and rest.endswith(others[-1]):
        values.append(rest.removesuffix(others[-1]))
    elif others or rest:
        return None
    return list(zip(finder.findall(declared), values, strict=True))


def put_back(document: Any, written: Definition, values: Values, todays: Values, escaped: bool = False) -> Any:
    """A copy of a run's JSON with the placeholders, for its own `values` and for `todays`, which may differ.

    `escaped` says that its texts may be HTML-escaped.
    """
    both = [values, todays]
    rest = _Rewriter(_OtherSpellings(both, sent=values), escaped)
    outside = _Rewriter(CaseTexts(Case(), values, sent=values), escaped)
    if not isinstance(document, dict):
        return rest.rewrite(outside.rewrite(document))
    cases = WrittenCases(written, values)
    restored = {}
    for key, item in document.items():
        if key in _CASE_LISTS and isinstance(item, list):
            restored[key] = [_in_case(case, place, cases, both, escaped) for place, case in enumerate(item, 1)]
        elif key == "result" and isinstance(item, dict):
            restored[key] = put_back(item, written, values, todays, escaped)
        else:
            restored[key] = rest.rewrite(outside.rewrite(item, key), key)
    return restored


def _utterance_in(texts: list[tuple[str, str]]) -> str:
    return next((text for key, text in texts if key in _UTTERANCES), "")


def _number_of(case: Any, place: int) -> str:
    return str(case.get("testNumber", place) if isinstance(case, dict) else place)


def _in_case(case: Any, place: int, cases: WrittenCases, values: list[Values], escaped: bool) -> Any:
    texts = list(_texts(case, "", escaped))
    written = cases.take(_number_of(case, place), _utterance_in(texts), [text for _, text in texts])
    restored = _Rewriter(written, escaped).rewrite(case)
    expected = "\n".join(text for key, text in _texts(restored, "", escaped) if key in _EXPECTED)
    restored = _Rewriter(_OtherSpellings(values, written.placeholders_with(""), expected), escaped).rewrite(restored)
    if isinstance(restored, dict) and (held := written.placeholders_with(json.dumps(restored, ensure_ascii=False))):
        restored[PLACEHOLDERS] = sorted({*held, *restored.get(PLACEHOLDERS, ())})
        if written.comparisons:
            restored.setdefault(SETTLED, written.comparisons)
    return restored


def _texts(item: Any, key: str, escaped: bool) -> Iterator[tuple[str, str]]:
    if isinstance(item, dict):
        for name, child in item.items():
            is_named = name == "value" and key in _INPUTS  # a list of names and values
            yield from _texts(child, str(item.get("name", name)) if is_named else name, escaped)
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


class _OtherSpellings(CaseTexts):
    """Hides what is left once the exact values are gone: those in another letter case, or joined to a word."""

    def __init__(self, values: list[Values], sent: Collection[str], expected: str = "") -> None:
        super().__init__(Case(), {})
        self._expected_text = expected
        self._placeholders = {placeholder for each in values for placeholder in each}
        patterns = {}
        for placeholder, value in dict.fromkeys((name, text.strip()) for each in values for name, text in each.items()):
            if value != placeholder and (_is_unmistakable(value) or (placeholder in sent and _is_unusual(value))):
                for spelling in (*_spellings(value), *_spellings(value.upper()), *_spellings(value.lower())):
                    patterns[spelling] = (_loose_pattern(spelling, value), placeholder)
        self._patterns = [patterns[spelling] for spelling in sorted(patterns, key=len, reverse=True)]
        groups = [f"({pattern})" for pattern, _ in self._patterns]
        self._finder = re.compile("|".join([finder_of(self._placeholders).pattern, *groups]))

    def hide(self, text: str) -> str:
        return self._replace(text, "")

    def name(self, recorded: str) -> str:
        """A name that was not the expected one must not become it, since some verdicts follow from the names."""
        return self._replace(recorded, self._expected_text)

    def actions(self, recorded: str) -> str:
        return self.name(recorded)

    def _replace(self, text: str, expected: str) -> str:
        def placeholder_for(found: re.Match[str]) -> str:
            if found.lastindex is None:  # a placeholder, of which a value may be a part
                return found[0]
            placeholder = self._patterns[found.lastindex - 1][1]
            return f"{placeholder}-spelled-differently" if placeholder in expected else placeholder

        return self._finder.sub(placeholder_for, text) if self._patterns else text


def _loose_pattern(spelling: str, value: str) -> str:
    pattern = f"(?i:{re.escape(spelling)})"
    if _is_unmistakable(value) and not value.isdigit():
        return pattern
    if re.search(r"\d", value) and " " not in value:  # may be joined to a word, but is no part of a longer number
        return rf"(?<!\d)(?<!\d[.,]){pattern}(?![.,]?\d)"
    return rf"(?<![A-Za-z0-9]){pattern}(?![A-Za-z0-9])"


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
