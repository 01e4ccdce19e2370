"""Moves a suite to the other definition type. What that type cannot take is left out; `losses` names it."""

from dataclasses import replace

from aieval_meta.model.actions import action_names, format_actions
from aieval_meta.model.definition import TESTING, Case, Definition, DefinitionType, Expectation
from aieval_meta.model.scorers import ACTIONS, BY_NAME


def migrate(definition: Definition, kind: DefinitionType) -> Definition:
    if kind == definition.type:
        return definition
    return replace(definition, type=kind, cases=[_case(case, kind) for case in definition.cases])


def _case(case: Case, kind: DefinitionType) -> Case:
    inputs = [
        replace(each, variables=[replace(variable, plural_tag=False) for variable in each.variables], prompt_inputs=[])
        for each in case.inputs
    ]
    kept = [Expectation(each.scorer, _value(each)) for each in case.expectations if _fits(each, kind)]
    return Case(case.number, inputs, kept)


def _fits(expectation: Expectation, kind: DefinitionType) -> bool:
    scorer = BY_NAME.get(expectation.scorer)
    if scorer is None:
        return False
    if kind == TESTING:
        return "AGENT" in scorer.testing_subjects and (
            not scorer.needs_value or bool((expectation.value or "").strip())
        )
    return scorer.in_evaluation != "no"


def _value(expectation: Expectation) -> str | None:
    """Only AiTestingDefinition takes one action bare."""
    names = action_names(expectation.value) if expectation.scorer == ACTIONS else None
    return expectation.value if names is None else format_actions(names)
