"""Puts a suite's placeholders back into a run that was read from a file."""

import os

from aieval_meta.formats.definitions.declared import DeclaredSuite
from aieval_meta.formats.results.json.api_reading import run_from_json
from aieval_meta.formats.results.json.api_writing import run_to_json
from aieval_meta.model.definition import Definition
from aieval_meta.model.placeholders import PLACEHOLDERS, noted
from aieval_meta.model.results import Run
from aieval_meta.project.replacements import Replacement
from aieval_meta.suites.placeholders.putting_back import put_back
from aieval_meta.suites.placeholders.shown import other_values, values_in_run
from aieval_meta.suites.placeholders.values import Values, placeholders_in, values_in
from aieval_meta.support.errors import AievalError
from aieval_meta.support.words import listed


def put_back_in_run(
    run: Run, suite: DeclaredSuite, replacements: list[Replacement], warnings: list[str], trust_run: bool
) -> tuple[Run, Values]:
    """Return the run with its placeholders, and their values. With `trust_run`, those it shows beat today's."""
    placeholders = placeholders_in(Definition(cases=suite.definition.cases), replacements)
    if not placeholders:
        return run, {}
    shown = values_in_run(suite.definition, placeholders, run)
    here = _values_here(suite.definition, replacements)
    values = here | shown if trust_run else shown | here
    # Where the run has the placeholder already, today's value says nothing about it.
    already = {placeholder for case in run.test_cases for placeholder in noted(case, PLACEHOLDERS)}
    already.update(placeholder for placeholder, value in shown.items() if value == placeholder)
    if unknown := sorted(placeholders - values.keys() - already):
        warning = (
            f"{suite.path}: the value of {listed(unknown)} is not known, so it may show in the results. "
            "Set the environment variables that sfdx-project.json or [values] name. Only `run` makes a query."
        )
        if warning not in warnings:
            warnings.append(warning)
    values |= {placeholder: placeholder for placeholder in (*already, *unknown)}
    document = run_to_json(run)
    values |= other_values(document, suite.definition, values)
    restored = run_from_json(put_back(document, suite.definition, values, todays=here))
    return _with_texts_of(restored, run), values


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
    shown = values_in_run(definition, placeholders, run)
    values = {placeholder: value for placeholder, value in shown.items() if value != placeholder}
    values |= _values_here(definition, replacements)
    values |= other_values(run_to_json(run), definition, values)
    return {placeholder: values.get(placeholder) for placeholder in sorted(placeholders)}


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
