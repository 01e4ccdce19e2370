"""Works out the values that a run shows for the placeholders of its suite."""

import re
from collections.abc import Iterator
from typing import Any

from aieval_meta.model.definition import Case, Definition, bare_variable_name
from aieval_meta.model.results import CaseResult, Run
from aieval_meta.model.scorers import ACTIONS, NAME_SCORERS, scorer_name
from aieval_meta.project.replacements import Replacement
from aieval_meta.suites.placeholders.result_json import (
    CASE_LISTS,
    EXPECTED,
    UTTERANCES,
    number_of,
    texts_in,
    utterance_in,
)
from aieval_meta.suites.placeholders.values import (
    Values,
    filled,
    finder_of,
    fit,
    placeholders_in,
    placeholders_of,
)

MOST_SEARCHES = 50  # each goes through the whole run
_FEWEST_LETTERS = 3  # around a placeholder, to tell that a text is the same one


def values_in_run(definition: Definition, placeholders: set[str], run: Run) -> dict[str, str]:
    """What the run has where the suite has a placeholder. All cases must agree."""
    finder = finder_of(placeholders)
    seen: dict[str, set[str]] = {}
    for case, result in _pairs(definition, finder, run):
        for declared, recorded in _texts_of_both(case, result):
            if declared and recorded:
                for placeholder, value in fit(declared, recorded, finder) or ():
                    seen.setdefault(placeholder, set()).add(value)
    return {placeholder: values.pop() for placeholder, values in seen.items() if len(values) == 1}


def _pairs(definition: Definition, finder: re.Pattern[str], run: Run) -> Iterator[tuple[Case, CaseResult]]:
    """Each case with the result that has its number and a fitting utterance, or else with the only one that fits."""
    by_number = {result.test_number: result for result in run.test_cases}
    without_result = []
    for number, case in definition.numbered_cases():
        if not case.inputs:
            continue
        result, utterance = by_number.get(number), _utterance_of(case)
        recorded = result and result.inputs.utterance
        if result and (not utterance or not recorded or fit(utterance, recorded, finder) is not None):
            yield case, by_number.pop(number)
        elif finder.sub("", utterance).strip() and placeholders_of(case, finder):
            without_result.append(case)
    for case in without_result[:MOST_SEARCHES]:
        utterance = _utterance_of(case)
        fitting = [
            each for each in by_number.values() if fit(utterance, each.inputs.utterance or "", finder) is not None
        ]
        if len(fitting) == 1:
            yield case, fitting[0]


def _utterance_of(case: Case) -> str:
    if not case.inputs:
        return ""
    return (case.inputs[0].utterance or "").strip()


def _texts_of_both(case: Case, result: CaseResult) -> Iterator[tuple[str | None, str | None]]:
    inputs, recorded = case.inputs[0], result.inputs
    yield inputs.utterance, recorded.utterance
    named = [*(recorded.variables or ()), *(recorded.prompt_inputs or ())]
    values = {bare_variable_name(name): value for name, value in named}
    for variable in inputs.variables + inputs.prompt_inputs:
        yield variable.value, values.get(bare_variable_name(variable.name or ""))
    for turn, (_, message) in zip(inputs.history, recorded.history or (), strict=False):
        yield turn.message, message
    for expectation in case.expectations:
        declared = expectation.value
        if parameter := expectation.parameter("expected"):
            declared = parameter.value
        rows = [row for row in result.test_results if row.scorer == scorer_name(expectation.scorer)]
        if len(rows) > 1:
            rows = [row for row in rows if row.metric_label == expectation.label]
        if len(rows) == 1:
            yield declared, rows[0].expected_value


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
    results: list[Any] = next((document[key] for key in CASE_LISTS if isinstance(document.get(key), list)), [])
    by_utterance: dict[str, dict[str, list[tuple[str, str]]]] = {}
    for place, result in enumerate(results, 1):
        texts = list(texts_in(result, "", escaped))
        by_utterance.setdefault(utterance_in(texts).strip(), {})[number_of(result, place)] = texts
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
    texts = [(UTTERANCES, inputs.utterance), *(({"message"}, turn.message) for turn in inputs.history)]
    for each in case.expectations:
        if scorer_name(each.scorer) not in (ACTIONS, *NAME_SCORERS):  # another name is another expectation
            texts.append((EXPECTED, (each.parameter("expected") or each).value))
    telling = [(keys, text) for keys, text in texts if text and _has_own_words(text, finder)]
    for variable in inputs.variables + inputs.prompt_inputs:
        telling.append(({bare_variable_name(variable.name or "")}, variable.value or ""))
    return [(keys, text) for keys, text in telling if finder.search(text)]


def _has_own_words(text: str, finder: re.Pattern[str]) -> bool:
    return sum(map(str.isalpha, finder.sub("", text))) >= _FEWEST_LETTERS


def cases_in_common(run: Run, definition: Definition, replacements: list[Replacement]) -> int:
    """How many of the suite's utterances the run has, whatever their values. A placeholder alone says nothing."""
    finder = finder_of(placeholders_in(definition, replacements))
    recorded = {(result.inputs.utterance or "").strip() for result in run.test_cases}
    written = {_utterance_of(case) for case in definition.cases} - {""}
    others = [text for text in sorted(written - recorded) if finder.search(text) and finder.sub("", text).strip()]
    fitting = [text for text in others[:MOST_SEARCHES] if any(fit(text, each, finder) for each in recorded)]
    return len(written & recorded) + len(fitting)
