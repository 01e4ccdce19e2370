"""Puts a suite's placeholders back into a run that is read from a file."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from aieval_meta.formats.definitions.declared import DeclaredSuite
from aieval_meta.formats.results.json.api_reading import run_from_json
from aieval_meta.formats.results.json.api_writing import run_to_json
from aieval_meta.jobs.placeholder_checks import with_settled_comparisons
from aieval_meta.model.definition import Case, Definition, bare_variable_name
from aieval_meta.model.placeholders import PLACEHOLDERS, noted
from aieval_meta.model.results import CaseResult, Run
from aieval_meta.model.scorers import scorer_name
from aieval_meta.project.discovery import Projects
from aieval_meta.project.placeholder_texts import finder_of, placeholders_of
from aieval_meta.project.placeholders import MOST_SEARCHES, fit, other_values, placeholders_in, put_back, values_in
from aieval_meta.project.replacements import Replacement
from aieval_meta.support.errors import AievalError
from aieval_meta.support.words import listed


def replacements_of(suite: DeclaredSuite, projects: Projects) -> list[Replacement]:
    """A spec or a table may have the placeholders of any definition in its project."""
    path = Path(suite.path)
    index = projects.index_for(path)
    if index is None:
        return []
    replacements = index.project.replacements_for(path)
    if not suite.document.is_metadata:
        replacements += [each for each in index.project.replacements_in_tests() if each not in replacements]
    return replacements


def restore_run(
    run: Run, suite: DeclaredSuite, replacements: list[Replacement], warnings: list[str], trust_run: bool = False
) -> Run:
    """The run with placeholders for their values. With `trust_run`, any value that it shows beats today's."""
    placeholders = placeholders_in(Definition(cases=suite.definition.cases), replacements)
    if not placeholders:
        return run
    shown = _values_in_run(suite.definition, placeholders, run)
    here = _values_here(suite.definition, replacements)
    values = here | shown if trust_run else shown | here
    # Where the run has the placeholder already, today's value says nothing about it.
    already = {placeholder for case in run.test_cases for placeholder in noted(case, PLACEHOLDERS)}
    already.update(placeholder for placeholder, value in shown.items() if value == placeholder)
    if unknown := sorted(placeholders - values.keys() - already):
        warning = (
            f"{suite.path}: the value of {listed(unknown)} is not known, so it may show in the results. "
            "Set the environment variables that the replacements in sfdx-project.json name."
        )
        if warning not in warnings:
            warnings.append(warning)
    values |= {placeholder: placeholder for placeholder in (*already, *unknown)}
    document = run_to_json(run)
    values |= other_values(document, suite.definition, values)
    restored = run_from_json(put_back(document, suite.definition, values, todays=here))
    return with_settled_comparisons(_with_texts_of(restored, run), run, suite, values)


def _with_texts_of(restored: Run, run: Run) -> Run:
    cases = []
    for before, after in zip(run.test_cases, restored.test_cases, strict=True):
        cases.append(after._replace(test_id=after.test_id or before.test_id))
    return run._replace(
        test_cases=tuple(cases), error_message=restored.error_message, other_fields=restored.other_fields
    )


def placeholder_values(definition: Definition, replacements: list[Replacement], run: Run) -> dict[str, str | None]:
    """Each placeholder with its value, or None where that is not known. `run` is as it was read."""
    placeholders = placeholders_in(definition, replacements)
    shown = _values_in_run(definition, placeholders, run)
    values = {placeholder: value for placeholder, value in shown.items() if value != placeholder}
    values |= _values_here(definition, replacements)
    values |= other_values(run_to_json(run), definition, values)
    return {placeholder: values.get(placeholder) for placeholder in sorted(placeholders)}


def cases_in_common(run: Run, definition: Definition, replacements: list[Replacement]) -> int:
    """How many of the suite's utterances the run has, whatever their values. A placeholder alone says nothing."""
    finder = finder_of(placeholders_in(definition, replacements))
    recorded = {(result.inputs.utterance or "").strip() for result in run.test_cases}
    written = {_utterance_of(case) for case in definition.cases} - {""}
    others = [text for text in sorted(written - recorded) if finder.search(text) and finder.sub("", text).strip()]
    fitting = [text for text in others[:MOST_SEARCHES] if any(fit(text, each, finder) for each in recorded)]
    return len(written & recorded) + len(fitting)


def _values_here(definition: Definition, replacements: list[Replacement]) -> dict[str, str]:
    """The deploy may have had variables that are not set here, so their absence says nothing."""
    with_value = []
    for replacement in replacements:
        try:
            replacement._replace(allow_unset=False).value(os.environ)
        except AievalError:
            continue
        with_value.append(replacement)
    return values_in(definition, with_value, os.environ)


def _values_in_run(definition: Definition, placeholders: set[str], run: Run) -> dict[str, str]:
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
