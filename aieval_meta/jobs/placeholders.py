"""Fills in the placeholders of a definition, so that it reads as the suite that was deployed and ran."""

import dataclasses
import html
import os
import re
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from aieval_meta.model.definition import Case, Definition, Node, bare_variable_name, walk_nodes
from aieval_meta.model.results import CaseResult, Run
from aieval_meta.model.scorers import scorer_name
from aieval_meta.project.replacements import Replacement
from aieval_meta.support.errors import AievalError

AnyNode = TypeVar("AnyNode", bound=Node)


def fill_placeholders(
    definition: Definition, replacements: list[Replacement], run: Run
) -> tuple[Definition, list[str]]:
    """A copy with the values, and the placeholders in its cases whose value is not known.

    A value comes from the environment or its file, as in a deploy. Failing that, the run may show what it was.
    """
    unknown = []
    for replacement in replacements:
        value = _value_here(replacement)
        if value is None:
            unknown.append(replacement)
        else:
            definition = _with_value(definition, replacement, html.unescape(value))  # sf puts it into XML as it is
    placeholders = _placeholders_in(definition, unknown)
    if not placeholders:
        return definition, []
    finder = _finder_of(placeholders)
    values = _values_in_run(definition, finder, run)
    filled = _rewritten(definition, lambda text: finder.sub(lambda found: values.get(found[0], found[0]), text))
    return filled, sorted(placeholders - values.keys())


def placeholder_values(definition: Definition, replacements: list[Replacement], run: Run) -> dict[str, str | None]:
    """Each placeholder with its value, or None where that is not known."""
    values: dict[str, str | None] = {}
    for replacement in replacements:
        value = _value_here(replacement)
        for placeholder in sorted(_placeholders_in(definition, [replacement])) or [replacement.placeholder]:
            values[placeholder] = value and replacement.replace(placeholder, html.unescape(value))
    if any(value is None for value in values.values()):
        for placeholder, value in _values_in_run(definition, _finder_of(values), run).items():
            values[placeholder] = values[placeholder] or value
    return values


def _finder_of(placeholders: Iterable[str]) -> re.Pattern[str]:
    """The longest first, because one may be the start of another."""
    return re.compile("|".join(map(re.escape, sorted(placeholders, key=len, reverse=True))))


def _value_here(replacement: Replacement) -> str | None:
    """The deploy may have had variables that are not set here, so their absence says nothing."""
    if not replacement.applies(os.environ):
        return None
    try:
        return replacement._replace(allow_unset=False).value(os.environ)
    except AievalError:
        return None


def _with_value(definition: Definition, replacement: Replacement, value: str) -> Definition:
    return _rewritten(definition, lambda text: replacement.replace(text, value))


def _rewritten(node: AnyNode, rewrite: Callable[[str], str]) -> AnyNode:
    copy = dataclasses.replace(node)
    for name, value in node.content():
        if isinstance(value, list):
            setattr(copy, name, [_rewritten(child, rewrite) for child in value])
        elif isinstance(value, str) and name != "type":
            setattr(copy, name, rewrite(value))
    return copy


def _placeholders_in(definition: Definition, replacements: list[Replacement]) -> set[str]:
    texts = []
    for case in definition.cases:
        for node in walk_nodes(case):
            texts += [value for _, value in node.content() if isinstance(value, str)]
    placeholders: set[str] = set()
    for replacement in replacements:
        for text in texts:
            placeholders.update(found[0] for found in replacement.pattern.finditer(text) if found[0])
    return placeholders


def _values_in_run(definition: Definition, finder: re.Pattern[str], run: Run) -> dict[str, str]:
    """Only the case with the same number and a fitting utterance is asked, and all such cases must agree."""
    results = {result.test_number: result for result in run.test_cases}
    seen: dict[str, set[str]] = {}
    for number, case in definition.numbered_cases():
        result = results.get(number)
        if result is None or not case.inputs:
            continue
        utterance = case.inputs[0].utterance
        if utterance and result.inputs.utterance and _fit(utterance, result.inputs.utterance, finder) is None:
            continue
        for declared, recorded in _texts_of_both(case, result):
            if declared and recorded:
                for placeholder, value in _fit(declared, recorded, finder) or ():
                    seen.setdefault(placeholder, set()).add(value)
    return {placeholder: values.pop() for placeholder, values in seen.items() if len(values) == 1}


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


def _fit(declared: str, recorded: str, finder: re.Pattern[str]) -> list[tuple[str, str]] | None:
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
